"""Is told of a program's commands one by one, and times each on a GPU that remembers the earlier ones."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import ceil, floor, inf

from msgspec import structs

from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.launch import Launch, owned_buffers
from linefill.model.profile import Profile
from linefill.model.progress import Progress, no_progress
from linefill.model.sequence import COPY, FILL, HOST, SequenceProfile, TransferKind
from linefill.model.settings import Settings
from linefill.model.study import RankedTrial
from linefill.studies.sequence import transfers
from linefill.studies.sequence.copies import Copies
from linefill.studies.sequence.dataflow import DataFlow, Step, Tally
from linefill.studies.sequence.findings import History, find_all
from linefill.studies.sequence.l2 import L2Contents
from linefill.studies.sequence.ranges import Place, Range
from linefill.studies.sequence.repeats import Repeats
from linefill.studies.sequence.rows import Origin, Rows
from linefill.studies.sequence.timeline import Timeline
from linefill.studies.sequence.timings import Compiled, Found, Outcome, Timings, Work
from linefill.studies.sequence.totals import summed
from linefill.studies.sequence.uses import Use
from linefill.studies.sequence.variants import Inputs, Timed


class Sequencer:
    """Call its methods in the order in which the commands run, from one thread at a time, then `finish`.

    Each returns the command's predicted nanoseconds. A `memory` is any hashable value that stands for one
    allocation until it is released: a sub-buffer, or an image of a buffer, is a part of its parent's.

    It must hear of every write, since it reads a buffer's contents again only after one. It keeps no
    `Launch` and no data. With `settings.findings`, a kernel's first launch gets findings, and so does each
    that takes twice as long as the last one that did, unless it is a tuner's variant. With `advises_all`,
    every distinct launch does.
    """

    def __init__(
        self, device: Device, settings: Settings, progress: Progress = no_progress, advises_all: bool = False
    ) -> None:
        self._device, self._settings = device, settings
        self._l2, self._repeats = L2Contents(device), Repeats()
        self._timings = Timings(device, settings, progress, advises_all)
        self._rows, self._timeline, self._flow = Rows(device.id), Timeline(), DataFlow()
        self._transfers: defaultdict[TransferKind, Tally] = defaultdict(Tally)
        self._copies, self._timed = Copies(self._flow, device), Timed()
        self.last_row = ""  # the last launch's label; empty if it was unknown

    def launch(self, kernel: Kernel, launch: Launch, places: Mapping[str, Place]) -> float:
        """Its time is without the driver's cost, and 0 if a fault leaves it none.

        `launch` has the buffers' contents as they are before it, which are read only during this call.
        `places` has each `Buffer` and `Image` argument by name; an `Alias` needs none.
        """
        work = self.work_of(kernel, launch, places, places)
        read = [places[name].memory for name in work.outcomes[0].may_read]
        before = tuple(map(self.version, read))
        time_ns = self.repeat(work, lambda: (kernel, launch), places, Origin())
        self._timed.add(kernel, launch, places, self.last_row, Inputs(before, tuple(map(self.version, read))))
        return time_ns

    def work_of(
        self, kernel: Kernel, launch: Launch, places: Mapping[str, Place], contents: Mapping[str, Place]
    ) -> Work:
        """The first half of `launch`, for a replay. Arguments with equal `contents` hold the same bytes."""
        if missing := owned_buffers(launch).keys() - places.keys():
            raise ValueError(f"no place is given for {', '.join(sorted(missing))}")
        key, is_variant = self._repeats.key(kernel, launch, contents), self._timed.is_searched(launch, places)
        return self._timings.work(
            key, (kernel, launch), lambda course: course.run(self._l2.copy(), places), is_variant
        )

    def repeat(
        self, work: Work, compiled: Callable[[], Compiled], places: Mapping[str, Place], origin: Origin
    ) -> float:
        """The second half. It asks for the launch only if that starts from other contents of the L2."""
        found = work.course.run(self._l2, places)
        outcome = self._timings.outcome(work, found, compiled)
        profile, more_ns = outcome.profile, 0.0
        if self._l2.inherited_bytes > 0 and not self._settings.warm:
            more_ns = transfers.inherited_ns(self._l2.inherited_bytes, profile, self._device)
        time_ns = 0.0 if profile.untimed else profile.time_ns + more_ns
        self.last_row = self._rows.add(origin, work, outcome, more_ns)
        self._timeline.add("launch", profile.launch.kernel, time_ns, self._device.opencl.launch_overhead_ns)
        self._note_uses(outcome, time_ns, work.course.uses, places, found)
        return time_ns

    def unknown_launch(self, kernel: str | None, memories: Iterable[Hashable]) -> None:
        """One that cannot be simulated, and may have used these. If named, `finish` needs a row for it."""
        self.last_row = ""
        if kernel:
            self._timeline.add_unknown(kernel, self._device.opencl.launch_overhead_ns)
        for memory in memories:
            self._flow.escape(memory)
            self._repeats.changed(memory)

    def expose(self, memory: Hashable) -> None:
        """The host may read or write it with no call, as it can shared virtual memory."""
        self._flow.expose(memory)
        self._repeats.changed(memory)

    def version(self, memory: Hashable) -> int:
        """It grows whenever the memory is written."""
        return self._flow.versions[memory]

    def trials(self) -> list[RankedTrial]:
        """The rows so far."""
        return self._rows.trials()

    def write(self, target: Range, digest: Hashable = None) -> float:
        """From the host, also into a new buffer. A `digest` of the bytes shows if they were there already."""
        time_ns = transfers.to_device(target, self._l2, self._device, is_mapped=False)
        self._copies.written(target, digest, time_ns)
        self._write(Step(HOST, time_ns), target)
        return self._count("write", target.size_bytes, time_ns)

    def read(self, source: Range, digest: Hashable = None) -> float:
        time_ns = transfers.to_host(source, self._l2, self._device, is_mapped=False)
        self._flow.read(Step(HOST, time_ns), "", source, source.size_bytes, 0)
        self._copies.read(source, digest)
        return self._count("read", source.size_bytes, time_ns)

    def map(self, source: Range, keeps_contents: bool = True) -> float:
        """With CL_MAP_WRITE_INVALIDATE_REGION, it does not keep the contents."""
        if not keeps_contents:
            return 0.0
        time_ns = transfers.to_host(source, self._l2, self._device, is_mapped=True)
        self._flow.read(Step(HOST, time_ns), "", source, source.size_bytes, 0)
        return self._count("map", source.size_bytes, time_ns)

    def unmap(self, target: Range, is_written: bool = True) -> float:
        """Also for a new buffer with CL_MEM_USE_HOST_PTR."""
        if not is_written:
            return 0.0
        time_ns = transfers.to_device(target, self._l2, self._device, is_mapped=True)
        self._write(Step(HOST, time_ns), target)
        return self._count("map", target.size_bytes, time_ns)

    def copy(self, source: Range, target: Range) -> float:
        """On the device. For a rectangle or a part of an image, give its first byte and its bytes in all."""
        time_ns, cached_bytes = transfers.on_device(source, target, self._l2, self._device)
        step = Step(COPY, time_ns)
        self._flow.read(step, "", source, source.size_bytes, cached_bytes)
        self._write(step, target)
        return self._count("copy", target.size_bytes, time_ns)

    def fill(self, target: Range) -> float:
        time_ns, _ = transfers.on_device(None, target, self._l2, self._device)
        self._write(Step(FILL, time_ns), target)
        return self._count("fill", target.size_bytes, time_ns)

    def release(self, memory: Hashable) -> None:
        """Its dirty lines cost nothing: the next allocation usually takes their place and overwrites them."""
        self._l2.drop(memory, 0, inf)
        self._flow.release(memory)
        self._copies.released(memory)
        self._repeats.changed(memory)

    def finish(self, others: Sequence[RankedTrial] = (), notes: Sequence[str] = ()) -> SequenceProfile:
        """`others` are the rows of the unknown launches."""
        self._flow.finish()
        self._timeline.settle(others, self._device.opencl.launch_overhead_ns)
        if last_ns := transfers.write_back_ns(round(self._l2.dirty_bytes), self._device):
            self._timeline.add("write-back", "last write-back", last_ns)
        trials = [*self._rows.trials(), *others]
        result = structs.replace(
            summed(trials, self._device, self._transfers, last_ns, ordered=True),
            notes=tuple(notes),
            flows=self._flow.flows(),
            timeline=self._timeline.spans(),
            variants=self._timed.variants({row.label: _rank(row.profile) for row in trials}),
            simulated=self._rows.profiles(),
        )
        if not self._settings.findings or result.is_tuning:
            return result
        history = History(result, self._device, self._rows.mean_times_ns(), self._flow, self._copies)
        return structs.replace(result, findings=find_all(history))

    def _count(self, kind: TransferKind, size_bytes: int, time_ns: float) -> float:
        self._transfers[kind].add(size_bytes, time_ns=time_ns)
        self._timeline.add(kind, kind, time_ns)
        return time_ns

    def _write(self, step: Step, target: Range) -> None:
        self._flow.write(step, "", target, target.size_bytes)
        self._repeats.changed(target.memory)

    def _note_uses(
        self, outcome: Outcome, time_ns: float, uses: Sequence[Use], places: Mapping[str, Place], found: Found
    ) -> None:
        flow, ranges = self._flow, {use.name: _range_of(use, places[use.name]) for use in uses}
        reads = {places[use.name].memory: use.name for use in uses if use.read_bytes}
        writes = frozenset(places[name].memory for name in outcome.may_write)
        inputs = {memory: flow.versions[memory] for memory in reads.keys() - writes}
        step = Step(outcome.profile.launch.kernel, time_ns, outcome, reads, writes, inputs)
        for buffer in outcome.profile.buffers if outcome.is_steered or outcome.profile.sampled else ():
            if buffer.name in outcome.may_read:
                whole = Range(*places[buffer.name], buffer.size_bytes)
                flow.may_read(whole, ranges.get(buffer.name) if whole.memory in reads else None)
        for use in uses:
            if use.read_bytes:
                cached_bytes = use.read_bytes * min(found[use.name] / use.touched_bytes, 1)
                flow.read(step, use.name, ranges[use.name], use.read_bytes, cached_bytes)
        for use in uses:
            if use.written_bytes:
                flow.write(step, use.name, ranges[use.name], use.stored_bytes)
        for memory in writes:
            flow.versions[memory] += 1
            self._repeats.changed(memory)


def _rank(profile: Profile | None) -> float:
    return profile.time_ns if profile and profile.is_sound else inf


def _range_of(use: Use, place: Place) -> Range:
    start = floor(use.start)
    return Range(place.memory, place.offset_bytes + start, ceil(use.end) - start)
