"""One launch, through the search and the checks, to an `Optimization`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from linefill import api
from linefill.compilation import Kernels
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.errors import KernelFaultError
from linefill.model.launch import Launch, alias_of
from linefill.model.optimization import Measured, Optimization, Step
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.optimization.checking import Checker
from linefill.optimization.measuring import RealDevice
from linefill.optimization.search import Point, Search
from linefill.rewrite.conditions import host_changes, macro_assumptions
from linefill.rewrite.diffs import diff_of
from linefill.rewrite.running import Bench, checked_faults
from linefill.rewrite.variant import Variant

if TYPE_CHECKING:
    from linefill.hardware.timing import Stopwatch

_REGISTERS = (
    "The count of registers that was given holds only for the old kernel, so all times use estimates."
)


class Optimized(NamedTuple):
    result: Optimization
    variant: Variant


def optimize_launch(
    kernel: Kernel,
    launch: Launch,
    device: Device,
    settings: Settings,
    progress: Progress,
    stopwatch: "Stopwatch | None" = None,
    others: Sequence[Launch] = (),
    reorder_sums: bool = False,
) -> Optimized:
    """`others` are further launches of the kernel, which every step must suit as well."""
    kernels, notes = Kernels(device, (kernel, launch)), [_REGISTERS] * (launch.registers is not None)
    given = replace(api.with_sizes_settled(kernel, launch, device, progress), registers=None)
    given = Bench(kernels, settings.runaway_limit, 0).sized(given)
    search = Search(kernels, settings, others, progress, launch.registers or 0)
    progress("Analysing the launch as given", None)
    before = search.profile(given)
    if faults := before.faults or checked_faults(kernel, given, device, settings):
        raise KernelFaultError(faults)
    may_overlap = any(alias_of(argument) for other in others for argument in other.arguments.values())
    start = Variant.of(given, device, may_overlap)
    checker = Checker(start, others, kernels, settings)
    real = RealDevice(stopwatch, given, settings.warm, progress) if stopwatch else None
    path = search.path(
        Point(start, before, timing=real.before if real else None), checker, real, reorder_sums
    )
    notes += search.notes(path)
    checks: tuple[str, ...] = ()
    while len(path) > 1 and not checks:
        progress("Checking that the output is the same", None)
        objection, checks = checker.check(path[-1].variant)
        if objection:
            dropped = path.pop().step
            notes.append(f"Not taken: {dropped and dropped.id}, since {objection}.")
    last = path[-1]
    result = Optimization(
        speedup=_ratio(before.time_ns, last.profile.time_ns),
        before=before,
        after=last.profile,
        steps=_steps(_without_detours(path)),
        source=last.variant.source.text,
        diff=diff_of(given.source, last.variant.source.text).decode(errors="replace"),
        host=host_changes(last.variant) if len(path) > 1 else (),
        checks=checks,
        notes=tuple(dict.fromkeys(notes)),
        measured=Measured(device=real.name, before_ns=real.before.time_ns, after_ns=last.timing.time_ns)
        if real and last.timing
        else None,
    )
    return Optimized(result, last.variant)


def _ratio(old_ns: float, new_ns: float) -> float:
    return round(max(old_ns, 1) / max(new_ns, 1), 4)


def _without_detours(path: Sequence[Point]) -> list[Point]:
    """A step that chose a local size which a later one replaces becomes part of that one."""
    told = [path[0]]
    for point in path[1:]:
        assert point.step
        step, variant = point.step, point.variant
        while any(p.step and p.step.standing_in(variant).rewrites != p.step.rewrites for p in told):
            earlier = told.pop().step
            step = earlier.followed_by(step) if earlier else step
        told.append(replace(point, step=step.standing_in(variant)))
    return told


def _steps(path: Sequence[Point]) -> tuple[Step, ...]:
    """What the final range assumes goes with the last step that changed the range."""
    ranges = [(point.variant.axes, point.variant.shape) for point in path]
    settling = path[ranges.index(ranges[-1])]
    steps = []
    for old, new in pairwise(path):
        assert new.step
        assumes = [*new.step.proposal.assumes, *(new.variant.range_assumptions if new is settling else ())]
        assumes += macro_assumptions(old.variant.given.source)
        step = Step(
            id=new.step.id,
            message=new.step.proposal.message,
            speedup=_ratio(old.profile.time_ns, new.profile.time_ns),
            assumes=tuple(dict.fromkeys(assumes)),
            measured_speedup=_ratio(old.timing.time_ns, new.timing.time_ns)
            if old.timing and new.timing
            else None,
        )
        steps.append(step)
    return tuple(steps)
