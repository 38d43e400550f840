"""The combinations of the varied values that meet every condition."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from linefill.inputs.spelling import quoted, suggest
from linefill.launch.description import Entry
from linefill.launch.formulas import CONSTANTS, WARP_WIDTH, is_formula, names_in, resolve_params
from linefill.model.errors import InputError
from linefill.studies.conditions import Condition
from linefill.studies.variations import KERNEL, Value, Values, Variations

MOST_COMBINATIONS = 1 << 22
MOST_TESTS = 1 << 20  # of one condition


class Space:
    """`params` are the launch's, which conditions may read too. They may follow the varied values."""

    def __init__(
        self, variations: Variations, where: Sequence[str], params: Mapping[str, Entry], warp_width: int
    ) -> None:
        self._variations, self._params, self._warp_width = variations, params, warp_width
        self._words = {
            (name, value)
            for name, values in variations.items()
            for value in values
            if self._is_word(name, value)
        }
        # A row for each combination, of the place of each name's value in its list.
        self._table = self._enumerate([Condition(text) for text in where])

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, number: int) -> Values:
        places = zip(self._variations.items(), self._table[number], strict=True)
        return {name: values[place] for (name, values), place in places}

    def find(self, wanted: Mapping[str, object]) -> int | None:
        """The first combination that has these values."""
        matches = np.ones(len(self), bool)
        for (name, values), column in zip(self._variations.items(), self._table.T, strict=True):
            if name in wanted:
                matches &= np.array([value == wanted[name] for value in values])[column]
        return int(matches.argmax()) if matches.any() else None

    @cached_property
    def points(self) -> NDArray[np.float32]:
        """In a unit cube, with an axis for each name that has a choice. Neighbours in a list lie close."""
        low, span = self._table.min(axis=0), np.ptp(self._table, axis=0)
        return ((self._table - low)[:, span > 0] / span[span > 0].astype(np.float32)).astype(np.float32)

    def read_by(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they are worked out from."""
        found, pending = set[str](), set(names)
        while pending:
            found.add(name := pending.pop())
            if name in self._params and name not in self._variations:
                pending |= names_in(self._params[name].value) - found
            for value in self._variations.get(name, ()):
                pending |= (names_in(value) & {*self._params, *self._variations}) - found
        return found

    def _is_word(self, name: str, value: Value) -> bool:
        """As opposed to a number, or a formula over known names."""
        known = {*self._params, *self._variations, WARP_WIDTH} - {name}
        return isinstance(value, str) and (
            name == KERNEL or not (is_formula(value) and names_in(value) <= known)
        )

    def _enumerate(self, conditions: Sequence[Condition]) -> NDArray[np.uint16]:
        """Names join one by one, and a condition thins the rows as soon as its names are there."""
        needs = {condition: self._varied_in(condition) for condition in conditions}
        table, joined = np.zeros((1, 0), np.uint16), list[str]()
        while needs:
            condition = min(needs, key=lambda one: self._size(set(needs[one]) - set(joined)))
            for name in needs[condition]:
                table = self._with_name(table, joined, name)
            names = needs.pop(condition)
            table = table[self._passes(condition, names, table[:, [joined.index(name) for name in names]])]
            if not len(table):
                others = " with the other conditions" * (len(conditions) > len(needs) + 1)
                raise InputError(
                    f"no combination of the values meets --where {quoted(condition.text)}{others}",
                    "Loosen it, or give --vary more values.",
                )
        for name in self._variations:
            table = self._with_name(table, joined, name)
        table = table[:, [joined.index(name) for name in self._variations]]
        return table[np.lexsort(table.T[::-1])] if joined else table

    def _size(self, names: Iterable[str]) -> int:
        return prod(len(self._variations[name]) for name in names)

    def _with_name(self, table: NDArray[np.uint16], joined: list[str], name: str) -> NDArray[np.uint16]:
        if name in joined:
            return table
        if len(table) * (count := self._size([name])) > MOST_COMBINATIONS:
            raise InputError(
                f"these values have more than {MOST_COMBINATIONS:,} combinations, which is the limit",
                "Vary fewer values, or thin them with --where.",
            )
        joined.append(name)
        places = np.tile(np.arange(count, dtype=np.uint16), len(table))
        return np.column_stack((table.repeat(count, axis=0), places))

    def _varied_in(self, condition: Condition) -> list[str]:
        known = [*self._variations, *self._params]
        for name in condition.names:
            if name not in (*known, *CONSTANTS, WARP_WIDTH):
                remedy = f"{suggest(name, known, 'names')} A word needs quotes, as in kernel == 'blur'."
                raise InputError(f"--where names {name}, which is neither varied nor a parameter", remedy)
        words = sorted(str(value) for name, value in self._words if name in condition.names)
        for word in condition.words:
            if word not in words:
                remedy = suggest(word, words, "words") if words else "Write a number without quotes."
                raise InputError(f"--where has the word {quoted(word)}, which is no varied value", remedy)
        read = self.read_by(condition.names)
        return [name for name in self._variations if name in read]

    def _passes(
        self, condition: Condition, names: Sequence[str], rows: NDArray[np.uint16]
    ) -> NDArray[np.bool_]:
        """Rows that agree in the condition's own names share one test."""
        keys = np.zeros(len(rows), np.int64)
        for name, column in zip(names, rows.T, strict=True):
            keys = np.unique(keys * self._size([name]) + column, return_inverse=True)[1]
        firsts = np.unique(keys, return_index=True)[1]
        if len(firsts) > MOST_TESTS:
            raise InputError(
                f"--where {quoted(condition.text)} has {len(firsts):,} cases; the limit is {MOST_TESTS:,}",
                "Split it into conditions on fewer names.",
            )
        read = self.read_by(condition.names) - self._variations.keys()
        params = {name: entry for name, entry in self._params.items() if name in read}
        answers, errors = [], []
        for row in rows[firsts].tolist():
            values = {name: self._variations[name][place] for name, place in zip(names, row, strict=True)}
            try:
                readable = self._readable(values, params)
            except InputError as error:  # a parameter that divides by zero, say; no launch has such values
                errors.append(error)
                answers.append(False)
            else:
                answers.append(condition.holds(readable))
        if len(errors) == len(answers):
            raise errors[0]
        return np.array(answers)[keys]

    def _readable(self, values: Values, params: Mapping[str, Entry]) -> Mapping[str, object]:
        numbers = {name: Entry(value) for name, value in values.items() if (name, value) not in self._words}
        has_formula = params or any(isinstance(entry.value, str) for entry in numbers.values())
        resolved = resolve_params({**params, **numbers}, self._warp_width) if has_formula else {}
        return {**CONSTANTS, WARP_WIDTH: self._warp_width, **values, **resolved}
