"""Tells which launches do the same work: they may differ only in what reaches no address and no branch."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from linefill.executor.memory import steering_buffers
from linefill.ir.analyses.steering import steering_bytes
from linefill.ir.kernel import Kernel
from linefill.model.launch import Argument, Buffer, Image, Launch, Value, owned_buffers
from linefill.studies.sequence.ranges import Place


class Key(NamedTuple):
    family: Hashable  # the kernel, the ranges and the arguments' sizes
    steering: Hashable  # the scalars and data that can change the work


class Repeats:
    def __init__(self) -> None:
        self._steering: dict[str, list[tuple[str, list[slice]]]] = {}  # by a kernel's digest
        self._digests: dict[Hashable, dict[tuple[int, int], bytes]] = {}  # by memory, then offset and size

    def changed(self, memory: Hashable) -> None:
        self._digests.pop(memory, None)

    def key(self, kernel: Kernel, launch: Launch, places: Mapping[str, Place]) -> Key:
        arguments = launch.arguments
        shapes = tuple(map(_shape, arguments.values()))
        ranges = launch.global_size, launch.local_size, launch.offset
        scalars = [
            value.data[part]
            for name, parts in self._scalars(kernel)
            if isinstance(value := arguments[name], Value)
            for part in parts
        ]
        if names := steering_buffers(kernel, launch):
            scalars += [
                self._digest(b, places[name]) for name, b in owned_buffers(launch).items() if name in names
            ]
        return Key((kernel.digest, kernel.warp_width, launch.registers, ranges, shapes), tuple(scalars))

    def _scalars(self, kernel: Kernel) -> list[tuple[str, list[slice]]]:
        if kernel.digest not in self._steering:
            found = steering_bytes(kernel.function)
            pairs = zip(kernel.function.arguments, kernel.signature.parameters, strict=True)
            self._steering[kernel.digest] = [
                (parameter.name, found[operand.name])
                for operand, parameter in pairs
                if parameter.kind == "value" and operand.name in found
            ]
        return self._steering[kernel.digest]

    def _digest(self, buffer: Buffer, place: Place) -> bytes:
        """Contents are read again only after something has written to their memory."""
        known, part = self._digests.setdefault(place.memory, {}), (place.offset_bytes, buffer.size_bytes)
        if part not in known:
            known[part] = sha256(np.ascontiguousarray(buffer.contents(buffer.size_bytes)).data).digest()
        return known[part]


def _shape(argument: Argument) -> Hashable:
    match argument:
        case Buffer():
            return argument.size_bytes, argument.pad_bytes, argument.pointer_offset_bytes
        case Value():
            return None
        case Image():
            return replace(argument, texels=_shape(argument.texels))  # type: ignore[arg-type]
    return argument
