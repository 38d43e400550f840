"""A profile's single figures under flat names, for gates and spreadsheets."""

from collections.abc import Iterator
from functools import reduce
from typing import get_args

from msgspec import Struct, structs

from linefill.model.profile import OccupancySummary, Profile, Totals, Unit
from linefill.report.summary import l1_hit_rate

Scalar = int | float | str | bool | None


def _leaves(record: type[Struct], prefix: str = "") -> Iterator[str]:
    for field in structs.fields(record):
        if isinstance(field.type, type) and issubclass(field.type, Struct):
            yield from _leaves(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name


_TOTALS = tuple(_leaves(Totals))
NAMES = (
    "time_ns",
    "bottleneck",
    "sampled",
    "operations_per_byte",
    "l1_hit_rate",
    *_TOTALS,
    *_leaves(OccupancySummary, "occupancy."),
    *(f"utilisation.{unit}" for unit in get_args(Unit)),
)


def scalar(profile: Profile, name: str) -> Scalar:
    if name == "l1_hit_rate":
        return l1_hit_rate(profile)
    if name.startswith("utilisation."):
        return next((share for unit, share in profile.utilisation.items() if name.endswith(f".{unit}")), 0.0)
    record: Struct = profile.totals if name in _TOTALS else profile
    return reduce(getattr, name.split("."), record)  # type: ignore[return-value]
