"""The Markdown tables of the accuracy page and the README."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean, median

import ranges
from comparisons import Comparison, of_kind
from predict import key_of, read_predictions
from published import WIDTHS
from score import errors, hit_percent, ranked_right
from sets import PROBED_H100, predicted_file, sampled_h100_rows

from linefill import load_device

MEASURES = {
    "time_ns": "Time",
    "sectors_right_percent": "Load sectors within 2%",
    "l1_hit_points": "L1 hit rate, points",
    "l2_read_bytes": "L2 read bytes",
    "dram_read_bytes": "DRAM read bytes",
    "pairs_right_percent": "Pairs ranked right",
}
TARGETS = {
    "fitted": dict(zip(MEASURES, (12, 95, 3, 8, 8, 95), strict=True)),
    "unseen": dict(zip(MEASURES, (18, 90, 5, 12, 10, 90), strict=True)),
    "mali": {"time_ns": 25, "pairs_right_percent": 85},
    "other mali": {"time_ns": 35, "pairs_right_percent": 80},
}
HOPPER, MALI = ("fitted", "unseen"), ("mali", "other mali")  # kinds of subject
HEADLINE_KERNELS = {
    "Mali-T628": "SGEMM, and clpeak",
    "Mali-T860": "TVM's layers, and copies",
    "Mali-G610": "Only clpeak's peak rates",
    "Mali-G710": "Only clpeak's peak rates",
    "Adreno 730": "Three of CLBlast's",
    "Adreno 740": "Three of CLBlast's",
    "RTX 3090": "CLBlast's `xgemm`",
    "H100": "CLBlast, clFFT, OpenCV and PyOpenCL; new kernels with images",
    "H200": "New kernels",
}
COUNTS = ("load_requests", "load_sectors", "store_requests", "store_sectors")
SAMPLED_FIGURES = {
    "time_ns": "Time",
    "l2_read_bytes": "L2 read bytes",
    "l2_write_bytes": "L2 written bytes",
    "dram_read_bytes": "DRAM read bytes",
    "dram_write_bytes": "DRAM written bytes",
}
LEAST_BYTES = 1_000_000
FITTED_DEVICES = ("h100", "h200", "mali-t628-mp6", "mali-t860-mp4", "mali-g610-mp4", "adreno-730", "gtx-470")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    if not lines:
        return "Not predicted yet."
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def _is_share(measure: str) -> bool:
    return measure.endswith("_right_percent")


def _unit(measure: str) -> str:
    return "" if measure == "l1_hit_points" else "%"


def _cell(comparison: Comparison, measure: str, targets: dict[str, int]) -> str:
    if (value := comparison.summary.get(measure)) is None:
        return ""
    text = f"{value:.1f}{_unit(measure)}"
    if measure == "pairs_right_percent":
        text += f" of {len(ranked_right(comparison.rows, comparison.predictions))}"
    target = targets.get(measure, value)
    return f"**{text}**" if (value < target if _is_share(measure) else value > target) else text


def _line(comparison: Comparison, measures: Iterable[str], targets: dict[str, int]) -> list[object]:
    cells = (_cell(comparison, measure, targets) for measure in measures)
    return [comparison.subject.label, len(comparison.rows), *cells]


def errors_table(comparisons: list[Comparison], kinds: Sequence[str], measures: Sequence[str]) -> str:
    """Each kind's lines, and under them its targets."""
    lines = []
    for kind in kinds:
        chosen, targets = of_kind(comparisons, kind), TARGETS.get(kind, {})
        lines += [_line(comparison, measures, targets) for comparison in chosen]
        if chosen and targets:
            lines.append(["*Target*", "", *(f"*{targets[name]}{_unit(name)}*" for name in measures)])
    return markdown(["", "Launches", *(MEASURES[name] for name in measures)], lines)


def headline_table(comparisons: list[Comparison]) -> str:
    """A line for each GPU, over its sets of launches that were not fitted on."""
    scored = of_kind(comparisons, *HOPPER, *MALI, "held back", "tuning")
    unfitted = [one for one in scored if not one.subject.label.endswith(", fitted")]
    lines = []
    for gpu, kernels in HEADLINE_KERNELS.items():
        if own := [one for one in unfitted if one.subject.label.startswith(f"{gpu},")]:
            means = sorted({round(one.summary["time_ns"]) for one in own})
            span = f"{means[0]} to {means[-1]}%" if len(means) > 1 else f"{means[0]}%"
            lines.append([gpu, kernels, sum(len(one.rows) for one in own), span])
    return markdown(["GPU", "Kernels", "Launches", "Mean error in time, best to worst set"], lines)


def counts_agree(row: dict, predicted: dict) -> bool:
    return all(abs(predicted[name] - float(row[name])) <= 0.005 * float(row[name]) for name in COUNTS)


def _launch_name(row: dict) -> str:
    return f"`{Path(row['launch']).stem} {row['set']}".rstrip() + "`"


def counts_table(comparisons: list[Comparison]) -> str:
    lines = []
    for comparison in of_kind(comparisons, *HOPPER):
        counted = [(row, predicted) for row, predicted in comparison.pairs() if row["load_requests"]]
        others = [_launch_name(row) for row, predicted in counted if not counts_agree(row, predicted)]
        if not counted:  # launches with images have no counters
            continue
        agreeing = f"{len(counted) - len(others)} of {len(counted)}"
        lines.append([comparison.subject.label, agreeing, ", ".join(others)])
    return markdown(["", "Within 0.5%", "The others"], lines)


def widths_table(comparisons: list[Comparison]) -> str:
    def cell(row: dict, predicted: dict) -> str:
        return f"{predicted['time_ns'] / 1e6:.1f} ms ({errors(row, predicted)['time_ns']:+.0f}%)"

    lines = (
        [comparison.subject.label, *(cell(*pair) for pair in comparison.pairs())]
        for comparison in of_kind(comparisons, "widths")
    )
    return markdown(["", *(f"`float{width if width > 1 else ''}`" for width in WIDTHS)], lines)


def fermi_table(comparisons: list[Comparison]) -> str:
    header, lines = [], []
    for comparison in of_kind(comparisons, "fermi"):
        measured = [row["miss_percent"] for row in comparison.rows]
        predicted = [100 - hit_percent(counts) for counts in comparison.predictions]
        gap = mean(abs(ours - theirs) for ours, theirs in zip(predicted, measured, strict=True))
        header = ["Threads", *(row["set"].partition("=")[2] for row in comparison.rows), "Mean gap"]
        lines = [
            ["Measured", *(f"{percent:.1f}%" for percent in measured), ""],
            ["Predicted", *(f"{percent:.1f}%" for percent in predicted), f"{gap:.1f} points (target: 10)"],
        ]
    return markdown(header, lines)


def sampling_table() -> str:
    if not (predicted_file("h100").exists() and predicted_file("h100-exact").exists()):
        return markdown([], [])
    exact, sampled = read_predictions(predicted_file("h100-exact")), sampled_h100_rows()
    pairs = [(row, exact[key_of(row)]) for row in sampled if key_of(row) in exact]
    lines = []
    for name, title in SAMPLED_FIGURES.items() if pairs else ():
        floor = 1 if name == "time_ns" else LEAST_BYTES
        gaps = [(100 * abs(row[name] - full[name]) / max(full[name], floor), row) for row, full in pairs]
        worst, row = max(gaps, key=lambda gap: gap[0])
        lines.append([title, f"{mean(gap for gap, _ in gaps):.1f}%", f"{worst:.1f}%", _launch_name(row)])
    return markdown(
        [f"{len(pairs)} of the {len(sampled)} sampled launches", "Mean", "Worst", "Worst on"], lines
    )


def waits_table(comparisons: list[Comparison]) -> str:
    """Launches that ran side by side slowed each other, so their waits are left out."""
    lines = []
    for comparison in of_kind(comparisons, *HOPPER, *MALI):
        if waits := [predicted["wall_s"] for predicted in comparison.predictions if predicted["jobs"] == 1]:
            lines.append(
                [comparison.subject.label, len(waits), f"{median(waits):.1f} s", f"{max(waits):.1f} s"]
            )
    if not lines:
        return "No set was predicted with one job."
    target = ["*Target*", "", "*4 s on NVIDIA*", "*15 s*"]
    return markdown(["", "Launches timed", "Median wait", "Longest wait"], [*lines, target])


def fitted_table() -> str:
    devices: dict[tuple[str, ...], list[str]] = {}
    for name in FITTED_DEVICES:
        provenance = load_device(name).provenance
        parameters = tuple(
            f"`{parameter}`" for parameter, origin in provenance.items() if origin.kind == "fitted"
        )
        devices.setdefault(parameters, []).append(f"`{name}`")
    lines = ([", ".join(names), ", ".join(parameters) or "None"] for parameters, names in devices.items())
    return markdown(["Device", "Parameters marked `fitted`"], lines)


def probed_sentence() -> str:
    kinds = Counter(origin.kind for origin in load_device(str(PROBED_H100)).provenance.values())
    return (
        f"Of the probed file's {kinds.total()} parameters, {kinds['measured']} are measured and "
        f"{kinds['documented']} come from the driver.\nThe other {kinds['assumed']} are copied from the "
        "catalogue's `h100`, so its score says little about a GPU with no close relative there."
    )


def blocks(comparisons: list[Comparison]) -> dict[str, str]:
    """The text for each marked place in the pages."""
    return {
        "headline": headline_table(comparisons),
        "hopper": errors_table(comparisons, (*HOPPER, "probed"), tuple(MEASURES)),
        "probed": probed_sentence(),
        "counts": counts_table(comparisons),
        "mali": errors_table(comparisons, MALI, ("time_ns", "pairs_right_percent")),
        "widths": widths_table(comparisons),
        "fermi": fermi_table(comparisons),
        "ranges": markdown(ranges.HEADER, ranges.lines()),
        "sampling": sampling_table(),
        "waits": waits_table(comparisons),
        "fitted": fitted_table(),
    }
