"""Where a command's result goes: the terminal, files, or one format alone on standard output."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from linefill.inputs.toml import holds_toml
from linefill.inputs.writing import check_writable, write_files
from linefill.model.errors import InputError

STANDARD_OUTPUT = "-"
# A report is never named so. In `compare --json a.cl b.cl` the flag swallows a file that is then not read.
INPUT_SUFFIXES = (".cl", ".toml", ".sim", ".npy")


def claim(paths: Mapping[str, Path], force: bool | None = None) -> None:
    """Checks the files that a command will write, each under the flag that names it, before the work.

    `force` is None where the command has no --force.
    """
    flags: dict[str, str] = {}
    for flag, path in paths.items():
        check_writable(path)
        if (first := flags.setdefault(os.path.realpath(path), flag)) != flag:
            raise InputError(f"{first} and {flag} both write to {path}", "Give each a file of its own.")
        if not force and (holds_toml(path) or (path.is_file() and path.resolve().suffix.lower() == ".sim")):
            remedy = "Write somewhere else" + ("." if force is None else ", or add --force to replace it.")
            raise InputError(f"{path} exists already, and is a launch or device file", remedy)


def refuse_existing(path: Path, force: bool) -> None:
    """For what is edited by hand, or took long to measure."""
    if os.path.exists(path) and not force:  # noqa: PTH110 (never raises)
        raise InputError(f"{path} exists already", "Add --force to replace it, or -o FILE to write another.")


@dataclass(frozen=True)
class Outputs:
    """Made before the work, so that a path that cannot be written is refused at once."""

    paths: dict[str, str | None]  # by format: "json", "html", "markdown", "csv", "cachegrind" or "editor"

    def __post_init__(self) -> None:
        if len(printed := self._printed()) > 1:
            raise InputError(
                f"--{printed[0]} and --{printed[1]} both write to standard output", "Give one a file."
            )
        for name, path in self._files().items():
            if str(self.paths[name]).startswith("-") or path.suffix.lower() in INPUT_SUFFIXES:
                raise InputError(
                    f"--{name} is followed by {path}", "Give it a file to write, or - for standard output."
                )
        claim({f"--{name}": path for name, path in self._files().items()})

    @property
    def replace_report(self) -> bool:
        return bool(self._printed())

    def sparing_old_files(self) -> "Outputs":
        """For a result that is not whole, and so must not replace one that is."""
        old = {name for name, path in self._files().items() if path.is_file()}
        return Outputs({name: None if name in old else path for name, path in self.paths.items()})

    def _printed(self) -> list[str]:
        return [name for name, path in self.paths.items() if path == STANDARD_OUTPUT]

    def _files(self) -> dict[str, Path]:
        return {n: Path(path) for n, path in self.paths.items() if path not in (None, STANDARD_OUTPUT)}

    def write(
        self, result: Any, show: Callable[[Any], None] | None = None, beside: Mapping[Path, str | bytes] = {}
    ) -> None:
        """`beside` are further files, which are written together with the reports."""
        from linefill import report

        formats: dict[str, Callable[[Any], str]] = {
            "json": report.to_json,
            "html": report.to_html,
            "csv": report.to_csv,
            "markdown": report.to_markdown,
            "cachegrind": lambda shown: report.to_cachegrind(getattr(shown, "result", shown)),
            "editor": lambda shown: report.to_editor_lines(getattr(shown, "result", shown)),
        }
        write_files({**beside, **{path: formats[name](result) for name, path in self._files().items()}})
        if printed := self._printed():
            sys.stdout.buffer.write(formats[printed[0]](result).encode(errors="replace"))
        else:
            (show or report.show)(result)
        sys.stdout.flush()
        for path in (*beside, *self._files().values()):
            print(f"Wrote {path}", file=sys.stderr)
