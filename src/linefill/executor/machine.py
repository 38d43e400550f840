"""A launch that is ready to be advanced warp by warp."""

import ctypes
from math import inf

from linefill.executor.faults import Recorded, causes_first, causes_of, recorded_faults
from linefill.executor.memory import Unseen
from linefill.executor.runner import Runner
from linefill.ir.kernel import Kernel
from linefill.ir.opcodes import Opcode
from linefill.ir.reader import as_written
from linefill.model.device import Device
from linefill.model.fault import Fault
from linefill.model.launch import Launch


class Machine(Runner):
    """Makes the launch's accesses, but not its output: buffers that steer no access are left as zeros.

    It never writes to the user's own arrays.

    `begin` and `advance` are the addresses of two C functions, and `context` is their first argument:

        void begin(context, state, int64 group)
        int64 advance(context, state, int64 warp, uint64 *queue, int64 capacity_words)

    `state` is `group_state_bytes` of the caller's memory, aligned to 64. `advance` returns the words that it
    wrote, shifted left by two, with a Status: the queue is full, the warp is at a barrier, or it has ended.
    For each segment that it runs it writes the segment's index, the mask of lanes (two words if they are more
    than 64), and a row of `warp_width` pointers for each access, with 0 for one that is out of bounds. It
    checks the capacity between segments, so the queue needs room for one more record. Two threads may advance
    different states at once.
    """

    def __init__(
        self, kernel: Kernel, launch: Launch, device: Device, runaway_limit: int | None = None
    ) -> None:
        super().__init__(kernel, launch, device, runaway_limit, Unseen.ZEROS)

    def try_for_runaway(self, group: int) -> None:
        """Runs the group apart, and stops this machine too if it never ends there.

        That takes the usual code: a draft would reach the limit three times as late.
        """
        trial = Runner(self.kernel, self.launch, self.device, self.runaway_limit, Unseen.ZEROS, passes=inf)
        list(trial.execute(range(group, group + 1)))
        if trial.stopped[0]:
            self.stopped[0] = True
            ctypes.memmove(self.segment_faults, trial.segment_faults, ctypes.sizeof(self.segment_faults))

    def faults(self) -> tuple[Fault, ...]:
        """In the groups that have run so far."""
        return users_faults(self)


def users_faults(runner: Runner) -> tuple[Fault, ...]:
    """An access that the optimiser moved or merged has no place of its own, and may be its invention.

    Where one of those is out of bounds, or a lane comes to code that the optimiser took to be unreachable,
    the group is run again as written, and that run has the last word.
    """
    recorded = recorded_faults(runner)
    causes = causes_of(runner, recorded)
    doubtful = [each for each in recorded if runner.kernel.optimised and _is_doubtful(each)]
    if not doubtful:
        return causes_first(recorded, causes)
    kernel = as_written(runner.kernel.inlined, runner.kernel.warp_width)
    rerun = Runner(kernel, runner.launch, runner.device, runner.runaway_limit, Unseen.ZEROS)
    for group in sorted({each.group for each in doubtful}):
        list(rerun.execute(range(group, group + 1)))
    confirmed = [each for each in recorded_faults(rerun) if each.fault.id in ("out-of-bounds", "trap")]
    explained = {each.fault.buffer for each in confirmed}

    def stands(each: Recorded) -> bool:
        """The optimiser makes no store that the source does not, though the rerun may lack other groups'."""
        if each.fault.id == "trap":
            return not confirmed
        return each.instruction.opcode is not Opcode.LOAD and each.fault.buffer not in explained

    kept = [each for each in recorded if each not in doubtful or stands(each)]
    by_place = {_place(each.fault): each for each in (*confirmed, *kept)}
    return causes_first(by_place.values(), causes | causes_of(rerun, confirmed))


def _place(fault: Fault) -> object:
    return fault.file, fault.source_line, fault.column, fault.id, fault.buffer


def _is_doubtful(recorded: Recorded) -> bool:
    locations = recorded.instruction.locations
    if recorded.fault.id == "trap":
        return recorded.instruction.opcode is Opcode.UNREACHABLE
    return recorded.fault.id == "out-of-bounds" and not (locations and locations[0].source_line)
