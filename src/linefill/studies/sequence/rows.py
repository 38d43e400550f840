"""Counts the runs of each distinct launch, for the rows of a report."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from linefill.analysis.verdict import verdict
from linefill.model.profile import Profile
from linefill.model.study import RankedTrial, Start
from linefill.studies.sequence.dataflow import Tally
from linefill.studies.sequence.timings import Outcome, Work


class Origin(NamedTuple):
    """Where a launch comes from, if it has a file."""

    label: str = ""
    name: str = ""  # as `Launch.name`
    stand_in: str | None = None  # the saved launch whose data it takes, if the capture left it out
    left_out: str | None = None
    is_assumed: bool = False  # the data that decides its work may not be what was simulated


@dataclass
class _Row:
    origin: Origin
    # The time is that of the write-backs which each inherited.
    runs: defaultdict[Outcome, Tally] = field(default_factory=lambda: defaultdict(Tally))
    is_probed: bool = False
    is_assumed: bool = False


class Rows:
    def __init__(self, device: str) -> None:
        self._device = device
        self._rows: dict[Hashable, _Row] = {}
        self._numbers = Counter[str]()

    def add(self, origin: Origin, work: Work, outcome: Outcome, write_back_ns: float) -> str:
        """Gives the row's label. Launches with no file of their own share one if they share simulations."""
        key = (
            origin.label,
            origin.left_out,
            None if origin.label and not origin.left_out else work.outcomes[0],
        )
        if key not in self._rows:
            kernel = outcome.profile.launch.kernel
            self._numbers[kernel] += 1
            self._rows[key] = _Row(
                origin._replace(label=origin.label or f"{kernel} #{self._numbers[kernel]}")
            )
        row = self._rows[key]
        row.runs[outcome].add(0, time_ns=write_back_ns)
        row.is_probed |= work.is_probed
        row.is_assumed |= origin.is_assumed
        return row.origin.label

    def trials(self) -> list[RankedTrial]:
        return [self._trial(row) for row in self._rows.values()]

    def profiles(self) -> tuple[Profile, ...]:
        return tuple(_taking(each.profile, time_ns) for each, (_, time_ns) in self.mean_times_ns().items())

    def mean_times_ns(self) -> dict[Outcome, tuple[int, float]]:
        """How often each simulation served, and its mean time."""
        totals: defaultdict[Outcome, Tally] = defaultdict(Tally)
        for row in self._rows.values():
            for outcome, tally in row.runs.items():
                totals[outcome].count += tally.count
                totals[outcome].time_ns += tally.time_ns
        return {o: (t.count, o.profile.time_ns + t.time_ns / t.count) for o, t in totals.items()}

    def _trial(self, row: _Row) -> RankedTrial:
        runs = sorted(row.runs.items(), key=lambda pair: -pair[1].count)
        starts = tuple(
            Start(
                launches=tally.count,
                cached_bytes=round(outcome.cached_bytes),
                time_ns=round(outcome.profile.time_ns + tally.time_ns / tally.count, 3),
                write_back_ns=round(tally.time_ns / tally.count, 3),
            )
            for outcome, tally in runs
        )
        profile, origin = _taking(runs[0][0].profile, starts[0].time_ns), row.origin
        is_extrapolated = row.is_probed or any(outcome.profile.sampled for outcome, _ in runs)
        # Launches from several files may share a profile, which has the first one's name.
        name = origin.name or profile.launch.name or origin.label
        return RankedTrial(
            label=origin.label,
            device=self._device,
            kernel=profile.launch.kernel,
            profile=structs.replace(profile, launch=structs.replace(profile.launch, name=name)),
            stand_in=origin.stand_in,
            left_out=origin.left_out,
            launches=sum(tally.count for _, tally in runs),
            starts=starts,
            basis="assumed" if row.is_assumed else "extrapolated" if is_extrapolated else "simulated",
        )


def _taking(profile: Profile, time_ns: float) -> Profile:
    """With the time of the write-backs that it inherits."""
    if profile.untimed or not profile.time_range_ns or time_ns == profile.time_ns:
        return profile
    low, high = (round(end * time_ns / profile.time_ns, 1) for end in profile.time_range_ns)
    profile = structs.replace(profile, time_ns=round(time_ns, 1), time_range_ns=(low, high))
    return structs.replace(profile, verdict=verdict(profile))
