"""The commands that buffers and images share."""

from linefill.driver import transfers
from linefill.driver.commands import Blocked, Event, Events, Queue, Work, blocked_if
from linefill.driver.connection import Box
from linefill.driver.constants import Command, MapFlag, MemFlag
from linefill.driver.errors import Error, require
from linefill.driver.memory import Mapped, Memory, Part

_LONGEST_PATTERN_BYTES = 128


def start_with(memory: Memory, whole: Part, given: Box) -> None:
    """For a new object. One that uses the host's memory is a copy, which maps bring up to date."""
    if memory.flags & MemFlag.USE_HOST_PTR:
        memory.host_pointer = given.start
        transfers.unmap(memory.host, Mapped(whole, given, is_written=True))
    elif memory.flags & MemFlag.COPY_HOST_PTR:
        transfers.write(memory.host, whole, given)


def _enqueue(queue: Queue, command: Command, part: Part, events: Events, work: Work, *used: Memory) -> Event:
    """Since OpenCL 2.1 a transfer may be empty, as a fill always could."""
    is_fill = command in (Command.FILL_BUFFER, Command.SVM_MEMFILL)
    require(part.size_bytes or is_fill or queue.host.gpu.device.opencl.version > "2.0")
    return queue.enqueue(command, events, work if part.size_bytes else None, *used)


def read(
    queue: Queue, command: Command, memory: Memory, part: Part, to: Box, blocking: bool, events: Events
) -> Blocked:
    memory.check_host_may(read=True)
    event = _enqueue(queue, command, part, events, lambda: transfers.read(queue.host, part, to), memory)
    return blocked_if(blocking, event)


def write(
    queue: Queue, command: Command, memory: Memory, part: Part, source: Box, blocking: bool, events: Events
) -> Blocked:
    memory.check_host_may(write=True)
    event = _enqueue(queue, command, part, events, lambda: transfers.write(queue.host, part, source), memory)
    return blocked_if(blocking, event)


def copy(queue: Queue, command: Command, source: Part, target: Part, events: Events, *used: Memory) -> None:
    require(not transfers.overlap(source, target), Error.MEM_COPY_OVERLAP)
    _enqueue(queue, command, target, events, lambda: transfers.copy(queue.host, source, target), *used)


def fill(queue: Queue, command: Command, memory: Memory, part: Part, pattern: bytes, events: Events) -> None:
    _enqueue(queue, command, part, events, lambda: transfers.fill(queue.host, part, pattern), memory)


def pattern_at(queue: Queue, address: int, pattern_bytes: int, *multiples: int) -> bytes:
    require(address and pattern_bytes.bit_count() == 1 and pattern_bytes <= _LONGEST_PATTERN_BYTES)
    require(not any(each % pattern_bytes for each in multiples))
    return queue.host.connection.read(address, pattern_bytes)


def map_in(
    queue: Queue,
    command: Command,
    memory: Memory,
    part: Part,
    seen_at: Box,
    flags: int,
    blocking: bool,
    events: Events,
) -> Blocked:
    discards = flags == MapFlag.WRITE_INVALIDATE_REGION
    require(part.size_bytes and (discards or flags <= MapFlag.READ | MapFlag.WRITE))
    memory.check_host_may(read=bool(flags & MapFlag.READ), write=flags > MapFlag.READ)
    mapped = Mapped(part, seen_at, is_written=flags != MapFlag.READ)
    part.block.is_shown = True
    event = queue.enqueue(command, events, lambda: transfers.map_in(queue.host, mapped, not discards), memory)
    memory.maps.append(mapped)
    return blocked_if(blocking, event, seen_at.start)


def unmap(queue: Queue, command: Command, memory: Memory, address: int, events: Events) -> None:
    found = [each for each in memory.maps if each.seen_at.start == address]
    require(found)
    queue.enqueue(command, events, lambda: transfers.unmap(queue.host, found[-1]), memory)
    memory.maps.remove(found[-1])
