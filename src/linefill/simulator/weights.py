"""What a few simulated cores stand for in the L2 and DRAM, going by a pilot run of them all."""

from dataclasses import replace

from linefill.executor import Region
from linefill.simulator.engine.footprint import measure_lines
from linefill.simulator.engine.gpu import Gpu
from linefill.simulator.engine.structs import view
from linefill.simulator.plan import Plan
from linefill.simulator.scene import Scene


def weighed(scene: Scene, plan: Plan, pilot: Gpu) -> Plan:
    """A buffer's weight is how much more of it all the cores touch than the plan's few do."""
    if plan.cores == scene.cores:
        return plan
    crowd, unseen = scene.cores / plan.cores, scene.cores / pilot.core_count
    lines = [_lines_used(scene, pilot, buffer, pilot.core_count) * unseen for buffer in scene.buffers]
    weights = []
    for buffer, of_all in zip(scene.buffers, lines, strict=True):
        of_few = _lines_used(scene, pilot, buffer, plan.cores)
        # If the pilot has hardly reached the buffer, the few may be the only cores that touched it so far.
        visits = view(pilot.l2.traffic)["timed_lines"][scene.steps.of_buffer(buffer.name)].sum()
        least = crowd * of_all / max(visits, of_all, 1)
        weights.append(min(max(of_all / of_few, least), crowd) if of_few else crowd)
    if scene.buffers_fit_l2 and not scene.machine.private_bytes:
        return replace(plan, weights=tuple(weights))
    lines_of_few = sum(of_all / weight for of_all, weight in zip(lines, weights, strict=True))
    return replace(
        plan, weights=tuple(weights), l2_share=lines_of_few / sum(lines) if any(lines) else 1 / crowd
    )


def _lines_used(scene: Scene, pilot: Gpu, buffer: Region, cores: int) -> int:
    lines = scene.lines_of(buffer)
    return measure_lines(pilot.l2.footprint, pilot.l2.cache.sector, lines.start, lines.stop, cores)[2]
