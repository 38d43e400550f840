"""A launch's memory: the regions, their contents on the host, and the kernel's arguments."""

from collections.abc import Callable
from enum import Enum, auto
from functools import partial

import numpy as np

from linefill.executor.regions import OFFSET_BITS, Region, region_numbers
from linefill.executor.state import ARGUMENT_BYTES
from linefill.frontend import builtins, primitives
from linefill.model.device import Device
from linefill.model.errors import IllegalLaunchError
from linefill.model.ir import Kernel, Variable, lay_out
from linefill.model.kernel import Parameter
from linefill.model.launch import (
    Alias,
    Argument,
    Buffer,
    Bytes,
    Image,
    Launch,
    LocalMemory,
    NullPointer,
    Sampler,
    Value,
)

FIRST_ADDRESS = 1 << 32
PRIVATE_LIMIT_BYTES = 512 << 10  # for one work-item, as on NVIDIA's GPUs


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class Unseen(Enum):
    """What a buffer holds if its contents reach no address and no branch, and so change no access."""

    CONTENTS = auto()
    ZEROS = auto()  # which cost nothing until they are written
    NOTHING = auto()  # it has no memory, and every access to it misses


def steering_buffers(kernel: Kernel, launch: Launch) -> set[str]:
    """The front end traces contents as if no two arguments shared memory."""
    steering = set(kernel.address_buffers | kernel.branch_buffers)
    has_aliases = any(isinstance(argument, Alias) for argument in launch.arguments.values())
    return set(launch.arguments) if steering and has_aliases else steering


class LaunchMemory:
    def __init__(self, kernel: Kernel, launch: Launch, device: Device, unseen: Unseen) -> None:
        self._kernel, self._launch, self._unseen = kernel, launch, unseen
        self._steering = steering_buffers(kernel, launch)
        self._blank: set[int] = set()
        self._alignment = device.opencl.buffer_alignment_bytes
        self.numbers = region_numbers(kernel)
        self._by_name: dict[str, int] = {}
        self._regions = {0: Region("null", "global", 0, "byte", 1, 0, 0)}
        self._makers: dict[int, Callable[[], Bytes]] = {}
        self._borrowed: set[int] = set()  # the user's own arrays
        self._next_address = FIRST_ADDRESS
        self.local_bytes = kernel.local_bytes
        self.arguments = np.zeros((len(kernel.function.arguments) + 1, ARGUMENT_BYTES), np.uint8)
        self.images: dict[int, Image] = {}
        self.growing: set[int] = set()  # regions whose size is only assumed
        self._add_arguments()
        self._add_variables()
        self._check_limits(device)
        self.regions = tuple(self._regions[number] for number in range(len(self._regions)))
        self.read, self.written = self._owners_touched("store"), self._owners_touched("load")
        self.contents = {number: self._made(number) for number in self._makers}
        for number, region in enumerate(self.regions):
            if region.buffer != number:
                start = region.address - self.regions[region.buffer].address
                self.contents[number] = self.contents[region.buffer][start : start + region.size_bytes]

    def buffers(self) -> dict[str, Bytes]:
        kinds = {parameter.name: parameter.kind for parameter in self._kernel.signature.parameters}
        held = {name: number for name, number in self._by_name.items() if number in self.contents}
        return {name: self.contents[number] for name, number in held.items() if kinds[name] != "value"}

    def reset(self) -> None:
        for number in self.read & self.written & self._makers.keys() - self._blank:
            self.contents[number][:] = self._makers[number]()

    def string_at(self, pointer: int) -> str:
        contents = self.contents.get(pointer >> OFFSET_BITS, np.zeros(0, np.uint8))
        start = pointer & (1 << OFFSET_BITS) - 1
        return contents[start : start + 65536].tobytes().partition(b"\0")[0].decode(errors="replace")

    def _made(self, number: int) -> Bytes:
        contents = np.ascontiguousarray(self._makers[number]())
        is_protected = number in self._borrowed or not contents.flags.writeable
        return contents.copy() if is_protected and number in self.written else contents

    def _owners_touched(self, other_than: str) -> set[int]:
        owners: set[int] = set()
        for block in self._kernel.function.blocks:
            for access in (i.access for i in block.instructions if i.access and i.access.kind != other_than):
                owners.update(
                    self.regions[self.numbers[root]].buffer for root in access.roots or self.numbers
                )
        return owners

    def _add_arguments(self) -> None:
        pairs = list(zip(self._kernel.function.arguments, self._kernel.signature.parameters, strict=True))
        for index, (operand, parameter) in enumerate(pairs):
            argument = self._launch.arguments[parameter.name]
            number = self.numbers.get(operand.name or "", 0)
            if number:
                self._by_name[parameter.name] = number
                self._add_argument(number, parameter, argument)
            if isinstance(argument, Value) and not number:
                data = argument.data
            else:
                bits = (
                    builtins.sampler_bits(argument)
                    if isinstance(argument, Sampler)
                    else number << OFFSET_BITS
                )
                data = (0 if isinstance(argument, NullPointer) else bits).to_bytes(8, "little")
            self.arguments[index, : len(data)] = np.frombuffer(data, np.uint8)
        for _, parameter in pairs:
            if isinstance(self._launch.arguments[parameter.name], Alias):
                self._add_alias(parameter)

    def _add_argument(self, number: int, parameter: Parameter, argument: Argument) -> None:
        name, space, element = (
            parameter.name,
            parameter.space,
            (parameter.type.name, parameter.type.size_bytes),
        )
        if isinstance(argument, Image):
            self.images[number] = argument
            element = ("texel", argument.texel_bytes)
            argument = argument.texels
        size_bytes = address = 0
        if isinstance(argument, Buffer):
            size_bytes = argument.size_bytes
            address = self._allocate(size_bytes, argument.pad_bytes)
            self._add_contents(number, name, argument)
            if argument.size_assumed:
                self.growing.add(number)
        elif isinstance(argument, LocalMemory):
            size_bytes = argument.size_bytes
            address = _round_up(self.local_bytes, min(max(element[1] & -element[1], 4), ARGUMENT_BYTES))
            self.local_bytes = address + size_bytes
        elif isinstance(argument, Value):
            space, size_bytes, address = "constant", len(argument.data), number << 20  # below all buffers
            self._makers[number] = np.frombuffer(argument.data, np.uint8).copy
        self._regions[number] = Region(name, space, size_bytes, *element, address, number)

    def _add_contents(self, number: int, name: str, buffer: Buffer) -> None:
        if buffer.size_bytes and (self._unseen is Unseen.CONTENTS or name in self._steering):
            self._makers[number] = partial(buffer.contents, buffer.size_bytes)
            if not buffer.owns_contents:
                self._borrowed.add(number)
        else:
            size_bytes = buffer.size_bytes if self._unseen is Unseen.ZEROS else 0
            self._makers[number] = lambda: np.zeros(size_bytes, np.uint8)
            self._blank.add(number)

    def _add_alias(self, parameter: Parameter) -> Region:
        alias, number = self._launch.arguments[parameter.name], self._by_name[parameter.name]
        if isinstance(alias, Alias):
            whole = self._add_alias(next(p for p in self._kernel.signature.parameters if p.name == alias.of))
            size_bytes = (
                max(whole.size_bytes - alias.offset_bytes, 0)
                if alias.size_bytes is None
                else alias.size_bytes
            )
            element = (parameter.type.name, parameter.type.size_bytes)
            address = whole.address + alias.offset_bytes
            self._regions[number] = Region(
                parameter.name, parameter.space, size_bytes, *element, address, whole.buffer
            )
            if self._by_name[alias.of] in self.growing and alias.size_bytes is None:
                self.growing.add(number)
        return self._regions[number]

    def _allocate(self, size_bytes: int, pad_bytes: int = 0) -> int:
        address = _round_up(self._next_address, self._alignment) + pad_bytes
        self._next_address = address + size_bytes
        return address

    def _add_variables(self) -> None:
        variables = self._kernel.variables
        offsets = lay_out(v for v in variables if v.space == "local")[0]
        offsets |= lay_out(v for v in variables if v.space == "private")[0]
        self.local_extent_bytes = self.local_bytes
        for variable in variables:
            number, size_bytes = self.numbers[variable.symbol], variable.size_bytes
            if variable.symbol == primitives.SCRATCH_SYMBOL:  # ours, so it does not count against the device
                size_bytes, offsets[variable.symbol] = (
                    8 * self._launch.group_size + 8,
                    _round_up(self.local_bytes, 8),
                )
                self.local_extent_bytes = offsets[variable.symbol] + size_bytes
            elif variable.symbol not in offsets:
                offsets[variable.symbol] = self._allocate(size_bytes)
                self._makers[number] = partial(self._initial_contents, variable)
            element = (variable.element_name, variable.element_bytes)
            self._regions[number] = Region(
                variable.name, variable.space, size_bytes, *element, offsets[variable.symbol], number
            )

    def _initial_contents(self, variable: Variable) -> Bytes:
        contents = np.zeros(variable.size_bytes, np.uint8)
        contents[: len(variable.contents)] = np.frombuffer(variable.contents, np.uint8)
        for at, symbol, offset in variable.pointers:
            contents[at : at + 8].view(np.int64)[0] = (self.numbers[symbol] << OFFSET_BITS) + offset
        return contents

    def _check_limits(self, device: Device) -> None:
        kernel, limit = self._kernel, device.opencl.local_memory_bytes
        place = (kernel.location.file, kernel.location.source_line)
        if self.local_bytes > limit:
            raise IllegalLaunchError(
                f"{kernel.signature.name} needs {self.local_bytes:,} bytes of __local memory a group, "
                f"but {device.id} allows {limit:,} (CL_DEVICE_LOCAL_MEM_SIZE)",
                "Make its __local arrays and arguments smaller.",
                *place,
            )
        if kernel.private_bytes > PRIVATE_LIMIT_BYTES:
            raise IllegalLaunchError(
                f"{kernel.signature.name} needs {kernel.private_bytes:,} bytes of private arrays for each "
                f"work-item, and the limit is {PRIVATE_LIMIT_BYTES:,}",
                "Keep large arrays in a __global buffer.",
                *place,
            )
