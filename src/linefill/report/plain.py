"""Makes users' text harmless: what reaches a terminal or a line-based file is only ever text."""

import re

# Control codes, the marks that end or reorder a line, and the surrogates of a file name that is not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with every control code but the line feed spelt out, as in \\x1b."""
    return _UNSAFE.sub(lambda match: "\n" if match[0] == "\n" else ascii(match[0])[1:-1], text.expandtabs(4))


def one_line(text: str) -> str:
    return " ".join(printable(text).split("\n"))
