"""What a device's driver would refuse, and the local size that it would pick."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from linefill.model.device import Device
from linefill.model.errors import IllegalLaunchError
from linefill.model.kernel import Signature
from linefill.model.launch import Alias, Buffer, Launch, LocalMemory
from linefill.model.quantities import shape_text

USUAL_GROUP_SIZE = 64  # where no device is known
ARM_RAGGED_OPTION = "-cl-arm-non-uniform-work-group-size"

Breach = tuple[str, str]  # the limit that is broken, and the remedy


def default_local_size(
    global_size: tuple[int, ...], signature: Signature, device: Device | None, registers: int | None
) -> tuple[int, ...]:
    """Drivers pick a size that divides the global one, and fill the first dimension first."""
    if signature.required_local_size:
        return signature.required_local_size[: len(global_size)]
    room = (
        min(device.opencl.default_work_group_size, _threads(device, registers))
        if device
        else USUAL_GROUP_SIZE
    )
    limits = device.opencl.max_work_item_sizes if device else (room,) * 3
    return _dividing(global_size, limits, room)


def _dividing(global_size: tuple[int, ...], limits: tuple[int, ...], room: int) -> tuple[int, ...]:
    sizes = []
    for size, limit in zip(global_size, limits, strict=False):
        sizes.append(next(n for n in range(min(size, limit, room), 0, -1) if size % n == 0))
        room //= sizes[-1]
    return tuple(sizes)


def _threads(device: Device, registers: int | None) -> int:
    """The largest group that the given registers allow. Past the last step, the rest spill."""
    if registers is None:
        return device.occupancy.max_threads
    steps = device.occupancy.threads_by_registers
    return next((threads for most, threads in steps if registers <= most), steps[-1][1])


def check_legal(launch: Launch, device: Device, static_local_bytes: int = 0) -> None:
    """`static_local_bytes` is what the kernel's own __local arrays take."""
    if breaches := [*_group_breaches(launch, device), *_memory_breaches(launch, device, static_local_bytes)]:
        limits, remedies = zip(*breaches, strict=True)
        message = f"{device.id} would refuse this launch: {'; '.join(limits)}"
        raise IllegalLaunchError(message, " ".join(dict.fromkeys(remedies)))


def legal_local_size(launch: Launch, device: Device, local_size: tuple[int, ...]) -> bool:
    return not any(_group_breaches(replace(launch, local_size=local_size), device))


def _group_breaches(launch: Launch, device: Device) -> Iterator[Breach]:
    local, opencl = launch.local_size, device.opencl
    required = launch.signature.required_local_size
    room = min(opencl.max_work_group_size, _threads(device, launch.registers))
    if required:
        smaller = "Change the kernel's reqd_work_group_size."
    else:
        smaller = f"A local size of {_flag(_legal_like(launch, device, room))} fits."
    if required and (*local, 1, 1)[:3] != required:
        limit = f"the kernel's reqd_work_group_size is {shape_text(required)}, not {shape_text(local)}"
        yield limit, f"Use a local size of {_flag(required)}, or leave it out."
    if launch.group_size > opencl.max_work_group_size:
        most = f"{opencl.max_work_group_size:,} (CL_DEVICE_MAX_WORK_GROUP_SIZE)"
        yield f"a work-group of {launch.group_size:,} work-items exceeds its limit of {most}", smaller
    elif launch.group_size > room:
        most = f"{room:,} work-items (CL_KERNEL_WORK_GROUP_SIZE), not {launch.group_size:,}"
        yield f"with {launch.registers} registers each, a work-group holds at most {most}", smaller
    else:
        for axis, (size, limit_items) in enumerate(zip(local, opencl.max_work_item_sizes, strict=False)):
            if size > limit_items:
                most = f"{limit_items:,} (CL_DEVICE_MAX_WORK_ITEM_SIZES)"
                yield f"a local size of {size:,} in dimension {axis} exceeds its limit of {most}", smaller
    if any(g % n for g, n in zip(launch.global_size, local, strict=True)) and not _allows_ragged(
        launch, device
    ):
        rounded = tuple(groups * size for groups, size in zip(launch.group_counts, local, strict=True))
        newer = ", or build with -cl-std=CL2.0" if opencl.version >= "2.0" else ""
        yield (
            f"the global size {shape_text(launch.global_size)} is not a multiple of "
            f"the local size {shape_text(local)}",
            f"Round the global size up to {_flag(rounded)} and guard the kernel's accesses{newer}.",
        )


def _legal_like(launch: Launch, device: Device, room: int) -> tuple[int, ...]:
    """A legal local size of about the same shape."""
    limits = [min(pair) for pair in zip(launch.local_size, device.opencl.max_work_item_sizes, strict=False)]
    while prod(limits) > room:
        limits[limits.index(max(limits))] //= 2
    return _dividing(launch.global_size, tuple(limits), room)


def _allows_ragged(launch: Launch, device: Device) -> bool:
    options = launch.source.options
    if ARM_RAGGED_OPTION in options and "cl_arm_non_uniform_work_group_size" in device.opencl.extensions:
        return True
    standards = [word.upper().removeprefix("-CL-STD=CL") for word in options if word.startswith("-cl-std=")]
    is_new = bool(standards) and min(standards[-1], device.opencl.version) >= "2.0"
    return is_new and "-cl-uniform-work-group-size" not in options


def _memory_breaches(launch: Launch, device: Device, static_local_bytes: int) -> Iterator[Breach]:
    opencl = device.opencl
    local_bytes = static_local_bytes + sum(
        a.size_bytes for a in launch.arguments.values() if isinstance(a, LocalMemory)
    )
    if local_bytes > opencl.local_memory_bytes:
        most = f"{opencl.local_memory_bytes:,} (CL_DEVICE_LOCAL_MEM_SIZE)"
        yield (
            f"{local_bytes:,} bytes of __local memory exceed its limit of {most}",
            "Use smaller __local arrays.",
        )
    for parameter in launch.signature.parameters:
        size_bytes = _known_size(launch, parameter.name) if parameter.space == "constant" else 0
        if size_bytes > opencl.constant_buffer_bytes:
            most = f"{opencl.constant_buffer_bytes:,} (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)"
            limit = f"__constant {parameter.name} has {size_bytes:,} bytes, above its limit of {most}"
            yield limit, f"Declare {parameter.name} as __global const."


def _known_size(launch: Launch, name: str) -> int:
    argument = launch.arguments[name]
    if isinstance(argument, Alias):
        return argument.size_bytes or _known_size(launch, argument.of) - argument.offset_bytes
    return argument.size_bytes if isinstance(argument, Buffer) and not argument.size_assumed else 0


def _flag(sizes: tuple[int, ...]) -> str:
    return ",".join(map(str, sizes))
