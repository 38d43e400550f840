"""Signs that a launch has the wrong local size, each with a shape that might mend it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log2, prod

from linefill.analysis.findings.evidence import Access, Evidence
from linefill.analysis.findings.shape_costs import lines_per_item, nearest, sectors, threads_allowed
from linefill.analysis.findings.wording import named, sector_noun
from linefill.analysis.reshaping import Shape, dividing_shapes
from linefill.model.quantities import bytes_text, counted, figures, percent_text, shape_text

BUSY = 0.5  # a unit's share of its limit at which relieving it may show
SCATTERED = 1.5  # sectors with the given shape, over those with the best


@dataclass(frozen=True)
class Suggestion:
    shape: Shape
    cause: str
    is_glaring: bool = False
    accesses: tuple[Access, ...] = ()  # those that the shape is to blame for


def suggestions(evidence: Evidence) -> Iterator[Suggestion]:
    """The likeliest cause first. Only `_small_groups` goes beyond shapes that divide the global size."""
    if evidence.launch.signature.required_local_size:
        return
    most = threads_allowed(evidence)
    shapes = [shape for shape in dividing_shapes(evidence.launch, evidence.device) if prod(shape) <= most]
    signs = (
        _small_groups,
        _scattered_lanes,
        _idle_cores,
        _slanted_lanes,
        _split_tiles,
        _slow_starts,
        _long_rows,
        _thin_tiles,
    )
    for sign in signs:
        yield from (
            found
            for found in sign(evidence, shapes or [evidence.launch.local_size])
            if found.shape != evidence.launch.local_size
        )


def _small_groups(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    launch, device, occupancy = evidence.launch, evidence.device, evidence.profile.occupancy
    size, width = launch.group_size, evidence.kernel.warp_width
    filled = size / (-(-size // width) * width)
    too_few = (
        occupancy.limited_by == "groups" and occupancy.threads_per_core <= occupancy.max_threads_per_core / 2
    )
    if launch.groups == 1 or (filled > 0.75 and not too_few):
        return
    wanted = min(device.opencl.default_work_group_size, threads_allowed(evidence))
    wanted = min(wanted, max(2 ** int(log2(max(prod(launch.global_size) / device.cores, 1))), 4 * width))
    shape = nearest(evidence, shapes, wanted)
    if prod(shape) % width or prod(shape) < wanted / 2:
        longest = 0 if launch.global_size[0] >= wanted else launch.global_size.index(max(launch.global_size))
        shape = tuple(wanted if axis == longest else 1 for axis in range(len(shape)))
    cause = f"A work-group has {counted(size, 'work-item')}"
    if launch.local_size_assumed:
        cause = (
            f"The local size must divide {shape_text(launch.global_size)}, "
            f"so the driver would pick {shape_text(launch.local_size)}"
        )
    if filled <= 0.75:
        cause += (
            f": {percent_text(filled)} of the lanes in warps of {width} work, "
            "and each warp makes its own requests."
        )
    else:
        cause += (
            f", and a core holds {occupancy.groups_per_core} groups at most: "
            f"{occupancy.threads_per_core:,} of its {occupancy.max_threads_per_core:,} threads."
        )
    yield Suggestion(shape, cause, filled <= 0.5)


def _scattered_lanes(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    launch, width = evidence.launch, evidence.kernel.warp_width
    alike = [s for s in shapes if prod(s) % width == 0 and 0.5 <= prod(s) / launch.group_size <= 2]
    if width == 1 or not alike:
        return
    cost = partial(sectors, evidence)
    shape = min(
        alike, key=lambda s: (cost(s), abs(log2(prod(s) / launch.group_size)), abs(log2(s[0] / width)), s)
    )
    even = [a for a in evidence.accesses if a.in_buffer and None not in a.strides.by_item]
    spread = tuple(
        a for a in even if a.site.sectors > SCATTERED * a.site.fewest_sectors(evidence.profile.device)
    )
    if not spread or cost(launch.local_size) < SCATTERED * cost(shape):
        return
    main = max(spread, key=lambda access: access.site.sectors)
    # If dimension 0 itself strides, the indexing is at fault too, and `uncoalesced` says so.
    is_narrow = all(abs(access.strides.by_item[0] or 0) <= access.site.access_bytes for access in spread)
    side = min(launch.local_size[0], width)
    lie = (
        f"is only {counted(side, 'work-item')} wide"
        if is_narrow
        else f"takes {side} work-items along dimension 0"
    )
    cause = f"In groups of {shape_text(launch.local_size)} a warp {lie}, so {_scatter_text(evidence, main)}."
    yield Suggestion(shape, cause, accesses=spread if is_narrow else ())


def _split_tiles(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    """A line of a tiled image covers several rows, so a warp does best if it is as tall."""
    launch, width, utilisation = evidence.launch, evidence.kernel.warp_width, evidence.profile.utilisation
    tile_rows = {r.name: r.layout.tile_rows for r in evidence.simulation.regions if r.layout}
    tiled = [
        a for a in evidence.accesses if tile_rows.get(a.site.buffer, 1) > 1 and not a.site.data_dependent
    ]
    if not tiled or max(utilisation["texture"], utilisation["l2"]) < BUSY:
        return
    main = max(tiled, key=lambda access: access.counts.pipe_cycles + access.counts.l2_cycles)
    rows = tile_rows[main.site.buffer]
    taller = [
        s for s in shapes if s[0] * rows == width and prod(s) == launch.group_size and s[1:] and s[1] >= rows
    ]
    if taller and launch.local_size[0] * rows > width:
        cause = (
            f"A line of the image {main.site.buffer} covers {rows} rows. In groups of "
            f"{shape_text(launch.local_size)} a warp covers {ceil(width / launch.local_size[0])}, "
            f"so {_scatter_text(evidence, main)}."
        )
        yield Suggestion(taller[0], cause)


def _slanted_lanes(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    """Where addresses are not affine, as in a rotation, a square warp may touch less than a row."""
    launch, width = evidence.launch, evidence.kernel.warp_width
    side = 2 ** ceil(log2(width) / 2)
    uneven = [
        a
        for a in evidence.accesses
        if a.in_buffer and None in a.strides.by_item and not a.site.data_dependent
    ]
    extra = sum(a.site.sectors - a.site.fewest_sectors(evidence.profile.device) for a in uneven)
    squarer = [
        s for s in shapes if s[0] == side and prod(s) == launch.group_size and s[1:] and s[1] >= width / side
    ]
    if launch.local_size[0] > side and squarer and 2 * extra > sum(a.site.sectors for a in evidence.accesses):
        main = max(uneven, key=lambda access: access.site.sectors)
        cause = (
            f"In groups of {shape_text(launch.local_size)} a warp is a long row, "
            f"and {_scatter_text(evidence, main)}."
        )
        yield Suggestion(squarer[0], cause)


def _scatter_text(evidence: Evidence, access: Access) -> str:
    site = access.site
    each = counted(site.sectors / site.requests, sector_noun(evidence))
    return (
        f"the {named(access)} on line {site.source_line} touches {each} a request where "
        f"{figures(site.fewest_sectors(evidence.profile.device) / site.requests)} would do"
    )


def _idle_cores(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    launch, device = evidence.launch, evidence.device
    if (
        launch.groups <= device.cores * 0.75
        and evidence.profile.time_ns > 2 * evidence.profile.launch_overhead_ns
    ):
        size = max(prod(launch.global_size) / device.cores, evidence.kernel.warp_width)
        cause = (
            f"The launch has {counted(launch.groups, 'work-group')} of {launch.group_size:,} for "
            f"{device.cores} cores, so {device.cores - launch.groups} of them stay idle."
        )
        yield Suggestion(nearest(evidence, shapes, size), cause)


def _slow_starts(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    launch, device, profile = evidence.launch, evidence.device, evidence.profile
    starts_ns = launch.groups * device.dispatch.group_interval_cycles * 1000 / device.clock_mhz
    others = max(share for unit, share in profile.utilisation.items() if unit != "dispatch")
    if starts_ns > 0.75 * profile.time_ns and others < 0.8:
        cause = (
            f"Starting {counted(launch.groups, 'work-group')} of {launch.group_size:,} takes "
            f"{percent_text(min(starts_ns / profile.time_ns, 1))} of the time."
        )
        yield Suggestion(
            nearest(evidence, shapes, max(2 * launch.group_size, device.opencl.default_work_group_size)),
            cause,
            is_glaring=others < BUSY,
        )


def _long_rows(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    """With next to no L1, a warp's rows share what they all read only if a row of it is short."""
    launch, room = evidence.launch, evidence.device.l1.size_bytes
    shared = [
        a
        for a in evidence.accesses
        if a.in_buffer and a.strides.by_item[1:2] == (0,) and a.strides.by_item[0]
    ]
    if evidence.device.has_l1 or evidence.profile.utilisation["l2"] < BUSY or not shared:
        return
    main = max(shared, key=lambda access: access.l2_bytes)
    step = abs(main.strides.by_item[0] or 1)
    narrower = [
        s for s in shapes if s[0] == room // step < launch.local_size[0] and prod(s) <= launch.group_size
    ]
    if narrower:
        cause = (
            f"Every row of a group of {shape_text(launch.local_size)} reads the same "
            f"{bytes_text(step * launch.local_size[0])} of {main.site.buffer}, "
            "and each fetches it from the L2."
        )
        yield Suggestion(
            min(narrower, key=lambda s: (abs(log2(s[1] / launch.local_size[1])), -prod(s))), cause
        )


def _thin_tiles(evidence: Evidence, shapes: Sequence[Shape]) -> Iterator[Suggestion]:
    """Neighbours along a later dimension share cache lines, but run too far apart to find them cached."""
    launch, profile = evidence.launch, evidence.profile
    moved = profile.totals.l2_read_bytes + profile.totals.l2_write_bytes
    touched = sum(buffer.footprint_bytes for buffer in profile.buffers)
    is_bound = (
        max(profile.utilisation["l2"], profile.utilisation["dram"]) >= BUSY or profile.bottleneck == "latency"
    )
    if len(launch.local_size) < 2 or moved < 2.5 * touched or not is_bound:
        return
    alike = [
        s
        for s in shapes
        if prod(s) % evidence.kernel.warp_width == 0 and 0.5 < prod(s) / launch.group_size <= 4
    ]
    lines = partial(lines_per_item, evidence)
    shape = min(
        alike, key=lambda s: (round(log2(lines(s) or 1) * 2), prod(s), -s[0]), default=launch.local_size
    )
    if lines(launch.local_size) >= 1.4 * lines(shape) > 0:
        cause = (
            "Work-items that use the same cache lines fall into different groups of "
            f"{shape_text(launch.local_size)}, "
            f"so {bytes_text(moved)} passes between the L1s and the L2 for {bytes_text(touched)} of data."
        )
        yield Suggestion(shape, cause)
