"""The results of studies, each of which is many analyses."""

from typing import ClassVar, Literal

from msgspec import field

from linefill.model.fault import Fault
from linefill.model.profile import SCHEMA, Profile, Record, Result

Basis = Literal["simulated", "extrapolated", "assumed"]  # the surest first


class Trial(Record, frozen=True, kw_only=True):
    """One row of a study: a profile, or the reason why there is none."""

    label: str  # the launch or variant, without the device or the values
    device: str  # an id
    values: dict[str, int | float | str] = field(default_factory=dict)  # varied: {"local": "32x8"}
    profile: Profile | None = None
    refusal: str | None = None
    measured_ns: float | None = None  # on a real device
    launches: int = 1  # how often a captured program made this launch
    same_output: bool | None = None  # as the study's reference. None: it cannot be told, or was not asked
    output_note: str | None = None  # a clause on how that was found; None where it needs no run
    ruled_out: bool = False  # `tune` may not pick it, because of its output

    @property
    def may_win(self) -> bool:
        is_sound = self.profile is not None and self.profile.is_sound
        return is_sound and not self.ruled_out and self.same_output is not False


class Start(Record, frozen=True, kw_only=True):
    """The runs of a launch that found about the same in the L2, and share one simulation."""

    launches: int
    cached_bytes: int  # of what it reads
    time_ns: float  # of each, on average
    write_back_ns: float  # of that, what earlier launches' dirty lines add


class RankedTrial(Trial, frozen=True, kw_only=True):
    """A launch in a folder, or launches that its capture saw and did not save."""

    kernel: str
    left_out: str | None = None  # why the capture did not save them
    filtered: bool = False  # the user asked the capture to leave them out
    stand_in: str | None = None  # the saved launch whose profile these borrow; only their scalars differ
    estimated_ns: float | None = None  # without a profile: scaled from the kernel's other launches
    starts: tuple[Start, ...] = ()  # in a sequence. The profile is of the first, which is the commonest
    basis: Basis = "simulated"

    @property
    def each_ns(self) -> float | None:
        if self.starts and self.profile and not self.profile.untimed:
            return sum(s.time_ns * s.launches for s in self.starts) / self.launches
        if not self.profile:
            return self.estimated_ns
        return None if self.profile.untimed else self.profile.time_ns

    @property
    def total_ns(self) -> float:
        return (self.each_ns or 0) * self.launches


class Study(Result, frozen=True, kw_only=True):
    command: ClassVar[str]

    trials: tuple[Trial, ...]
    notes: tuple[str, ...] = ()  # sentences to show under the table

    @property
    def profiles(self) -> tuple[Profile, ...]:
        return tuple(trial.profile for trial in self.trials if trial.profile)

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The first of each kind and place, in each kernel."""
        found: dict[object, Fault] = {}
        for profile in self.profiles:
            for fault in profile.faults:
                found.setdefault(
                    (profile.launch.kernel, fault.id, fault.file, fault.source_line, fault.column), fault
                )
        return tuple(found.values())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.trials)} trials; print() shows them>"


class Comparison(Study, frozen=True, kw_only=True):
    """Variants and devices side by side."""

    command = "compare"


class Sweep(Study, frozen=True, kw_only=True):
    """One launch at each combination of some values. The one that takes most values is plotted."""

    command = "sweep"

    plotted: str = "time_ns"  # a figure's name, as in a gate


class Tuning(Study, frozen=True, kw_only=True):
    """Work-group shapes and other choices, the best first."""

    command = "tune"

    baseline: Trial | None = None  # the launch as given; also one of the trials
    # The values that outputs are compared with, where the launch as given does not run or has a fault.
    reference: dict[str, int | float | str] | None = None
    measured_on: str | None = None  # the real device behind the trials' `measured_ns`
    screened: int = 0  # the trials whose time comes from a smaller sample than `analyze` takes
    interrupted: bool = False  # the trials are those made so far

    @property
    def best(self) -> Trial | None:
        """None if no trial runs soundly with the same output, or if the search did not end."""
        return next((trial for trial in self.trials if trial.may_win and not self.interrupted), None)


class SplitPart(Record, frozen=True, kw_only=True):
    """What to enqueue on one core group."""

    device: str
    offset: tuple[int, ...]
    global_size: tuple[int, ...] = field(name="global")
    time_ns: float
    time_range_ns: tuple[float, float] | None = None
    profile: Profile | None = None  # of this part on its core group


class Split(Result, frozen=True, kw_only=True):
    """One launch divided between the core groups of a chip."""

    schema: int = SCHEMA
    kernel: str
    local_size: tuple[int, ...] = field(name="local")
    time_ns: float  # until the last part ends
    time_range_ns: tuple[float, float] | None = None
    unsplit_time_ns: float  # all of it on the first core group
    tie: bool = False  # the model cannot tell whether the split is faster
    rests_on: str | None = None  # in words, a guess that could alone undo its gain
    extra_launch_ns: float = 0  # what the driver takes over the launches after the first
    sampled: bool
    parts: tuple[SplitPart, ...]
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Split of {self.kernel} into {len(self.parts)} parts; print() shows them>"
