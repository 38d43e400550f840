"""Numbers with a binary suffix, such as `1Mi` and `512KiB`."""

import re

from linefill.inputs.spelling import quoted
from linefill.model.errors import InputError

SUFFIXED = re.compile(r"(?<![\w.])(\d[\d_]*(?:\.\d+)?) ?(?:([KMGT])(i?))?(B?)(?![\w.])", re.IGNORECASE)
POWERS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def expand_sizes(text: str) -> str:
    """Writes out each suffixed number in `text`."""
    return SUFFIXED.sub(_expand, text)


def _expand(match: re.Match[str]) -> str:
    digits, prefix, binary, _ = match.groups()
    if not prefix:
        return digits + " " * match[0].endswith(" ")
    value = float(digits.replace("_", ""))
    if not binary:
        decimal = value * 1000 ** (1 + list(POWERS).index(prefix.upper()))
        raise InputError(
            f"{match[0]} is ambiguous: it may count in thousands or in 1,024s",
            f"Write {digits}{prefix.upper()}i{match[4].upper()} for the binary size, or {decimal:.0f}.",
        )
    value *= POWERS[prefix.upper()]
    return str(int(value)) if value.is_integer() else repr(value)


def parse_number(text: str) -> int | float:
    plain = expand_sizes(text.strip())
    for parse in (int, lambda digits: int(digits, 0), float):
        try:
            return parse(plain)
        except ValueError:
            continue
    raise InputError(f"{quoted(text)} is not a number", "Write it like 4096, 1.5 or 512KiB.")


def size_text(size_bytes: int) -> str:
    """The shortest exact spelling: `256 KiB`, `1,000 B`."""
    for prefix, power in reversed(POWERS.items()):
        if size_bytes and size_bytes % power == 0:
            return f"{size_bytes // power:,} {prefix}iB"
    return f"{size_bytes:,} B"
