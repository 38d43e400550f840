"""One run of a program on the simulated GPU."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TextIO

from msgspec import structs

from linefill.driver.build import driver_library
from linefill.driver.environment import environment_for
from linefill.driver.gpu import Gpu, Sighting, Wishes
from linefill.driver.server import Server
from linefill.hardware.users_program import started
from linefill.model.device import Device
from linefill.model.profile import Profile
from linefill.model.progress import Progress, no_progress
from linefill.model.quantities import counted
from linefill.model.sequence import SequenceProfile
from linefill.model.study import RankedTrial

_MOST_REFUSALS_SHOWN = 5


class Session(ExitStack):
    """Leaving it removes the private folder, which holds the socket and copies of headers."""

    def __init__(self, device: Device, wishes: Wishes, progress: Progress = no_progress) -> None:
        super().__init__()
        self._library = driver_library(progress)
        with ExitStack() as cleanup:
            self._folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="linefill-"))).resolve()
            self._gpu = Gpu(device, wishes, self._folder)
            cleanup.callback(self._gpu.heap.close)
            self._server = Server(self._gpu, self._folder, cleanup)
            self.push(cleanup.pop_all())

    def __enter__(self) -> Self:
        return self

    def run(self, command: Sequence[str], added: Mapping[str, str] = {}, output: TextIO | None = None) -> int:
        """The program's exit status, or minus the signal that ended it."""
        environment = {**environment_for(self._folder, self._library), **added}
        with started(command, environment, self._server.interrupt, output) as process:
            self._server.serve_until(lambda: process.poll() is not None)
        return process.returncode

    @property
    def was_called(self) -> bool:
        return self._server.was_called

    @property
    def has_faults(self) -> bool:
        return bool(self._gpu.sightings)

    def refusals(self) -> list[str]:
        """Why calls failed, as they would on the device."""
        return _tallied(self._gpu.refusals)

    def failures(self) -> list[str]:
        """Launches that the device would have run, and linefill could not."""
        return _tallied(self._gpu.failures)

    def profile(self) -> SequenceProfile:
        """A simulation sees only a sample of the groups, so the faults of the whole runs are added."""
        device = self._gpu.device.id
        untimed = [
            RankedTrial(label=kernel, kernel=kernel, device=device, refusal=reason, launches=count)
            for (kernel, reason), count in self._gpu.untimed.items()
        ]
        result = self._gpu.sequencer.finish(untimed)
        trials = list(result.trials)
        for sighting in self._gpu.sightings.values():
            own = {n: t.profile for n, t in enumerate(trials) if t.profile and t.kernel == sighting.kernel}
            for number in [n for n in own if trials[n].label in sighting.rows] or list(own)[:1]:
                trials[number] = structs.replace(trials[number], profile=_with(own[number], sighting))
        return structs.replace(result, trials=tuple(trials))


def _with(profile: Profile, sighting: Sighting) -> Profile:
    faults = [
        structs.replace(sighting.fault, follows=each.follows) if sighting.is_like(each) else each
        for each in profile.faults
    ]
    if not any(map(sighting.is_like, faults)):
        faults.append(sighting.fault)
    return structs.replace(profile, faults=tuple(faults))


def _tallied(reasons: Counter[str]) -> list[str]:
    lines = [text if count == 1 else f"{count:,} times: {text}" for text, count in reasons.items()]
    hidden = len(lines) - _MOST_REFUSALS_SHOWN
    return lines[:_MOST_REFUSALS_SHOWN] + [f"And {counted(hidden, 'other')}."] * (hidden > 0)
