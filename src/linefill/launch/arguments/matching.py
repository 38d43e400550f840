"""Matches what the file and the flags say to the kernel's parameters."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from linefill.inputs.spelling import did_you_mean, keyword, quoted, suggest
from linefill.launch.arguments.buffers import DATA_KEYS, SIZE_KEYS
from linefill.launch.arguments.fills import FILL_KEYS
from linefill.launch.arguments.values import VALUE_KEYS
from linefill.launch.build_options import macros_in
from linefill.launch.description import FILE_KEYS, Description, Entry
from linefill.launch.request import Request
from linefill.model.errors import InputError
from linefill.model.kernel import Signature

WHOLE_KEYS = {
    *DATA_KEYS,
    *VALUE_KEYS,
    "alias",
    "memory_of",
    "null",
}  # each says all there is to say of an argument


def argument_entries(description: Description, request: Request, signature: Signature) -> dict[str, Entry]:
    entries = by_name(description.args, signature)
    scalars = [parameter.name for parameter in signature.parameters if parameter.kind == "value"]
    for name in request.params:
        is_files_own = name in description.declared and name in entries
        if name in scalars and name in description.params and not is_files_own:
            entries[name] = Entry(name)
        elif name not in (
            *description.declared,
            *description.defines,
            *macros_in(description.source.options),
        ):
            _require_use(name, description, request, scalars)
    for name, entry in by_name(_flag_entries(request, signature), signature).items():
        entries[name] = _overridden(entries.get(name), entry)
    return entries


def _flag_entries(request: Request, signature: Signature) -> dict[str, Entry]:
    if isinstance(request.args, Mapping):
        return {str(key): Entry(value, folder=request.folder) for key, value in request.args.items()}
    names = [parameter.name for parameter in signature.parameters]
    if not isinstance(request.args, list | tuple):
        raise InputError("args must be a list or a dict", f"Give one item for each of {', '.join(names)}.")
    if len(request.args) != len(names):
        raise InputError(
            f"{signature.name} takes {len(names)} arguments, and {len(request.args)} are given",
            f"They are {', '.join(names)}. To leave some out, pass a dict.",
        )
    return {
        name: Entry(value, folder=request.folder) for name, value in zip(names, request.args, strict=True)
    }


def by_name(entries: Mapping[str, Entry], signature: Signature) -> dict[str, Entry]:
    """Turns positions into names, and refuses a name that the kernel lacks."""
    names = [parameter.name for parameter in signature.parameters]
    known = {name: name for name in names} | {str(position): name for position, name in enumerate(names)}
    found: dict[str, Entry] = {}
    for key, entry in entries.items():
        with entry.place():
            if key not in known and key.isdigit():
                remedy = f"They are {', '.join(names)}." if names else None
                raise InputError(
                    f"{len(entries)} arguments are given; {signature.name} takes {len(names)}", remedy
                )
            if key not in known:
                misplaced = (
                    keyword(key) in FILE_KEYS and f"In a launch file, {key} goes above the first [table]."
                )
                remedy = misplaced or suggest(key, names, "arguments")
                raise InputError(f"{signature.name} has no argument {quoted(key)}", remedy)
            if known[key] in found:
                raise InputError(f"{known[key]} is given twice: by name and by position")
            found[known[key]] = entry
    return found


def _overridden(old: Entry | None, new: Entry) -> Entry:
    """`--arg in=fill=0` changes what a buffer holds, and keeps the size that the file gave it."""
    if not old or not isinstance(old.value, Mapping) or not isinstance(new.value, Mapping):
        return new
    given = {keyword(str(key)) for key in new.value}
    if given & WHOLE_KEYS:
        return new
    if given & set(SIZE_KEYS):
        given |= set(SIZE_KEYS)
    if "fill" in given:
        given |= {*FILL_KEYS, *WHOLE_KEYS, "offset", "offset_bytes"}
    kept = {key: value for key, value in old.value.items() if keyword(key) not in given}
    return replace(old, value=kept | dict(new.value), place=new.place)


def _require_use(name: str, description: Description, request: Request, scalars: list[str]) -> None:
    """A parameter that only --set gives, and that no formula reads, is a slip."""
    tables = (description.settings, description.params, description.defines, description.args)
    pending: list[Any] = [request.args, *(entry.value for table in tables for entry in table.values())]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and name in re.findall(r"\w+", value):
            return
        if isinstance(value, Mapping | list | tuple):
            pending += value.values() if isinstance(value, Mapping) else value
    remedy = did_you_mean(name, [*description.declared, *description.defines, *scalars])
    listing = f"{suggest(name, description.declared, 'parameters')} To define a macro, use -D."
    raise InputError(f"{description.name} has no parameter {quoted(name)}", remedy or listing)
