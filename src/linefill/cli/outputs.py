"""Where a command's result goes: the terminal, files, or one format alone on standard output."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from linefill.inputs.files import check_writable, write_text
from linefill.model.errors import InputError

STANDARD_OUTPUT = "-"
# An output given one of these names is a slip, such as `--json launch.toml`, that would destroy an input.
INPUT_SUFFIXES = (".cl", ".toml", ".sim", ".npy")


@dataclass(frozen=True)
class Outputs:
    """Made before the work, so that a path that cannot be written is refused at once."""

    paths: dict[str, str | None]  # by format: "json", "html", "csv", "cachegrind" or "editor"

    def __post_init__(self) -> None:
        given = {f"--{name}": path for name, path in self.paths.items() if path is not None}
        for flag, path in given.items():
            if (first := next(other for other in given if given[other] == path)) != flag:
                raise InputError(f"{first} and {flag} both write to {path}", "Give each a file of its own.")
            if path == STANDARD_OUTPUT:
                continue
            if path.startswith("-") or Path(path).suffix.lower() in INPUT_SUFFIXES:
                raise InputError(
                    f"{flag} is followed by {path}", "Give it a file to write, or - for standard output."
                )
            check_writable(Path(path))

    def write(self, result: Any, show: Callable[[Any], None] | None = None) -> None:
        from linefill import report

        formats: dict[str, Callable[[Any], str]] = {
            "json": report.to_json,
            "html": report.to_html,
            "csv": report.to_csv,
            "cachegrind": report.to_cachegrind,
            "editor": report.to_editor_lines,
        }
        files = {name: path for name, path in self.paths.items() if path not in (None, STANDARD_OUTPUT)}
        for name, path in files.items():
            write_text(Path(str(path)), formats[name](result))
        if printed := [name for name, path in self.paths.items() if path == STANDARD_OUTPUT]:
            sys.stdout.buffer.write(formats[printed[0]](result).encode(errors="replace"))
        else:
            (show or report.show)(result)
        sys.stdout.flush()
        for path in files.values():
            print(f"Wrote {path}", file=sys.stderr)
