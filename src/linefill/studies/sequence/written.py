"""Plays a sequence that was written by hand to a `Sequencer`."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from linefill import api
from linefill.executor.memory import steering_buffers
from linefill.inputs.files import path_beside
from linefill.inputs.spelling import quoted, suggest
from linefill.launch import Request, describe
from linefill.launch.description import Entry
from linefill.launch.formats.commands import Location, Transfer
from linefill.launch.formats.sequence_file import Step, WrittenSequence
from linefill.launch.formulas import names_in, resolve_params, whole
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.launch import owned_buffers
from linefill.model.progress import Progress
from linefill.model.sequence import SequenceProfile
from linefill.model.settings import Settings
from linefill.studies.sequence.captured import transfer
from linefill.studies.sequence.loading import Loader
from linefill.studies.sequence.ranges import Place
from linefill.studies.sequence.rows import Origin
from linefill.studies.sequence.sequencer import Sequencer
from linefill.studies.sequence.timings import Compiled, Work

MOST_COMMANDS = 1_000_000
_COMPUTED = (
    "What an earlier step computes decides the work of {}. It is simulated on the contents that its own "
    "launch gives, since the steps are not executed for their results."
)


@dataclass
class _Launched:
    label: str
    request: Request
    places: dict[str, Place]
    steering: list[Hashable]  # memories
    work: Work | None = None


class Script:
    """A written sequence on one device, with every name and count checked."""

    def __init__(self, written: WrittenSequence, flags: Request, device: Device) -> None:
        self._whole, self._flags, self._device = written.whole, flags, device
        entries = written.params | {name: Entry(value) for name, value in flags.params.items()}
        self._params = resolve_params(entries, device.warp_width)
        self._unused = set(flags.params) - written.params.keys()
        self._given = list(entries)
        self._loader = Loader(device)
        self._launched: dict[int, _Launched] = {}  # by the id of a step
        self._sizes: dict[Hashable, int] = {}
        self._labels = Counter[str]()
        with written.whole.entry.place():
            if (count := self._count(written.whole)) > MOST_COMMANDS:
                raise InputError(
                    f"this sequence has {count:,} commands; the limit is {MOST_COMMANDS:,}",
                    "Repeat less: the later rounds take the same time.",
                )
        self._commands = count
        for step in _leaves(written.whole):
            with step.entry.place():
                if step.kind == "launch":
                    self._launched[id(step)] = self._prepare(step)
        self._check_names()

    @property
    def requests(self) -> dict[str, Request]:
        return {each.label: each.request for each in self._launched.values()}

    def play(self, settings: Settings, progress: Progress) -> SequenceProfile:
        sequencer = Sequencer(self._device, settings, advises_all=True)
        computed, steered = set[Hashable](), dict[str, None]()
        for done, step in enumerate(self._unrolled(self._whole)):
            progress("Running the sequence", done / self._commands)
            name = step.entry.value
            if step.kind == "release":
                sequencer.release(name)
            elif step.kind != "launch":
                names = [step.options["to"], name] if step.kind == "copy" else [name]
                size_bytes = min(self._sizes[each] for each in names)
                transfer(
                    sequencer, Transfer(step.kind, size_bytes, tuple(Location(n, 0) for n in names), None)
                )
                computed -= {name} if step.kind in ("write", "unmap") else set()
                computed |= {names[0]} if step.kind in ("copy", "fill") else set()
            else:
                each = self._launched[id(step)]
                if is_assumed := not computed.isdisjoint(each.steering):
                    steered[each.label] = None
                with step.entry.place():
                    computed.update(self._launch(sequencer, each, is_assumed))
        return sequencer.finish(notes=[_COMPUTED.format(", ".join(steered))] if steered else [])

    def _launch(self, sequencer: Sequencer, each: _Launched, is_assumed: bool) -> list[Hashable]:
        """Returns the memories that it may write."""
        compiled = partial(self._loader.load, each.label, each.request)
        if not each.work:
            contents = {name: Place((each.label, name)) for name in each.places}
            each.work = sequencer.work_of(*compiled(), each.places, contents)
        sequencer.repeat(
            each.work,
            compiled,
            each.places,
            Origin(each.label, str(each.request.path or ""), is_assumed=is_assumed),
        )
        return [each.places[name].memory for name in each.work.outcomes[0].may_write]

    def _repeats(self, step: Step) -> int:
        with step.entry.place():
            return whole(step.repeat, self._params, "repeat", 1)

    def _count(self, step: Step) -> int:
        self._unused -= names_in(step.repeat)
        return self._repeats(step) * (sum(map(self._count, step.steps)) or 1)

    def _unrolled(self, step: Step) -> Iterator[Step]:
        once = [each for inner in step.steps for each in self._unrolled(inner)] or [step]
        return iter(once * self._repeats(step))

    def _prepare(self, step: Step) -> _Launched:
        request = self._request(step)
        name = request.kernel or (request.path.name if request.path else "kernel")
        self._labels[name] += 1
        label = name if self._labels[name] == 1 else f"{name} #{self._labels[name]}"
        compiled: Compiled = self._loader.load(label, request)
        buffers, names = owned_buffers(compiled[1]), step.options["buffers"]
        for argument in names.keys() - buffers.keys():
            message = f"{compiled[1].signature.name} has no buffer or image {quoted(argument)} of its own"
            raise InputError(message, suggest(str(argument), buffers, "ones that it has"))
        if len(set(names.values())) < len(names):
            remedy = 'Name it once, and make the other argument an alias in the launch: { alias = "NAME" }.'
            raise InputError("two arguments of this launch are one buffer", remedy)
        # One that is given no name is this step's own.
        places = {argument: Place(names.get(argument, (label, argument))) for argument in buffers}
        sized = api.with_sizes_settled(*compiled, self._device, lambda *_: None) if names else compiled[1]
        for argument, memory in names.items():
            self._sizes[memory] = max(self._sizes.get(memory, 0), owned_buffers(sized)[argument].size_bytes)
        steering = [places[argument].memory for argument in steering_buffers(*compiled) & places.keys()]
        return _Launched(label, request, places, steering)

    def _request(self, step: Step) -> Request:
        options, folder, flags = step.options, step.entry.folder, self._flags
        request = api.make_request(step.entry.value, {})
        request = replace(
            request,
            path=path_beside(folder, os.fspath(request.path)) if request.path else None,
            kernel=options.get("kernel"),
            global_size=options.get("global"),
            local_size=options.get("local"),
            offset=options.get("offset"),
            args=options.get("args", {}),
            folder=folder,
            defines={**options["defines"], **flags.defines},
            includes=flags.includes,
            options=flags.options,
        )
        # A launch takes those of the sequence's parameters that it declares, or that its step uses.
        described = describe(request)
        wanted = {*described.params, *described.defines, *_names(options)}
        self._unused -= wanted
        shared = {name: self._params[name] for name in self._given if name in wanted}
        return replace(request, params={**shared, **options["params"]})

    def _check_names(self) -> None:
        for name in sorted(self._unused):
            raise InputError(
                f"the sequence has no parameter {quoted(name)}", "Add it under [params], and use it."
            )
        with self._whole.entry.place():
            if not self._launched:
                raise InputError("this sequence launches nothing", 'Add a step with launch = "FILE.toml".')
        for step in _leaves(self._whole):
            names = (
                [] if step.kind == "launch" else [step.entry.value, step.options.get("to", step.entry.value)]
            )
            for name in (name for name in names if name not in self._sizes):
                with step.entry.place():
                    remedy = suggest(str(name), list(map(str, self._sizes)), "names under `buffers`")
                    raise InputError(f"no launch uses a buffer {quoted(name)}", remedy)


def _leaves(step: Step) -> Iterator[Step]:
    for inner in step.steps:
        yield from _leaves(inner) if inner.steps else [inner]


def _names(value: Any) -> set[str]:
    """Those in a step's formulas."""
    if isinstance(value, Mapping):
        return _names([each for key, each in value.items() if key not in ("buffers", "kernel", "file")])
    return set().union(*map(_names, value)) if isinstance(value, list | tuple) else names_in(value)
