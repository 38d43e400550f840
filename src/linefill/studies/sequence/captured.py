"""Plays a capture's commands to a `Sequencer`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from linefill.executor.memory import steering_buffers
from linefill.launch import Request
from linefill.launch.formats.commands import SHARED, Enqueued, Location, Release, Transfer, read_commands
from linefill.launch.formats.journal import NEVER_RAN, Sighting
from linefill.model.device import Device
from linefill.model.errors import IllegalLaunchError, InputError
from linefill.model.launch import Value, owned_buffers
from linefill.model.progress import Progress
from linefill.model.sequence import SequenceProfile
from linefill.model.settings import Settings
from linefill.model.study import RankedTrial
from linefill.studies.sequence.loading import Loader
from linefill.studies.sequence.ranges import Place, Range
from linefill.studies.sequence.rows import Origin
from linefill.studies.sequence.sequencer import Sequencer
from linefill.studies.sequence.timings import Compiled, Work
from linefill.studies.sequence.unordered import unsaved_rows
from linefill.studies.trials import refusal_of

_STALE = (
    "What a buffer holds decides the work of {}, and the capture saved it only for each launch's first run. "
    "Later runs are assumed to do the same; `linefill exec` sees the data of every one."
)
_UNORDERED = "their order was not recorded"


def play_capture(
    folder: Path,
    sightings: list[Sighting],
    requests: Mapping[str, Request],
    device: Device,
    settings: Settings,
    progress: Progress,
) -> SequenceProfile:
    """`requests` are its launch files, by name. One that cannot be analysed is a row that says why."""
    commands, player = read_commands(folder), _Player(sightings, requests, device, settings)
    for done, command in enumerate(commands):
        progress("Running the sequence", done / len(commands))
        match command:
            case Enqueued():
                player.launch(command)
            case Transfer():
                transfer(player.sequencer, command)
                _expose_shared(player.sequencer, (place.memory for place in command.places))
            case Release(memory):
                player.sequencer.release(memory)
    return player.finish()


def transfer(sequencer: Sequencer, command: Transfer) -> None:
    part, *source = (Range(*place, command.size_bytes) for place in command.places)
    if command.kind in ("write", "read"):
        getattr(sequencer, command.kind)(part, command.digest)
    else:
        getattr(sequencer, command.kind)(*source, part)


def _expose_shared(sequencer: Sequencer, memories: Iterable[str]) -> None:
    for memory in memories:
        if memory.startswith(SHARED):
            sequencer.expose(memory)


class _Saved:
    """What is known of a launch file once it has been opened."""

    def __init__(self, compiled: Compiled) -> None:
        launch = compiled[1]
        self.positions = {name: list(launch.arguments).index(name) for name in owned_buffers(launch)}
        self.steering = sorted(steering_buffers(*compiled) & self.positions.keys())
        self.work: Work | None = None
        self.steered_by: object = None  # the state of those buffers when it was saved


class _Player:
    def __init__(
        self, sightings: list[Sighting], requests: Mapping[str, Request], device: Device, settings: Settings
    ) -> None:
        self.sequencer = Sequencer(device, settings, advises_all=True)
        self._sightings, self._requests, self._device = sightings, requests, device
        self._loader = Loader(device)
        self._rows = {seen.id: seen for seen in sightings if seen.left_out not in NEVER_RAN}
        # For each family, the saved launch whose data was the latest so far.
        self._relatives = {s.family: s.file for s in reversed(sightings) if s.family and s.file in requests}
        self._saved: dict[str, _Saved] = {}
        self._refusals: dict[str, str] = {}
        self._played = Counter[str]()  # by a row's id
        self._stale: dict[str, None] = {}  # kernels

    def launch(self, command: Enqueued) -> None:
        memories = [each.memory for each in command.arguments if isinstance(each, Location)]
        seen = self._rows.get(command.row)
        if not seen or (seen.file and seen.file not in self._requests):  # its file was taken away
            self.sequencer.unknown_launch(None, memories)
        elif self._play(seen.file or self._relatives.get(seen.family), seen, command):
            self._played[seen.id] += 1
            _expose_shared(self.sequencer, memories)
        else:
            self.sequencer.unknown_launch(seen.kernel, memories)

    def _play(self, file: str | None, seen: Sighting | None, command: Enqueued) -> bool:
        if not file or file in self._refusals:
            return False
        try:
            self._run(file, seen, command.arguments)
        except InputError as error:
            if not seen or seen.file:
                self._refusals[file] = refusal_of(error)
            return False
        return True

    def _run(self, file: str, seen: Sighting | None, given: tuple[Location | bytes | None, ...]) -> None:
        if file not in self._saved:
            self._saved[file] = _Saved(self._compiled(file))
        saved, compiled = (
            self._saved[file],
            partial(self._compiled, file, given, bool(seen and seen.left_out)),
        )
        contents = {name: Place((file, name)) for name in saved.positions}
        places = contents | {
            name: Place(*place)
            for name, at in saved.positions.items()
            if at < len(given) and isinstance(place := given[at], Location)
        }
        state = [(places[name], self.sequencer.version(places[name].memory)) for name in saved.steering]
        if seen and seen.left_out:
            origin = Origin(f"{seen.kernel} (not saved)", stand_in=file, left_out=seen.left_out)
            work = self.sequencer.work_of(*compiled(), places, contents)
        elif saved.work:
            origin, work = Origin(file, str(self._requests[file].path)), saved.work
        else:
            origin, work = (
                Origin(file, str(self._requests[file].path)),
                self.sequencer.work_of(*compiled(), places, contents),
            )
            saved.work, saved.steered_by = work, state
            if seen and seen.family:
                self._relatives[seen.family] = file
        if state and state != saved.steered_by:
            origin = origin._replace(is_assumed=True)
            self._stale[work.outcomes[0].profile.launch.kernel] = None
        self.sequencer.repeat(work, compiled, places, origin)

    def _compiled(
        self, file: str, given: tuple[Location | bytes | None, ...] = (), is_unsaved: bool = False
    ) -> Compiled:
        kernel, launch = self._loader.load(file, self._requests[file])
        scalars = {
            name: Value(data)
            for (name, old), data in zip(launch.arguments.items(), given, strict=False)
            if isinstance(data, bytes) and isinstance(old, Value) and len(data) == len(old.data)
        }
        if is_unsaved and len(scalars) < sum(isinstance(each, Value) for each in launch.arguments.values()):
            raise InputError("its scalars were not recorded")
        return kernel, replace(launch, arguments={**launch.arguments, **scalars})

    def finish(self) -> SequenceProfile:
        """A file that no command names runs last, as one that was added to the folder."""
        by_file = {seen.file: seen for seen in self._sightings if seen.file}
        for file in self._requests:
            if file not in self._saved or not self._saved[file].work:
                is_played = self._play(file, None, Enqueued("", ()))
                self._played[by_file[file].id if file in by_file else ""] += is_played
        trials = self.sequencer.trials()
        if not trials:
            raise IllegalLaunchError(
                "no launch in the folder can be analysed", next(iter(self._refusals.values()))
            )
        others = [
            RankedTrial(
                label=file,
                device=self._device.id,
                kernel=by_file[file].kernel if file in by_file else file,
                launches=by_file[file].count if file in by_file else 1,
                refusal=refusal,
            )
            for file, refusal in self._refusals.items()
        ]
        others += unsaved_rows(trials, [*by_file.values(), *self._unplayed()], self._device)
        notes = [_STALE.format(", ".join(self._stale))] if self._stale else []
        return self.sequencer.finish(others, notes)

    def _unplayed(self) -> list[Sighting]:
        """What the list of launches counts beyond those that ran here."""
        played, left = self._played.copy(), []
        for seen in self._sightings:
            count = max(seen.count - played[seen.id], 0)
            played[seen.id] -= seen.count - count
            if count and (not seen.file or (seen.file in self._requests and seen.file not in self._refusals)):
                left.append(replace(seen, count=count, file="", left_out=seen.left_out or _UNORDERED))
        return left
