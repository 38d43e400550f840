"""What the terminal and HTML reports both say about the bytes between the levels of memory."""

from collections.abc import Iterator
from typing import NamedTuple

from linefill.model.hits import look_ups, sum_misses
from linefill.model.levels import CACHE_NAMES, LargerCache, Level
from linefill.model.profile import Profile
from linefill.model.quantities import bytes_text, figures, percent_text, rate_text, time_text
from linefill.report.summary import causes_text

LEAST_LOAD = 0.4
LEAST_LOSS = 0.02  # of DRAM's busy time, for a cause to be named


class Link(NamedTuple):
    """The bytes that pass between two levels while the kernel runs."""

    name: str
    read_bytes: int
    written_bytes: int


def links(profile: Profile) -> list[Link]:
    totals = profile.totals
    return [
        Link("work-items - L1", totals.requested_read_bytes, totals.requested_write_bytes),
        Link("L1 - L2", totals.l2_read_bytes, totals.l2_write_bytes),
        Link("L2 - DRAM", totals.dram_read_bytes, totals.dram_write_bytes),
    ]


def link_rate(link: Link, profile: Profile) -> str:
    return rate_text(link.read_bytes + link.written_bytes, profile.time_ns)


def hit_rate(profile: Profile, level: Level, space: str | None = None) -> float | None:
    """Of all the loads that look in that cache, or of those of one address space."""
    sites = (site for site in profile.sites if space in (None, site.space))
    sectors, hits = look_ups(sites, profile.device, level)
    return hits / sectors if sectors else None


def cache_sentences(profile: Profile) -> Iterator[str]:
    device, totals = profile.device, profile.totals
    if (rate := hit_rate(profile, "l1")) is not None:
        loads = [site for site in profile.sites if site.read_through(device) == "l1"]
        spaces = dict.fromkeys(site.space for site in loads)
        causes = causes_text(sum_misses(site.l1_misses for site in loads))
        each = ", ".join(f"{space} {percent_text(hit_rate(profile, 'l1', space) or 0)}" for space in spaces)
        hits = f"{percent_text(rate)} hits" + f" ({each})" * (len(spaces) > 1)
        if device.has_l1:
            yield f"L1 ({bytes_text(device.l1_bytes)}): {hits}; misses: {causes}."
        else:
            yield (
                "Buffers have no L1 cache here, and L1 stands for the path to the L2. Loads hit in it only "
                f"on a line that was fetched just before: {hits}."
            )
    if totals.l2_read_bytes:
        yield f"L2 ({bytes_text(device.l2_bytes)}) misses: {causes_text(totals.l2_misses)}."


def question(cache: LargerCache) -> str:
    return f"Would a larger {CACHE_NAMES[cache.level]} help?"


def dram_sentence(profile: Profile) -> str:
    """Empty if DRAM is mostly idle, or its time is as good as all for its bytes."""
    if not (time := profile.dram_time) or profile.utilisation.get("dram", 0) < LEAST_LOAD:
        return ""
    losses = [
        f"{time_text(ns)} {cause}" for cause, ns in time.losses.items() if ns > LEAST_LOSS * time.busy_ns
    ]
    moved = bytes_text(profile.totals.dram_read_bytes + profile.totals.dram_write_bytes)
    return bool(losses) * (
        f"DRAM is busy for {time_text(time.busy_ns)}: {time_text(time.moving_ns)} moving {moved} at "
        f"{figures(profile.device.dram_gigabytes_per_second)} GB/s, {', '.join(losses)}."
    )


def local_sentence(profile: Profile) -> str:
    if not profile.totals.local_bytes:
        return ""
    moved = bytes_text(profile.totals.local_bytes)
    if profile.device.local_dedicated:
        return f"__local has memory of its own, in which {moved} is read and written."
    return (
        "__local is ordinary cached memory on this device, with no RAM of its own, and is no faster than "
        f"__global. Its {moved} count with the buffers' bytes, and can spill to the L2 and DRAM like those."
    )


def _served_by_system_cache(profile: Profile) -> int:
    if not (profile.dram_time and profile.dram_time.system_cache_ns):
        return 0
    missed = sum(cache.simulated_read_bytes for cache in profile.larger_caches if cache.level == "l2")
    served = missed - profile.totals.dram_read_bytes
    return served if served > LEAST_LOSS * missed else 0


def dirty_sentence(profile: Profile) -> str:
    if not (dirty_bytes := profile.totals.dirty_bytes_left):
        return ""
    text = f"{bytes_text(dirty_bytes)} of writes are still in the caches at the end."
    if time := profile.dram_time:
        text += f" They take DRAM at least {time_text(time.deferred_ns)} after the kernel."
    return text


def sentences(profile: Profile, with_local: bool = True) -> Iterator[str]:
    """What the three links leave out."""
    totals = profile.totals
    if served := _served_by_system_cache(profile):
        yield f"The system cache serves {bytes_text(served)} more of the L2's reads, in DRAM's place."
    if totals.inherited_write_bytes:
        yield (
            f"Of the writes to DRAM, {bytes_text(totals.inherited_write_bytes)} were left in the L2 by the "
            "run before. A cold launch has none of those."
        )
    if totals.dirty_bytes_left:
        yield dirty_sentence(profile)
    if with_local and totals.local_bytes:
        yield local_sentence(profile)
    if totals.texture_bytes:
        level: Level = "texture" if profile.device.texture_cache_bytes else "l1"
        rate = hit_rate(profile, level, "image")
        hits = "" if rate is None else f", and {percent_text(rate)} of the reads hit the {CACHE_NAMES[level]}"
        yield f"Images: {bytes_text(totals.texture_bytes)} read{hits}."
