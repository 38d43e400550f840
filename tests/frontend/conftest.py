import pytest

from linefill import devices, frontend
from linefill.model.kernel import Source


@pytest.fixture(scope="session")
def compiled():
    """Compiles the kernel `k`, for an H100 unless another device is named."""

    def compile_text(text, device="h100", options=(), folder=None, optimise=True):
        target = devices.load_device(device) if device else devices.generic_device()
        return frontend.compile_kernel(Source(text, "k.cl", folder, tuple(options)), "k", target, optimise)

    return compile_text
