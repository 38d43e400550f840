"""The compiler's options, as words with absolute include paths."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from linefill.inputs.files import path_beside
from linefill.inputs.sizes import SUFFIXED, expand_sizes
from linefill.inputs.spelling import quoted
from linefill.launch.description import Entry
from linefill.launch.formulas import Params, names_in, number
from linefill.model.errors import InputError

DEFINITION = re.compile(r"-D(\w+)(?:=(.*))?", re.DOTALL)


def option_words(options: Any, folder: Path) -> tuple[str, ...]:
    if isinstance(options, str):
        words = _split(options)
    elif isinstance(options, Sequence) and all(isinstance(item, str) for item in options):
        # A define or a path may hold spaces; any other item may be several options.
        words = [w for item in options for w in ([item] if re.match(r"-[DI]|[^-]", item) else _split(item))]
    else:
        raise InputError(f"options must be text or a list of words, not {quoted(options)}")
    joined, remaining = [], iter(words)
    for word in remaining:
        if word[:2] in ("-D", "-U", "-I"):
            if not (value := word[2:].strip() or next(remaining, "")):
                raise InputError(f"the option {word} needs a value after it")
            word = word[:2] + (str(path_beside(folder, value).absolute()) if word[:2] == "-I" else value)
        joined.append(word)
    return tuple(joined)


def driver_words(options: str) -> list[str]:
    """As a driver splits clBuildProgram's options: only double quotes group, so -DC='a' keeps its own."""
    words = re.findall(r'(?:\\"|"(?:\\"|[^"])*"?|\S)+', options)
    return [bare for word in words if (bare := re.sub(r'\\(")|"', lambda found: found[1] or "", word))]


def _split(text: str) -> list[str]:
    try:
        # A backslash before anything but a quote or a space stands for itself, as in a Windows path.
        return shlex.split(re.sub(r"""\\(?!["' ])""", r"\\\\", text))
    except ValueError:
        raise InputError(f"a quote is not closed in the options {quoted(text)}") from None


def include_words(includes: Any, folder: Path) -> tuple[str, ...]:
    items = [includes] if isinstance(includes, str | Path) else includes
    if not isinstance(items, Sequence) or not all(isinstance(item, str | Path) for item in items):
        raise InputError(f"includes must be a list of folders, not {quoted(includes)}")
    return option_words([f"-I{item}" for item in items], folder)


def macros_in(words: Sequence[str]) -> dict[str, str]:
    """The text of each macro that they define."""
    return {
        found[1]: "1" if found[2] is None else found[2] for found in map(DEFINITION.fullmatch, words) if found
    }


def with_macro(words: Sequence[str], name: str, value: Any) -> tuple[str, ...]:
    """Its definition keeps its place, so that the value it had gives the same options."""
    (definition,) = define_words({name: Entry(value)}, {})
    return tuple(definition if name in macros_in([word]) else word for word in words)


def define_words(defines: Mapping[str, Entry], params: Params) -> tuple[str, ...]:
    words = []
    for name, entry in defines.items():
        with entry.place():
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", name):
                raise InputError(f"{quoted(name)} cannot be the name of a macro")
            words.append(f"-D{name}={_define_text(name, entry.value, params)}")
    return tuple(words)


def _define_text(name: str, value: Any, params: Params) -> str:
    """A formula over parameters is worked out. Other text, such as `float4` or `1 / 2`, is left for C."""
    if value is None:
        return "1"
    if isinstance(value, str):
        if (size := SUFFIXED.fullmatch(value.strip())) and size[3]:
            return expand_sizes(size[0])
        names = names_in(value)
        if not names or "(" in name or not all(used in params for used in names):
            return value
    result = number(value, params, name)
    is_exact_quotient = isinstance(value, str) and "/" in value and "." not in value and result % 1 == 0
    return str(int(result) if is_exact_quotient and all(type(params[n]) is int for n in names) else result)
