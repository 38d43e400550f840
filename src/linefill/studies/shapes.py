"""The work-group shapes that are worth a simulation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import log2, prod

from linefill.analysis.reshaping import Shape, dividing_shapes
from linefill.launch import legal_local_size
from linefill.model.device import Device
from linefill.model.launch import Launch
from linefill.model.quantities import counted
from linefill.rewrite.equivalence import Answer, Verdict
from linefill.studies.rounding import rounded_up, sides_along

MOST_SHAPES = 64
SMALLEST_GROUP = 4  # where there are no warps to fill


def left_out_notes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    if differing := sum(verdict.answer is Answer.DIFFERS for verdict in verdicts):
        yield (
            f"Left out: {counted(differing, 'shape')} with which the kernel's output differs. "
            "If that is as it should be, list them: --vary local=64,128 --allow-different-output."
        )
    for reason, count in Counter(v.reason for v in verdicts if v.answer is Answer.UNKNOWN).items():
        yield (
            f"Left out: {counted(count, 'shape')} that could not be shown to give the same output: {reason}. "
            "If you know that they do, list them: --vary local=64,128."
        )


def promising_shapes(launch: Launch, device: Device, guarded: frozenset[int] = frozenset()) -> list[Shape]:
    """The shapes that fill their warps, if any do. Of many, a spread that favours wide groups."""
    shapes = list({*dividing_shapes(launch, device), *_overhanging_shapes(launch, device, guarded)})
    width = device.warp_width
    smallest = min(max(width, SMALLEST_GROUP), max(map(prod, shapes), default=1))
    shapes = [shape for shape in shapes if prod(shape) >= smallest]
    shapes = [shape for shape in shapes if prod(shape) % width == 0] or shapes
    return sorted(_spread(shapes, width), key=lambda shape: (prod(shape), shape))


def _overhanging_shapes(launch: Launch, device: Device, guarded: frozenset[int]) -> Iterator[Shape]:
    """With sides that are powers of two."""
    most = device.opencl.max_work_group_size
    sides = [sides_along(size, device, axis in guarded) for axis, size in enumerate(launch.global_size)]
    for shape in product(*sides):
        grown = replace(launch, global_size=rounded_up(launch, shape, guarded))
        if prod(shape) <= most and legal_local_size(grown, device, shape):
            yield shape


def _spread(shapes: Sequence[Shape], width: int) -> list[Shape]:
    """At most MOST_SHAPES. Shapes are binned by the log2 of their sides, and the bins take turns."""
    place_in_bin: dict[Shape, int] = {}
    taken: dict[Shape, int] = {}
    for shape in sorted(shapes, key=lambda shape: ([-(side & -side) for side in shape], shape)):
        shape_bin = tuple(round(log2(side)) for side in shape)
        place_in_bin[shape] = taken[shape_bin] = taken.get(shape_bin, 0) + 1
    wide = max(width, 16)
    return sorted(shapes, key=lambda s: (place_in_bin[s], -min(s[0], wide), abs(log2(prod(s)) - 7.5), s))[
        :MOST_SHAPES
    ]
