"""What known.toml says of piglit's files."""

import tomllib
from fnmatch import fnmatch
from pathlib import Path

_KNOWN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

LEFT: dict[str, str] = _KNOWN["left"]


def overruns(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in _KNOWN["overrun"])
