"""The one check that a variant of a launch computes the same. No change is advised without it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from linefill.compilation import Kernels
from linefill.model.errors import InputError
from linefill.model.launch import Launch
from linefill.model.settings import Settings
from linefill.rewrite import trial_data
from linefill.rewrite.comparison import Comparison, counterparts
from linefill.rewrite.data_set import DataSet, UnusableDataError
from linefill.rewrite.outputs import TOLERANCE, Limits
from linefill.rewrite.running import Bench
from linefill.rewrite.traits import Traits
from linefill.rewrite.trial_data import buffers_of
from linefill.rewrite.verdict import Answer, Verdict

__all__ = ["Answer", "Reference", "Unaligned", "Verdict", "is_same_launch"]

BUDGET_LANE_INSTRUCTIONS = 300_000_000  # for one run; a launch that needs more is compared in windows
OVERRUN = 20  # times the budget, at which a run is given up
WHOLE_LANE_INSTRUCTIONS = 12_000_000_000  # the same, for a comparison bit for bit
MOST_BUFFER_BYTES = 2 << 30  # in all; the check holds up to three copies of an output
UNLIMITED = 1 << 62


class Unaligned(NamedTuple):
    """Budgets for variants that a user wrote, whose ids may stand for other work. In lane instructions."""

    budget: int  # a launch that needs more is compared in windows
    whole_budget: int  # for the whole run that decides, if the windows do not


class Reference:
    """A launch as given, to compare variants with. Its data and whole runs are kept for the next variant.

    `bit_for_bit` allows no rounding and no sample of the work-items, so ids may stand for other work.
    `limits` replace the rounding that is allowed otherwise.
    """

    def __init__(
        self,
        given: Launch,
        kernels: Kernels,
        settings: Settings,
        bit_for_bit: bool = False,
        limits: Limits | None = None,
        unaligned: Unaligned | None = None,
    ) -> None:
        self._limits = limits
        self._unaligned = Unaligned(UNLIMITED, UNLIMITED) if unaligned and settings.exact else unaligned
        self._given, self._bit_for_bit = given, bit_for_bit
        budget = WHOLE_LANE_INSTRUCTIONS if bit_for_bit else BUDGET_LANE_INSTRUCTIONS
        self._budget = UNLIMITED if settings.exact else unaligned.whole_budget if unaligned else budget
        self._most_bytes = UNLIMITED if settings.exact else MOST_BUFFER_BYTES
        self._bench = Bench(kernels, settings.runaway_limit, OVERRUN * self._budget)
        self._data_sets: dict[object, DataSet] = {}

    @cached_property
    def traits(self) -> Traits:
        return self._bench.traits(self._given)

    def traits_of(self, variant: Launch) -> Traits:
        is_given_kernel = (variant.source, variant.signature) == (self._given.source, self._given.signature)
        return self.traits if is_given_kernel else self._bench.traits(variant)

    def compare(self, *parts: Launch, reorders: bool = False) -> Verdict:
        """The variant is one launch, or several that run in turn on the same buffers.

        It may have another range, source, scalars and __local sizes. Its buffers get the given launch's data.
        If it `reorders` sums, floats may differ by TOLERANCE.
        """
        is_evident = self.traits.ignores_shape and len(parts) == 1 and _only_reshapes(self._given, parts[0])
        if is_evident and not (self._bit_for_bit and self.traits.uses_atomic_results):
            return Verdict(Answer.SAME, "the kernel cannot tell which work-items share a group")
        if not all(_has_buffers_of(self._given, part) for part in parts):
            return Verdict(Answer.UNKNOWN, "the two have different buffers", is_suspect=True)
        try:
            traits = [self.traits, *map(self.traits_of, parts)]
            if obstacle := self._obstacle(parts, traits):
                return Verdict(Answer.UNKNOWN, obstacle)
            comparison = Comparison(self._given, parts, traits, self._bench, self._bit_for_bit)
            comparison.limits = TOLERANCE if reorders else self._limits or comparison.limits
            return self._compare_runs(comparison)
        except InputError as error:
            return Verdict(Answer.UNKNOWN, error.message)

    def _obstacle(self, parts: Sequence[Launch], traits: Sequence[Traits]) -> str | None:
        pairs_ids = not (self._bit_for_bit or self._unaligned)
        if pairs_ids and any(len(p.global_size) != len(self._given.global_size) for p in parts):
            return "the two ranges have different dimensions"
        if any(one.writes_variables for one in traits):
            return "the kernel writes a program-scope variable"
        if not any(one.written or one.prints for one in traits):
            return "the kernel has no output"
        return None

    def _compare_runs(self, comparison: Comparison) -> Verdict:
        """Noise shows most. The launch's own data follows if the user gave any, or if noise fell short."""
        has_users_data = any(
            not buffer.made_up for name, buffer in buffers_of(self._given).items() if name in self.traits.read
        )
        ran = set()
        for fill in (trial_data.with_noise, trial_data.with_own_data):
            try:
                if verdict := self._run_on(comparison, fill):
                    return verdict
                ran.add(fill)
            except UnusableDataError as error:
                if fill is trial_data.with_own_data and not comparison.has_run:
                    return Verdict(Answer.UNKNOWN, str(error))
                comparison.note(str(error))
            if comparison.verdict().is_same and not (has_users_data or self._bit_for_bit):
                break
        kept = trial_data.inputs_without_noise(self._given, self.traits)
        verdict = replace(
            comparison.verdict(),
            kept=kept,
            ran_noise=trial_data.with_noise in ran and not (kept and self.traits.read <= set(kept)),
            ran_own_data=trial_data.with_own_data in ran,
        )
        if verdict.is_same and trial_data.has_steering_noise(self._given, self.traits):
            # Small indices miss most of a table. Larger ones can only refute, and only where they are legal.
            with suppress(UnusableDataError):
                return self._run_on(comparison, trial_data.with_wide_noise) or verdict
        return verdict

    def _run_on(self, comparison: Comparison, fill: Callable[[Launch, Traits], Launch]) -> Verdict | None:
        if self._unaligned:
            return comparison.run_unaligned_on(self._data_set(fill), *self._unaligned)
        return comparison.run_on(self._data_set(fill), self._budget)

    def _data_set(self, fill: Callable[[Launch, Traits], Launch]) -> DataSet:
        if fill not in self._data_sets:
            self._data_sets[fill] = DataSet(
                fill(self._given, self.traits), self.traits, self._bench, self._most_bytes
            )
        return self._data_sets[fill]


def _only_reshapes(given: Launch, variant: Launch) -> bool:
    return _work(given) == _work(replace(variant, local_size=given.local_size))


def is_same_launch(given: Launch, variant: Launch) -> bool:
    """But for its buffers' contents, and for what cannot reach the kernel."""
    return _work(given) == _work(variant)


def _work(launch: Launch) -> object:
    others = {name: a for name, a in launch.arguments.items() if name not in buffers_of(launch)}
    return _stated_sizes(launch), replace(
        launch, local_size_assumed=False, arguments=others, assumptions=(), params={}, name="", registers=None
    )


def _has_buffers_of(given: Launch, variant: Launch) -> bool:
    ours, theirs, names = _stated_sizes(given), _stated_sizes(variant), counterparts(given, variant)
    return len(ours) == len(theirs) and all(size == theirs[names[name]] for name, size in ours.items())


def _stated_sizes(launch: Launch) -> dict[str, int | None]:
    buffers = buffers_of(launch)
    return {name: None if buffer.size_assumed else buffer.size_bytes for name, buffer in buffers.items()}
