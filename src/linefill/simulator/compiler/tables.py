"""Which __constant data a driver keeps in a cache of its own, apart from global memory."""

from linefill.model.device import Device
from linefill.model.ir import Kernel
from linefill.model.kernel import Site


def reads_table(site: Site, kernel: Kernel, device: Device) -> bool:
    """One __constant pointer among a program's arguments turns all its tables into global memory."""
    if site.space != "constant" or not device.compiler.table_cycles:
        return False
    by_value = any(p.name == site.buffer and p.kind == "value" for p in kernel.signature.parameters)
    return by_value or not kernel.program_takes_constants
