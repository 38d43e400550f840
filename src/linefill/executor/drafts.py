"""Chooses between a draft of a kernel's machine code, which is made sooner, and the usual code."""

from linefill.executor.foresight import Foresight
from linefill.ir.kernel import Kernel

FEWEST_DRAFT_INSTRUCTIONS = 150  # with fewer, the usual code is made in a moment
MOST_DRAFT_RUNS = 1_000_000  # of the mean instruction, by all lanes: about half of where the two break even


def draft_pays(kernel: Kernel, foresight: Foresight, passes: float) -> bool:
    """Whether that many passes over the launch are done sooner with a draft, compiling included."""
    sizes = [len(segment.instructions) for segment in kernel.segments]
    if sum(sizes) < FEWEST_DRAFT_INSTRUCTIONS:
        return False
    return not passes or passes * foresight.lane_instructions(sizes) < MOST_DRAFT_RUNS * sum(sizes)
