"""The result of a program's launches and transfers, one after another on one GPU."""

from collections.abc import Sequence
from typing import Literal

from msgspec import field

from linefill.model.profile import Finding, Profile, Record, Sensitivity
from linefill.model.study import Basis, Comparison, RankedTrial, Study

# A write goes from the host to the device, and a read back. A map is either, where the two share no memory.
TransferKind = Literal["write", "read", "map", "copy", "fill"]
HOST, COPY, FILL = "(host)", "(copy)", "(fill)"  # as the ends of flows; no kernel can have such a name
FLUSHES = "flushes"  # the doubt whether the L2 keeps its contents from one launch to the next
FEWEST_SEARCHED = 4  # variants of a kernel, for the program to count as a tuner


class Parts(Record, frozen=True, kw_only=True):
    """They add up to the sequence's time."""

    kernels_ns: float
    launch_ns: float  # the driver's cost for the launches
    transfer_ns: float
    write_back_ns: float  # of what is still dirty at the end


class KernelTime(Record, frozen=True, kw_only=True):
    kernel: str
    launches: int
    time_ns: float  # of those that have a time, without the driver's cost
    time_range_ns: tuple[float, float] | None = None
    share: float = 0  # of all kernels' time
    basis: Basis = "simulated"  # the least sure among its launches
    untimed_launches: int = 0


class TransferTime(Record, frozen=True, kw_only=True):
    kind: TransferKind
    count: int
    size_bytes: int
    time_ns: float


class Flow(Record, frozen=True, kw_only=True):
    """What one kernel reads of what another wrote. An end may also be `HOST`, `COPY` or `FILL`."""

    producer: str
    written_as: str  # the argument's name; empty for a transfer
    consumer: str
    read_as: str
    count: int
    size_bytes: int  # over all those times
    cached_bytes: int  # that the L2 still held


class Span(Record, frozen=True, kw_only=True):
    """Launches of one kernel, or transfers of one kind. Only a long sequence has several in one span."""

    name: str
    kind: Literal["launch", "write-back", TransferKind]
    start_ns: float
    end_ns: float
    time_ns: float  # between those, how long it ran
    count: int


class Variant(Record, frozen=True, kw_only=True):
    row: str  # its label among the trials
    values: dict[str, int | float | str]  # the defines and sizes that set it apart
    launches: int


class Variants(Record, frozen=True, kw_only=True):
    """Builds or shapes of one kernel that the program timed on the same arguments, as a tuner does."""

    kernel: str
    ranked: tuple[Variant, ...]  # the fastest first

    @property
    def is_search(self) -> bool:
        return is_search([each.values.get("local") for each in self.ranked])


def is_search(local_sizes: Sequence[object]) -> bool:
    """Of a kernel's variants. A few builds, or builds in one shape, may as well be different operations."""
    return len(local_sizes) >= FEWEST_SEARCHED and len(set(local_sizes)) > 1


class SequenceProfile(Study, frozen=True, kw_only=True):
    command = "analyze"

    trials: tuple[RankedTrial, ...]  # the distinct launches, the one with the most time in all first
    version: str | None = None
    device: str  # an id
    device_name: str = ""
    ordered: bool  # false if the order is not known, so that each launch was simulated alone
    time_ns: float
    time_range_ns: tuple[float, float] | None = None
    sensitivities: tuple[Sensitivity, ...] = ()  # to the launch cost and the transfers; a row has its own
    parts: Parts
    kernels: tuple[KernelTime, ...]  # the costliest first
    transfers: tuple[TransferTime, ...] = ()
    flows: tuple[Flow, ...] = ()  # the largest first
    timeline: tuple[Span, ...] = ()
    findings: tuple[Finding, ...] = ()
    variants: tuple[Variants, ...] = ()
    simulated: tuple[Profile, ...] = ()  # each row's, from every start; not in the JSON

    @property
    def launches(self) -> int:
        return sum(kernel.launches for kernel in self.kernels)

    @property
    def is_tuning(self) -> bool:
        """Most launches only timed a search's variants, so that the whole is nothing to improve."""
        searches = (each.ranked for each in self.variants if each.is_search)
        timing = sum(len(ranked) * min(variant.launches for variant in ranked) for ranked in searches)
        return 2 * timing > self.launches

    def __repr__(self) -> str:
        return f"<SequenceProfile of {self.launches} launches on {self.device}; print() shows more>"


class SequenceTrial(Record, frozen=True, kw_only=True):
    label: str
    device: str
    values: dict[str, int | float | str] = field(default_factory=dict)
    sequence: SequenceProfile | None = None
    refusal: str | None = None


class SequenceComparison(Comparison, frozen=True, kw_only=True):
    """Its `trials` are the launches of all its sequences."""

    sequences: tuple[SequenceTrial, ...]


class Checks(Study, frozen=True, kw_only=True):
    """What `check` found in each distinct launch of a sequence."""

    command = "check"
