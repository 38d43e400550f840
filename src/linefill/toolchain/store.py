"""Compiled code and other slow results on disk, found by a hash of everything that went into them."""

import contextlib
import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from linefill.model.cache import cache_folder

T = TypeVar("T")

STAGE_LIMIT_BYTES = 500 << 20

_PACKAGE = Path(__file__).parent.parent
_SOURCE_SUFFIXES = (".py", ".h", ".c", ".cl", ".toml")
_CHECKSUM_BYTES = 4
_LISTINGS = 20  # of a folder, while as many bytes are written as it may hold


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]


@dataclass(frozen=True)
class Store:
    """The results of one stage. They are made again when anything in `reads` or `tools` changes."""

    stage: str
    reads: tuple[str, ...]  # the files and folders of this package that decide the results
    tools: tuple[str, ...]  # the packages that compile them

    @cached_property
    def version(self) -> str:
        named = [_PACKAGE / name for name in self.reads]
        files = [path for top in named for path in (sorted(top.rglob("*")) if top.is_dir() else [top])]
        sources = [path for path in files if path.suffix in _SOURCE_SUFFIXES]
        contents = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
        return digest(contents, [path.name for path in sources], *map(_installation, self.tools))

    def get(self, key: object, make: Callable[[], T], is_current: Callable[[T], bool] = lambda _: True) -> T:
        """What `make` gave for this key before, or else what it gives now."""
        for value in self.find(key):
            if is_current(value):
                return value
        value = make()
        self.put(key, value)
        return value

    def find(self, key: object) -> list[Any]:
        """The entry, or nothing."""
        return _read(self._path(key))

    def put(self, key: object, value: object) -> None:
        with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
            _write(self._path(key), value)

    def drop(self, key: object) -> None:
        with contextlib.suppress(OSError):
            self._path(key).unlink()

    def _path(self, key: object) -> Path:
        return cache_folder() / self.stage / digest(self.version, key)


def _installation(tool: str) -> object:
    """It differs between a tool's versions, and is found without the wait of importing the tool."""
    spec = find_spec(tool)
    return spec and spec.origin and (spec.origin, Path(spec.origin).stat().st_mtime_ns)


def _checksum(pickled: bytes) -> bytes:
    return zlib.crc32(pickled).to_bytes(_CHECKSUM_BYTES)


def _read(path: Path) -> list[Any]:
    """The entry, or nothing if it is absent or damaged: damaged machine code would crash the process."""
    try:
        entry = path.read_bytes()
    except OSError:
        return []
    checksum, pickled = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return [pickle.loads(pickled)] if pickled and checksum == _checksum(pickled) else []


def _write(path: Path, value: object) -> None:
    pickled = pickle.dumps(value)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}")
    try:
        draft.write_bytes(_checksum(pickled) + pickled)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if int(path.name, 16) % STAGE_LIMIT_BYTES < _LISTINGS * len(pickled):  # the name serves as a die
        _drop_oldest(path.parent)


def _drop_oldest(folder: Path) -> None:
    entries = [(entry.stat(), entry) for entry in os.scandir(folder)]
    kept_bytes = 0
    for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
        kept_bytes += status.st_size
        if kept_bytes > STAGE_LIMIT_BYTES:
            Path(entry).unlink()
