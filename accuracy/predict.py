#!/usr/bin/env python3
"""Write linefill's predictions for the launches of a CSV file: predict.py CASES.csv OUT.csv -d DEVICE"""

import argparse
import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from score import FLOORS, predict

COLUMNS = [
    "launch",
    "set",
    *FLOORS,
    "load_requests",
    "load_sector_hits",
    "store_requests",
    "sampled",
    "wall_s",
]


def read_rows(path: Path) -> list[dict]:
    return list(csv.DictReader(path.read_text().splitlines()))


def write_predictions(
    cases: Path, out: Path, device: str, options: tuple[str, ...] = (), jobs: int = 1
) -> None:
    rows = read_rows(cases)
    with ThreadPoolExecutor(jobs) as pool:
        predictions = list(pool.map(lambda row: predict(row, cases.parent, device, *options), rows))
    with out.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for row, predicted in zip(rows, predictions, strict=True):
            writer.writerow(predicted | {"launch": row["launch"], "set": row["set"]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("-d", "--device", required=True)
    parser.add_argument("-j", "--jobs", type=int, default=1, help="with more than one, the waits mean little")
    arguments = parser.parse_args()
    write_predictions(arguments.cases, arguments.out, arguments.device, jobs=arguments.jobs)
