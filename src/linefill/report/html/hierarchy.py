"""The diagram of the memory hierarchy: a box for each level and a pair of arrows for each link."""

from math import sqrt
from typing import NamedTuple

from linefill.model.profile import Profile, Unit
from linefill.model.quantities import bytes_text, counted, figures, percent_text
from linefill.report import traffic

_THICKEST_PIXELS = 20


class Box(NamedTuple):
    name: str
    facts: tuple[str, ...]
    share: float  # of its limit
    limiting: bool


class Arrow(NamedTuple):
    text: str
    thickness: float


def levels(profile: Profile) -> list[Box]:
    device, totals, hit_rate = profile.device, profile.totals, traffic.hit_rate(profile, "l1")
    lanes = "no warps" if device.warp_width == 1 else f"warps of {device.warp_width}"
    hits = [] if hit_rate is None else [f"{percent_text(hit_rate)} of loads hit"]
    dirty = [f"{bytes_text(totals.dirty_bytes_left)} left dirty"] if totals.dirty_bytes_left else []
    cached_local = ["caches __local too"] * bool(totals.local_bytes and not device.local_dedicated)
    size = f"{bytes_text(device.l1_bytes)} a core" if device.has_l1 else "no cache for buffers"
    return [
        _box(profile, "arithmetic", counted(device.cores, "core"), lanes),
        _box(profile, "l1", "L1", size, *hits, *cached_local),
        _box(profile, "l2", "L2", bytes_text(device.l2_bytes), *dirty),
        _box(profile, "dram", "DRAM", f"{figures(device.dram_gigabytes_per_second)} GB/s at best"),
    ]


def side_boxes(profile: Profile) -> list[Box]:
    """What the cores reach other than through the L1."""
    totals, boxes = profile.totals, []
    if totals.local_bytes and profile.device.local_dedicated:
        boxes.append(_box(profile, "local", "Local memory", f"{bytes_text(totals.local_bytes)} moved"))
    if totals.texture_bytes:
        rate = traffic.hit_rate(profile, "texture" if profile.device.texture_cache_bytes else "l1", "image")
        hits = "" if rate is None else f", {percent_text(rate)} hit"
        boxes.append(
            _box(profile, "texture", "Texture unit", f"{bytes_text(totals.texture_bytes)} read{hits}")
        )
    return boxes


def arrows(profile: Profile) -> list[tuple[Arrow, Arrow]]:
    """The read and the write of each link. Thickness is the root of the bytes, so that a few still show."""
    links = traffic.links(profile)
    most = max(max(link.read_bytes, link.written_bytes) for link in links) or 1

    def arrow(size_bytes: int, verb: str) -> Arrow:
        thickness = max(_THICKEST_PIXELS * sqrt(max(size_bytes, 0) / most), 1)
        return Arrow(f"{bytes_text(size_bytes)} {verb}", round(thickness, 1))

    return [(arrow(link.read_bytes, "read"), arrow(link.written_bytes, "written")) for link in links]


def _box(profile: Profile, unit: Unit, name: str, *facts: str) -> Box:
    return Box(name, facts, profile.utilisation.get(unit, 0), profile.bottleneck == unit)
