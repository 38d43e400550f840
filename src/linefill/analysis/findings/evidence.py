"""What the findings reason from: the profile, the raw counters and the IR, joined for each access."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

from linefill.analysis.arithmetic import Charge, charges, types_of
from linefill.analysis.certainty.response import Response
from linefill.analysis.findings.experiments import Experiments
from linefill.analysis.strides import Strides, site_strides
from linefill.backend.schedule import Transfer
from linefill.ir.analyses.def_use import DefUse
from linefill.ir.function import Block, Instruction
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.launch import Launch, owner_of
from linefill.model.profile import BufferProfile, Profile, SiteProfile
from linefill.simulator import Counters, SiteCounts

BUFFER_SPACES = ("global", "constant")
SCATTERED_PASSES = 3  # through the banks, for a warp's words at random
BRIEF_LAUNCHES = 6  # a launch is brief if it takes less time than this many empty ones

Answer = TypeVar("Answer")


class Use(NamedTuple):
    buffer: str
    space: str
    kind: str


class Traffic(NamedTuple):
    ideal_sectors: float
    distinct_bytes: float
    l2_bytes: float
    dram_bytes: float


@dataclass(frozen=True, eq=False)
class Access:
    """One load, store or atomic of the source. Unrolling and inlining may make several instructions of it."""

    site: SiteProfile
    counts: SiteCounts
    strides: Strides
    instructions: tuple[tuple[Block, Instruction], ...]
    buffer: BufferProfile | None  # None for __local and private arrays, and where it may be either of two
    transfers: tuple[Transfer, ...]  # none if it was merged into another access's

    @property
    def use(self) -> Use:
        return Use(self.site.buffer, self.site.space, self.site.kind)

    @property
    def reads_table(self) -> bool:
        return any(transfer.reads_table for transfer in self.transfers)

    @property
    def in_buffer(self) -> bool:
        return self.site.space in BUFFER_SPACES

    @property
    def reads_image(self) -> bool:
        return self.site.space == "image" and self.site.kind == "load"

    @property
    def walks(self) -> bool:
        """Whether a work-item's loop takes neighbouring elements in turn."""
        element_bytes = max(self.site.access_bytes, self.buffer.element_bytes if self.buffer else 0)
        return self.strides.in_loop and 0 < abs(self.strides.by_iteration or 0) <= element_bytes

    @property
    def dram_bytes(self) -> int:
        return self.site.dram_read_bytes + self.site.dram_write_bytes

    @property
    def l2_bytes(self) -> int:
        return self.site.l2_read_bytes + self.site.l2_write_bytes


def once_a_buffer(
    question: Callable[["Evidence", BufferProfile], Answer],
) -> Callable[["Evidence", BufferProfile], Answer]:
    """For a question that looks at all of a buffer's accesses, and that each of them asks."""

    @wraps(question)
    def remembering(evidence: "Evidence", buffer: BufferProfile) -> Answer:
        if (key := (question, buffer.name)) not in evidence.answers:
            evidence.answers[key] = question(evidence, buffer)
        return evidence.answers[key]

    return remembering


@dataclass
class Evidence:
    profile: Profile
    simulation: Counters
    device: Device
    experiments: Experiments
    # The id of the finding that accounts for an access, so that later ones do not blame it again.
    explained: dict[Access, str] = field(default_factory=dict)
    # By buffer, whether a copy in __local pays, where a finding has settled it. Later advice must agree.
    copy_pays: dict[str, bool] = field(default_factory=dict)
    answers: dict[tuple[object, str], Any] = field(default_factory=dict)  # of `once_a_buffer`

    @property
    def kernel(self) -> Kernel:
        return self.simulation.kernel

    @property
    def launch(self) -> Launch:
        return self.simulation.launch

    @property
    def is_brief(self) -> bool:
        """Whether the launch is too small to fill the device, or to be worth filling it."""
        empty_ns = self.profile.launch_overhead_ns + self.device.dispatch.kernel_overhead_ns
        return self.profile.time_ns < BRIEF_LAUNCHES * empty_ns

    @cached_property
    def accesses(self) -> tuple[Access, ...]:
        """The accesses that ran at least once."""
        instructions: list[list[tuple[Block, Instruction]]] = [[] for _ in self.kernel.sites]
        for block, instruction in self.instructions():
            if instruction.access:
                instructions[instruction.access.site].append((block, instruction))
        buffers = {buffer.name: buffer for buffer in self.profile.buffers}
        strides = site_strides(self.kernel, self.launch)
        transfers: list[list[Transfer]] = [[] for _ in self.kernel.sites]
        for region in self.simulation.schedule.regions:
            for transfer in (transfer for phase in region.phases for transfer in phase.transfers):
                transfers[transfer.access.site].append(transfer)
        rows = zip(self.profile.sites, self.simulation.sites, strides, instructions, transfers, strict=True)
        return tuple(
            Access(site, counts, steps, tuple(own), buffers.get(site.buffer), tuple(sent))
            for site, counts, steps, own, sent in rows
            if site.requests
        )

    @cached_property
    def charges(self) -> list[Charge]:
        return list(charges(self.simulation))

    @cached_property
    def has_halves(self) -> bool:
        types = (type_ for charge in self.charges for type_ in types_of(charge.instruction))
        return any((type_.kind, type_.bits) == ("float", 16) for type_ in types)

    @cached_property
    def response(self) -> Response:
        return Response(self.simulation, self.profile, self.device)

    @cached_property
    def def_use(self) -> DefUse:
        return DefUse(self.kernel.function)

    @cached_property
    def loop_exits(self) -> dict[str, list[Block]]:
        """For each block: if it heads a loop, the blocks from which that loop can be left."""
        blocks = {block.name: block for block in self.kernel.function.blocks}
        exits: dict[str, list[Block]] = {name: [] for name in blocks}
        for block in blocks.values():
            for header in block.loops:
                if any(header not in blocks[name].loops for name in block.successors):
                    exits[header].append(block)
        return exits

    def instructions(self) -> Iterator[tuple[Block, Instruction]]:
        return self.kernel.function.placed_instructions()

    def unexplained(self) -> list[Access]:
        return [access for access in self.accesses if access not in self.explained]

    def explain(self, accesses: Iterable[Access], finding_id: str) -> None:
        self.explained |= dict.fromkeys(accesses, finding_id)

    def of_buffer(self, name: str) -> list[Access]:
        return self._by_buffer.get(name, [])

    @cached_property
    def _by_buffer(self) -> dict[str, list[Access]]:
        found: dict[str, list[Access]] = {}
        for access in self.accesses:
            found.setdefault(access.site.buffer, []).append(access)
        return found

    @cached_property
    def uses(self) -> dict[Use, Traffic]:
        """Far fewer than the accesses, for questions that each access asks about all the others."""
        rows: dict[Use, list[Traffic]] = {}
        for each in self.accesses:
            own = Traffic(each.site.ideal_sectors, each.site.distinct_bytes, each.l2_bytes, each.dram_bytes)
            rows.setdefault(each.use, []).append(own)
        return {use: Traffic(*map(sum, zip(*own, strict=True))) for use, own in rows.items()}

    def overlaps_a_write(self, access: Access) -> bool:
        """Whether the launch passes its buffer as another argument too, and writes through either.

        Then a value that is kept in a register or in __local memory may be stale.
        """
        launch, names = self.launch, set(access.site.buffer.split("|"))
        owners = {owner_of(launch, name) for name in names}
        sharing = [
            (name, use.kind)
            for use in self.uses
            for name in use.buffer.split("|")
            if owner_of(launch, name) in owners
        ]
        return len({name for name, _ in sharing}) > len(owners) and any(kind != "load" for _, kind in sharing)

    def local_cycles(self, access: Access, merged: int = 1) -> float:
        """The load/store unit's time for it, if it read dedicated local memory `merged` elements at once."""
        site, local, rate = access.site, self.device.local, self.device.l1.requests_per_cycle
        words = max(site.requested_bytes / local.bank_bytes, site.accesses)
        moving = words / local.components_per_cycle if local.components_per_cycle else 0
        if local.row_lanes:
            runs = site.accesses / merged / local.row_lanes
            rows = max(runs, site.distinct_bytes / (local.banks * local.bank_bytes))
            return max(moving, rows / local.rows_per_cycle) + site.requests / merged / rate
        passes = max(site.requests / merged, site.distinct_bytes / (local.banks * local.bank_bytes))
        if access.strides.by_item[0] is None:
            passes = max(
                passes, min(site.distinct_bytes / site.access_bytes, SCATTERED_PASSES * site.requests)
            )
        return passes / rate + moving

    @once_a_buffer
    def used_bytes(self, buffer: BufferProfile) -> int:
        """The bytes that the kernel uses. A sample sees only part of each line's use, so it gives a bound."""
        if not self.profile.sampled:
            return buffer.used_bytes
        own = self.of_buffer(buffer.name)
        by_kind = (
            sum(a.site.distinct_bytes for a in own if (a.site.kind == "load") == is_load)
            for is_load in (True, False)
        )
        return max(min(max(by_kind), buffer.size_bytes), buffer.used_bytes)
