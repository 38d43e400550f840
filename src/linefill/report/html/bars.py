"""A study's times as bars. The page draws them itself, so that their labels wrap and keep their size."""

from collections.abc import Sequence
from typing import NamedTuple

from linefill.model.optimization import Optimization
from linefill.model.profile import Profile
from linefill.model.quantities import time_text
from linefill.model.sequence import SequenceComparison
from linefill.model.study import Split, Study, Trial, Tuning
from linefill.report.sequence.comparison import leads
from linefill.report.study import speeds
from linefill.report.study.tables import Table
from linefill.report.study.trials import Naming, variants_by_device
from linefill.report.summary import UNIT_NAMES

MOST_BARS = 16  # in a group


class Bar(NamedTuple):
    name: str
    time_ns: float  # 0 if it has no time to trust
    note: str = ""
    mark: str = ""  # such as "fastest"
    style: str = ""  # "best", "given" or "faulty"
    range_ns: tuple[float, float] | None = None
    measured_ns: float | None = None


class Group(NamedTuple):
    """Bars on one scale."""

    name: str
    bars: list[Bar]
    left_out: int = 0

    @property
    def end_ns(self) -> float:
        return max(max(bar.time_ns, bar.measured_ns or 0, *(bar.range_ns or ()), 1) for bar in self.bars)

    def percent(self, time_ns: float) -> float:
        return round(100 * time_ns / self.end_ns, 2)


def study_bars(study: Study) -> list[Group]:
    """Variants on several devices get a scale for each device."""
    by_device = variants_by_device(study)
    groups = (_group(study, name, trials) for name, trials in (by_device or {"": list(study.trials)}).items())
    return [group for group in groups if group.bars]


def _group(study: Study, device: str, trials: Sequence[Trial]) -> Group:
    naming, lead = Naming(study), speeds.winner(study, trials)
    given = study.baseline.values if isinstance(study, Tuning) and study.baseline else None
    bars = []
    for trial in trials:
        if not (profile := trial.profile):
            continue
        name = naming.name(trial, without_device=bool(device))
        if not profile.is_sound:
            bars.append(Bar(name, 0, "no time to trust", _fault_of(profile), "faulty"))
            continue
        if trial.ruled_out:
            why = "another output" if trial.same_output is False else "output in doubt"
            bars.append(Bar(name, 0, "ruled out", why, "faulty"))
            continue
        mark, style = _standing(trial, lead) if lead and len(trials) > 1 else ("", "")
        note = _note(profile)
        note += "; another output" * (trial.same_output is False)
        if trial.measured_ns is not None:
            note += f"; measured {time_text(trial.measured_ns)}"
        if trial.values == given:
            name, style = f"{name}, as given", style or "given"
        bars.append(Bar(name, profile.time_ns, note, mark, style, profile.time_range_ns, trial.measured_ns))
    shown = [bar for at, bar in enumerate(bars) if at < MOST_BARS or bar.style in ("given", "best")]
    return Group(device, shown, len(bars) - len(shown))


def _standing(trial: Trial, lead: speeds.Lead) -> tuple[str, str]:
    """Its mark and style. A measurement leaves no tie and no guess."""
    is_predicted = lead.first.measured_ns is None
    if trial is not lead.first:
        return "ties for fastest" * (is_predicted and any(trial is each for each in lead.tied)), ""
    doubt = ", in a tie" if lead.tied else ", by a guess" if lead.rests_on else ""
    return f"fastest{doubt * is_predicted}", "best"


def _fault_of(profile: Profile) -> str:
    return f"fault: {profile.faults[0].id}" if profile.faults else "possible fault"


def _note(profile: Profile) -> str:
    return f"{time_text(profile.time_ns)}, {UNIT_NAMES[profile.bottleneck]}"


def optimization_bars(result: Optimization) -> list[Group]:
    if not result.steps:
        return []
    measured = (result.measured.before_ns, result.measured.after_ns) if result.measured else (None, None)
    bars = []
    for name, style, profile, measured_ns in zip(
        ("as given", "optimised"), ("given", "best"), (result.before, result.after), measured, strict=True
    ):
        note = _note(profile) + ("" if measured_ns is None else f"; measured {time_text(measured_ns)}")
        bars.append(Bar(name, profile.time_ns, note, "", style, profile.time_range_ns, measured_ns))
    return [Group("", bars)]


def split_bars(split: Split) -> list[Group]:
    if len(split.parts) < 2:
        return []
    whole = Bar(
        "all on one core group", split.unsplit_time_ns, time_text(split.unsplit_time_ns), style="given"
    )
    parts = (Bar(p.device, p.time_ns, time_text(p.time_ns), range_ns=p.time_range_ns) for p in split.parts)
    return [Group("", [whole, *parts])]


def sequence_bars(comparison: SequenceComparison, table: Table) -> list[Group]:
    by_device: dict[str, list[Bar]] = {}
    fastest = leads(comparison)
    for at, (entry, row) in enumerate(zip(comparison.sequences, table.rows, strict=True)):
        if whole := entry.sequence:
            bar = Bar(row.names[0], whole.time_ns, time_text(whole.time_ns), range_ns=whole.time_range_ns)
            if at in fastest:
                bar = bar._replace(mark="fastest" if fastest[at] else "fastest, not surely", style="best")
            if whole.faults:
                bar = Bar(bar.name, 0, "no time to trust", f"fault: {whole.faults[0].id}", "faulty")
            by_device.setdefault(entry.device, []).append(bar)
    if all(len(bars) > 1 for bars in by_device.values()):
        return [Group(device, bars) for device, bars in by_device.items()]
    return [
        Group("", [b._replace(name=f"{b.name}, {device}") for device, own in by_device.items() for b in own])
    ]
