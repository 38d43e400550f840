"""One launch, set up for native code: the context that `begin` and `advance` are given."""

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linefill.executor import native
from linefill.executor.assertions import Assertion
from linefill.executor.code import compile_code, load
from linefill.executor.codegen.accesses import record_words
from linefill.executor.drafts import draft_pays
from linefill.executor.foresight import Foreseen, Foresight
from linefill.executor.memory import LaunchMemory, Unseen, has_aliases
from linefill.executor.placement import Placement
from linefill.executor.printing import PRINT_LIMIT_BYTES, print_calls, printed_text, record_layout
from linefill.executor.regions import only_region
from linefill.executor.state import (
    AccessDescriptor,
    Context,
    FaultRecord,
    Group,
    Memory,
    Problem,
    Stop,
    Trait,
)
from linefill.frontend import builtins
from linefill.ir.function import Instruction, access_of
from linefill.ir.kernel import Kernel
from linefill.ir.opcodes import Opcode
from linefill.ir.reader.variables import SPACES
from linefill.ir.segments import MOST_ACCESSES
from linefill.model.alignment import round_up
from linefill.model.device import Device
from linefill.model.launch import Bytes, Image, Launch

ASSUMED_SIZE_LIMIT_BYTES = 2 << 30
# Of a group, or else of each of its warps: beyond this, a loop's bound is taken to be a mistake.
MOST_FORESEEN_INSTRUCTIONS, MOST_FORESEEN_IN_A_WARP = 10**10, 10**9

_MARGIN = 4  # times the instructions foreseen, since other groups may be longer
_QUEUE_WORDS = 1024
_BATCH_LANE_INSTRUCTIONS = 200_000_000  # between two returns to Python: about a tenth of a second
_RUN = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 8)


def default_runaway_limit(warp_width: int) -> int:
    """In warp instructions for one group. Narrow warps need more of them for the same work."""
    return 500_000_000 if warp_width < 4 else 250_000_000


class Runner:
    """Takes the sizes of the launch's buffers as they are.

    `passes` is about how often the whole launch will run: 0 for a few groups, which need no quick code.
    """

    def __init__(
        self,
        kernel: Kernel,
        launch: Launch,
        device: Device,
        runaway_limit: int | None,
        unseen: Unseen = Unseen.CONTENTS,
        assertions: tuple[Assertion, ...] = (),
        passes: float = 1,
    ) -> None:
        self.kernel, self.launch, self.device = kernel, launch, device
        self.assertions, self.assertion_faults = assertions, (FaultRecord * len(assertions))()
        self.runaway_limit = min(runaway_limit or default_runaway_limit(kernel.warp_width), 1 << 62)
        self.placement = Placement(kernel, launch, device)
        self.memory = LaunchMemory(kernel, launch, self.placement, unseen)
        self.regions = self.placement.regions
        self.local_bytes = self.placement.local_bytes
        self.private_bytes = kernel.private_bytes
        self.warps_per_group = -(-launch.group_size // kernel.warp_width)
        self.segments = kernel.segments
        self.accesses = [access for segment in self.segments for access in segment.accesses]
        self._kept: list[object] = []  # what the context points to
        self._block = np.zeros(
            (ctypes.sizeof(Context) + len(self.regions) * ctypes.sizeof(Memory)) // 8, np.int64
        )
        self.fields = Context.from_buffer(self._block.data)
        self.memories = (Memory * len(self.regions)).from_buffer(self._block.data, ctypes.sizeof(Context))
        self.context = self._block.ctypes.data
        self.stopped = self._block[Context.stopped.offset // 8 :][:1]
        self.begin = native.runtime().address("linefill_begin")
        self.advance = native.runtime().address("linefill_advance")
        self._describe_range()
        self.foresight = Foresight(kernel, launch, self.placement, self.memory)
        moves_data = unseen is Unseen.CONTENTS or has_aliases(launch)
        self.group_state_bytes = self._describe_code(moves_data, draft_pays(kernel, self.foresight, passes))
        self._describe_regions()
        self._describe_accesses()
        self._make_print_buffer()
        self._limit_is_default = not runaway_limit
        self.allow_for({0, launch.groups - 1})

    def foresee(self) -> None:
        self.foresight = Foresight(self.kernel, self.launch, self.placement, self.memory)
        self.allow_for({0, self.launch.groups - 1})

    @property
    def lanes_spent(self) -> int:
        """The instructions that `execute` has run, counted for every lane of a warp."""
        return int(self.fields.spent) * self.kernel.warp_width

    @property
    def runaway_group(self) -> int | None:
        return next(
            (stops[Stop.RUNAWAY].group for stops in self.segment_faults if stops[Stop.RUNAWAY].seen), None
        )

    def allow_for(self, groups: Iterable[int]) -> None:
        """Raises the default runaway limit, if one of these groups is long but can be seen to end."""
        if self._limit_is_default:
            self.runaway_limit = max(self.runaway_limit, *map(self.foreseen_limit, groups))
            self.fields.runaway_limit = self.runaway_limit

    def foreseen_limit(self, group: int) -> int:
        """A runaway limit with room for those of the group's loops that can be seen to end."""
        if not any(segment.block.loops for segment in self.segments):
            return 0
        instructions = self.instructions_in(self.foresight.at_most(group))
        most = max(MOST_FORESEEN_INSTRUCTIONS, MOST_FORESEEN_IN_A_WARP * self.warps_per_group)
        return int(_MARGIN * instructions) if instructions <= most else 0

    def instructions_in(self, foreseen: Foreseen) -> float:
        """As the runaway limit counts them."""
        accesses = [len(segment.accesses) for segment in self.segments]
        return float(foreseen.runs @ np.add(self.lane_instructions, accesses))

    def keep(self, array: NDArray[Any]) -> int:
        """The address of an array, which lives on as long as this object."""
        self._kept.append(array)
        return array.ctypes.data

    def reset(self) -> None:
        """Restores the buffers that the kernel both reads and writes, for another pass."""
        self.memory.reset()
        self.fields.printed_bytes = 0

    def restart(self, launch: Launch, variables: Mapping[int, Bytes]) -> None:
        """For a launch that `LaunchMemory.take` accepts, with what some variables hold. Old faults stay."""
        self.launch = launch
        self.memory.take(launch)
        for number, contents in variables.items():
            self.memory.start_with(number, contents)
        self._describe_regions()
        self.fields.printed_bytes = self.fields.spent = 0

    def execute(self, groups: range) -> Iterator[float]:
        """Runs whole groups without a simulator. Yields the share that is done after each batch."""
        state = np.zeros(self.group_state_bytes + 64, np.uint8)
        queue = np.zeros(_QUEUE_WORDS + record_words(MOST_ACCESSES, self.kernel.warp_width), np.uint64)
        fixed = (self.context, round_up(state.ctypes.data, 64), queue.ctypes.data, _QUEUE_WORDS)
        run, group = _RUN(native.runtime().address("linefill_run")), groups.start
        while group < groups.stop and not self.stopped[0]:
            budget = self.fields.spent + _BATCH_LANE_INSTRUCTIONS // self.kernel.warp_width
            group = run(*fixed, group, groups.stop, groups.step, budget)
            yield min((group - groups.start) / (groups.stop - groups.start), 1.0)

    def execute_all(self) -> Iterator[float]:
        return self.execute(range(self.launch.groups))

    def wanted_sizes(self) -> dict[str, int]:
        """For each buffer of assumed size that proved too small, the bytes that the kernel asked for."""
        wanted: dict[str, int] = {}
        for region, memory in zip(self.regions, self.memories, strict=True):
            owner = self.regions[region.buffer]
            size = round_up(region.address - owner.address + memory.wanted_bytes, owner.element_bytes)
            if memory.wanted_bytes and size > max(owner.size_bytes, wanted.get(owner.name, 0)):
                wanted[owner.name] = size
        return wanted

    def printed(self) -> str:
        size = self.fields.printed_bytes
        return printed_text(self.kernel, self._printed[:size].tobytes(), size, self.memory.string_at)

    def _describe_range(self) -> None:
        launch, fields = self.launch, self.fields
        spare = 4 - len(launch.global_size)
        fields.work_dim, fields.warp_width = len(launch.global_size), self.kernel.warp_width
        fields.cores = self.device.cores
        fields.runaway_limit, fields.warps_per_group = self.runaway_limit, self.warps_per_group
        fields.global_size[:] = (*launch.global_size, *[1] * spare)
        fields.local_size[:] = (*launch.local_size, *[1] * spare)
        fields.group_counts[:] = (*launch.group_counts, *[1] * spare)
        fields.offset[:] = (*launch.offset, *[0] * spare)
        items = np.arange(self.warps_per_group * self.kernel.warp_width, dtype=np.uint32)
        whole = fields.local_size[:3]
        cut = [size % local or local for size, local in zip(fields.global_size[:3], whole, strict=True)]
        tables: dict[tuple[int, int], int] = {}
        for cut_axes, (_, y, x) in enumerate(product(*reversed(list(zip(whole, cut, strict=True))))):
            if (x, y) not in tables:
                tables[x, y] = self.keep(np.stack([items % x, items // x % y, items // (x * y), items * 0]))
            fields.local_ids[cut_axes] = tables[x, y]

    def _describe_code(self, moves_data: bool, is_draft: bool) -> int:
        """Returns the size of a group's state."""
        code, fields = compile_code(self.kernel, moves_data, is_draft), self.fields
        self.lane_instructions = code.lane_instructions
        self._loaded, fields.resume = load(code)
        fields.warp_bytes, fields.waiting_bytes = code.warp_bytes, code.waiting_bytes
        fields.frame_bytes = round_up(self.private_bytes, 8)
        fields.warps_offset = round_up(ctypes.sizeof(Group) + self.warps_per_group, 64)
        fields.local_offset = round_up(fields.warps_offset + self.warps_per_group * code.warp_bytes, 64)
        fields.frames_offset = round_up(fields.local_offset + self.placement.local_extent_bytes, 64)
        lanes = self.warps_per_group * self.kernel.warp_width  # idle ones may read their frames too
        return round_up(fields.frames_offset + lanes * fields.frame_bytes, 64)

    def _describe_regions(self) -> None:
        self.fields.region_count = len(self.regions)
        self.fields.arguments = self.memory.arguments.ctypes.data
        numbers = {space: number for number, space in SPACES.items()}
        for number, (region, memory) in enumerate(zip(self.regions, self.memories, strict=True)):
            memory.space = numbers.get(region.space, numbers["global"])
            memory.size_bytes = memory.writable_bytes = region.size_bytes
            if region.space == "local":
                memory.in_group, memory.host = -1, self.fields.local_offset + region.address
            elif region.space == "private":
                memory.in_frame, memory.host = -1, region.address
            elif number in self.memory.contents:
                contents = self.memory.contents[number]
                memory.host, memory.size_bytes = contents.ctypes.data, contents.size
                memory.writable_bytes = contents.size if region.buffer in self.memory.written else 0
                memory.growth_limit_bytes = ASSUMED_SIZE_LIMIT_BYTES if self.memory.can_grow(number) else 0
            else:
                memory.size_bytes = memory.writable_bytes = 0
            if isinstance(image := self.memory.given.get(number), Image):
                memory.image_info[:] = builtins.image_info(image)

    def _describe_accesses(self) -> None:
        descriptors = (AccessDescriptor * len(self.accesses))(
            *(self._descriptor(instruction) for instruction in self.accesses)
        )
        self.access_faults = (FaultRecord * len(Problem) * len(self.accesses))()
        self.segment_faults = (FaultRecord * len(Stop) * len(self.segments))()
        self._kept.append(descriptors)
        firsts = [0, *accumulate(len(segment.accesses) for segment in self.segments)]
        self.fields.descriptors, self.fields.first_descriptors = (
            ctypes.addressof(descriptors),
            self.keep(np.array(firsts, np.int64)),
        )
        self.fields.access_faults = ctypes.addressof(self.access_faults)
        self.fields.segment_faults = ctypes.addressof(self.segment_faults)

    def _descriptor(self, instruction: Instruction) -> AccessDescriptor:
        access = access_of(instruction)
        is_atomic = access.kind == "atomic" or "atomic" in instruction.flags
        traits = {
            Trait.WRITES: access.kind != "load",
            Trait.ATOMIC: is_atomic,
            Trait.EXCHANGES: is_atomic
            and (instruction.opcode is not Opcode.ATOMICRMW or instruction.operator == "xchg"),
            Trait.VOLATILE: access.volatile,
            Trait.TEXEL: access.space == "image",
        }
        bits = sum(trait for trait, holds in traits.items() if holds)
        return AccessDescriptor(access.size_bytes, only_region(instruction, self.placement.numbers), bits)

    def _make_print_buffer(self) -> None:
        largest = max((record_layout(call)[1] for call in print_calls(self.kernel)), default=0)
        self.fields.print_limit_bytes = PRINT_LIMIT_BYTES if largest else 0
        self._printed = np.zeros(self.fields.print_limit_bytes + largest, np.uint8)
        self.fields.printed = self._printed.ctypes.data
