"""Sets saved predictions beside their measurements."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from predict import key_of, read_predictions
from published import COPY, SUM
from score import summarise
from sets import HERE, SETS, predicted_file


@dataclass(frozen=True)
class Subject:
    """One line of the tables."""

    label: str
    set_name: str
    kind: str  # which targets apply, and which plot shows it
    first: Path | None = None  # predictions made before the measurements, and never remade
    only: dict[str, str] = field(default_factory=dict)  # the rows of the set that it takes
    headline: bool = False


def _before_measuring(letter: str, device: str) -> Subject:
    label = f"{device.upper()}, set {letter}, before it was measured"
    first = HERE / "unseen" / letter / f"first-predictions-{device}.csv"
    return Subject(label, f"unseen-{letter}", "unseen", first, headline=True)


SUBJECTS = (
    Subject("H100, corpus", "h100", "corpus", headline=True),
    Subject("H200, corpus", "h200", "corpus", headline=True),
    _before_measuring("a", "h200"),
    _before_measuring("b", "h200"),
    _before_measuring("c", "h100"),
    _before_measuring("d", "h100"),
    _before_measuring("e", "h100"),
    _before_measuring("f", "h200"),
    Subject("H200, set a, now", "unseen-a", "seen since"),
    Subject("H200, set b, now", "unseen-b", "seen since"),
    Subject("H100, set a, now", "unseen-a-h100", "seen since"),
    Subject("H100, set b, now", "unseen-b-h100", "seen since"),
    Subject("H100, set c, now", "unseen-c", "seen since"),
    Subject("H100, set d, now", "unseen-d", "seen since"),
    Subject("H100, set e, now", "unseen-e", "seen since"),
    Subject("H200, set f, now", "unseen-f", "seen since"),
    Subject("H100 as probed, corpus", "probed-h100", "probed"),
    Subject("Mali-T628, SGEMM, partly fitted", "mali-t628", "mali", headline=True),
    Subject("Mali-T628, SGEMM at other sizes, not fitted", "mali-t628-other", "mali"),
    Subject("Mali-T628, clpeak, partly fitted", "mali-widths", "mali", only={"device": "mali-t628-mp6"}),
    Subject(
        "Mali-T860, clpeak", "mali-widths", "other mali", only={"device": "mali-t860-mp4", "launch": SUM}
    ),
    Subject("Mali-T860, copy of float", "mali-widths", "other mali", only={"launch": COPY}),
    Subject("Mali-T860, copies of other types, not fitted", "mali-copies", "other mali"),
    Subject("GTX 470, row copy", "fermi", "fermi"),
)


@dataclass(frozen=True)
class Comparison:
    subject: Subject
    rows: list[dict]
    predictions: list[dict]

    @cached_property
    def summary(self) -> dict[str, float]:
        return summarise(self.rows, self.predictions)

    def pairs(self) -> Iterator[tuple[dict, dict]]:
        return zip(self.rows, self.predictions, strict=True)


def _as_measured(row: dict, predicted: dict) -> dict:
    if row.get("includes_launch"):
        return predicted | {"time_ns": predicted["time_ns"] + predicted["launch_overhead_ns"]}
    return predicted


def compare(subject: Subject) -> Comparison:
    path = subject.first or predicted_file(subject.set_name)
    saved = read_predictions(path)
    rows = [row for row in SETS[subject.set_name].rows() if subject.only.items() <= row.items()]
    if lacking := [row for row in rows if key_of(row) not in saved]:
        raise SystemExit(f"{path} has no prediction for {lacking[0]['launch']} {lacking[0]['set']}")
    return Comparison(subject, rows, [_as_measured(row, saved[key_of(row)]) for row in rows])


def available_comparisons() -> list[Comparison]:
    found = []
    for subject in SUBJECTS:
        try:
            found.append(compare(subject))
        except FileNotFoundError as error:
            print(f"{subject.label}: left out, since there is no {error.filename}", file=sys.stderr)
    return found


def of_kind(comparisons: list[Comparison], *kinds: str) -> list[Comparison]:
    return [comparison for comparison in comparisons if comparison.subject.kind in kinds]
