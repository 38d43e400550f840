"""The units of a GPU that can limit a kernel."""

from collections.abc import Mapping
from typing import Literal

Unit = Literal["dram", "l2", "l1", "local", "texture", "arithmetic", "atomics", "dispatch"]
Bottleneck = Literal[Unit, "latency"]

PIPE: tuple[Unit, Unit] = ("l1", "local")  # they take turns in the load/store unit


def loads_of(utilisation: Mapping[Unit, float]) -> dict[Unit, float]:
    """How near each is to setting the pace. The busier of the two in the pipe stands for both."""
    loads = dict(utilisation)
    loads[max(PIPE, key=lambda unit: loads.get(unit, 0))] = sum(loads.get(unit, 0) for unit in PIPE)
    return loads
