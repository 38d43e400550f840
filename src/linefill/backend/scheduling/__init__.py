"""A lowered kernel to its `Schedule`. Nothing here changes what the kernel computes."""

from dataclasses import replace
from math import prod

from linefill.backend.schedule import Phase, Region, Schedule
from linefill.backend.scheduling.builtins import float_operations
from linefill.backend.scheduling.costs import Costs
from linefill.backend.scheduling.merging import Merging
from linefill.backend.scheduling.ordering import phases_of
from linefill.backend.scheduling.regions import Part, find_regions
from linefill.backend.scheduling.registers import address_registers, estimate_registers, peaks_of, value_sizes
from linefill.backend.scheduling.spills import with_spills
from linefill.backend.scheduling.target import Target
from linefill.backend.scheduling.unroll_factor import entry_cost, unroll_factor
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.recent import Recent

_RECENT = Recent[tuple[Kernel, Schedule]]()


def schedule(kernel: Kernel, device: Device, registers: int | None = None) -> Schedule:
    """`registers` is the real count for a work-item, if that is known."""
    # The entry holds the kernel, so that no other can take its id.
    key = id(kernel), device, registers
    return _RECENT.get(key, lambda: (kernel, _scheduled(kernel, device, registers)))[1]


def _scheduled(kernel: Kernel, device: Device, registers: int | None) -> Schedule:
    costs = Costs(Target(kernel, device))
    wanted, most = registers or estimate_registers(costs), _most_registers(kernel, device)
    for_addresses = address_registers(costs) if wanted > most and not registers else 0
    if wanted > most:
        wanted = max(registers or estimate_registers(costs, under_pressure=True), most)
        room_bytes, peaks = most * device.occupancy.register_bytes, peaks_of(costs, under_pressure=True)
        if wanted > most:
            room_bytes = round(room_bytes * costs.target.table.registers.kept_share)
        kernel = with_spills(costs.target, value_sizes(costs), peaks, room_bytes)
        costs = costs if kernel is costs.target.kernel else Costs(Target(kernel, device))
    taken, for_loads = _with_room_for_loads(costs.target, wanted, most, registers)
    merging, control = Merging(costs.target), costs.target.table.control
    regions = find_regions(kernel.segments, costs, device.compiler.predicated_instructions)
    factors = [unroll_factor(parts, costs, merging) for parts in regions]
    phases = phases_of(regions, factors, costs, merging, for_loads)
    prologue = control.start.then(control.argument.times(len(kernel.signature.parameters)))
    phases[0][0] = replace(phases[0][0], cost=phases[0][0].cost.then(prologue))
    for before, parts, factor in zip(phases, regions[1:], factors[1:], strict=False):
        before[-1] = replace(before[-1], cost=before[-1].cost.then(entry_cost(parts, factor, costs)))
    return Schedule(
        kernel=kernel,
        regions=tuple(_region(*each, for_loads) for each in zip(regions, phases, factors, strict=True)),
        float_operations=tuple(sum(map(float_operations, s.instructions)) for s in kernel.segments),
        registers=taken,
        wanted_registers=max(wanted, taken),
        doubtful_registers=for_addresses if wanted - for_addresses <= most else 0,
    )


def _most_registers(kernel: Kernel, device: Device) -> int:
    """A compiler that is told the local size leaves room for a whole group."""
    group_size = prod(kernel.signature.required_local_size or ())
    steps = device.occupancy.threads_by_registers
    return max((most for most, threads in steps if threads >= group_size), default=steps[0][0])


def _with_room_for_loads(target: Target, wanted: int, most: int, given: int | None) -> tuple[int, int]:
    """The registers that a work-item takes, and how many of them loads on their way may fill.

    A large kernel has few warps to hide latency, so a compiler spends more on loading ahead.
    """
    least, kept_share = target.device.compiler.registers_for_loads, target.table.registers.kept_share
    taken = given or min(max(wanted, round(wanted / kept_share) - least), most)
    return taken, max(least, round(taken * (1 - kept_share)))


def _region(parts: list[Part], phases: list[Phase], factor: int, registers_for_loads: int) -> Region:
    with_room = registers_for_loads // max(*(phase.registers for phase in phases), 1)
    return Region(
        segments=range(parts[0].segment, parts[-1].segment + 1),
        predicated=frozenset(part.segment for part in parts if part.predicate is not None),
        phases=tuple(phases),
        unroll_factor=max(min(factor, with_room), 1),
    )
