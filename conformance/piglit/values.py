"""The `arg_in` and `arg_out` lines of a test: their values, and how an output is judged."""

import re
from dataclasses import dataclass

import numpy as np

from conformance.stages import Texels
from linefill.model.launch import Sampler

_DTYPES = {
    **{"char": "i1", "short": "i2", "int": "i4", "long": "i8"},
    **{"uchar": "u1", "ushort": "u2", "uint": "u4", "ulong": "u8"},
    **{"half": "f2", "float": "f4", "double": "f8"},
}
_DATA = re.compile(
    r"(?:buffer |image )?(?P<type>[a-z]+)(?P<width>\d*)(?:\[(?P<count>\d+)\])? "
    r"(?P<repeat>repeat )?(?P<values>.*?)"
    r"(?: tolerance (?P<tolerance>\S+)(?P<ulp> ulp)?)?(?: (?P<image>image_type .*))?"
)


@dataclass(frozen=True)
class Data:
    """Rows are elements and columns their components, with a fourth of padding for a 3-vector."""

    array: np.ndarray
    width: int
    is_null: bool = False
    image: dict[str, str] | None = None
    tolerance: float = 0
    in_ulps: bool = False

    def as_argument(self, array: np.ndarray) -> np.ndarray | Texels:
        if not self.image:
            return array
        shape = (1, int(self.image["image_height"]), int(self.image["image_width"]), -1)
        order, data_type = self.image["image_channel_order"], self.image["image_channel_data_type"]
        return Texels(array.reshape(shape), order.lower(), data_type.lower())

    def mismatch(self, output: np.ndarray) -> str | None:
        """Describes the first component of `output` that is further off than the test allows."""
        expected = self.array[:, : self.width].ravel()
        got = np.ndarray(self.array.shape, self.array.dtype, output)[:, : self.width].ravel()
        wrong = np.flatnonzero(~self._close(got, expected))
        return f"component {wrong[0]} is {got[wrong[0]]}, not {expected[wrong[0]]}" if wrong.size else None

    def _close(self, got: np.ndarray, expected: np.ndarray) -> np.ndarray:
        if expected.dtype.kind != "f":
            return np.abs(got.astype(object) - expected.astype(object)) <= self.tolerance
        with np.errstate(all="ignore"):
            unit = np.spacing(np.abs(expected)).astype(float) if self.in_ulps else 1
            near = np.abs(got.astype(float) - expected) <= self.tolerance * unit
        return near | (got == expected) | (np.isnan(got) & np.isnan(expected))


def parse_argument(text: str) -> tuple[int, Data | Sampler]:
    index, kind, *rest = text.split()
    if kind == "sampler":
        settings = _pairs(rest)
        addressing, filtering = settings["addressing_mode"].lower(), settings["filter_mode"].lower()
        return int(index), Sampler(settings["normalized_coords"] == "1", addressing, filtering)
    found = _DATA.fullmatch(" ".join([kind, *rest]))
    if not found:
        raise ValueError(f"cannot read the argument {text!r}")
    dtype, width = np.dtype(_DTYPES[found["type"]]), int(found["width"] or 1)
    is_null = found["values"] == "NULL"
    values = _numbers(["0"] if is_null else found["values"].split(), dtype)
    count = int(found["count"] or values.size // width)
    if found["repeat"] or is_null:
        values = np.resize(values, count * width)
    array = np.pad(values.reshape(count, width), ((0, 0), (0, int(width == 3))))
    image = _pairs(found["image"].split()) if found["image"] else None
    return int(index), Data(array, width, is_null, image, float(found["tolerance"] or 0), bool(found["ulp"]))


def _pairs(words: list[str]) -> dict[str, str]:
    return dict(zip(words[::2], words[1::2], strict=True))


def _numbers(words: list[str], dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([float.fromhex(w) if "x" in w.lower() else float(w) for w in words]).astype(dtype)
    return np.array([int(w, 16 if "x" in w.lower() else 10) % 2**64 for w in words], np.uint64).astype(dtype)
