"""Dispatch, warp order, coalescing, caches, DRAM, time and sampling: a kernel's launch to a Simulation."""

from linefill.executor.sizing import MOST_ROUNDS, endless_growth, grown, with_room
from linefill.model.device import Device
from linefill.model.ir import Kernel
from linefill.model.launch import Launch
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.simulator.engine.native import load_entry_points
from linefill.simulator.readout import read_out
from linefill.simulator.results import BufferCounts, Simulation, SiteCounts
from linefill.simulator.sampling import run_in_order, run_launch
from linefill.simulator.scene import set_scene

__all__ = ["BufferCounts", "Simulation", "SiteCounts", "simulate"]


def simulate(
    kernel: Kernel, launch: Launch, device: Device, settings: Settings, progress: Progress
) -> Simulation:
    for round_ in range(MOST_ROUNDS):
        progress("Preparing the launch", None)
        scene = set_scene(kernel, launch, device, settings.runaway_limit, settle_sizes=not round_)
        load_entry_points(progress)
        run = run_launch(scene, settings, progress)
        if scene.machine.stopped[0] and scene.polls_memory:  # it may have waited for a group that had not run
            again = set_scene(kernel, scene.launch, device, settings.runaway_limit, settle_sizes=False)
            if (in_order := run_in_order(again, progress)).finished:
                scene, run = again, in_order
        # Buffers that the launch leaves out were sized from a few groups, and the others may need more.
        wanted = scene.machine.wanted_sizes()
        if not wanted or scene.machine.stopped[0]:
            return read_out(scene, run)
        launch = grown(scene.launch, with_room(scene.launch, wanted, round_))
    raise endless_growth(launch, wanted)
