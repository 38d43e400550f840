"""Moves bytes, and tells the simulated GPU. Each function gives the predicted nanoseconds."""

import zlib

import numpy as np

from linefill.driver.connection import Box
from linefill.driver.memory import Mapped, Part
from linefill.driver.objects import Host


def write(host: Host, target: Part, source: Box) -> float:
    target.block.version += 1
    host.connection.copy(target.in_program(host), source, target.region)
    return host.gpu.sequencer.write(target.range, _digest(host, target))


def read(host: Host, source: Part, target: Box) -> float:
    host.connection.copy(target, source.in_program(host), source.region)
    return host.gpu.sequencer.read(source.range, _digest(host, source))


def copy(host: Host, source: Part, target: Part) -> float:
    target.block.version += 1
    view = target.view(host)
    view[:] = source.view(host).reshape(view.shape)
    return host.gpu.sequencer.copy(source.range, target.range)


def fill(host: Host, target: Part, pattern: bytes) -> float:
    target.block.version += 1
    view = target.view(host)
    unit = f"V{len(pattern)}"
    view.view(unit)[:] = np.frombuffer(pattern, unit)
    return host.gpu.sequencer.fill(target.range)


def map_in(host: Host, mapped: Mapped, keeps_contents: bool) -> float:
    """A mapping is the device's memory itself, unless the object has a host pointer."""
    if keeps_contents and mapped.seen_at != (own := mapped.part.in_program(host)):
        host.connection.copy(mapped.seen_at, own, mapped.part.region)
    return host.gpu.sequencer.map(mapped.part.range, keeps_contents)


def unmap(host: Host, mapped: Mapped) -> float:
    if mapped.is_written and mapped.seen_at != (own := mapped.part.in_program(host)):
        host.connection.copy(own, mapped.seen_at, mapped.part.region)
    return host.gpu.sequencer.unmap(mapped.part.range, mapped.is_written)


def overlap(one: Part, other: Part) -> bool:
    if one.block is not other.block or one.end <= other.box.start or other.end <= one.box.start:
        return False
    starts, others = _row_starts(one), np.sort(_row_starts(other))
    before_the_end = np.searchsorted(others, starts + one.region[0])
    return bool((before_the_end > np.searchsorted(others + other.region[0], starts, "right")).any())


def _row_starts(part: Part) -> np.ndarray:
    (_, rows, slices), box = part.region, part.box
    return (
        box.start + np.add.outer(np.arange(slices) * box.slice_pitch, np.arange(rows) * box.row_pitch).ravel()
    )


def _digest(host: Host, part: Part) -> int | None:
    """Only a finding asks whether the device had these bytes already."""
    return zlib.crc32(np.ascontiguousarray(part.view(host)).data) if host.gpu.seeks_findings else None
