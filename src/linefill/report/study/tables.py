"""A study as rows of text."""

from typing import NamedTuple

from linefill.model.certainty import Speed
from linefill.model.profile import Profile
from linefill.model.quantities import (
    bytes_text,
    figures,
    percent_text,
    shape_text,
    time_range_text,
    time_text,
)
from linefill.model.study import Comparison, Split, Study, Sweep, Trial, Tuning
from linefill.report.scalars import scalar, scalar_text
from linefill.report.study import outputs
from linefill.report.study.speeds import speed_cell, speeds
from linefill.report.study.trials import Naming
from linefill.report.summary import UNIT_NAMES
from linefill.report.traffic import hit_rate


class Row(NamedTuple):
    names: list[str]  # what sets it apart from the other rows
    metrics: list[str]  # empty if it was refused
    remark: str  # why it was refused, its fault, or what is wrong with its output


class Table(NamedTuple):
    name_headings: list[str]
    metric_headings: list[str]
    rows: list[Row]
    spare: tuple[str, ...] = ()  # the metrics that a narrow screen can do without, the least needed first

    def without(self, heading: str) -> "Table":
        at = self.metric_headings.index(heading)
        rows = [row._replace(metrics=row.metrics[:at] + row.metrics[at + 1 :]) for row in self.rows]
        return self._replace(metric_headings=[h for h in self.metric_headings if h != heading], rows=rows)


def table(study: Study) -> Table:
    naming = Naming(study)
    rows, metric_headings = [], []
    ranged = any(profile.time_range_ns for profile in study.profiles)
    compared = outputs.need_a_column(study)
    for trial, speed in zip(study.trials, speeds(study), strict=True):
        cells = _figures(trial, trial.profile, study, speed) if trial.profile else {}
        if cells and ranged:
            range_ns = trial.profile.time_range_ns if trial.profile else None
            cells = {"time": cells["time"], "range": range_cell(range_ns)} | cells
        if cells and compared:
            del cells["ops/B" if isinstance(study, Comparison) else "L1 hits"]  # to fit 80 columns
            cells["output"] = outputs.cell(trial)
        if trial.profile:
            metric_headings = list(cells)
        rows.append(Row(naming.cells(trial), list(cells.values()), remark(trial)))
    spare = ("threads", "L1 hits") if isinstance(study, Tuning) else ()
    return Table(naming.headings, metric_headings, rows, tuple(h for h in spare if h in metric_headings))


def _time_or_unknown(time_ns: float | None) -> str:
    return "?" if time_ns is None else time_text(time_ns)


def range_cell(range_ns: tuple[float, float] | None) -> str:
    return time_range_text(range_ns, "-") if range_ns else "?"


def split_table(split: Split) -> Table:
    local = shape_text(split.local_size)
    ranged = any(part.time_range_ns for part in split.parts)
    rows = [
        Row(
            [p.device],
            [",".join(map(str, p.offset)), shape_text(p.global_size), local, time_text(p.time_ns)]
            + [range_cell(p.time_range_ns)] * ranged,
            "",
        )
        for p in split.parts
    ]
    return Table(["enqueue on"], ["offset", "global size", "local size", "time"] + ["range"] * ranged, rows)


def _figures(trial: Trial, profile: Profile, study: Study, speed: Speed | None) -> dict[str, str]:
    time_ns = None if profile.untimed else profile.time_ns
    cells = {"time": _time_or_unknown(time_ns)}
    if isinstance(study, Comparison | Tuning):
        cells["speed"] = speed_cell(speed) if speed else "?"
    if isinstance(study, Tuning) and study.measured_on:
        cells["measured"] = "-" if trial.measured_ns is None else time_text(trial.measured_ns)
    cells["limit"] = UNIT_NAMES[profile.bottleneck]
    cells["DRAM"] = bytes_text(profile.totals.own_dram_bytes)
    if isinstance(study, Comparison):
        cells["ops/B"] = "-" if profile.operations_per_byte is None else figures(profile.operations_per_byte)
    else:
        cells["L1 hits"] = _hits_text(profile)
    if isinstance(study, Sweep) and study.plotted != "time_ns":
        height = scalar(profile, study.plotted)
        cells[study.plotted] = scalar_text(study.plotted, height) if isinstance(height, int | float) else "-"
    if isinstance(study, Tuning):
        cells["threads"] = f"{profile.occupancy.threads_per_core:,}"
    return cells


def _hits_text(profile: Profile) -> str:
    rate = hit_rate(profile, "l1")
    return "-" if rate is None else percent_text(rate)


def remark(trial: Trial) -> str:
    if not trial.profile:
        return trial.refusal or "not analysed"
    faults = trial.profile.faults or trial.profile.possible_faults
    if not faults:
        return outputs.remark(trial)
    return f"{faults[0].id} at {faults[0].file}:{faults[0].source_line}: {faults[0].message}"
