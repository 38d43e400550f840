"""Simulates all of a launch, or as much as the budget allows.

The budget is effort: a count of the instructions and cache look-ups simulated, weighted to be about a
nanosecond each. No clock is read, so a run is repeatable.
"""

from dataclasses import dataclass, replace
from math import inf

from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.simulator.assembly import build_gpu
from linefill.simulator.engine.footprint import measure_lines
from linefill.simulator.engine.gpu import Gpu
from linefill.simulator.engine.structs import view
from linefill.simulator.engine.timing import simulate
from linefill.simulator.plan import Plan, choose_groups, whole_launch
from linefill.simulator.scene import Scene
from linefill.simulator.survey import SLICE_EFFORT, Survey, survey_groups, visit_groups

EXACT_BUDGET = 2.4e9  # a launch within this is simulated whole
SAMPLE_BUDGET = 1.5e9
SURVEY_BUDGET = PILOT_BUDGET = 1.5e8
OVERRUN = 2.5  # times its budget, a run that was misjudged is cut short
STATE_BYTES = 500e6  # for the resident work-items' values and private arrays


@dataclass(frozen=True)
class Run:
    gpu: Gpu
    plan: Plan
    survey: Survey
    finished: bool  # whether all the plan's groups ran to their end

    @property
    def effort(self) -> float:
        """As a share of what a sample may cost."""
        return _spent(self.gpu) / SAMPLE_BUDGET


def run_launch(scene: Scene, settings: Settings, progress: Progress) -> Run:
    exact, warm, effort = settings.exact, settings.warm, settings.effort
    survey = survey_groups(scene, 0 if exact else SURVEY_BUDGET * effort, progress)
    scene.machine.reset()
    work = survey.mean.work(scene) * scene.launch.groups
    core_state_bytes = scene.group_slots * scene.machine.group_state_bytes
    most_cores = scene.cores if exact else max(int(STATE_BYTES / max(core_state_bytes, 1)), 1)
    plan = whole_launch(scene) if most_cores >= scene.cores else choose_groups(scene, inf, most_cores)
    gpu = build_gpu(scene, plan)
    finished = _advance(gpu, inf if exact else PILOT_BUDGET * effort, work, progress)
    timing_effort = (gpu.effort + gpu.l2.effort) / max(gpu.work, 1) * survey.mean.work(scene)
    group_effort = survey.effort + timing_effort
    if plan.cores == scene.cores and (finished or group_effort * plan.groups <= EXACT_BUDGET * effort):
        finished = _advance(gpu, EXACT_BUDGET * OVERRUN * effort, work, progress)
        if warm and finished:
            gpu = _repeat(scene, plan, gpu, work, progress)
    else:
        affordable = SAMPLE_BUDGET * effort / group_effort
        plan = _weigh(scene, choose_groups(scene, affordable, most_cores), gpu)
        cached = warm and sum(buffer.size_bytes for buffer in scene.buffers) <= scene.shared_l2_bytes
        simulated = min(plan.groups, affordable * OVERRUN)
        plan = replace(plan, first_touch_share=0 if cached else simulated / plan.core_groups)
        scene.machine.reset()
        gpu = build_gpu(scene, plan)
        work *= simulated / scene.launch.groups
        finished = _advance(gpu, SAMPLE_BUDGET * OVERRUN * effort, work, progress)
    if not finished or plan.groups < scene.launch.groups:
        scene.machine.reset()
        # Most accesses out of bounds are at the ends, and a group that lags may be one that never ends.
        groups = view(gpu.groups)
        lagging = sorted(groups["number"][groups["running_warps"] > 0].tolist())[:1]
        visit_groups(scene, [0, scene.launch.groups - 1, *lagging], progress)
    return Run(gpu, plan, survey, finished)


def _spent(gpu: Gpu) -> float:
    return gpu.effort + gpu.packer.effort + gpu.l2.effort


def _advance(gpu: Gpu, budget: float, work: float, progress: Progress) -> bool:
    """Returns whether the run has ended."""
    simulate(gpu, 0)  # starts the first wave, which must not use up a small budget
    budget += _spent(gpu)
    while True:
        spent = _spent(gpu)
        if simulate(gpu, min(spent + SLICE_EFFORT, budget)):
            return True
        if spent + SLICE_EFFORT >= budget:
            return False
        progress("Simulating", min(gpu.work / max(work, 1), 1))


def _weigh(scene: Scene, plan: Plan, pilot: Gpu) -> Plan:
    """From the pilot run: how much more of each buffer all the cores touch than the plan's few do."""
    if plan.cores == scene.cores:
        return plan
    crowd, footprint, sector = scene.cores / plan.cores, pilot.l2.footprint, pilot.l2.cache.sector
    weights, lines_of_few, lines_of_all = [], 0.0, 0.0
    for buffer in scene.buffers:
        lines = scene.lines_of(buffer)
        few = measure_lines(footprint, sector, lines.start, lines.stop, plan.cores)[2]
        every = (
            measure_lines(footprint, sector, lines.start, lines.stop, pilot.core_count)[2]
            * scene.cores
            / pilot.core_count
        )
        # If the pilot has hardly reached the buffer, the few may be the only cores that touched it so far.
        least = (
            crowd
            * every
            / max(view(pilot.l2.traffic)["timed_lines"][scene.steps.of_buffer(buffer.name)].sum(), every, 1)
        )
        weights.append(min(max(every / few, least), crowd) if few else crowd)
        lines_of_few, lines_of_all = lines_of_few + every / weights[-1], lines_of_all + every
    fits = sum(buffer.size_bytes for buffer in scene.buffers) <= scene.shared_l2_bytes
    share = (
        1.0
        if fits and not scene.machine.private_bytes
        else lines_of_few / lines_of_all
        if lines_of_all
        else 1 / crowd
    )
    return replace(plan, weights=tuple(weights), l2_share=share)


def _repeat(scene: Scene, plan: Plan, first: Gpu, work: float, progress: Progress) -> Gpu:
    """The launch again, with the L2 as the first run left it."""
    scene.machine.reset()
    gpu = build_gpu(scene, plan)
    view(first.l2.cache.ways)["arriving"] = 0
    gpu.l2.cache = first.l2.cache
    view(gpu.l2.footprint.lines)["fetched"] = view(first.l2.footprint.lines)["fetched"]
    gpu.l2.shadow.nodes, gpu.l2.shadow.bands = first.l2.shadow.nodes, first.l2.shadow.bands
    view(gpu.l2.shadow.bands)["sector_hits"] = 0
    _advance(gpu, inf, work, progress)
    return gpu
