"""Where values go along a plot's axis."""

from collections.abc import Iterable
from math import log2
from statistics import median

_LOGARITHMIC_SPAN = 8


def is_logarithmic(values: Iterable[float]) -> bool:
    ordered = sorted(values)
    return ordered[0] > 0 and ordered[-1] >= _LOGARITHMIC_SPAN * ordered[0]


def positions(values: Iterable[int | float | str]) -> dict[int | float | str, float]:
    """Words are evenly spaced; numbers go on a logarithmic scale if they crowd one end of a linear one."""
    distinct = list(dict.fromkeys(values))
    numbers = sorted(value for value in distinct if not isinstance(value, str))
    if len(numbers) < len(distinct):
        return {value: index for index, value in enumerate(distinct)}
    lopsided = median(numbers) < numbers[0] + 0.4 * (numbers[-1] - numbers[0])
    return {value: log2(value) if numbers[0] > 0 and lopsided else value for value in numbers}


def spaced(places: dict[int | float | str, float], most: int) -> dict[int | float | str, float]:
    """Those of the places that lie far enough apart for `most` labels to fit."""
    gap = (max(places.values()) - min(places.values())) / most
    kept: dict[int | float | str, float] = {}
    last = -float("inf")
    for value, place in places.items():
        if place - last >= gap:
            kept[value] = last = place
    return kept
