"""Measures a fix's gain by simulating the launch with and without it, on equally small samples."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from linefill.analysis.profiling import profile_launch
from linefill.backend.schedule import Schedule
from linefill.compilation import Kernels
from linefill.ir.kernel import Kernel
from linefill.launch import check_legal
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress, no_progress
from linefill.model.settings import Settings
from linefill.rewrite.equivalence import Answer, Reference, Unaligned
from linefill.rewrite.room import with_room_for
from linefill.rewrite.source.editing import CannotRewriteError
from linefill.rewrite.trial_data import buffers_of
from linefill.rewrite.variant import Variant
from linefill.simulator import Counters

# These keep all the runs together, with their fixed costs, quicker than the analysis itself.
MOST_RUNS = 6
MOST_REWRITES = 3  # besides those runs. Each takes a compilation too
EFFORT_SHARE = 0.08  # of the analysis's effort, for each run
MOST_BIAS = 1.6  # a small sample whose time is off by more than this factor is no baseline
LEAST_EFFORT = 0.02  # a smaller sample says too little, and saves no time that anyone would notice
# For comparing a rewritten kernel's output. The buffers are filled and copied whole, even for a sample.
COMPARED_INSTRUCTIONS, MOST_COMPARED_BYTES = Unaligned(20_000_000, 200_000_000), 128 << 20


class Experiments:
    def __init__(
        self,
        kernel: Kernel,
        profile: Profile,
        simulation: Counters,
        device: Device,
        settings: Settings,
        progress: Progress,
    ) -> None:
        self._profile, self._launch, self._device, self._progress = (
            profile,
            simulation.launch,
            device,
            progress,
        )
        self._kernels = Kernels(device, (kernel, simulation.launch))
        self.reference = Reference(simulation.launch, self._kernels, settings)
        spent = simulation.effort
        effort = min(max(spent * EFFORT_SHARE, LEAST_EFFORT), settings.effort)
        self.settings = replace(settings, exact=False, findings=False, effort=effort)
        self._is_small = spent <= effort and not profile.sampled
        self.runs_left = MOST_RUNS - (not self._is_small)
        self.rewrites_left = MOST_REWRITES

    @cached_property
    def variant(self) -> Variant:
        """A count of registers that was given holds only for the old kernel."""
        return Variant.of(replace(self._launch, registers=None), self._device)

    @cached_property
    def baseline(self) -> Profile:
        return self._profile if self._is_small else self._simulate(self._launch, self._device)

    def run(self, launch: Launch, device: Device | None = None) -> Profile | None:
        """None once the runs are used up, or if the launch does not compile or is not legal.

        A quicker run is no reason for advice until the change is known to compute the same: see `reference`.
        """
        if self.runs_left <= 0:
            return None
        self.runs_left -= 1
        try:
            return self._simulate(launch, device or self._device)
        except InputError:
            return None

    def run_as(self, schedule: Schedule) -> Profile | None:
        """The launch as it is, timed as if the compiler had made this of it."""
        if self.runs_left <= 0:
            return None
        self.runs_left -= 1
        return self._simulate(self._launch, self._device, schedule)

    def run_rewritten(self, variant: Variant) -> tuple[Variant, Profile] | None:
        """In smaller groups if its registers ask for them. None if it has a fault, or might be refused."""
        self.rewrites_left -= 1
        with suppress(InputError, CannotRewriteError):
            check_legal(variant.launch, self._device, self._kernels.of(variant.launch).local_bytes)
            result = self._simulate(variant.launch, self._device)
            fitted = with_room_for(variant, max(result.occupancy.registers, self._launch.registers or 0))
            if fitted is not variant:
                result = self._simulate(fitted.launch, self._device)
            return (fitted, result) if result.is_sound else None
        return None

    def same_output(self, variant: Variant) -> Answer:
        """A rewrite may assume what this launch does not keep to."""
        if sum(buffer.size_bytes for buffer in buffers_of(self._launch).values()) > MOST_COMPARED_BYTES:
            return Answer.UNKNOWN
        return self._reference_for_rewritten.compare(variant.launch, reorders=variant.reorders).answer

    @cached_property
    def _reference_for_rewritten(self) -> Reference:
        return Reference(self._launch, self._kernels, self.settings, unaligned=COMPARED_INSTRUCTIONS)

    def baseline_for_rewritten(self, result: Profile) -> Profile:
        """A kernel that does less may fit the small sample whole, and then has no bias to cancel."""
        if self._launch.registers is not None:
            return self._with_estimated_registers
        return self.fair_baseline if result.sampled else self._profile

    @cached_property
    def _with_estimated_registers(self) -> Profile:
        return self._simulate(self.variant.given, self._device)

    @property
    def fair_baseline(self) -> Profile:
        """The small baseline, whose sampling bias then cancels; or the full one, if that bias is gross."""
        bias = self.baseline.time_ns / self._profile.time_ns
        return self.baseline if 1 / MOST_BIAS <= bias <= MOST_BIAS else self._profile

    def _simulate(self, launch: Launch, device: Device, schedule: Schedule | None = None) -> Profile:
        self._progress("Trying fixes", None)
        kernels = self._kernels if device is self._device else Kernels(device)
        kernel = kernels.of(launch)
        return profile_launch(kernel, launch, device, self.settings, no_progress, (), schedule)[0]
