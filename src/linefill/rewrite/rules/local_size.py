"""Tries other work-group shapes. A range with a guard grows to whole groups."""

from collections.abc import Iterator
from contextlib import suppress

from linefill.model.quantities import shape_text
from linefill.rewrite.source.editing import CannotRewriteError, require
from linefill.rewrite.variant import SHAPES, Proposal, Variant


def propose(variant: Variant) -> Iterator[Proposal]:
    require(variant.any_shape)
    tried = {variant.launch.local_size}
    for wanted in SHAPES[len(variant.axes)]:
        with suppress(CannotRewriteError):
            shaped = variant.with_axes(variant.axes, wanted)
            if (shape := shaped.launch.local_size) not in tried:
                tried.add(shape)
                yield Proposal(shaped, f"Chose a local size of {shape_text(shape)}.")
