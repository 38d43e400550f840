"""One launch of one kernel, with every argument settled."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import prod

import numpy as np
from numpy.typing import NDArray

from linefill.model.kernel import Signature, Source

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class Buffer:
    """A __global or __constant argument. Its contents are made on demand, since they can be large."""

    size_bytes: int
    # Given a size, returns that many bytes: flat, contiguous, and not to be written by the caller
    # unless `owns_contents`. The size differs from `size_bytes` only if the buffer may grow.
    contents: Callable[[int], Bytes]
    origin: str  # for the report: "random in [0.5, 1.5)", "weights.npy", "your array"
    owns_contents: bool = True  # each call of `contents` makes a fresh array
    made_up: bool = False  # the user did not say what it holds
    size_assumed: bool = False  # left out of the launch, so sized from what the kernel touches
    pad_bytes: int = 0  # a gap before it in the device's memory
    address: int | None = None  # on the device, if it stays there between launches
    pointer_offset_bytes: int = 0  # where the argument points; shared virtual memory allows any place


@dataclass(frozen=True)
class Alias:
    """A buffer argument that is another argument's buffer, or a sub-buffer of it."""

    of: str
    offset_bytes: int = 0
    size_bytes: int | None = None  # None: to the end
    pointer_offset_bytes: int = 0  # as for a `Buffer`, from `offset_bytes` on


@dataclass(frozen=True)
class NullPointer:
    """A buffer argument set to NULL."""


@dataclass(frozen=True)
class LocalMemory:
    size_bytes: int


@dataclass(frozen=True)
class Value:
    """A scalar, vector or struct passed by value."""

    data: bytes


@dataclass(frozen=True)
class Image:
    """An image argument; `texels` holds rows, then slices or layers, with no padding."""

    texels: Buffer
    width: int
    height: int  # 1 where the image type has none; likewise depth and layers
    depth: int
    layers: int
    channel_order: str  # OpenCL's name without CL_, in lower case: "rgba"
    channel_type: str  # likewise: "unorm_int8", "float"
    assumed_extents: tuple[str, ...] = ()  # those taken from the global size, such as "width"
    row_pitch_bytes: int = 0  # on the device, if it lies in plain rows there; 0: the driver tiles it
    memory_of: Alias | None = None  # if its texels are another argument's bytes
    channel_type_assumed: bool = False
    can_grow: bool = False  # an image1d_buffer_t with no width is as long as the kernel needs

    @property
    def texel_bytes(self) -> int:
        return self.texels.size_bytes // (self.width * self.height * self.depth * self.layers)


@dataclass(frozen=True)
class Sampler:
    normalized: bool = False
    addressing: str = "clamp_to_edge"  # or none, clamp, repeat, mirrored_repeat
    filter: str = "nearest"  # or linear


Argument = Buffer | Alias | NullPointer | LocalMemory | Value | Image | Sampler


def alias_of(argument: Argument | None) -> Alias | None:
    """Where a buffer or an image lies, if that is in another argument's memory."""
    if isinstance(argument, Image):
        return argument.memory_of
    return argument if isinstance(argument, Alias) else None


def pointer_offset_bytes(argument: Argument | None) -> int:
    return argument.pointer_offset_bytes if isinstance(argument, Buffer | Alias) else 0


@dataclass(frozen=True)
class Launch:
    source: Source
    signature: Signature
    global_size: tuple[int, ...]  # the three ranges have the same length, 1 to 3
    local_size: tuple[int, ...]
    offset: tuple[int, ...]
    arguments: Mapping[str, Argument]  # one for each parameter, in their order
    local_size_assumed: bool = False
    registers: int | None = None  # for each work-item, in the device's own registers
    params: Mapping[str, int | float] = field(default_factory=dict)
    name: str = ""  # the launch file, for reports
    assumptions: tuple[str, ...] = ()  # sentences on what was left out, such as an image's size
    holds_pointers: tuple[str, ...] = ()  # the arguments in which a capture saw its program's addresses

    @property
    def group_counts(self) -> tuple[int, ...]:
        return tuple(-(-size // local) for size, local in zip(self.global_size, self.local_size, strict=True))

    @property
    def has_short_groups(self) -> bool:
        return any(size % side for size, side in zip(self.global_size, self.local_size, strict=True))

    @property
    def groups(self) -> int:
        return prod(self.group_counts)

    @property
    def group_size(self) -> int:
        return prod(self.local_size)


def owned_buffers(launch: Launch) -> dict[str, Buffer]:
    """The arguments that have memory of their own."""
    held = {name: each for name, each in launch.arguments.items() if not alias_of(each)}
    buffers = {name: each.texels if isinstance(each, Image) else each for name, each in held.items()}
    return {name: each for name, each in buffers.items() if isinstance(each, Buffer)}


def owner_of(launch: Launch, name: str) -> str:
    """The argument whose memory that one lies in."""
    while alias := alias_of(launch.arguments.get(name)):
        name = alias.of
    return name
