"""Reads launches.tsv, the shim's list of what it saw."""

import csv
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from linefill.inputs.files import read_text
from linefill.model.errors import InputError

JOURNAL_NAME = "launches.tsv"
REASONS = {
    "unfinished": "the program ended while it was being recorded",
    "failed": "its data could not be read from the device, or written to the disk",
    "refused": "the driver refused the launch",
}


@dataclass
class CapturedKernel:
    name: str
    launches: int = 0  # every enqueue, recorded or not
    files: list[str] = field(default_factory=list)
    shapes: list[tuple[str, str]] = field(default_factory=list)  # each file's global and local size
    data_bytes: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # launches, by reason


def read_journal(folder: Path) -> list[CapturedKernel]:
    """The kernels in the order of their first launch."""
    path = folder / JOURNAL_NAME
    kernels: dict[str, CapturedKernel] = {}
    *lines, _ = read_text(path, "list of launches").split("\n")  # a killed program may leave half a row
    for source_line, row in enumerate(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE), 2):
        try:
            _add(kernels.setdefault(row["kernel"], CapturedKernel(row["kernel"])), row, folder)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError("this is not a row that a capture wrote", None, str(path), source_line) from None
    return list(kernels.values())


def _add(kernel: CapturedKernel, row: dict[str, str], folder: Path) -> None:
    state, count = row["state"].strip(), int(row["count"])
    kernel.launches += count
    if state == "saved" or (state == "unfinished" and (folder / row["file"]).exists()):
        kernel.files.append(row["file"])
        kernel.shapes.append((row["global"], row["local"]))
        kernel.data_bytes += int(row["bytes"])
    else:
        kernel.left_out[REASONS.get(state, row["reason"])] += count
