"""`tune`: which combinations and shapes are tried, and the study that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import structs

from linefill.launch import Request, describe, readable_entries
from linefill.launch.formulas import names_in, resolve_params
from linefill.launch.ranges import range_items
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.quantities import counted
from linefill.model.settings import Settings
from linefill.model.study import Tuning
from linefill.studies.candidates import Candidate
from linefill.studies.contest import FINALISTS, Contest
from linefill.studies.entries import Entries
from linefill.studies.evolution import evolve
from linefill.studies.outputs import SAME_OUTPUT, OutputRule
from linefill.studies.space import Space
from linefill.studies.standings import standings
from linefill.studies.trials import label_of, require_one
from linefill.studies.variations import (
    DEVICE_PREFIX,
    KERNEL,
    LOCAL,
    MOST_TRIALS,
    Variant,
    Variations,
)
from linefill.studies.workers import Workers

if TYPE_CHECKING:
    from linefill.hardware.timing import Stopwatch

BUDGET = 300  # combinations
COMPARED_LEADERS = 15  # as many as a terminal shows
ADVISED_ROWS = 64  # findings cost several simulations for each
RESHAPED_LEADERS = 3  # where there are too many combinations to try the shapes of each


@dataclass(frozen=True)
class Search:
    where: Sequence[str] = ()
    budget: int | None = None  # the most combinations to try
    outputs: OutputRule = SAME_OUTPUT

    def __post_init__(self) -> None:
        if self.budget is not None and not 1 <= self.budget <= MOST_TRIALS:
            raise InputError(f"the budget is {self.budget:,}", f"Give one from 1 to {MOST_TRIALS:,}.")


EVERYTHING = Search()


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the rows that the search had by then."""

    def __init__(self, study: Tuning) -> None:
        super().__init__()
        self.study = study


def tune(
    request: Request,
    device: Device,
    variations: Variations,
    settings: Settings,
    workers: Workers,
    stopwatch: "Stopwatch | None" = None,
    search: Search = EVERYTHING,
) -> Tuning:
    """With a stopwatch, the finalists are timed on its device and ranked by those times."""
    if stopwatch and any(name.startswith(DEVICE_PREFIX) for name in variations):
        raise InputError("--measure cannot vary a real device's parameters", "Use sweep for those.")
    tuner = _Tuner(Variant(request, device, {}, label_of(request)), variations, settings, workers, search)
    try:
        study = tuner.run(stopwatch)
    except KeyboardInterrupt:
        interrupt = Interrupted(tuner.so_far())
        if kept := len(tuner.contest.journal):
            interrupt.add_note(f"Kept {counted(kept, 'result')}. Run the same again to go on from there.")
        raise interrupt from None
    if not tuner.is_partial:
        tuner.contest.journal.clear()
    return study


class _Tuner:
    def __init__(
        self, given: Variant, variations: Variations, settings: Settings, workers: Workers, search: Search
    ) -> None:
        self._given, self._variations, self._search = given, variations, search
        self._settings = settings
        description = describe(given.request)
        self._params = readable_entries(description)
        self._space = Space(variations, search.where, self._params, given.device.warp_width)
        is_large = search.where or len(self._space) > MOST_TRIALS
        self._budget = search.budget or (BUDGET if is_large else MOST_TRIALS)
        self.is_partial = len(self._space) > self._budget
        sides = range_items(local.value) if (local := description.settings.get(LOCAL)) else []
        read = self._space.read_by(name for side in sides for name in names_in(side))
        sets_shape = not read.union([LOCAL]).isdisjoint(variations)
        self.contest, self._notes = Contest(settings, search.outputs, workers), list[str]()
        self._entries = Entries(given, self.contest, sets_shape, self._notes)

    def run(self, stopwatch: "Stopwatch | None") -> Tuning:
        contest, entries = self.contest, self._entries
        entries.refer_to_given()
        if self.is_partial:
            self._evolve()
        else:
            self._try_all()
        pick = contest.decide(given := entries.given_row())
        is_any_ruled_out = any(one.is_ruled_out for one in contest.candidates)
        if not pick and not given and is_any_ruled_out and (given := entries.add_given()):
            pick = contest.decide(given)
        if pick and self.is_partial:
            contest.leaders(COMPARED_LEADERS)
        if self._settings.findings:
            self._advise(pick, given)
        return standings(contest, pick, given, stopwatch, self._notes)

    def so_far(self) -> Tuning:
        study = standings(self.contest, None, self._entries.given_row(), None, [])
        return structs.replace(study, interrupted=True)

    def _advise(self, pick: Candidate | None, given: Candidate | None) -> None:
        sound = [one for one in self.contest.candidates if one.profile and not one.is_faulty]
        sound.sort(key=lambda one: (one is not pick and one is not given, one.time_ns))
        self.contest.advise(sound[:ADVISED_ROWS])
        if len(sound) > ADVISED_ROWS:
            self._notes.append(f"Findings were looked for only in the best {ADVISED_ROWS} rows.")

    def _try_all(self) -> None:
        contest, entries, count = self.contest, self._entries, len(self._space)
        starts = entries.add_starts([self._space[number] for number in range(count)], "Compiling")
        self._require_one()
        of_first = entries.shapes_of([one for one in starts if one.launch][:1])
        launches = count * (1 + sum(map(len, of_first.values())))
        is_few = self._settings.exact or launches <= FINALISTS + 2
        simulate, task = (contest.analyse, "Analysing") if is_few else (contest.screen, "Screening")
        simulate(starts, task)
        self._require_one()
        contest.compare_outputs(starts)
        if launches <= MOST_TRIALS:
            shapes = of_first | entries.shapes_of([one for one in starts if one not in of_first])
        else:
            shapes = self._shapes_of_leaders()
        simulate(entries.add_shapes(shapes), task)

    def _evolve(self) -> None:
        contest, entries = self.contest, self._entries

        def times_ns(numbers: Sequence[int]) -> list[float]:
            task = f"Searching, {len(contest.candidates)} of {self._budget} tried. The next"
            batch = entries.add_starts([self._space[number] for number in numbers], task)
            contest.screen(batch, task, is_estimate=True)
            if len(batch) > 1 and len({str(one.result) for one in batch if not one.profile}) == 1:
                self._require_one()  # if all fail alike, the values are not the cause
            contest.leaders(1)  # one that is quick because it skips work must not lead the search
            return [one.time_ns for one in batch]

        first: int | None = 0  # it may be the reference, which is not to be left to chance
        if given := entries.given_launch:
            values = resolve_params(self._params, self._given.device.warp_width)
            first = self._space.find({**values, KERNEL: given.signature.name})
        evolve(self._space.points, times_ns, self._budget, first)
        self._require_one()
        self._notes.append(
            f"Searched {self._budget:,} of {len(self._space):,} combinations, so a faster one may be missed. "
            "A larger --budget goes on from here."
        )
        contest.screen(entries.add_shapes(self._shapes_of_leaders()), "Screening")

    def _require_one(self) -> None:
        require_one([one.result for one in self.contest.candidates])

    def _shapes_of_leaders(self) -> dict[Candidate, list[Candidate]]:
        if self._entries.sets_shape:
            return {}
        self._notes.append(f"Other local sizes were tried only for the best {RESHAPED_LEADERS} combinations.")
        return self._entries.shapes_of(self.contest.leaders(RESHAPED_LEADERS))
