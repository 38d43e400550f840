"""The global size, local size and offset of a launch."""

import re
from math import prod
from typing import Any

import numpy as np

from linefill.inputs.spelling import quoted
from linefill.launch.description import Entry
from linefill.launch.formulas import Params, split_list, whole
from linefill.model.errors import InputError

MAX_WORK_ITEMS = 1 << 40
MAX_EXTENT = 1 << 32


def read_range(
    entry: Entry | None, what: str, params: Params, dimensions: int | None
) -> tuple[int, ...] | None:
    """One to three sizes, or None if they are left to the driver. `dimensions` is the global size's."""
    if entry is None or (
        isinstance(entry.value, str) and entry.value.strip().lower() in ("auto", "none", "null")
    ):
        return None
    with entry.place():
        items, neutral = range_items(entry.value), int(what != "offset")
        if not 1 <= len(items) <= 3:
            raise InputError(f"{what} needs one to three numbers, not {quoted(entry.value)}")
        sizes = tuple(whole(item, params, what, neutral, MAX_EXTENT) for item in items)
        if dimensions is None:
            if prod(sizes) > MAX_WORK_ITEMS:
                raise InputError(f"the launch has {prod(sizes):,} work-items; the limit is 2 ** 40")
            return sizes
        if len(sizes) < dimensions or any(size != neutral for size in sizes[dimensions:]):
            example = ",".join(map(str, (*sizes, neutral, neutral)[:dimensions]))
            message = f"global is {dimensions}-D, but {what} is {len(sizes)}-D"
            raise InputError(message, f"Give a number for each dimension, such as {example}.")
        return sizes[:dimensions]


def range_items(value: Any) -> list[Any]:
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return list(value)
    if not isinstance(value, str):
        return [value]
    text = value.strip()
    if re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})*,0[0-9]{2}(,[0-9]{3})*", text):  # 1,048,576 is no range
        return [text]
    if re.fullmatch(r"\[.*\]|\([^()]*\)", text):
        text = text[1:-1]
    if re.fullmatch(r"[1-9]\d*([KM]i)?(( ?[x\u00d7] ?| )\d+([KM]i)?){1,2}", text, re.IGNORECASE):
        return re.findall(r"\d+(?:[KM]i)?", text, re.IGNORECASE)
    return split_list(text.removesuffix(","))
