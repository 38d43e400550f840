"""Writing a report to a file: whole, or not at all."""

import os
import shutil
from os import PathLike
from pathlib import Path

from linefill.model.errors import InputError


def check_writable(path: str | PathLike[str]) -> None:
    """Fails now on a path that `save` would fail on after a long analysis."""
    target = Path(path)
    try:
        if target.is_dir():
            raise InputError("this is a folder", "Give the name of a file to write.", str(path))
        if not target.parent.is_dir():
            raise InputError(
                f"there is no folder {target.parent}", "Create it, or write elsewhere.", str(path)
            )
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise InputError("you may not write here", "Write elsewhere.", str(path))
    except OSError as error:
        raise _unwritable(path, error) from None


def save(path: str | PathLike[str], text: str) -> None:
    check_writable(path)
    target, data = Path(path), text.encode(errors="backslashreplace")
    try:
        if target.exists() and not target.is_file():  # a pipe or /dev/null must not be replaced
            target.write_bytes(data)
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise _unwritable(path, error) from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".linefill-{os.urandom(6).hex()}.part")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _unwritable(path: str | PathLike[str], error: OSError) -> InputError:
    return InputError(f"cannot write this file: {error.strerror}", None, str(path))
