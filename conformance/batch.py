"""What the two runners share: their options, and working through a list in several processes."""

import argparse
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from joblib import Parallel, delayed

Judge = Callable[[Path, str], str | None]  # a folder and a name, to what is wrong


def add_batch_options(parser: argparse.ArgumentParser, folder_help: str) -> None:
    parser.add_argument("names", nargs="*", help="run those whose name contains one of these")
    parser.add_argument("--whole", action="store_true", help="run them all, not only the fixed part")
    parser.add_argument("--folder", type=Path, help=f"{folder_help} (default: fetched from Debian)")
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    parser.add_argument("--verbose", action="store_true", help="also name those that pass")


def outcomes(judge: Judge, folder: Path, names: list[str], jobs: int) -> Iterator[tuple[str, str | None]]:
    problems = Parallel(jobs, return_as="generator")(delayed(_guarded)(judge, folder, name) for name in names)
    return zip(names, problems, strict=True)


def _guarded(judge: Judge, folder: Path, name: str) -> str | None:
    try:
        return judge(folder, name)
    except Exception:  # a bug in linefill fails one case, and the rest still run
        return traceback.format_exc(limit=-2)
