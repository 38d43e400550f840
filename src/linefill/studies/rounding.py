"""Along which axes a global size may be rounded up to whole groups, since the work-items added do nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from linefill.analysis.reshaping import Shape
from linefill.compilation import Kernels
from linefill.model.alignment import round_up
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.rewrite.equivalence import Verdict
from linefill.rewrite.rules import proposals
from linefill.rewrite.traits import traits_of
from linefill.rewrite.variant import Variant
from linefill.studies.outputs import Check, Purpose
from linefill.studies.workers import Job

MOST_GROWTH = 1.25  # of a global size that is rounded up, along one axis


class Growth(NamedTuple):
    """A launch's axes."""

    guarded: frozenset[int]  # its source shows that they may grow
    tested: frozenset[int]  # only runs show it
    barred: frozenset[int]  # some shape needs them to, and nothing shows that they may


def guarded_axes(launch: Launch, device: Device) -> frozenset[int]:
    if any(launch.offset):
        return frozenset()
    start = Variant.of(launch, device)
    # A kernel may work its global id out from its group. That is the same id in groups of any shape.
    plain = (one.variant for one in proposals("use-global-id", start) if not one.variant.needs_given_shape)
    return frozenset(axis for axis, limit in enumerate(next(plain, start).limits) if limit)


def can_be_tested(launch: Launch, device: Device) -> bool:
    """Whether added work-items that do nothing on trial data do nothing on any.

    A branch on the data may let other data through to a store, and a count may have had only zeros added.
    """
    try:
        kernel = Kernels(device).of(launch)
    except InputError:
        return False
    return not (kernel.branch_buffers or traits_of(kernel, launch).atomic)


def growth_of(jobs: Sequence[Job], run: Callable[[Sequence[Check]], list[list[Verdict]]]) -> list[Growth]:
    """An axis without a plain guard is run at the largest size that a shape needs, and one group longer.

    A sample of the first may miss the work-items just past the edge; the second has them in its last group.
    """
    guarded = [guarded_axes(job.launch, job.device) for job in jobs]
    needed = [
        {axis for axis, size in enumerate(job.launch.global_size) if _largest(size, job.device) > size}
        - known
        for job, known in zip(jobs, guarded, strict=True)
    ]
    passed = [
        sorted(axes) if axes and can_be_tested(job.launch, job.device) else []
        for job, axes in zip(jobs, needed, strict=True)
    ]
    for is_largest in (False, True):
        checks = [
            Check(job, [_grown(job, axis, is_largest) for axis in axes], Purpose.GROWTH)
            for job, axes in zip(jobs, passed, strict=True)
        ]
        passed = [
            [axis for axis, verdict in zip(axes, verdicts, strict=True) if verdict.is_same]
            for axes, verdicts in zip(passed, run(checks), strict=True)
        ]
    return [
        Growth(known, frozenset(tested), frozenset(axes.difference(tested)))
        for known, tested, axes in zip(guarded, passed, needed, strict=True)
    ]


def sides_along(size: int, device: Device, may_grow: bool) -> list[int]:
    """The powers of two that a group's side may be."""
    powers = (1 << power for power in range(device.opencl.max_work_group_size.bit_length()))
    return [side for side in powers if round_up(size, side) <= size * (MOST_GROWTH if may_grow else 1)]


def rounded_up(launch: Launch, shape: Shape, axes: frozenset[int]) -> Shape:
    """The global size for groups of this shape."""
    sides = enumerate(zip(launch.global_size, shape, strict=True))
    return tuple(round_up(size, side) if axis in axes else size for axis, (size, side) in sides)


def _largest(size: int, device: Device) -> int:
    return round_up(size, max(sides_along(size, device, may_grow=True)))


def _grown(job: Job, axis: int, is_largest: bool) -> Launch:
    sizes = list(job.launch.global_size)
    least = _largest(sizes[axis], job.device) if is_largest else sizes[axis] + 1
    sizes[axis] = round_up(least, job.launch.local_size[axis])
    return replace(job.launch, global_size=tuple(sizes))
