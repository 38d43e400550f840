"""The one simulated GPU that all of a program's processes share."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from msgspec import structs

from linefill.backend.scheduling import schedule
from linefill.compilation import compile_kernel
from linefill.driver.heap import Block, Heap
from linefill.driver.reruns import Reruns
from linefill.executor import InPlace
from linefill.executor.in_place import Outcome
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.fault import Fault
from linefill.model.kernel import Source
from linefill.model.launch import Bytes, Launch
from linefill.model.settings import Settings
from linefill.studies.sequence import Place, Sequencer


@dataclass(frozen=True)
class Compiled:
    kernel: Kernel
    device: Device
    executor: InPlace
    reruns: Reruns

    @cached_property
    def registers(self) -> int:
        """An estimate, for a work-item."""
        return schedule(self.kernel, self.device).registers


@dataclass
class Sighting:
    """A fault, in the first launch that had it."""

    fault: Fault
    kernel: str
    rows: set[str]  # of the report, whose launches had it

    def is_like(self, other: Fault) -> bool:
        return _place(other) == _place(self.fault)


@dataclass(frozen=True)
class Wishes:
    settings: Settings
    checks: bool = False
    times_all: bool = True  # or only the launches whose time the program can ask for
    advises_all: bool = False  # as for a `Sequencer`
    on_fault: Callable[[Sighting], None] = lambda _: None


class Gpu:
    def __init__(self, device: Device, wishes: Wishes, folder: Path) -> None:
        self.device, self.folder, self.heap = device, folder, Heap()
        self.tick: Callable[[], None] = lambda: None  # called during long work, which it may end by raising
        self.sequencer = Sequencer(device, wishes.settings, lambda *_: self.tick(), wishes.advises_all)
        self.clock_ns = 0
        self.launches = 0
        self.seeks_findings = wishes.settings.findings
        self.sightings: dict[object, Sighting] = {}
        self.refusals: Counter[str] = Counter()  # of calls, by reason
        self.failures: Counter[str] = Counter()  # of launches that the device would run, and linefill cannot
        self.untimed: Counter[tuple[str, str]] = Counter()  # launches, by kernel and reason
        self._wishes = wishes

    def compile(self, source: Source, name: str) -> Compiled:
        kernel = compile_kernel(source, name, self.device)
        executor = InPlace(kernel, self.device, self._wishes.settings.runaway_limit, self._wishes.checks)
        return Compiled(kernel, self.device, executor, Reruns(kernel))

    def time(self, kernel: Kernel, launch: Launch, places: Mapping[str, Place], is_timed: bool) -> float:
        """The predicted time of the launch that runs next. It is 0 for one that is beyond the simulator."""
        self.launches += 1
        name = launch.signature.name
        try:
            if is_timed or self._wishes.times_all:
                return self.sequencer.launch(kernel, launch, places)
        except InputError as refusal:
            self.untimed[name, str(refusal)] += 1
        self.sequencer.unknown_launch(name, [each.memory for each in places.values()])
        return 0

    def run(
        self,
        compiled: Compiled,
        launch: Launch,
        given: Hashable,
        blocks: Mapping[str, Block],
        variables: dict[str, Bytes],
    ) -> Outcome:
        execute = partial(compiled.executor.run, launch, variables, self.tick)
        outcome = compiled.reruns.run(launch, given, blocks, execute)
        if outcome.faults:
            self._note(outcome.faults, compiled.kernel)
        return outcome

    def _note(self, faults: tuple[Fault, ...], kernel: Kernel) -> None:
        name = kernel.signature.name
        for fault in faults:
            if (place := (kernel.digest, _place(fault))) not in self.sightings:
                message = f"in launch {self.launches:,}, of {name}, {fault.message}"
                named = structs.replace(fault, message=message, follows=None)
                self.sightings[place] = Sighting(named, name, set())
                self._wishes.on_fault(self.sightings[place])
            self.sightings[place].rows.add(self.sequencer.last_row)


def _place(fault: Fault) -> object:
    return fault.id, fault.file, fault.source_line, fault.column, fault.buffer
