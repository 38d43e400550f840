"""Buffers, images, samplers and shared virtual memory."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linefill.driver.connection import Box
from linefill.driver.constants import MemFlag, MemType
from linefill.driver.errors import Error, Refusal, require
from linefill.driver.formats import Format
from linefill.driver.heap import Block
from linefill.driver.objects import Context, Host, Owned
from linefill.model import launch
from linefill.model.launch import Bytes
from linefill.studies.sequence import Range

Triple = tuple[int, int, int]

BASE_ALIGNMENT_BYTES = 128  # of a sub-buffer: the least that the specification allows a device

_KERNEL_ACCESS = MemFlag.READ_WRITE | MemFlag.WRITE_ONLY | MemFlag.READ_ONLY
_HOST_ACCESS = MemFlag.HOST_WRITE_ONLY | MemFlag.HOST_READ_ONLY | MemFlag.HOST_NO_ACCESS
_HOST_POINTER = MemFlag.USE_HOST_PTR | MemFlag.ALLOC_HOST_PTR | MemFlag.COPY_HOST_PTR


class Part(NamedTuple):
    """Rows of bytes in a block."""

    block: Block
    box: Box  # from the block's start
    region: Triple  # bytes, rows and slices

    @property
    def size_bytes(self) -> int:
        return self.region[0] * self.region[1] * self.region[2]

    @property
    def range(self) -> Range:
        return Range(self.block, self.box.start, self.size_bytes)

    @property
    def end(self) -> int:
        (row_bytes, rows, slices), box = self.region, self.box
        return box.start + (slices - 1) * box.slice_pitch + (rows - 1) * box.row_pitch + row_bytes

    def view(self, host: Host) -> Bytes:
        start, strides = self.block.start + self.box.start, (self.box.slice_pitch, self.box.row_pitch, 1)
        return np.ndarray(self.region[::-1], np.uint8, host.gpu.heap.bytes.data, start, strides)

    def in_program(self, host: Host) -> Box:
        """At the address where the process has it mapped."""
        return self.box._replace(start=host.connection.heap_start + self.block.start + self.box.start)


@dataclass(frozen=True)
class Mapped:
    part: Part
    seen_at: Box
    is_written: bool


class Memory(Owned):
    invalid = Error.INVALID_MEM_OBJECT
    type = MemType.BUFFER

    def __init__(
        self, context: Context, flags: int, size_bytes: int, parent: "Memory | None" = None, origin: int = 0
    ) -> None:
        self.block: Block = parent.block if parent else allocate(context.host, size_bytes)
        super().__init__(context, *filter(None, [parent]))
        self.flags, self.size_bytes, self.parent, self.origin = flags, size_bytes, parent, origin
        self.start: int = parent.start + origin if parent else 0  # in the block
        self.host_pointer: int = parent.host_pointer + origin if parent and parent.host_pointer else 0
        self.properties: tuple[int, ...] = ()
        self.maps: list[Mapped] = []

    @property
    def is_mapped(self) -> bool:
        """Programs for shared memory often map once, and then write between launches with no call."""
        return bool(self.maps) or (self.parent is not None and self.parent.is_mapped)

    def free(self) -> None:
        if not self.parent:
            self.host.gpu.sequencer.release(self.block)
        self.abandon()

    def abandon(self) -> None:
        if not self.parent:
            self.host.gpu.heap.free(self.block)

    def check_host_may(self, read: bool = False, write: bool = False) -> None:
        forbidding = MemFlag.HOST_NO_ACCESS * (read or write)
        forbidding |= MemFlag.HOST_WRITE_ONLY * read | MemFlag.HOST_READ_ONLY * write
        require(not self.flags & forbidding, Error.INVALID_OPERATION)


class Buffer(Memory):
    def part(self, offset: int, size_bytes: int) -> Part:
        require(offset + size_bytes <= self.size_bytes)
        return Part(self.block, Box(self.start + offset, size_bytes, size_bytes), (size_bytes, 1, 1))

    def rectangle(self, box: Box, region: Triple) -> Part:
        part = Part(self.block, box._replace(start=self.start + box.start), region)
        require(part.end <= self.start + self.size_bytes and box.slice_pitch <= sys.maxsize)
        return part


class Shared(Buffer):
    """What clSVMAlloc gives. The program never sees its handle."""

    def __init__(self, context: Context, flags: int, size_bytes: int) -> None:
        super().__init__(context, flags, size_bytes)
        self.block.is_shown = True

    @property
    def address(self) -> int:
        return self.host.connection.heap_start + self.block.start


class Image(Memory):
    """Its `extents` are the API's: a 1-D array has its layers as rows, and a 2-D array as slices."""

    def __init__(
        self,
        context: Context,
        flags: int,
        type_: MemType,
        format_: Format,
        extents: Triple,
        parent: Memory | None = None,
        row_pitch: int = 0,
    ) -> None:
        width, rows, slices = extents
        self.type, self.format, self.extents = type_, format_, extents
        self.row_pitch = row_pitch or width * format_.texel_bytes
        super().__init__(context, flags, self.row_pitch * rows * slices, parent)
        self.host_pitches = (self.row_pitch, self.row_pitch * rows)  # of what `host_pointer` points to

    def part(self, origin: Triple | None, region: Triple | None) -> Part:
        if origin is None or region is None:
            raise Refusal(Error.INVALID_VALUE)
        require(
            all(0 < size <= most - at for at, size, most in zip(origin, region, self.extents, strict=True))
        )
        box = self.box_at(origin, self.start, self.row_pitch, self.row_pitch * self.extents[1])
        return Part(self.block, box, (region[0] * self.format.texel_bytes, *region[1:]))

    def whole(self) -> Part:
        return self.part((0, 0, 0), self.extents)

    def box_at(self, origin: Triple, start: int, row_pitch: int, slice_pitch: int) -> Box:
        x, y, z = origin
        return Box(
            start + x * self.format.texel_bytes + y * row_pitch + z * slice_pitch, row_pitch, slice_pitch
        )

    def api_pitches(self, row_pitch: int, slice_pitch: int) -> tuple[int, int]:
        """As OpenCL states them."""
        if self.type is MemType.IMAGE1D_ARRAY:
            return row_pitch, row_pitch
        return row_pitch, slice_pitch if self.type in (MemType.IMAGE3D, MemType.IMAGE2D_ARRAY) else 0


class Sampler(Owned):
    invalid = Error.INVALID_SAMPLER

    def __init__(self, context: Context, value: launch.Sampler, modes: tuple[int, int]) -> None:
        super().__init__(context)
        self.value, self.modes = value, modes
        self.properties: tuple[int, ...] = ()


def allocate(host: Host, size_bytes: int) -> Block:
    if (block := host.gpu.heap.allocate(size_bytes)) is None:
        raise Refusal(Error.MEM_OBJECT_ALLOCATION_FAILURE, "the device's memory is full")
    return block


def lasting_copy(context: Context, data: bytes) -> int:
    """Its address in the process, for a callback. It is kept until the process ends, with a NUL after it."""
    address = Shared(context, 0, len(data) + 1).address
    context.host.connection.write(address, data)
    return address


def shared_at(host: Host, address: int) -> Shared | None:
    blocks = (each for each in host.objects.values() if isinstance(each, Shared))
    return next((each for each in blocks if 0 <= address - each.address < each.size_bytes), None)


def check_flags(flags: int, host_pointer: int | None = None) -> None:
    require(not flags & ~int(_KERNEL_ACCESS | _HOST_ACCESS | _HOST_POINTER))
    require(all((flags & group).bit_count() <= 1 for group in (_KERNEL_ACCESS, _HOST_ACCESS)))
    require(not flags & MemFlag.USE_HOST_PTR or flags & _HOST_POINTER == MemFlag.USE_HOST_PTR)
    if host_pointer is not None:
        needs_pointer = flags & (MemFlag.USE_HOST_PTR | MemFlag.COPY_HOST_PTR)
        require(bool(needs_pointer) == bool(host_pointer), Error.INVALID_HOST_PTR)


def inherited_flags(flags: int, parent: Memory) -> int:
    """Of a sub-buffer or an image in the parent's memory, which may allow no more than the parent."""
    check_flags(flags)
    require(not flags & _HOST_POINTER)
    kernels, hosts = parent.flags & _KERNEL_ACCESS, parent.flags & _HOST_ACCESS
    require(kernels in (0, MemFlag.READ_WRITE) or flags & _KERNEL_ACCESS in (0, kernels))
    require(not hosts or flags & _HOST_ACCESS in (0, hosts, MemFlag.HOST_NO_ACCESS))
    return (
        (flags & _KERNEL_ACCESS or kernels) | (flags & _HOST_ACCESS or hosts) | parent.flags & _HOST_POINTER
    )
