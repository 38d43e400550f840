"""Sentences that were written for a terminal, as a page sets them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from markupsafe import Markup, escape

from linefill.report.plain import printable

_FLAG = r"--[a-z][a-z-]+(?: [\w.]+=\w+)?"
_OPENCL_NAME = r"CL_[A-Z_]+\b|cl(?:Create|Enqueue|Get|Set)[A-Z]\w+"
_CODE = re.compile(
    rf"`([^`\n]+)`|(?<![^\s(])({_FLAG}|{_OPENCL_NAME}|__attribute__\(\(.*?\)\)+|#pragma unroll)"
)


def finalize(value: object) -> object:
    """Every value of a template passes here. Text is escaped, and its commands and flags are set as code."""
    if type(value) is not str:
        return value
    return Markup(_CODE.sub(lambda found: f"<code>{found[1] or found[2]}</code>", verbatim(value)))


def verbatim(text: str) -> Markup:
    """For source, names and attributes, in which nothing is set apart."""
    return escape(printable(text))


def paragraphs(notes: Iterable[str]) -> Iterator[tuple[bool, str]]:
    """Each with whether it is code. Directives that follow one another are one block, to copy at once."""
    for is_code, run in groupby(notes, lambda note: note.startswith("#")):
        lines = list(run)
        yield from ((is_code, text) for text in (["\n".join(lines)] if is_code else lines))
