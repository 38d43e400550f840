"""Clang's errors as one CompileError, with a fix-it line under each common slip."""

import re
from dataclasses import dataclass, field

from linefill.frontend.fixits import fix_for
from linefill.frontend.refusals import refusal_in_source
from linefill.model.errors import CompileError
from linefill.model.kernel import Source

_MESSAGE = re.compile(r"(?:(.+?):(\d+):(\d+): |\w+: )?(?:fatal )?(error|warning|note): (.*)")
_EXCERPT = re.compile(r" *(\d*) \| ?(.*)")


@dataclass(eq=False)
class Error:
    file: str | None
    source_line: int | None
    column: int
    message: str
    code: str = ""  # the line at fault
    details: list[str] = field(default_factory=list)  # clang's excerpt and notes


def errors_in(messages: str) -> list[Error]:
    errors: list[Error] = []
    current = None
    for line in messages.splitlines():
        excerpt = _EXCERPT.fullmatch(line)
        heading = None if excerpt else _MESSAGE.fullmatch(line)
        if heading and heading[4] == "error" and not heading[5].startswith("too many errors"):
            current = Error(
                heading[1], int(heading[2]) if heading[2] else None, int(heading[3] or 0), heading[5]
            )
            errors.append(current)
        elif heading and (heading[4] != "note" or "candidate function" in line or "base.h:" in line):
            current = None
        elif current and (heading or excerpt):
            current.details.append(line)
            if excerpt and excerpt[1] and not current.code:
                current.code = excerpt[2]
    return errors


def compile_error(messages: str, source: Source, lacking: str | None) -> CompileError:
    """`lacking` says why the device, and not the code, is at fault."""
    errors = errors_in(messages)
    if not errors:
        return CompileError(f"clang stopped without naming an error:\n{messages[:500]}", file=source.name)
    for error in errors:
        if refusal := refusal_in_source(error.code, error.file, error.source_line):
            return refusal
    first = errors[0]
    lines: list[str] = []
    by_place = {(error.file, error.source_line, error.column): error for error in reversed(errors)}
    for error in (error for error in errors if error in by_place.values()):
        fix = fix_for(error.message, error.code, error.column)
        place = f"{error.file}:{error.source_line}:{error.column}: " if error.file else ""
        lines += [error.message if error is first else f"{place}{error.message}", *error.details]
        lines += [f"  fix: {fix}"] if fix else []
    return CompileError("\n".join(lines), lacking, first.file or source.name, first.source_line)
