"""A kernel's source to the `Kernel` that every later stage takes."""

from collections.abc import Sequence
from dataclasses import replace

from linefill.backend.lowering import lower
from linefill.backend.widths import warp_width_of
from linefill.frontend import inline_kernel, signatures
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.kernel import Signature, Source
from linefill.model.launch import Launch
from linefill.model.recent import Recent

_RECENT = Recent[Kernel]()


def compile_kernel(source: Source, name: str, device: Device) -> Kernel:
    inlined = inline_kernel(source, name, device)

    def lowered() -> Kernel:
        kernel = lower(inlined, device)
        return replace(kernel, warp_width=warp_width_of(kernel, device))

    return _RECENT.get((inlined.digest, device), lowered)


class Kernels:
    """Those of a launch's variants on one device. Variants that share a source share its kernel."""

    def __init__(self, device: Device, *compiled: tuple[Kernel, Launch]) -> None:
        self.device = device
        self._kernels = {(launch.source, launch.signature.name): kernel for kernel, launch in compiled}
        self._signatures: dict[Source, Sequence[Signature]] = {}

    def signatures(self, source: Source) -> Sequence[Signature]:
        if source not in self._signatures:
            self._signatures[source] = signatures(source, self.device)
        return self._signatures[source]

    def of(self, launch: Launch) -> Kernel:
        if (key := (launch.source, launch.signature.name)) not in self._kernels:
            self._kernels[key] = compile_kernel(*key, self.device)
        return self._kernels[key]
