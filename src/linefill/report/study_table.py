"""A study as a headline, a table and curves, for the terminal and for HTML."""

from collections.abc import Callable
from typing import NamedTuple

from linefill.inputs.sizes import size_text
from linefill.model.profile import Profile
from linefill.model.quantities import (
    bytes_text,
    counted,
    factor_text,
    figures,
    percent_text,
    shape_text,
    time_text,
)
from linefill.model.study import Comparison, Ranking, Split, Study, Sweep, Trial, Tuning
from linefill.report import axes
from linefill.report.scalars import is_share, scalar, scalar_text
from linefill.report.summary import UNIT_NAMES, l1_hit_rate

Value = int | float | str
_FIGURE_NAMES = {
    "time_ns": "Time",
    "l1_hit_rate": "L1 hit rate",
    "l1_miss_ratio": "L1 miss ratio",
    "dram_read_bytes": "Bytes read from DRAM",
}


class Row(NamedTuple):
    names: list[str]  # what sets it apart from the other rows
    figures: list[str]  # empty if it was refused
    remark: str  # why it was refused, or its fault


class Table(NamedTuple):
    name_headings: list[str]
    figure_headings: list[str]
    rows: list[Row]


class Curves(NamedTuple):
    """A figure against the swept value, once for each combination of everything else."""

    figure: str
    swept: str
    series: dict[str, list[tuple[Value, float]]]

    @property
    def name(self) -> str:
        return _FIGURE_NAMES.get(self.figure, self.figure)

    @property
    def logarithmic(self) -> bool:
        heights = (height for points in self.series.values() for _, height in points)
        return not is_share(self.figure) and axes.is_logarithmic(heights)

    def x_text(self, value: Value) -> str:
        return value_text(self.swept, value)

    def y_text(self, height: float) -> str:
        return scalar_text(self.figure, height)


def value_text(name: str, value: Value) -> str:
    return size_text(value) if name.endswith("_bytes") and isinstance(value, int) else str(value)


def varied(study: Study) -> list[str]:
    return list(dict.fromkeys(name for trial in study.trials for name in trial.values))


def _naming_columns(study: Study) -> dict[str, Callable[[Trial], str]]:
    """The columns that tell trials apart."""
    columns: dict[str, Callable[[Trial], str]] = {}
    several_devices = len({trial.device for trial in study.trials}) > 1
    if len({trial.label for trial in study.trials}) > 1 or not (several_devices or varied(study)):
        columns["launch"] = lambda trial: trial.label
    if several_devices:
        columns["device"] = lambda trial: trial.device
    return columns


def _names(study: Study) -> list[list[str]]:
    columns, names = _naming_columns(study), varied(study)
    return [
        [cell(trial) for cell in columns.values()]
        + [value_text(name, trial.values.get(name, "-")) for name in names]
        for trial in study.trials
    ]


def trial_name(trial: Trial, study: Study, leave_out: str = "") -> str:
    parts = [cell(trial) for cell in _naming_columns(study).values()]
    parts += [
        f"{name}={value_text(name, value)}" for name, value in trial.values.items() if name != leave_out
    ]
    return ", ".join(parts)


def total_time_ns(trial: Trial) -> float:
    return trial.profile.time_ns * trial.launches if trial.profile else 0


def _hits_text(profile: Profile) -> str:
    rate = l1_hit_rate(profile)
    return "-" if rate is None else percent_text(rate)


def _speed_text(profile: Profile, reference: Profile) -> str:
    return factor_text(reference.time_ns / profile.time_ns) if profile.time_ns else "-"


def _figures(
    trial: Trial, profile: Profile, study: Study, reference: Profile, whole_ns: float
) -> dict[str, str]:
    cells = {"time": time_text(profile.time_ns)}
    if isinstance(study, Ranking):
        cells["runs"] = f"{trial.launches:,}"
        cells["share"] = percent_text(total_time_ns(trial) / (whole_ns or 1))
    elif not isinstance(study, Sweep):
        cells["speed"] = _speed_text(profile, reference)
    if isinstance(study, Tuning) and study.measured_on:
        cells["measured"] = "-" if trial.measured_ns is None else time_text(trial.measured_ns)
    cells["limit"] = UNIT_NAMES[profile.bottleneck]
    cells["DRAM"] = bytes_text(profile.totals.dram_read_bytes + profile.totals.dram_write_bytes)
    if isinstance(study, Comparison):
        cells["ops/B"] = "-" if profile.operations_per_byte is None else figures(profile.operations_per_byte)
    elif not isinstance(study, Ranking):
        cells["L1 hits"] = _hits_text(profile)
    if isinstance(study, Sweep) and study.plotted not in ("time_ns", "l1_hit_rate"):
        height = scalar(profile, study.plotted)
        cells[study.plotted] = scalar_text(study.plotted, height) if isinstance(height, int | float) else "-"
    if isinstance(study, Tuning):
        cells["threads"] = f"{profile.occupancy.threads_per_core:,}"
    return cells


def _reference(study: Study) -> Profile:
    if isinstance(study, Tuning) and study.baseline and study.baseline.profile:
        return study.baseline.profile
    return study.profiles[0]


def _remark(trial: Trial) -> str:
    if not trial.profile:
        return trial.refusal or "not analysed"
    faults = trial.profile.faults
    return (
        f"{faults[0].id} at {faults[0].file}:{faults[0].source_line}: {faults[0].message}" if faults else ""
    )


def table(study: Study) -> Table:
    reference = _reference(study) if study.profiles else None
    whole_ns = sum(map(total_time_ns, study.trials))
    rows, figure_headings = [], []
    for trial, names in zip(study.trials, _names(study), strict=True):
        cells = {}
        if trial.profile and reference:
            cells = _figures(trial, trial.profile, study, reference, whole_ns)
            figure_headings = list(cells)
        rows.append(Row(names, list(cells.values()), _remark(trial)))
    name_headings = [*_naming_columns(study), *(name.removeprefix("device.") for name in varied(study))]
    return Table(name_headings, figure_headings, rows)


def title(study: Study) -> str:
    kernels = {profile.launch.kernel for profile in study.profiles}
    devices = {profile.device.name for profile in study.profiles}
    text = kernels.pop() if len(kernels) == 1 else counted(len(study.trials), "launch", "launches")
    return f"{text} on {devices.pop()}" if len(devices) == 1 else text


def headline(study: Study) -> str:
    sound = [(trial, trial.profile) for trial in study.trials if trial.profile and not trial.profile.faults]
    if not sound:
        return (
            "None of these launches runs without a fault."
            if study.profiles
            else "None of these launches runs."
        )
    if isinstance(study, Tuning):
        return _tuning_headline(study, *sound[0])
    if isinstance(study, Ranking):
        first = max(study.trials, key=total_time_ns)
        whole_ns = sum(map(total_time_ns, study.trials))
        share = percent_text(total_time_ns(first) / (whole_ns or 1))
        return f"{first.label} takes {share} of the {time_text(whole_ns)} that these launches take in all."
    by_time = sorted(sound, key=lambda pair: pair[1].time_ns)
    (fastest, best), (slowest, worst) = by_time[0], by_time[-1]
    if worst.time_ns <= 1.02 * best.time_ns:
        subject = f"{trial_name(fastest, study)} takes" if len(sound) == 1 else "Each takes about"
        return f"{subject} {time_text(best.time_ns)}."
    return (
        f"The time runs from {time_text(best.time_ns)} ({trial_name(fastest, study)}) "
        f"to {time_text(worst.time_ns)} ({trial_name(slowest, study)})."
    )


def _tuning_headline(study: Tuning, best: Trial, profile: Profile) -> str:
    text = f"The best is {trial_name(best, study)}: {time_text(profile.time_ns)}"
    given = study.baseline
    if given and given.profile:
        if given.values == best.values:
            text += ", which is the launch as given"
        else:
            text += (
                f", {_speed_text(profile, given.profile)} the speed of {trial_name(given, study)}, as given"
            )
    return f"{text}." if best.measured_ns is None else f"{text}. It measured {time_text(best.measured_ns)}."


def footnotes(study: Study) -> list[str]:
    profiles, notes = study.profiles, list(study.notes)
    sampled = sum(profile.sampled for profile in profiles)
    if isinstance(study, Tuning) and study.measured_on:
        notes.append(f"Measured on {study.measured_on}.")
    if 0 < sampled < len(profiles):
        notes.append(f"{sampled} of these {len(profiles)} times are extrapolated from samples.")
    elif profiles:
        notes.append("Times are extrapolated from samples." if sampled else "Times are simulated in full.")
    for checked, words in ((True, "Checked"), (False, "Not checked")):
        if ids := dict.fromkeys(p.device.id for p in profiles if p.device.checked == checked):
            notes.append(f"{words} against hardware: {', '.join(ids)}.")
    return notes


def curves(study: Sweep, figure: str) -> Curves | None:
    """None where there are not two points to join."""
    heights = [(trial, scalar(trial.profile, figure)) for trial in study.trials if trial.profile]
    points = [(trial, height) for trial, height in heights if isinstance(height, int | float)]
    choices = {name: len({trial.values.get(name) for trial, _ in points}) for name in varied(study)}
    swept = max(choices, key=choices.__getitem__, default="")
    if choices.get(swept, 0) < 2:
        return None
    series: dict[str, list[tuple[Value, float]]] = {}
    for trial, height in points:
        if swept in trial.values:
            series.setdefault(trial_name(trial, study, swept), []).append((trial.values[swept], height))
    return Curves(figure, swept, series)


def split_title(split: Split) -> str:
    return f"{split.kernel} split between core groups"


def split_headline(split: Split) -> str:
    if len(split.parts) < 2:
        return f"Splitting does not pay: on one core group it takes {time_text(split.time_ns)}."
    return (
        f"Split as below it takes {time_text(split.time_ns)}, against {time_text(split.unsplit_time_ns)} "
        f"on one core group: {factor_text(split.unsplit_time_ns / split.time_ns)} the speed."
    )


def split_table(split: Split) -> Table:
    local = shape_text(split.local_size)
    rows = [
        Row(
            [p.device],
            [",".join(map(str, p.offset)), shape_text(p.global_size), local, time_text(p.time_ns)],
            "",
        )
        for p in split.parts
    ]
    return Table(["enqueue on"], ["offset", "global size", "local size", "time"], rows)


def split_footnotes(split: Split) -> list[str]:
    basis = "Times are extrapolated from samples." if split.sampled else "Times are simulated in full."
    return [*split.notes, basis]
