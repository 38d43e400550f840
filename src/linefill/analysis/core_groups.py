"""One launch divided between the core groups of a chip, each of which is an OpenCL device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from linefill import devices
from linefill.ir.intrinsics import Intrinsic
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.launch import Launch
from linefill.rewrite.equivalence import Answer, Reference, Verdict

# What these return changes when a launch is cut along their dimension.
RANGE_QUERIES = (Intrinsic.GROUP_ID, Intrinsic.GROUP_COUNT, Intrinsic.GLOBAL_SIZE, Intrinsic.GLOBAL_OFFSET)
FINE_ENOUGH_GROUPS = 24  # along a dimension, to balance the parts


@dataclass(frozen=True)
class Part:
    launch: Launch
    device: Device


@dataclass(frozen=True)
class Cut:
    """The dimension along which a launch is divided."""

    axis: int
    macros: tuple[str, ...]  # the #define lines that keep the kernel's view of the whole launch


def core_groups_of(device: Device) -> tuple[Device, ...]:
    """The device first, then the chip's other core groups, with the parameters that the user set."""
    parameters = devices.parameters_of(device)
    given = {
        name: parameters[name] for name, origin in device.provenance.items() if origin == devices.OVERRIDE
    }
    given.pop("cores", None)
    others = (devices.load_device(name) for name in device.core_groups)
    return (device, *(devices.with_parameters(other, given) for other in others if other.id != device.id))


def choose_cut(launch: Launch, kernel: Kernel) -> Cut | None:
    """Prefers a dimension that needs no change to the kernel, then the last."""
    counts = launch.group_counts
    cuts = [Cut(axis, _macros(launch, kernel, axis)) for axis, count in enumerate(counts) if count > 1]
    return max(
        cuts, key=lambda c: (min(counts[c.axis], FINE_ENOUGH_GROUPS), not c.macros, c.axis), default=None
    )


def divide(launch: Launch, cut: Cut, groups: Sequence[Device], speeds: Sequence[float]) -> list[Part]:
    """Whole work-groups in proportion to the speeds. Each part gets the same share of the one DRAM."""
    count, side = launch.group_counts[cut.axis], launch.local_size[cut.axis]
    bounds = [0, *(round(count * total / sum(speeds)) for total in accumulate(speeds))]
    # As options, the macros leave the source's lines where they are.
    defines = (line.replace("#define ", "-D").replace(" ", "=", 1) for line in cut.macros)
    source = replace(launch.source, options=(*launch.source.options, *defines))
    bandwidth = max(device.dram.gigabytes_per_second for device in groups)
    parts = []
    for device, (first, end) in zip(groups, pairwise(bounds), strict=True):
        if end > first:
            size = min(end * side, launch.global_size[cut.axis]) - first * side
            part = replace(
                launch,
                source=source,
                global_size=_with(launch.global_size, cut.axis, size),
                offset=_with(launch.offset, cut.axis, launch.offset[cut.axis] + first * side),
            )
            share = min(bandwidth * (end - first) / count, device.dram.gigabytes_per_second)
            parts.append(Part(part, devices.with_parameters(device, {"dram.gigabytes_per_second": share})))
    return parts


def check_parts(reference: Reference, cut: Cut, parts: Sequence[Part]) -> Verdict:
    """Whether the parts compute the whole, once the buffers that their atomics add up are merged."""
    if reference.traits.uses_atomic_results:
        return Verdict(
            Answer.UNKNOWN, "the kernel uses what its atomics return, and those stay in one device"
        )
    traits = reference.traits_of(parts[0].launch)
    # The macros miss a call that follows an #undef.
    sees_the_cut = traits.asks(Intrinsic.GLOBAL_LINEAR_ID) or any(
        name in RANGE_QUERIES and axis in (cut.axis, None) for name, axis in traits.queries
    )
    if sees_the_cut or traits.writes_variables:
        return reference.compare(*(part.launch for part in parts))
    return Verdict(Answer.SAME, "each work-item sees the ids and sizes of the whole launch")


def pays(whole_ns: float, longest_part_ns: float, parts: int, device: Device) -> bool:
    """Whether a split saves more than its further launches cost the driver."""
    return whole_ns - longest_part_ns > (parts - 1) * device.opencl.launch_overhead_ns


def peak_speeds(groups: Sequence[Device]) -> list[float]:
    return [device.cores * device.clock_mhz for device in groups]


def atomic_buffers(kernel: Kernel) -> list[str]:
    """Core groups do not see each other's atomics."""
    return list(dict.fromkeys(s.buffer for s in kernel.sites if s.kind == "atomic" and s.space == "global"))


def _with(sizes: tuple[int, ...], axis: int, size: int) -> tuple[int, ...]:
    return (*sizes[:axis], size, *sizes[axis + 1 :])


def _macros(launch: Launch, kernel: Kernel, axis: int) -> tuple[str, ...]:
    instructions = list(kernel.function.instructions())
    asked = {
        i.intrinsic
        for i in instructions
        if i.intrinsic in RANGE_QUERIES and i.operands[0].value in (axis, None)
    }
    start, side = launch.offset[axis], launch.local_size[axis]
    from_start = f"(get_global_id({axis}) - {start})" if start else f"get_global_id({axis})"
    whole = {
        Intrinsic.GROUP_ID: f"{from_start} / {side}",
        Intrinsic.GROUP_COUNT: launch.group_counts[axis],
        Intrinsic.GLOBAL_SIZE: launch.global_size[axis],
        Intrinsic.GLOBAL_OFFSET: start,
    }
    macros = [
        f"#define {name}(d) ((d) == {axis} ? {whole[name]} : {name}(d))" for name in whole if name in asked
    ]
    if any(instruction.intrinsic is Intrinsic.GLOBAL_LINEAR_ID for instruction in instructions):
        linear = "0"
        for dimension in reversed(range(len(launch.global_size))):
            own = f"get_global_id({dimension}) - {launch.offset[dimension]}"
            linear = own if linear == "0" else f"({linear}) * {launch.global_size[dimension]} + {own}"
        macros.append(f"#define get_global_linear_id() ({linear})")
    return tuple(macros)
