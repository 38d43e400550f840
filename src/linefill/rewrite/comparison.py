"""Runs a launch and a variant of it in pairs, and gathers what those runs show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from linefill.model.launch import Launch
from linefill.rewrite.data_set import FEWEST_WINDOWS, TOO_LONG, DataSet, UnusableDataError, fault_text
from linefill.rewrite.outputs import (
    EXACT,
    ROUNDING,
    Agreement,
    agreement,
    is_telling,
    is_written,
    largest_error,
    written_by_both,
)
from linefill.rewrite.running import Bench, Outcome
from linefill.rewrite.traits import Traits
from linefill.rewrite.trial_data import buffers_of, component_type, with_buffers
from linefill.rewrite.verdict import Answer, Verdict
from linefill.rewrite.windows import Window, matching_sizes, matching_windows, spread_windows, window_size

MOST_WINDOWS = 128
MOST_ACCUMULATOR_BYTES = 1 << 16
SLIGHT_ERROR = 0.1  # a larger one is no matter of tolerance, so its size is not worth saying
WHOLE = (None,)

Windows = Sequence[Window | None]


def counterparts(given: Launch, variant: Launch) -> dict[str, str]:
    """The variant's name for each of the given launch's buffers: the same, or else the one in its place."""
    ours, theirs = buffers_of(given), buffers_of(variant)
    return dict(zip(ours, ours if ours.keys() == theirs.keys() else theirs, strict=False))


class Comparison:
    """Gathers, over several pairs of runs, which of a variant's outputs were shown to be the same."""

    def __init__(
        self,
        given: Launch,
        parts: Sequence[Launch],
        traits: Sequence[Traits],
        bench: Bench,
        bit_for_bit: bool,
    ) -> None:
        self._parts, self._traits, self._bench = parts, traits[0], bench
        self._names = counterparts(given, parts[0])
        self._written = self._of_either(traits[0].written, *(one.written for one in traits[1:]))
        self._atomic = self._of_either(traits[0].atomic, *(one.atomic for one in traits[1:]))
        self._types = {
            name: component_type(given, name) for name in buffers_of(given) if name in self._written
        }
        self._bit_for_bit = bit_for_bit
        may_round = any(one.may_reorder_sums for one in traits) or any(
            p.source != given.source for p in parts
        )
        self.limits = ROUNDING if may_round and not bit_for_bit else EXACT
        self._shown: set[str] = set()
        self._idle: set[str] = set()  # outputs that this launch never writes, whatever its data
        self._printed = False
        self._is_sampled = False
        self._doubts: list[str] = []
        self.has_run = False

    def _of_either(self, ours: frozenset[str], *theirs: frozenset[str]) -> frozenset[str]:
        return ours | {name for name, other in self._names.items() if any(other in one for one in theirs)}

    def note(self, doubt: str) -> None:
        self._doubts.append(doubt)

    def verdict(self) -> Verdict:
        """Of the runs so far, none of which showed a difference."""
        missing = [name for name in self._types if name not in self._shown | self._idle]
        if not missing and (self._shown or self._printed):
            extent = "a sample of the work-items" if self._is_sampled else "the whole launch"
            return Verdict(Answer.SAME, f"the outputs agree over {extent}", is_sampled=self._is_sampled)
        return Verdict(
            Answer.UNKNOWN, next(iter(self._doubts), "nothing was written"), is_sampled=self._is_sampled
        )

    def run_on(self, data: DataSet, budget: int) -> Verdict | None:
        """A verdict only if these runs settle that the variant is not to be advised."""
        for windows, restored in self._plans(data, budget):
            ours, theirs = self._run(data, windows, windows, restored)
            if verdict := self._failure(theirs) or self._judged(data, ours, theirs, windows, restored):
                return verdict
        return None

    def run_unaligned_on(self, data: DataSet, budget: int, whole_budget: int) -> Verdict | None:
        """The same, for one variant whose ids may stand for other work.

        Windows on the same share of each range often hold the same work. Where they do not, they still refute
        a variant that writes another value to the same place. Otherwise only whole runs can tell.
        """
        (variant,), given = self._parts, data.launch
        whole = prod(given.global_size) * data.lane_instructions_per_item
        if whole > budget and len(variant.global_size) == len(given.global_size):
            each = prod(matching_sizes(given, variant)[0]) * data.lane_instructions_per_item
            if FEWEST_WINDOWS * each < min(whole, whole_budget):
                windows, others = matching_windows(given, variant, _window_count(budget / each))
                restored = self._accumulators(data)
                ours, theirs = self._run(data, windows, others, restored)
                if verdict := self._failure(theirs):
                    return verdict
                if not self._difference(ours, theirs) or self._clash(ours, theirs):
                    self._is_sampled = True
                    return self._judged(data, ours, theirs, windows, restored)
        if whole > whole_budget:
            return Verdict(Answer.UNKNOWN, f"no sample of the two matches, and {TOO_LONG}", is_suspect=True)
        ours, theirs = self._run(data, WHOLE, WHOLE, set())
        return self._failure(theirs) or self._judged(data, ours, theirs, WHOLE, set())

    def _run(
        self, data: DataSet, windows: Windows, others: Windows, restored: set[str]
    ) -> tuple[Outcome, Outcome]:
        """Both outcomes go by the given launch's names."""
        names = self._names
        lent = {names[name]: buffer for name, buffer in buffers_of(data.launch).items()}
        parts = [with_buffers(part, lent) for part in self._parts]
        ours = data.run(self._written, windows, restored)
        theirs = self._bench.run(
            parts, {names[n] for n in ours.after}, others, {names[n] for n in restored}, shuffled=True
        )
        self.has_run = True
        before, after = ({n: held[names[n]] for n in ours.after} for held in (theirs.before, theirs.after))
        return ours, replace(theirs, before=before, after=after)

    def _failure(self, theirs: Outcome) -> Verdict | None:
        if not theirs.is_complete:
            return Verdict(
                Answer.UNKNOWN, "the variant runs far longer than the launch as given", is_suspect=True
            )
        return (
            Verdict(Answer.DIFFERS, f"the variant has {fault_text(theirs.faults)}") if theirs.faults else None
        )

    def _judged(
        self, data: DataSet, ours: Outcome, theirs: Outcome, windows: Windows, restored: set[str]
    ) -> Verdict | None:
        if difference := self._difference(ours, theirs):
            again = self._bench.run([data.launch], self._written, windows, restored, shuffled=True)
            if self._difference(ours, again):
                return Verdict(Answer.UNKNOWN, "the output depends on the order in which groups run")
            return Verdict(Answer.DIFFERS, difference)
        self._record(data, ours, theirs, is_whole=windows[0] is None)
        return None

    def _clash(self, ours: Outcome, theirs: Outcome) -> bool:
        """Whether both wrote to one place, and disagree. An atomic's place holds only part of its total."""
        for name in self._types.keys() - self._atomic:
            dtype = self._types[name]
            both = written_by_both(ours.before[name], ours.after[name], theirs.after[name], dtype)
            if agreement(*both, dtype, self.limits) is Agreement.APART:
                return True
        return False

    def _accumulators(self, data: DataSet) -> set[str]:
        buffers = buffers_of(data.launch)
        atomic = self._traits.atomic & buffers.keys()
        return {name for name in atomic if buffers[name].size_bytes <= MOST_ACCUMULATOR_BYTES}

    def _plans(self, data: DataSet, budget: int) -> Iterator[tuple[Windows, set[str]]]:
        """A total or a maximum over the launch can hide work that was dropped. One for each window cannot."""
        launches = [data.launch, *self._parts]
        affordable_items = budget / data.lane_instructions_per_item
        is_affordable = prod(data.launch.global_size) <= affordable_items
        accumulators = self._accumulators(data)
        if self._bit_for_bit and not is_affordable:
            raise UnusableDataError(TOO_LONG)
        self._is_sampled |= not is_affordable
        if (accumulators or not is_affordable) and not self._bit_for_bit:
            count = _window_count(affordable_items / prod(window_size(launches)))
            yield spread_windows(launches, count), accumulators
        if is_affordable:
            yield WHOLE, set()

    def _agreement(self, ours: Outcome, theirs: Outcome, name: str) -> Agreement:
        dtype = None if self._bit_for_bit and self.limits is EXACT else self._types[name]
        return agreement(ours.after[name], theirs.after[name], dtype, self.limits)

    def _difference(self, ours: Outcome, theirs: Outcome) -> str | None:
        for name in self._types:
            if self._agreement(ours, theirs, name) is Agreement.APART:
                error = largest_error(ours.after[name], theirs.after[name], self._types[name])
                is_slight = 0 < error < SLIGHT_ERROR
                return f"`{name}` ends with other values" + f", by up to a relative {error:.2g}" * is_slight
        # Work-items may print in any order.
        if sorted(ours.printed.splitlines()) != sorted(theirs.printed.splitlines()):
            return "the variant prints something else"
        return None

    def _record(self, data: DataSet, ours: Outcome, theirs: Outcome, is_whole: bool) -> None:
        if data.blank_inputs:
            self.note(f"`{data.blank_inputs[0]}` holds only zeros; give it data")
            return
        self._printed |= bool(ours.printed)
        for name in [name for name in self._types if name not in self._shown]:
            before, after = ours.before[name], ours.after[name]
            if not is_written(before, after):
                if is_whole and name not in self._traits.read and not self._traits.steering:
                    self._idle.add(name)
                else:
                    self.note(f"the work-items that were compared leave `{name}` as it was")
            elif self._traits.read and not is_telling(before, after, self._types[name]):
                self.note(f"on trial data the values written to `{name}` are all alike, or not finite")
            elif self.limits is ROUNDING and self._agreement(ours, theirs, name) is Agreement.CLOSE:
                self.note(f"`{name}` differs by an amount that may or may not be rounding")
            else:
                self._shown.add(name)


def _window_count(affordable: float) -> int:
    return min(max(int(affordable), FEWEST_WINDOWS), MOST_WINDOWS)
