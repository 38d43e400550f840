"""OpenCL C to optimised IR and a table of access sites."""

from linefill.frontend.kernels import compile_kernel, signatures

__all__ = ["compile_kernel", "signatures"]
