"""What a device's driver would refuse, and the local size that it would pick."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod

from linefill.launch.argument_limits import Breach, argument_breaches
from linefill.model.device import Device, OpenCL
from linefill.model.errors import IllegalLaunchError
from linefill.model.kernel import Signature
from linefill.model.launch import Launch
from linefill.model.quantities import shape_text

USUAL_GROUP_SIZE = 64  # where no device is known
ARM_RAGGED_OPTION = "-cl-arm-non-uniform-work-group-size"


def default_local_size(
    global_size: tuple[int, ...], signature: Signature, device: Device | None, registers: int | None
) -> tuple[int, ...]:
    """Drivers pick a size that divides the global one, and fill the first dimension first."""
    if signature.required_local_size:
        return signature.required_local_size[: len(global_size)]
    room = (
        min(device.opencl.default_work_group_size, threads_for(device, registers))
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


def threads_for(device: Device, registers: int | None) -> int:
    """The largest group that the given registers allow. Past the last step, the rest spill."""
    if registers is None:
        return device.occupancy.max_threads
    steps = device.occupancy.threads_by_registers
    return next((threads for most, threads in steps if registers <= most), steps[-1][1])


def check_legal(
    launch: Launch, device: Device, static_local_bytes: int = 0, table_bytes: Mapping[str, int] | None = None
) -> None:
    """The sizes are of the source's own arrays: all the __local ones, and each __constant one."""
    of_arguments = argument_breaches(launch, device.opencl, static_local_bytes, table_bytes or {})
    if breaches := [*_group_breaches(launch, device), *of_arguments]:
        limits, remedies = zip(*breaches, strict=True)
        message = f"{device.id} would refuse this launch: {'; '.join(limits)}"
        raise IllegalLaunchError(message, " ".join(dict.fromkeys(remedies)))


def host_requirements(signature: Signature, device: Device | None, local_size_given: bool) -> Iterator[str]:
    """Sentences on what linefill supplied itself, and a host program must not leave out."""
    if option := signature.missing_option:
        yield f"The source needs {option}, so it was built with it. The host must pass that option."
    required = signature.required_local_size
    if required and not local_size_given and device and device.opencl.version < "2.0":
        yield (
            f"The local size is the kernel's reqd_work_group_size, {shape_text(required)}. "
            "The host should pass it, since an OpenCL 1.x driver may refuse NULL."
        )


def legal_local_size(launch: Launch, device: Device, local_size: tuple[int, ...]) -> bool:
    return not any(_group_breaches(replace(launch, local_size=local_size), device))


def _group_breaches(launch: Launch, device: Device) -> Iterator[Breach]:
    local, opencl = launch.local_size, device.opencl
    required = launch.signature.required_local_size
    largest = max(opencl.max_work_group_size, opencl.max_required_work_group_size if required else 0)
    room = min(largest, threads_for(device, launch.registers))
    if required:
        smaller = "Change the kernel's reqd_work_group_size."
    else:
        smaller = f"A local size of {_flag(_legal_like(launch, device, room))} fits."
    if required and (*local, 1, 1)[:3] != required:
        limit = f"the kernel's reqd_work_group_size is {shape_text(required)}, not {shape_text(local)}"
        needed = required[: max(len(local), *(axis + 1 for axis, size in enumerate(required) if size > 1), 1)]
        ranges = f"a global size of {len(needed)} dimensions, and " * (len(needed) > len(local))
        yield limit, f"Use {ranges}a local size of {_flag(needed)}."
    if launch.group_size > largest:
        if launch.group_size <= opencl.max_required_work_group_size:
            smaller += " This driver takes the larger one if the kernel states it with reqd_work_group_size."
        most = f"{largest:,} (CL_DEVICE_MAX_WORK_GROUP_SIZE)"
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
        newer = "".join(f", or build with {option}" for option in _ragged_options(device.opencl)[:1])
        yield (
            f"the global size {shape_text(launch.global_size)} is not a multiple of "
            f"the local size {shape_text(local)}",
            f"Round the global size up to {_flag(rounded)} and guard the kernel's accesses{newer}.",
        )


def _legal_like(launch: Launch, device: Device, room: int) -> tuple[int, ...]:
    """A legal local size, no larger in any dimension."""
    limits = tuple(map(min, launch.local_size, device.opencl.max_work_item_sizes))
    while prod(limits) > room:
        limits = halved(limits)
    return _dividing(launch.global_size, limits, room)


def halved(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The last dimension shrinks first, so that a warp keeps the work-items that it had."""
    last = max(axis for axis, side in enumerate(shape) if side > 1)
    return (*shape[:last], shape[last] // 2, *shape[last + 1 :])


def _ragged_options(opencl: OpenCL) -> list[str]:
    """The build options under which the last groups may be short."""
    versions = [v for v in ("3.0", "2.0") if v <= opencl.version and opencl.non_uniform_groups]
    has_arms = "cl_arm_non_uniform_work_group_size" in opencl.extensions
    return [f"-cl-std=CL{version}" for version in versions] + [ARM_RAGGED_OPTION] * has_arms


def _allows_ragged(launch: Launch, device: Device) -> bool:
    options = launch.source.options
    standards = [word for word in options if word.startswith("-cl-std=")]
    standard = standards[-1] if standards else launch.signature.missing_option
    given = [word for word in options if word == ARM_RAGGED_OPTION]
    if standard and "-cl-uniform-work-group-size" not in options:
        given.append(f"-cl-std=CL{standard[-3:]}")
    return any(option in given for option in _ragged_options(device.opencl))


def _flag(sizes: tuple[int, ...]) -> str:
    return ",".join(map(str, sizes))
