"""What `tune` tries: a launch for each combination of the varied values, and other shapes of it."""

from dataclasses import dataclass, replace
from math import inf

from msgspec import structs

from linefill.compilation import Kernels
from linefill.launch import build_launch, check_legal, legal_local_size
from linefill.model.errors import IllegalLaunchError, InputError
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.quantities import shape_text
from linefill.model.study import Trial
from linefill.rewrite.equivalence import Answer, Verdict
from linefill.studies.outputs import FAULTY, IDENTICAL, with_verdict
from linefill.studies.rounding import can_be_tested, guarded_axes, rounded_up
from linefill.studies.shapes import promising_shapes
from linefill.studies.trials import trial_of
from linefill.studies.variations import GLOBAL, LOCAL, Variant

ALL_AXES = frozenset(range(3))


@dataclass(eq=False)
class Candidate:
    """A launch, and what is known of it so far."""

    variant: Variant
    launch: Launch | None  # its kernel is not compiled yet, so the device may still refuse it
    result: Profile | InputError | None = None
    is_final: bool = False  # the result is what `analyze` gives
    start: "Candidate | None" = None  # of which it is another shape; its verdict is against that
    verdict: Verdict | None = None
    is_settled: bool = False  # no longer check could change the verdict

    @property
    def profile(self) -> Profile | None:
        return self.result if isinstance(self.result, Profile) else None

    @property
    def is_faulty(self) -> bool:
        return self.profile is not None and not self.profile.is_sound

    @property
    def is_in_doubt(self) -> bool:
        """Whether a comparison of its output has failed to show that it is the same."""
        return bool((self.start and self.start.is_in_doubt) or (self.verdict and not self.verdict.is_same))

    @property
    def is_ruled_out(self) -> bool:
        if self.start:
            return self.start.is_ruled_out or self.start.is_faulty
        return self.is_in_doubt and self.is_settled

    @property
    def time_ns(self) -> float:
        """Infinite if it cannot be the pick."""
        return (
            self.profile.time_ns if self.profile and self.profile.is_sound and not self.is_ruled_out else inf
        )

    @property
    def may_run(self) -> bool:
        """Whether nothing is known against it."""
        return self.time_ns < inf or (self.result is None and not self.is_ruled_out)

    def trial(self, is_compared: bool) -> Trial:
        """`is_compared` is false if the outputs of different values may differ."""
        assert self.result is not None
        trial = trial_of(self.variant, self.result)
        if not self.profile:
            return trial
        trial = structs.replace(trial, ruled_out=self.is_in_doubt or self.is_ruled_out)
        verdict = self.verdict if is_compared else None
        if self.start and (inherited := self.start.verdict) is not IDENTICAL:
            # The weaker of the two links speaks for both.
            is_own_weaker = verdict and verdict.is_sampled and inherited and inherited.is_same
            verdict = verdict if is_own_weaker else inherited
        if self.start and self.start.is_faulty:
            verdict = Verdict(Answer.UNKNOWN, "it computes what a shape with a fault does")
        return with_verdict(trial, FAULTY if self.profile.faults and is_compared else verdict)


class Builder:
    """Makes candidates without compiling their kernels, which is left to the workers."""

    def __init__(self) -> None:
        self._kernels: Kernels | None = None

    def runnable(self, variant: Variant) -> Launch:
        """For the executor, whether or not the device would take it."""
        return self._in_whole_groups(variant, self._unchecked(variant), None)[1]

    def _unchecked(self, variant: Variant) -> Launch:
        if self._kernels is None or self._kernels.device != variant.device:
            self._kernels = Kernels(variant.device)
        return build_launch(variant.request, variant.device, self._kernels.signatures, must_be_legal=False)

    def build(self, variant: Variant, guarded: frozenset[int] | None = None) -> Candidate:
        """A global size that is not whole groups is rounded up along the `guarded` axes."""
        try:
            launch = self._unchecked(variant)
            shown = {LOCAL: shape_text(launch.local_size)} | variant.values
            variant = replace(variant, values=shown)
            if not legal_local_size(launch, variant.device, launch.local_size):
                variant, launch = self._in_whole_groups(variant, launch, guarded)
            check_legal(launch, variant.device)
        except InputError as error:
            return Candidate(variant, None, error, is_final=True)
        return Candidate(variant, launch)

    def rounded_anyway(self, refused: Candidate) -> Candidate | None:
        """In whole groups though no guard was found, if the device has nothing else against it."""
        if not isinstance(refused.result, IllegalLaunchError):
            return None
        rounded = self.build(refused.variant, ALL_AXES)
        return rounded if rounded.launch and can_be_tested(rounded.launch, rounded.variant.device) else None

    def _in_whole_groups(
        self, variant: Variant, launch: Launch, guarded: frozenset[int] | None
    ) -> tuple[Variant, Launch]:
        """The arguments stay as they are, even those whose size was taken from the global size."""
        if not launch.has_short_groups:
            return variant, launch
        guarded = guarded_axes(launch, variant.device) if guarded is None else guarded
        if (size := rounded_up(launch, launch.local_size, guarded)) == launch.global_size:
            return variant, launch
        shown = {LOCAL: shape_text(launch.local_size), GLOBAL: shape_text(size)} | variant.values
        return replace(variant, values=shown), replace(launch, global_size=size)

    def other_shapes(self, start: Candidate, guarded: frozenset[int]) -> list[Candidate]:
        if (launch := start.launch) is None:
            return []
        variant = start.variant
        values = {name: value for name, value in variant.values.items() if name not in (LOCAL, GLOBAL)}
        shapes = promising_shapes(self._unchecked(variant), variant.device, guarded)
        variants = [
            replace(variant, request=replace(variant.request, local_size=shape), values=values)
            for shape in shapes
            if shape != launch.local_size
        ]
        return [replace(self.build(one, guarded), start=start) for one in variants]
