"""IR to native code that advances one warp; bounds checks."""

from linefill.executor.execution import RunResult, check, checked, run
from linefill.executor.machine import Machine
from linefill.executor.placement import FIRST_ADDRESS
from linefill.executor.regions import OFFSET_BITS, Region
from linefill.executor.segments import Segment

__all__ = [
    "FIRST_ADDRESS",
    "OFFSET_BITS",
    "Machine",
    "Region",
    "RunResult",
    "Segment",
    "check",
    "checked",
    "run",
]
