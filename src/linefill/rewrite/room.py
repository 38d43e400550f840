"""Fits a variant's groups to the registers that its kernel takes."""

from dataclasses import replace

from linefill.launch.legality import halved, legal_local_size
from linefill.rewrite.source.editing import require
from linefill.rewrite.variant import Variant


def with_room_for(variant: Variant, registers: int) -> Variant:
    """In smaller groups if need be: a driver lowers the largest group of a kernel with many registers."""
    launch, shape = replace(variant.launch, registers=registers), variant.launch.local_size
    if launch.local_size_assumed or legal_local_size(launch, variant.device, shape):
        return variant
    require(variant.any_shape and max(shape) > 1)
    return with_room_for(variant.with_axes(variant.axes, halved(shape)), registers)
