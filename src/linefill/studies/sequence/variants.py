"""Recognises a tuner: it runs builds or shapes of one kernel on the same arguments, each several times."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from linefill.ir.kernel import Kernel
from linefill.launch.build_options import macros_in
from linefill.model.launch import Launch, Value
from linefill.model.quantities import shape_text
from linefill.model.sequence import Variant, Variants, is_search
from linefill.studies.sequence.ranges import Place

FEWEST_RUNS = (
    3  # of a launch, with no other launch and no new input in between, for it to count as being timed
)

_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(.*?)[ \t]*(?://.*|/\*.*)?$", re.MULTILINE)
_WORD = re.compile(r"\w+")

Values = dict[str, str]


class Inputs(NamedTuple):
    """The versions of the memory that a launch reads."""

    before: tuple[int, ...]
    after: tuple[int, ...]


class _Task(NamedTuple):
    """What a tuner keeps the same."""

    kernel: str
    arguments: Hashable


@dataclass
class _Timed:
    row: str
    values: Values
    global_size: tuple[int, ...]
    iterates: bool  # it reads what it writes, so its repeats may be the program's real work
    launches: int = FEWEST_RUNS - 1


class Timed:
    """The launches that a program has timed."""

    def __init__(self) -> None:
        self._tasks: defaultdict[_Task, dict[Hashable, _Timed]] = defaultdict(dict)
        self._last: Hashable = None
        self._runs = 0  # of the last launch, in a row

    def is_searched(self, launch: Launch, places: Mapping[str, Place]) -> bool:
        return _is_search(self._tasks.get(_task(launch, places), {}).values())

    def add(
        self, kernel: Kernel, launch: Launch, places: Mapping[str, Place], row: str, inputs: Inputs
    ) -> None:
        task = _task(launch, places)
        choice = (
            kernel.digest,
            launch.source.options,
            None if launch.local_size_assumed else launch.local_size,
        )
        self._runs = self._runs + 1 if self._last == (task, choice, launch.global_size, inputs.before) else 1
        self._last = task, choice, launch.global_size, inputs.after
        if self._runs == FEWEST_RUNS and choice not in self._tasks[task]:
            values = _defines(kernel, launch) | {"local": shape_text(launch.local_size)}
            self._tasks[task][choice] = _Timed(row, values, launch.global_size, inputs.before != inputs.after)
        if timed := self._tasks.get(task, {}).get(choice):
            timed.launches += 1

    def variants(self, times_ns: Mapping[str, float]) -> tuple[Variants, ...]:
        """`times_ns` is by row."""
        rivals = {task: _rivals(list(timed.values())) for task, timed in self._tasks.items()}
        return tuple(
            Variants(kernel=task.kernel, ranked=_ranked(timed, times_ns))
            for task, timed in rivals.items()
            if len(timed) > 1
        )


def _is_search(timed: Iterable[_Timed]) -> bool:
    return is_search([each.values["local"] for each in timed])


def _rivals(timed: list[_Timed]) -> list[_Timed]:
    return timed if _is_search(timed) else [each for each in timed if not each.iterates]


def _task(launch: Launch, places: Mapping[str, Place]) -> _Task:
    scalars = (each.data for each in launch.arguments.values() if isinstance(each, Value))
    return _Task(launch.signature.name, (launch.offset, *places.values(), *scalars))


def _defines(kernel: Kernel, launch: Launch) -> Values:
    """Those that the source uses. Some tuners pass them as options, and others write them above it."""
    written = dict(reversed(_DEFINE.findall(launch.source.text)))
    passed = macros_in(launch.source.options)
    words = Counter(_WORD.findall("\n".join({launch.source.text, *kernel.inlined.sources.values()})))
    used = {name: value for name, value in reversed(written.items()) if words[name] > 1}
    return used | {name: value for name, value in passed.items() if name in words}


def _ranked(timed: Sequence[_Timed], times_ns: Mapping[str, float]) -> tuple[Variant, ...]:
    """Each is named by the values that differ, and by more only where those do not tell two apart."""
    names = dict.fromkeys(name for each in timed for name in each.values)
    varied = [name for name in names if len({each.values.get(name) for each in timed}) > 1]
    named = [{name: each.values[name] for name in varied if name in each.values} for each in timed]
    spare = {"global": [shape_text(each.global_size) for each in timed], "row": [each.row for each in timed]}
    for name, texts in spare.items():
        if len({tuple(values.items()) for values in named}) < len(named) and len(set(texts)) > 1:
            named = [values | {name: text} for values, text in zip(named, texts, strict=True)]
    variants = (
        Variant(row=each.row, values={n: _typed(text) for n, text in values.items()}, launches=each.launches)
        for each, values in zip(timed, named, strict=True)
    )
    return tuple(sorted(variants, key=lambda variant: times_ns[variant.row]))


def _typed(text: str) -> int | str:
    return int(text) if re.fullmatch(r"0|-?[1-9]\d{0,17}", text) else text
