"""Compiled code on disk, found by a hash of everything that went into it."""

import contextlib
import hashlib
import pickle
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from linefill.model.cache import cache_folder

T = TypeVar("T")

STAGE_LIMIT_BYTES = 500 << 20

_PACKAGE = Path(__file__).parent.parent


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]


@cache
def code_digest(stage: str) -> str:
    """Changes with a stage's own sources, with the types that it stores and with the compilers."""
    files = [path for path in (_PACKAGE / stage).rglob("*") if path.suffix in (".py", ".h", ".c", ".cl")]
    files += [_PACKAGE / "model" / "ir.py", _PACKAGE / "model" / "kernel.py"]
    sources = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()
    tools = [find_spec(name) for name in ("ziglang", "llvmlite")]
    return digest(sources, [Path(tool.origin).stat().st_mtime for tool in tools if tool and tool.origin])


def stored(stage: str, key: object, make: Callable[[], T], is_current: Callable[[T], bool] = bool) -> T:
    """What `make` gave for this key before, or else what it gives now."""
    path = cache_folder() / stage / digest(code_digest(stage), key)
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
        value = pickle.loads(path.read_bytes())
        if is_current(value):
            return value
    value = make()
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            pickle.dump(value, file)
        Path(file.name).replace(path)
        if path.name.startswith("0"):  # one time in sixteen
            _drop_oldest(path.parent)
    return value


def _drop_oldest(folder: Path) -> None:
    entries = [(entry.stat(), entry) for entry in folder.iterdir()]
    kept_bytes = 0
    for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
        kept_bytes += status.st_size
        if kept_bytes > STAGE_LIMIT_BYTES:
            entry.unlink()
