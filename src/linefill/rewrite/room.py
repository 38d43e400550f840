"""Fits a variant's groups to the registers that its kernel takes."""

from dataclasses import replace

from linefill.launch import legal_local_size
from linefill.rewrite.source.editing import require
from linefill.rewrite.variant import Variant


def with_room_for(variant: Variant, registers: int) -> Variant:
    """In smaller groups if need be: a driver lowers the largest group of a kernel with many registers.

    The last dimension shrinks first, so that a warp keeps the work-items that it had.
    """
    launch, shape = replace(variant.launch, registers=registers), list(variant.launch.local_size)
    if launch.local_size_assumed or legal_local_size(launch, variant.device, launch.local_size):
        return variant
    require(variant.any_shape and max(shape) > 1)
    shape[max(axis for axis, side in enumerate(shape) if side > 1)] //= 2
    return with_room_for(variant.with_axes(variant.axes, tuple(shape)), registers)
