"""Finds the division of a launch at which all of a chip's core groups end together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod

from msgspec import structs

from linefill import api, devices
from linefill.analysis.core_groups import (
    Cut,
    Part,
    atomic_buffers,
    check_parts,
    choose_cut,
    core_groups_of,
    divide,
    pays,
    peak_speeds,
)
from linefill.analysis.findings import idle_core_group
from linefill.compilation import Kernels
from linefill.ir.kernel import Kernel
from linefill.launch import Request
from linefill.model.certainty import Speed, speed_of
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.quantities import time_text
from linefill.model.settings import Settings
from linefill.model.study import Split, SplitPart
from linefill.rewrite.equivalence import Reference
from linefill.studies.workers import Job, Workers

MOST_ITERATIONS = 4
BALANCED = 1.03  # the longest part over the shortest

Timed = list[tuple[Part, Profile]]


def split(request: Request, device: Device, settings: Settings, workers: Workers) -> Split:
    groups = core_groups_of(device)
    if len(groups) < 2:
        chips = ", ".join(dict.fromkeys(one.id for one in devices.catalogue() if len(one.core_groups) > 1))
        raise InputError(
            f"{device.id} has one core group, so it is one OpenCL device and there is nothing to split",
            f"These have several: {chips}.",
        )
    advised, settings = settings, replace(settings, findings=False)
    kernel, launch = api.compile_launch(request, device, workers.progress)
    cut = choose_cut(launch, kernel)
    first_try = divide(launch, cut, groups, peak_speeds(groups)) if cut else []
    notes = ["It has one work-group, which cannot be divided."]
    reference = Reference(launch, Kernels(device, (kernel, launch)), settings)
    if cut and not (verdict := check_parts(reference, cut, first_try)).is_same:
        cut, first_try = None, []
        notes = [f"It is not split, since the parts were not shown to compute the same: {verdict.reason}."]
    whole, *timed = _time([Part(launch, device), *first_try], settings if cut else advised, workers)
    api.check_sound(whole[1])
    best = [whole]
    if cut:
        balanced = _balance(launch, cut, groups, timed, settings, workers)
        if pays(whole[1].time_ns, _time_ns(balanced), len(balanced), device):
            best = balanced
        notes = [*_caveats(kernel, cut, best), *_limits(whole[1], balanced, best)]
    if advised.findings:
        best = _time([part for part, _ in best], advised, workers) if cut else best
        best = [(part, _of_a_part(profile)) for part, profile in best]
    last = max((profile for _, profile in best), key=lambda profile: profile.time_ns)
    speed = speed_of(last, whole[1]) if len(best) > 1 else Speed(1.0)
    return Split(
        kernel=launch.signature.name,
        local_size=launch.local_size,
        time_ns=last.time_ns,
        time_range_ns=last.time_range_ns,
        tie=speed.tie,
        rests_on=speed.rests_on,
        unsplit_time_ns=whole[1].time_ns,
        extra_launch_ns=(len(best) - 1) * whole[1].launch_overhead_ns,
        sampled=any(profile.sampled for _, profile in (whole, *best)),
        parts=tuple(
            SplitPart(
                device=p.device.id,
                offset=p.launch.offset,
                global_size=p.launch.global_size,
                time_ns=profile.time_ns,
                time_range_ns=profile.time_range_ns,
                profile=profile,
            )
            for p, profile in best
        ),
        notes=tuple(notes),
    )


def _time(parts: Sequence[Part], settings: Settings, workers: Workers) -> Timed:
    timed = []
    jobs = [Job(part.launch, part.device, settings) for part in parts]
    for part, result in zip(parts, workers.analyze(jobs, "Analysing the parts"), strict=True):
        if isinstance(result, InputError):
            raise result
        timed.append((part, result))
    return timed


def _of_a_part(profile: Profile) -> Profile:
    """The split has answered the finding on idle core groups, and a diff would be for one part alone."""
    kept = (structs.replace(f, fix=None) for f in profile.findings if f.id != idle_core_group.ID)
    return structs.replace(profile, findings=tuple(kept))


def _time_ns(timed: Timed) -> float:
    return max(profile.time_ns for _, profile in timed)


def _balance(
    launch: Launch, cut: Cut, groups: Sequence[Device], timed: Timed, settings: Settings, workers: Workers
) -> Timed:
    """Redivides the launch in proportion to each core group's speed on its last share; keeps the best."""
    tried = {_sizes(part for part, _ in timed): timed}
    for _ in range(MOST_ITERATIONS - 1):
        if len(timed) < len(groups) or _time_ns(timed) <= BALANCED * min(p.time_ns for _, p in timed):
            break
        parts = divide(launch, cut, groups, [prod(part.launch.global_size) / p.time_ns for part, p in timed])
        if _sizes(parts) in tried:
            break
        timed = tried[_sizes(parts)] = _time(parts, settings, workers)
    return min(tried.values(), key=_time_ns)


def _sizes(parts: Iterable[Part]) -> tuple[tuple[int, ...], ...]:
    return tuple(part.launch.global_size for part in parts)


def _caveats(kernel: Kernel, cut: Cut, best: Timed) -> Iterator[str]:
    if len(best) < 2:
        return
    yield "Use one queue for each OpenCL device, and let each write to a sub-buffer or a buffer of its own."
    if cut.macros:
        yield "The kernel asks about its range, which changes when it is split. Put this at its top:"
        yield from cut.macros
    if shared := atomic_buffers(kernel):
        yield (
            f"Atomics do not reach across devices: give each its own {', '.join(shared)}, "
            "and merge them afterwards."
        )


def _limits(whole: Profile, balanced: Timed, best: Timed) -> Iterator[str]:
    saved_ns, cost = whole.time_ns - _time_ns(balanced), time_text(whole.launch_overhead_ns)
    if len(best) > 1:
        yield f"The times leave out the driver's {cost} for each launch. The split saves more than that."
    elif saved_ns > 0 and len(balanced) > 1:
        yield f"A split would save {time_text(saved_ns)}, but a second launch costs the driver about {cost}."
    if any(profile.bottleneck == "dram" for _, profile in balanced):
        yield "Once it is split, DRAM sets the pace, and more cores bring no more of it."
    yield "The core groups are assumed to share one group's DRAM bandwidth, in proportion to their work."
