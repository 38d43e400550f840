"""A quick part of our own measurements, whose errors CI holds to a baseline."""

import json
from pathlib import Path

from msgspec import structs
from score import summarise
from sets import HERE, SETS

import linefill

BASELINE = HERE.parent / "tests/accuracy/baseline.json"
MARGIN_POINTS = 0.5
LAUNCHES = {
    "h100": (
        ("copy", "n=1048576"),
        ("strided_read", "stride=8"),
        ("strided_write", "stride=8"),
        ("reread", "mib=32"),
        ("seven_streams", "n=4096"),
        ("local_rounds", ""),
        ("transpose_tiled", ""),
        ("polynomial", "degree=32"),
    ),
    "unseen-a": (
        ("sobel", ""),
        ("binary_search", "n=50000"),
        ("radix_count", ""),
        ("lattice_records", ""),
        ("binomial", ""),
        ("bias_relu4", ""),
    ),
}


def predict_here(row: dict, folder: Path, device: str) -> dict:
    """As score.predict, without starting a process."""
    params = dict(setting.split("=") for setting in row["set"].split(";") if setting)
    profile = linefill.analyze(folder / row["launch"], device=device, params=params, findings=False)
    return structs.asdict(profile.totals) | {"time_ns": profile.time_ns}


def mean_errors() -> dict[str, float]:
    rows, predictions = [], []
    for name, launches in LAUNCHES.items():
        measured = {(Path(row["launch"]).stem, row["set"]): row for row in SETS[name].rows()}
        for launch in launches:
            rows.append(measured[launch])
            predictions.append(predict_here(measured[launch], SETS[name].folder, SETS[name].device))
    summary = summarise(rows, predictions)
    return {name: round(value, 2) for name, value in summary.items() if not name.endswith("_right_percent")}


def worsened(errors: dict[str, float], baseline: dict[str, float]) -> list[str]:
    return [
        f"{name}: {errors[name]} against {before}"
        for name, before in baseline.items()
        if errors[name] > before + MARGIN_POINTS
    ]


def write_baseline() -> None:
    BASELINE.write_text(json.dumps(mean_errors(), indent=2) + "\n")
