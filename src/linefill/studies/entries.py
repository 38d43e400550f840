"""Who enters a contest: the launch as given, a start for each combination, and the starts' other shapes."""

from collections.abc import Sequence
from dataclasses import replace

from linefill.model.errors import IllegalLaunchError
from linefill.model.launch import Launch
from linefill.rewrite.equivalence import is_same_launch
from linefill.studies.candidates import Builder, Candidate
from linefill.studies.contest import Contest
from linefill.studies.rounding import growth_of
from linefill.studies.shapes import left_out_notes
from linefill.studies.trials import prepare
from linefill.studies.variations import Values, Variant, variant_of

Shapes = dict[Candidate, list[Candidate]]  # for each start, its others

ROUNDED_BY_TEST = (
    "No plain guard was found, but runs with a larger global size gave the same output. "
    "The rounded sizes hold for these arguments."
)
NOT_ROUNDED = (
    "Only shapes that divide the global size in dimension {} were tried, "
    "since a larger size was not shown to be safe."
)


class Entries:
    """`sets_shape` says that the varied values decide the local size. It adds to `notes`."""

    def __init__(self, given: Variant, contest: Contest, sets_shape: bool, notes: list[str]) -> None:
        self._given, self._contest, self.sets_shape, self._notes = given, contest, sets_shape, notes
        self._builder = Builder()
        self.given_launch: Launch | None = None  # if the device takes it
        self._refusal: IllegalLaunchError | None = None  # of the given shape, which the others then replace

    def refer_to_given(self) -> None:
        """It is the reference for outputs even if the device refuses it, since the executor can run it."""
        contest = self._contest
        (given,) = prepare([self._given], contest.workers.progress)
        reference = self.given_launch = given.launch if isinstance(given.launch, Launch) else None
        if isinstance(given.launch, IllegalLaunchError):
            self._notes.append(f"As given, {given.launch.message}.")
            self._refusal = None if self.sets_shape else given.launch
            reference = self._builder.runnable(self._given)
            if self.sets_shape and reference.has_short_groups:  # a tile would be filled in part
                reference = None
        if reference:
            contest.reference, contest.is_reference_given = Candidate(self._given, reference), True

    def given_row(self) -> Candidate | None:
        return next(filter(self._is_given, self._contest.candidates), None)

    def _is_given(self, one: Candidate) -> bool:
        if not (given := self.given_launch) or not one.launch or one.variant.device != self._given.device:
            return False
        same_params = all(one.launch.params.get(name) == value for name, value in given.params.items())
        return same_params and is_same_launch(given, one.launch)

    def add_given(self) -> Candidate | None:
        if not (self.given_launch and self._contest.is_reference_given):
            return None
        self._contest.candidates.append(given := self._builder.build(self._given))
        return given

    def add_starts(self, combinations: Sequence[Values], task: str) -> list[Candidate]:
        contest, given, first = self._contest, self._given, len(self._contest.candidates)
        request = replace(given.request, local_size="auto") if self._refusal else given.request
        for done, values in enumerate(combinations):
            contest.workers.progress(task, done / len(combinations))
            contest.candidates.append(
                self._builder.build(variant_of(request, given.device, values, given.label))
            )
        if self.sets_shape and (contest.reference or contest.first_sound()):
            self._round_by_test(first)
        return contest.candidates[first:]

    def _round_by_test(self, first: int) -> None:
        """A start that the device refuses for its global size is rounded up, if its output is then right."""
        candidates = self._contest.candidates
        places = range(first, len(candidates))
        rounded = {at: one for at in places if (one := self._builder.rounded_anyway(candidates[at]))}
        self._contest.compare_outputs(rounded.values())
        for at, one in rounded.items():
            if one.verdict and one.verdict.is_same:
                candidates[at] = one
                self._note(ROUNDED_BY_TEST)

    def shapes_of(self, starts: Sequence[Candidate]) -> Shapes:
        if self.sets_shape:
            return {}
        starts = [one for one in starts if one.launch and (self._refusal or not _is_lost(one))]
        growths = growth_of([*map(self._contest.job, starts)], self._contest.run)
        for growth in growths:
            if growth.tested:
                self._note(ROUNDED_BY_TEST)
            if growth.barred:
                self._note(NOT_ROUNDED.format(" and ".join(map(str, sorted(growth.barred)))))
        return {
            one: self._builder.other_shapes(one, growth.guarded | growth.tested)
            for one, growth in zip(starts, growths, strict=True)
        }

    def add_shapes(self, shapes: Shapes) -> list[Candidate]:
        """Those that compute the same as their start.

        If the device refuses the launch as given, a start has a local size that the user did not choose. Then
        it is checked too, and all are checked against the refused shape.
        """
        contest, families = self._contest, []
        for start, others in shapes.items():
            job = contest.job(start)
            if self._refusal:
                contest.candidates.remove(start)
                request = replace(start.variant.request, local_size=self._given.request.local_size)
                job = replace(job, launch=self._builder.runnable(replace(start.variant, request=request)))
                stand_in = Candidate(start.variant, job.launch)
                contest.compare_outputs([stand_in])
                families.append((job, [replace(one, start=stand_in) for one in (start, *others)]))
            elif not _is_lost(start):
                families.append((job, others))
        left_out = contest.same_shapes(families)
        self._notes += left_out_notes(left_out)
        if self._refusal and left_out and not any(one.launch for one in contest.candidates):
            raise IllegalLaunchError(
                f"{self._refusal.message}, and no legal local size was shown to compute the same: "
                f"{left_out[0].reason}",
                "Adapt the kernel and its sizes to a legal one, or list the sizes to try: "
                "--vary local=64,128 --allow-different-output.",
            )
        if shapes and not any(shapes.values()):
            self._notes.append("No other local size is legal and divides the global size.")
        return [one for one in contest.candidates if one.result is None]

    def _note(self, sentence: str) -> None:
        if sentence not in self._notes:
            self._notes.append(sentence)


def _is_lost(start: Candidate) -> bool:
    """Whether a shape that computes the same could not be the pick either."""
    return start.is_ruled_out or start.is_faulty
