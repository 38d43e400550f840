"""A kernel's arguments as a `Launch`, and its run on the simulated GPU."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from linefill.driver import memory
from linefill.driver.constants import PRINTF_CALLBACK_ARM, MemType
from linefill.driver.errors import Error, Refusal, require
from linefill.driver.gpu import Compiled
from linefill.driver.heap import Block
from linefill.driver.objects import Context, Owned
from linefill.driver.programs import Kernel
from linefill.launch.legality import check_legal, default_local_size, host_requirements, legal_local_size
from linefill.model.errors import IllegalLaunchError, InputError
from linefill.model.launch import Alias, Argument, Buffer, Bytes, Image, Launch
from linefill.studies.sequence import Place

_ORIGIN = "the program's data"

Sizes = tuple[int, ...]
Held = Mapping[str, tuple[memory.Memory, int]]  # by argument, with where in it the pointer points


@dataclass(frozen=True)
class Ready:
    """A launch that the device would take. The kernel's arguments may change before it runs."""

    kernel: Kernel
    compiled: Compiled
    launch: Launch
    given: Hashable  # the arguments as the program set them
    places: dict[str, Place]
    blocks: dict[str, Block]
    used: list[Owned]
    gathered: list[tuple[memory.Image, Bytes]]  # images that the kernel gets a packed copy of

    def run(self, is_timed: bool) -> float:
        host = self.kernel.host
        for image, texels in self.gathered:
            texels[:] = image.whole().view(host).ravel()
        before = [texels.copy() for _, texels in self.gathered]
        for each in self.used:
            if isinstance(each, memory.Memory) and each.is_mapped:
                host.gpu.sequencer.expose(each.block)
        variables = self.kernel.program.variables
        try:
            time_ns = host.gpu.time(self.compiled.kernel, self.launch, self.places, is_timed)
            outcome = host.gpu.run(self.compiled, self.launch, self.given, self.blocks, variables)
        except InputError as error:
            host.gpu.failures[f"{self.kernel.name}: {error}"] += 1
            raise Refusal(Error.OUT_OF_RESOURCES) from None
        for (image, texels), old in zip(self.gathered, before, strict=True):
            view = image.whole().view(host)  # another argument may have written to the same buffer
            np.copyto(view, texels.reshape(view.shape), where=(texels != old).reshape(view.shape))
        if outcome.printed:
            _print(self.kernel.context, outcome.printed.encode(errors="replace"))
        require(outcome.finished, Error.OUT_OF_RESOURCES)
        return time_ns


def _print(context: Context, text: bytes) -> None:
    """To the process's standard output, or else to the callback that cl_arm_printf lets a context have."""
    connection, properties = context.host.connection, context.properties
    if callback := dict(zip(properties[::2], properties[1::2], strict=False)).get(PRINTF_CALLBACK_ARM):
        connection.call(callback, memory.lasting_copy(context, text), len(text), True, context.user_data)
    else:
        connection.print(text)


def prepare(kernel: Kernel, global_size: Sizes, local_size: Sizes | None, offset: Sizes) -> Ready:
    host, signature = kernel.host, kernel.signature
    arguments: dict[str, Argument] = {}
    held: dict[str, tuple[memory.Memory, int]] = {}
    for parameter, given in zip(signature.parameters, kernel.arguments, strict=True):
        name = parameter.name
        if given is None:
            raise Refusal(Error.INVALID_KERNEL_ARGS, f"{kernel.name}: the argument {name} is not set")
        if not isinstance(given, tuple):
            arguments[name] = given.value if isinstance(given, memory.Sampler) else given
        elif host.objects.get(given[0].handle) is given[0]:
            held[name] = given
        else:
            raise Refusal(Error.INVALID_MEM_OBJECT, f"{kernel.name}: the memory of {name} has been released")
    gathered: list[tuple[memory.Image, Bytes]] = []
    arguments |= _memory_arguments(held, gathered)
    source, compiled = kernel.program.compiled(kernel.name)
    launch = Launch(
        source,
        signature,
        global_size,
        local_size or default_local_size(global_size, signature, host.gpu.device, None),
        offset,
        {parameter.name: arguments[parameter.name] for parameter in signature.parameters},
        local_size_assumed=local_size is None,
        assumptions=tuple(host_requirements(signature, host.gpu.device, local_size is not None)),
    )
    _check(kernel, compiled, _with_own_sizes(launch, held))
    places = {name: Place(each.block, each.start) for name, (each, _) in held.items()}
    blocks = {name: each.block for name, (each, _) in held.items()}
    used: list[Owned] = [kernel, *(each for each, _ in held.values())]
    return Ready(kernel, compiled, launch, tuple(kernel.arguments), places, blocks, used, gathered)


def _with_own_sizes(launch: Launch, held: Held) -> Launch:
    """A buffer may have grown to hold an alias, which must not count against the device's limits."""
    grown = {
        name: replace(given, size_bytes=each.size_bytes)
        for name, (each, _) in held.items()
        if isinstance(given := launch.arguments[name], Buffer) and given.size_bytes > each.size_bytes
    }
    return replace(launch, arguments={**launch.arguments, **grown}) if grown else launch


def _check(kernel: Kernel, compiled: Compiled, launch: Launch) -> None:
    device, variables = kernel.host.gpu.device, compiled.kernel.variables
    tables = {table.name: table.size_bytes for table in variables if table.space == "constant"}
    try:
        check_legal(launch, device, compiled.kernel.local_bytes, tables)
    except IllegalLaunchError as refusal:
        code = Error.OUT_OF_RESOURCES
        if any(map(int.__gt__, launch.local_size, device.opencl.max_work_item_sizes)):
            code = Error.INVALID_WORK_ITEM_SIZE
        elif not legal_local_size(launch, device, launch.local_size):
            code = Error.INVALID_WORK_GROUP_SIZE
        raise Refusal(code, f"{kernel.name}: {refusal}") from None


def _memory_arguments(held: Held, gathered: list[tuple[memory.Image, Bytes]]) -> dict[str, Argument]:
    """Of arguments that overlap, the one that starts lowest owns the memory, and the others are aliases."""

    def order(name: str) -> tuple[int, int, bool, int]:
        each = held[name][0]
        return each.block.start, each.start, isinstance(each, memory.Image), -each.size_bytes

    arguments: dict[str, Argument] = {}
    for _, names in groupby(sorted(held, key=order), lambda name: held[name][0].block):
        owner, end = "", 0
        for name in names:
            each, pointer_offset = held[name]
            if isinstance(each, memory.Image) and _must_be_gathered(each, held, is_owner=each.start >= end):
                gathered.append((each, np.empty(each.whole().size_bytes, np.uint8)))
                arguments[name] = _image(each, _buffer(gathered[-1][1]))
                continue
            buffer = _buffer(_bytes(each, each.size_bytes), pointer_offset)
            if each.start >= end:
                owner, end = name, each.start + each.size_bytes
                arguments[name] = _image(each, buffer) if isinstance(each, memory.Image) else buffer
                continue
            first, whole = held[owner][0], arguments[owner]
            alias = Alias(owner, each.start - first.start, each.size_bytes, pointer_offset)
            arguments[name] = _image(each, buffer, alias) if isinstance(each, memory.Image) else alias
            if each.start + each.size_bytes > end and isinstance(whole, Buffer):
                end = each.start + each.size_bytes
                arguments[owner] = _buffer(_bytes(first, end - first.start), whole.pointer_offset_bytes)
    return arguments


def _must_be_gathered(image: memory.Image, held: Held, is_owner: bool) -> bool:
    """The executor takes no padded rows, and an image cannot grow to hold an alias that overhangs it."""
    end = image.start + image.size_bytes
    others = (each for each, _ in held.values() if is_owner and each.block is image.block)
    is_overhung = any(each.start < end < each.start + each.size_bytes for each in others)
    return is_overhung or image.size_bytes != image.whole().size_bytes


def _bytes(each: memory.Memory, size_bytes: int) -> Bytes:
    start = each.block.start + each.start
    return each.host.gpu.heap.bytes[start : start + size_bytes]


def _buffer(contents: Bytes, pointer_offset: int = 0) -> Buffer:
    return Buffer(contents.size, lambda _: contents, _ORIGIN, False, pointer_offset_bytes=pointer_offset)


def _image(image: memory.Image, texels: Buffer, memory_of: Alias | None = None) -> Image:
    width, rows, slices = image.extents
    plain = Image(texels, width, rows, slices, 1, image.format.order, image.format.type, memory_of=memory_of)
    match image.type:
        case MemType.IMAGE1D_ARRAY:
            return replace(plain, height=1, layers=rows)
        case MemType.IMAGE2D_ARRAY:
            return replace(plain, depth=1, layers=slices)
        case MemType.IMAGE2D if image.parent:
            return replace(plain, row_pitch_bytes=image.row_pitch)
    return plain
