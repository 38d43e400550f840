"""Reading and writing users' files, with every failure turned into an `InputError`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from linefill.inputs.spelling import did_you_mean
from linefill.model.errors import InputError

MAX_TEXT_BYTES = 16 << 20


def file_size(path: Path, what: str) -> int:
    """The size of a regular file. A pipe or a device is refused, since reading it may never end."""
    try:
        if path.is_file():
            return path.stat().st_size
        if path.exists():
            raise InputError(f"the {what} {path} is {'a folder' if path.is_dir() else 'not a plain file'}")
        neighbours = [p.name for p in path.parent.glob("*") if p.suffix.lower() == path.suffix.lower()]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the {what} {path}: {_reason(error)}") from None
    raise InputError(f"there is no {what} {path}", did_you_mean(path.name, neighbours))


def read_bytes(path: Path, what: str, max_bytes: int) -> bytes:
    if (size := file_size(path, what)) > max_bytes:
        raise InputError(f"the {what} has {size:,} bytes; the limit is {max_bytes >> 20} MiB", file=str(path))
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {_reason(error)}") from None


def read_text(path: Path, what: str, max_bytes: int = MAX_TEXT_BYTES) -> str:
    text = read_bytes(path, what, max_bytes).decode("utf-8-sig", errors="replace")
    # Programs that dump a C string leave its terminator.
    text = text.rstrip("\0")
    if "\0" in text:
        raise InputError(
            f"the {what} is not UTF-8 text: it may be UTF-16, or binary",
            "Save it as UTF-8.",
            file=str(path),
        )
    return unix_line_ends(text)


def unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def path_beside(folder: Path, text: str) -> Path:
    """A path that a file in `folder` names, on whichever system it was written."""
    return folder / os.path.expanduser(text.strip().replace("\\", "/"))  # noqa: PTH111 (never raises)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written whole."""
    try:
        if path.exists() and not path.is_file() and not path.is_dir():  # /dev/stdout, a pipe
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.parent / f".linefill-{os.urandom(6).hex()}.part"
        try:
            with draft.open("wb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {_reason(error)}") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def check_writable(path: Path) -> None:
    """Refuses an output file before the long work whose result it was to hold."""
    try:
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder", "Give a file name.")
        existing = next(p for p in (path, *path.absolute().parents) if p.exists())
    except OSError as error:
        raise InputError(f"cannot write {path}: {_reason(error)}") from None
    if existing != path and not existing.is_dir():
        raise InputError(f"cannot write {path}: {existing} is not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
