"""A launch's argument descriptions, matched to the kernel's parameters and settled."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from linefill.inputs.spelling import keyword, quoted, suggest
from linefill.inputs.toml import add_known_key
from linefill.launch.buffers import BUFFER_KEYS, DATA_KEYS, SIZE_KEYS, make_local, make_pointer
from linefill.launch.context import Context
from linefill.launch.data import Data
from linefill.launch.description import Entry
from linefill.launch.images import EXTENTS, IMAGE_KEYS, SAMPLER_KEYS, extents_of, make_image, make_sampler
from linefill.launch.toml_file import KEYS as FILE_KEYS
from linefill.launch.values import VALUE_KEYS, make_value
from linefill.model.errors import InputError
from linefill.model.kernel import Parameter, Signature
from linefill.model.launch import Alias, Argument, Buffer, Image

MAX_TOTAL_BYTES = 16 << 30
KEYS = {
    "buffer": BUFFER_KEYS,
    "local": SIZE_KEYS,
    "value": VALUE_KEYS,
    "image": IMAGE_KEYS,
    "sampler": SAMPLER_KEYS,
}
FILE_NAME = re.compile(r"\.[A-Za-z]\w*$")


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


def overridden(old: Entry | None, new: Entry) -> Entry:
    """`--arg in=fill=0` changes what a buffer holds, and keeps the size that the file gave it."""
    if not old or not isinstance(old.value, Mapping) or not isinstance(new.value, Mapping):
        return new
    given = set(map(keyword, new.value))
    if given & {*DATA_KEYS, *VALUE_KEYS, "alias", "null"}:
        return new
    shape = (*SIZE_KEYS, *EXTENTS, "channel_order", "channel_type", "type", "pad_bytes")
    kept = {key: value for key, value in old.value.items() if "fill" not in given or keyword(key) in shape}
    dropped = given | set(SIZE_KEYS) if given & set(SIZE_KEYS) else given
    return replace(
        old,
        value={k: v for k, v in kept.items() if keyword(k) not in dropped} | dict(new.value),
        place=new.place,
    )


def settle_arguments(entries: Mapping[str, Entry], context: Context) -> dict[str, Argument]:
    arguments = {}
    for parameter in context.signature.parameters:
        entry = entries.get(parameter.name, Entry({}))
        with entry.place():
            spec = entry.value(parameter) if callable(entry.value) else entry.value
            if parameter.kind == "image" and isinstance(spec, Mapping) and "alias" in spec:
                entry = _image_entry(spec["alias"], entries, context.signature)
                spec = entry.value
            arguments[parameter.name] = _argument(parameter, spec, replace(context, folder=entry.folder))
    arguments |= _shared_arrays(arguments)
    for name, argument in arguments.items():
        if isinstance(argument, Alias):
            with entries[name].place():
                arguments[name] = _settle_alias(name, argument, arguments)
    _check_total(arguments)
    return arguments


def _image_entry(target: Any, entries: Mapping[str, Entry], signature: Signature) -> Entry:
    """An image passed twice starts as two equal ones: a kernel may not read through one what it writes through the other."""
    [name] = by_name({str(target): Entry(None)}, signature)
    entry = entries.get(name, Entry({}))
    is_image = any(p.name == name and p.kind == "image" for p in signature.parameters)
    if not is_image or (isinstance(entry.value, Mapping) and "alias" in entry.value):
        raise InputError(f"an image can be an alias only of an image with contents, which {name} is not")
    return entry


def _argument(parameter: Parameter, spec: Any, context: Context) -> Argument:
    if isinstance(spec, Mapping):
        spec = _known_keys(parameter, spec)
    elif parameter.kind != "value":
        spec = _spelt_out(parameter, spec, context)
    if parameter.kind == "value":
        return make_value(parameter, spec, context.params, context.folder)
    makers = {"buffer": make_pointer, "local": make_local, "image": make_image, "sampler": make_sampler}
    return makers[parameter.kind](parameter, spec, context)  # type: ignore[operator]


def _known_keys(parameter: Parameter, spec: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    try:
        for key, value in spec.items():
            add_known_key(found, str(key), value, KEYS[parameter.kind])
    except InputError as error:
        remedy = error.remedy
        if parameter.kind == "value" and parameter.type.scalar:
            remedy = f"It is passed by value, so give a number: {parameter.name} = 1."
        raise InputError(f"{parameter.name} ({declaration(parameter)}): {error.message}", remedy) from None
    return found


def declaration(parameter: Parameter) -> str:
    is_pointer = parameter.kind in ("buffer", "local")
    return f"__{parameter.space} {parameter.type.name} *" if is_pointer else parameter.type.name


def _spelt_out(parameter: Parameter, spec: Any, context: Context) -> dict[str, Any]:
    """The table that a short form stands for."""
    is_text, is_number = isinstance(spec, str), isinstance(spec, int | float | np.number)
    if parameter.kind in ("buffer", "image"):
        if isinstance(spec, np.ndarray | bytes | bytearray):
            return {"data": spec}
        if isinstance(spec, Path) or (is_text and FILE_NAME.search(spec.strip())):
            return {"file": spec}
        if is_text and keyword(spec) in ("random", "range", "zeros") and spec not in context.params:
            return {"fill": spec}
    if parameter.kind == "buffer":
        if spec is None or (is_text and keyword(spec) == "null"):
            return {"null": True}
        if isinstance(spec, list | tuple):
            return {"values": spec}
        if is_text and any(p.name == spec and p.kind == "buffer" for p in context.signature.parameters):
            return {"alias": spec}
    if parameter.kind in ("buffer", "local") and (is_text or is_number):
        return {"size_bytes" if is_text and spec.strip().endswith("B") else "count": spec}
    if parameter.kind == "local" and type(spec).__name__ == "LocalMemory":  # PyOpenCL's
        return {"size_bytes": spec.size}
    if parameter.kind == "image" and is_text and re.fullmatch(r"\d+( ?[x,] ?\d+){0,2}", spec.strip()):
        return dict(zip(extents_of(parameter.type.name), re.findall(r"\d+", spec), strict=False))
    raise InputError(
        f"{parameter.name} ({declaration(parameter)}) cannot be {quoted(spec)}",
        f"Give a table with keys such as {', '.join(KEYS[parameter.kind][:3])}.",
    )


def _shared_arrays(arguments: Mapping[str, Argument]) -> dict[str, Alias]:
    """An array passed twice, or with a view of part of it, is one buffer."""
    arrays = {
        name: argument.contents.array
        for name, argument in arguments.items()
        if isinstance(argument, Buffer) and isinstance(argument.contents, Data)
    }
    owners: list[str] = []
    aliases = {}
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].nbytes):
        owner = next((o for o in owners if np.shares_memory(array, arrays[o])), None)
        if owner is None:
            owners.append(name)
            continue
        whole = arrays[owner]
        offset_bytes = array.ctypes.data - whole.ctypes.data
        inside = whole.flags.c_contiguous and array.flags.c_contiguous
        if array is not whole and not (inside and 0 <= offset_bytes <= whole.nbytes - array.nbytes):
            remedy = "Pass a copy, or make one a contiguous slice of the other."
            raise InputError(f"the arrays for {name} and {owner} overlap in part", remedy)
        aliases[name] = Alias(owner, offset_bytes, None if array.nbytes == whole.nbytes else array.nbytes)
    return aliases


def _settle_alias(name: str, alias: Alias, arguments: Mapping[str, Argument]) -> Alias:
    """Follows a chain of aliases to its buffer, and checks that the range lies inside it."""
    for _ in arguments:
        if not isinstance(target := arguments[alias.of], Alias):
            break
        rest = target.size_bytes and target.size_bytes - alias.offset_bytes
        alias = Alias(target.of, target.offset_bytes + alias.offset_bytes, alias.size_bytes or rest)
    if not isinstance(target, Buffer):
        raise InputError(f"{name} is an alias that leads to no buffer", "Give one of them a count or a file.")
    end_bytes = alias.offset_bytes + (1 if alias.size_bytes is None else alias.size_bytes)
    if target.size_assumed and (alias.offset_bytes or alias.size_bytes):
        raise InputError(
            f"{name} is a part of {alias.of}, whose size is not given", f"Give {alias.of} a count."
        )
    if not alias.offset_bytes < end_bytes <= target.size_bytes:
        raise InputError(f"{name} reaches past the end of {alias.of}, which has {target.size_bytes:,} bytes")
    return alias


def _check_total(arguments: Mapping[str, Argument]) -> None:
    buffers = [a.texels if isinstance(a, Image) else a for a in arguments.values()]
    total = sum(buffer.size_bytes for buffer in buffers if isinstance(buffer, Buffer))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else total
    if total > min(MAX_TOTAL_BYTES, memory):
        limit = (
            f"the limit is {MAX_TOTAL_BYTES >> 30}"
            if total > MAX_TOTAL_BYTES
            else f"this machine has {memory / 2**30:.1f}"
        )
        raise InputError(
            f"the buffers take {total / 2**30:.1f} GiB in all; {limit} GiB", "Use a smaller launch."
        )
