"""Other work-group shapes for a launch, and whether the kernel computes the same with them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import lcm, prod

import numpy as np

from linefill import executor
from linefill.launch import legal_local_size
from linefill.model.device import Device
from linefill.model.ir import Kernel
from linefill.model.launch import Bytes, Launch

Shape = tuple[int, ...]

# What a kernel can ask that is the same in groups of any shape.
SHAPELESS_QUERIES = (
    "get_global_id",
    "get_global_linear_id",
    "get_global_size",
    "get_global_offset",
    "get_work_dim",
)
TRIAL_GROUPS = 2  # along each dimension, of the larger of two shapes whose outputs are compared
TOLERANCE = 1e-3  # another shape may add floats in another order


def ignores_shape(kernel: Kernel) -> bool:
    """Whether the kernel cannot tell which work-items share a group."""
    callees = {i.callee for block in kernel.function.blocks for i in block.instructions if i.callee}
    asks = any(
        callee.startswith(("get_", "__linefill_lane", "__linefill_active"))
        for callee in callees - {*SHAPELESS_QUERIES}
    )
    return not (asks or kernel.signature.required_local_size or any(s.space == "local" for s in kernel.sites))


def dividing_shapes(launch: Launch, device: Device) -> Iterator[Shape]:
    """Every legal local size that divides the global size."""
    most = device.opencl.max_work_group_size
    sides = [[n for n in range(1, min(size, most) + 1) if size % n == 0] for size in launch.global_size]
    return (s for s in product(*sides) if prod(s) <= most and legal_local_size(launch, device, s))


def reshaped(launch: Launch, shape: Shape) -> Launch:
    """Rounds the global size up where the shape does not divide it."""
    global_size = tuple(-(-size // side) * side for size, side in zip(launch.global_size, shape, strict=True))
    return replace(launch, global_size=global_size, local_size=shape, local_size_assumed=False)


def same_output(given: Launch, other: Launch, device: Device, runaway_limit: int | None) -> bool:
    """Runs both over the first few groups' work-items, and compares what they write."""
    sides = zip(given.global_size, given.local_size, other.local_size, strict=True)
    corner = tuple(min(size, TRIAL_GROUPS * lcm(first, second)) for size, first, second in sides)
    first, second = (
        executor.run(replace(one, global_size=corner), device, runaway_limit) for one in (given, other)
    )
    scalars = {parameter.name: parameter.type.scalar for parameter in given.signature.parameters}
    return len(second.faults) <= len(first.faults) and all(
        _agree(contents, second.buffers[name], scalars[name]) for name, contents in first.buffers.items()
    )


def _agree(first: Bytes, second: Bytes, scalar: str | None) -> bool:
    if np.array_equal(first, second):
        return True
    if (
        not scalar
        or np.dtype(scalar).kind != "f"
        or first.size != second.size
        or first.size % np.dtype(scalar).itemsize
    ):
        return False
    differ = first.view(scalar) != second.view(scalar)
    return np.allclose(
        first.view(scalar)[differ], second.view(scalar)[differ], rtol=TOLERANCE, equal_nan=True
    )
