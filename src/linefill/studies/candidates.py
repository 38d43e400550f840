"""What `tune` tries: for each combination of the varied values, the work-group shapes worth a simulation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log2, prod

from linefill import frontend
from linefill.analysis.reshaping import Shape, dividing_shapes, ignores_shape, same_output
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.model.progress import Progress
from linefill.model.quantities import shape_text
from linefill.studies.trials import Prepared, prepare
from linefill.studies.variations import LOCAL

MOST_SHAPES = 64
SMALLEST_GROUP = 4  # where there are no warps to fill
OTHER_OUTPUT = InputError(
    "the kernel depends on the shape of its groups, and computes something else with this one"
)


def with_its_shape(given: Prepared) -> Prepared:
    """The same, with its local size among its values."""
    if isinstance(given.launch, InputError):
        return given
    values = {LOCAL: shape_text(given.launch.local_size)} | given.variant.values
    return replace(given, variant=replace(given.variant, values=values))


def other_shapes(given: Prepared, runaway_limit: int | None, progress: Progress) -> Iterator[Prepared]:
    launch, variant = given.launch, given.variant
    if isinstance(launch, InputError):
        return
    device = variant.device
    shapes = [shape for shape in promising_shapes(launch, device) if shape != launch.local_size]
    variants = [
        replace(
            variant,
            request=replace(variant.request, local_size=s),
            values={LOCAL: shape_text(s)} | variant.values,
        )
        for s in shapes
    ]
    is_free = ignores_shape(frontend.compile_kernel(launch.source, launch.signature.name, device))
    for done, other in enumerate(prepare(variants, progress)):
        if isinstance(other.launch, Launch) and not is_free:
            progress("Checking that other shapes give the same output", done / len(shapes))
            if not same_output(launch, other.launch, device, runaway_limit):
                other = replace(other, launch=OTHER_OUTPUT)
        yield other


def promising_shapes(launch: Launch, device: Device) -> list[Shape]:
    """Those that fill their warps, if any do. Of many, a spread that favours wide groups."""
    shapes, width = list(dividing_shapes(launch, device)), device.warp_width
    smallest = min(max(width, SMALLEST_GROUP), max(map(prod, shapes), default=1))
    shapes = [shape for shape in shapes if prod(shape) >= smallest]
    shapes = [shape for shape in shapes if prod(shape) % width == 0] or shapes
    return sorted(_spread(shapes, width), key=lambda shape: (prod(shape), shape))


def _spread(shapes: Sequence[Shape], width: int) -> list[Shape]:
    """Takes one shape for each power of two along each side before it takes a second."""
    rounds: dict[Shape, int] = {}
    taken: dict[Shape, int] = {}
    for shape in sorted(shapes, key=lambda shape: (-(shape[0] & -shape[0]), shape)):
        cell = tuple(round(log2(side)) for side in shape)
        rounds[shape] = taken[cell] = taken.get(cell, 0) + 1
    wide = max(width, 16)
    return sorted(shapes, key=lambda s: (rounds[s], -min(s[0], wide), abs(log2(prod(s)) - 7.5), s))[
        :MOST_SHAPES
    ]
