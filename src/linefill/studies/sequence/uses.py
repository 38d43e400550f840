"""How a launch goes through its buffers, and what that does to the L2's contents."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from linefill.model.device import Device
from linefill.model.launch import Launch, owned_buffers, owner_of
from linefill.simulator import Counters
from linefill.studies.sequence.l2 import L2Contents
from linefill.studies.sequence.ranges import Place

SLICES = 8  # of a launch, while it touches as much as the L2 holds
EARLY, LATE = 0.3, 0.7  # latest accesses before or past these shares of a buffer show which way it runs
REREAD = 2  # a buffer that the L1s read this many times, and in no order, is in use throughout the launch


class Use(NamedTuple):
    """Of one argument that owns its memory, with its aliases. Places are bytes from its start."""

    name: str
    start: float
    end: float
    touched_bytes: float
    read_bytes: float  # distinct ones, as are those written
    written_bytes: float
    room_bytes: float  # that it takes in the L2
    direction: int = 1  # -1: from its end; 0: all of it, over and over
    stored_bytes: float = 0  # of the written sectors' bytes, those that stores changed


class _Touch(NamedTuple):
    name: str
    start: float
    end: float
    density: float
    room: float
    written: float


class Course:
    """The uses as slices of time, in each of which every buffer advances alike."""

    def __init__(self, uses: Sequence[Use], device: Device) -> None:
        self.uses = tuple(use for use in uses if use.end > use.start and use.touched_bytes)
        count = max(ceil(SLICES * sum(use.room_bytes for use in self.uses) / device.l2.size_bytes), 1)
        # Only the start of a long launch can find anything, and only its end leaves anything.
        marks = sorted({*range(min(SLICES, count) + 1), *range(max(count - SLICES, 0), count + 1)})
        self._slices = [list(self._touches(early / count, late / count)) for early, late in pairwise(marks)]

    def _touches(self, early: float, late: float) -> Iterator[_Touch]:
        for use in self.uses:
            length = use.end - use.start
            low, high = {1: (early, late), -1: (1 - late, 1 - early), 0: (0, 1)}[use.direction]
            densities = (each / length for each in (use.touched_bytes, use.room_bytes, use.written_bytes))
            start, end = round(use.start + low * length), round(use.start + high * length)
            if end > start:
                yield _Touch(use.name, start, end, *densities)

    def run(self, l2: L2Contents, places: Mapping[str, Place]) -> dict[str, float]:
        """Returns, for each buffer, the bytes that the L2 held when the launch came to them."""
        found = dict.fromkeys((use.name for use in self.uses), 0.0)
        l2.begin_turn()
        for touches in self._slices:
            for name, start, end, density, room, written in touches:
                memory, offset = places[name]
                found[name] += l2.touch(memory, offset + start, offset + end, density, room, written)
            l2.make_room()
        return found


def guessed_uses(launch: Launch, device: Device) -> list[Use]:
    """Before a launch's first simulation: it reads each buffer once, in order."""
    copies = 2 - 1 / device.l2.partitions
    sizes = {name: buffer.size_bytes for name, buffer in owned_buffers(launch).items()}
    return [Use(name, 0, size, size, size, 0, size * copies) for name, size in sizes.items()]


def sites_by_owner(counters: Counters) -> dict[str, list[int]]:
    """The numbers of the kernel's sites, by the argument that owns their memory."""
    found: dict[str, list[int]] = {name: [] for name in owned_buffers(counters.launch)}
    for number, site in enumerate(counters.kernel.sites):
        for name in {owner_of(counters.launch, each) for each in site.buffer.split("|")} & found.keys():
            found[name].append(number)
    return found


def simulated_uses(counters: Counters, device: Device) -> list[Use]:
    sites, uses = sites_by_owner(counters), []
    for counts in counters.buffers:
        name, way, size_bytes = counts.region.name, counts.traversal, counts.region.size_bytes
        if not way or name not in sites:
            continue
        start, end = way.start * size_bytes, way.end * size_bytes
        touched = min(counts.footprint_bytes, end - start)
        own = [(counters.kernel.sites[number].kind, counters.sites[number]) for number in sites[name]]
        read, written = (
            sum(max(s.sectors * device.l1.sector_bytes, s.distinct_bytes) for kind, s in own if kind != other)
            for other in ("store", "load")
        )
        room_bytes = counts.footprint_bytes * way.room
        is_reread = sum(site.l2_read_bytes for _, site in own) >= REREAD * touched
        stays = is_reread and way.last < LATE and room_bytes < device.l2.size_bytes / 2
        direction = -1 if way.last < EARLY else 0 if stays else 1
        stored = sum(site.distinct_bytes for kind, site in own if kind != "load")
        stored = min(stored, touched * (counts.used_bytes / max(counts.footprint_bytes, 1)))
        sizes = touched, min(read, touched), min(written, touched), room_bytes
        uses.append(Use(name, start, end, *sizes, direction, stored))
    return uses
