"""Takes the rewrites in stages. Of each stage's proposals the quickest is kept, if its gain is clear."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING

from linefill import analysis
from linefill.backend.scheduling import schedule
from linefill.compilation import Kernels
from linefill.launch import check_legal
from linefill.model.certainty import speed_of
from linefill.model.errors import InputError
from linefill.model.kernel import Source
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.optimization import stages
from linefill.optimization.checking import Checker
from linefill.optimization.gains import asks_less_of_every_unit, only_streams
from linefill.optimization.measuring import RealDevice, is_clearly_quicker
from linefill.optimization.stages import Chain, Chains, Route, Stage, unchanged
from linefill.rewrite.room import with_room_for
from linefill.rewrite.source.editing import CannotRewriteError, require
from linefill.rewrite.source.subject import integer_arguments
from linefill.rewrite.variant import Variant

if TYPE_CHECKING:
    from linefill.hardware.timing import Timing

SCREENING_EFFORT = 0.04
PROMISING = 1.06  # on the small sample; less is within its noise, and could not stand clear of the doubt
LINK_COST = 1.02  # what each further rewrite in a chain must earn, since it lengthens the diff
FINALISTS, MEASURED_FINALISTS = 2, 3
HOPELESS = 3  # a route that is so many times slower than another will not catch up


@dataclass(frozen=True)
class Point:
    """A variant on the search's path, and the step that led to it."""

    variant: Variant
    profile: Profile
    step: Chain | None = None
    timing: "Timing | None" = None

    @property
    def time_ns(self) -> float:
        return (self.timing or self.profile).time_ns


class Search:
    def __init__(
        self,
        kernels: Kernels,
        settings: Settings,
        others: Sequence[Launch],
        progress: Progress,
        registers: int,
    ) -> None:
        """No variant is taken to need fewer than `registers`."""
        self._registers, self._chains = registers, Chains()
        self._kernels, self._device, self._others, self._progress = kernels, kernels.device, others, progress
        self._settings = replace(settings, findings=False)
        self._screening = replace(self._settings, exact=False, effort=min(settings.effort, SCREENING_EFFORT))
        self._profiles: dict[object, Profile | None] = {}
        self._doubted: dict[str, str] = {}  # by rewrite, why it was passed over
        self._estimates: dict[Source, int] = {}  # of registers
        self._stages_done = 0

    def path(
        self, start: Point, checker: Checker, real: RealDevice | None, reorder_sums: bool
    ) -> list[Point]:
        self._checker, self._real = checker, real
        opening, waiting = self._followed([start], None, stages.OPENING)
        base = waiting or unchanged(opening[-1].variant)
        routes = [*stages.ROUTES, *(stages.REORDERING_ROUTES if reorder_sums else ())]
        outlooks: list[tuple[float, Route]] = []
        for route in reversed(routes):  # the general one is the dearest, and is cut short where it lags
            rival_ns = inf if real else min((time_ns for time_ns, _ in outlooks), default=inf)
            outlooks.append((self._outlook_ns(route, base, rival_ns), route))
        best = opening, waiting
        for outlook_ns, route in sorted(outlooks, key=lambda pair: pair[0]):
            if outlook_ns < inf and (real or outlook_ns * PROMISING < self._screened_ns(best[0][-1].variant)):
                found = self._followed(opening, waiting, route)
                best = min(found, best, key=lambda pair: pair[0][-1].time_ns)
        return self._followed(*best, stages.CLOSING)[0]

    def notes(self, path: Sequence[Point]) -> list[str]:
        taken = {rewrite for point in path if point.step for rewrite in point.step.rewrites}
        return [
            f"Not taken: {name}, {why}."
            for name, why in self._doubted.items()
            if not taken >= set(name.split("+"))
        ]

    def profile(self, launch: Launch) -> Profile:
        return analysis.analyze(self._kernels.of(launch), launch, self._device, self._settings)

    def _followed(
        self, path: list[Point], waiting: Chain | None, route: Route
    ) -> tuple[list[Point], Chain | None]:
        """A chain whose gain is not clear waits, and is taken if later rewrites make it so."""
        for stage in route:
            current = path[-1]
            if not self._real and only_streams(current.profile):
                break
            leaders = self._leaders(stage, [unchanged(current.variant), *filter(None, [waiting])])
            if point := (self._measured if self._real else self._clear)(leaders, current):
                path, waiting = [*path, point], None
            elif leaders and self._cost_ns(leaders[0]) * PROMISING < self._cost_ns(
                waiting or unchanged(current.variant)
            ):
                waiting = leaders[0]
        return path, waiting

    def _outlook_ns(self, route: Route, start: Chain, rival_ns: float) -> float:
        """Where the route leads, on the small sample alone. Infinite if nothing in it applies."""
        chain, applies = start, False
        for stage in route:
            profile = self._simulated(chain.variant.launch, self._screening)
            if not self._real and profile and only_streams(profile):
                break
            leaders = self._leaders(stage, [chain])
            is_entry = not applies and route not in stages.ROUTES[:1]  # which may pay only by what follows
            applies |= bool(leaders)
            if leaders and (is_entry or self._cost_ns(leaders[0]) * PROMISING < self._cost_ns(chain)):
                chain = leaders[0]
            if not applies and is_entry:
                break
            if self._screened_ns(chain.variant) > rival_ns * HOPELESS:
                break
        return self._screened_ns(chain.variant) if applies else inf

    def _leaders(self, stage: Stage, starts: Sequence[Chain]) -> list[Chain]:
        """The quickest on a small sample first."""
        self._stages_done += 1
        last = dict.fromkeys(chain.rpartition("+")[2].removesuffix("?") for chain in stage)
        self._progress(
            f"Trying {', '.join(last)}", self._stages_done / (self._stages_done + len(stages.OPENING))
        )
        fitted = (self._fitted(chain) for start in starts for chain in self._chains.of(stage, start))
        found = [chain for chain in fitted if chain and self._suits_others(chain.variant)]
        distinct = {
            _key(chain.variant.launch): chain for chain in sorted(found, key=lambda c: -len(c.rewrites))
        }
        return sorted((chain for chain in distinct.values() if self._cost_ns(chain) < inf), key=self._cost_ns)

    def _fitted(self, chain: Chain) -> Chain | None:
        """In smaller groups if need be, since a driver allows a kernel with many registers only those."""
        variant = chain.variant
        with suppress(InputError, CannotRewriteError):
            if variant.source not in self._estimates:
                self._estimates[variant.source] = schedule(
                    self._kernels.of(variant.launch), self._device
                ).registers
            fitted = with_room_for(variant, max(self._estimates[variant.source], self._registers))
            require(fitted is variant or chain.rewrites[-1] != "local-size")
            return chain._replace(proposal=replace(chain.proposal, variant=fitted))
        return None

    def _suits_others(self, variant: Variant) -> bool:
        given = integer_arguments(variant.given)
        return all(
            variant.carried_to(other)
            and all(integer_arguments(other)[n] == given[n] for n in variant.favoured)
            for other in self._others
        )

    def _clear(self, leaders: list[Chain], current: Point) -> Point | None:
        small_ns = self._screened_ns(current.variant)  # so that the small sample's bias cancels
        baseline_ns = small_ns if small_ns < inf else current.profile.time_ns
        for chain in leaders[:FINALISTS]:
            is_promising = self._screened_ns(chain.variant) * PROMISING <= baseline_ns
            if is_promising and (profile := self._simulated(chain.variant.launch, self._settings)):
                speed = speed_of(profile, current.profile)
                is_clear = not speed.tie or asks_less_of_every_unit(profile, current.profile)
                if speed.factor > 1 and is_clear and not speed.rests_on:
                    return Point(chain.variant, profile, chain)
                if speed.factor > 1 and speed.rests_on:
                    why = f"whose {speed.factor:.2f}x rests on a guess: {speed.rests_on}"
                    self._doubted.setdefault(chain.id, why)
        return None

    def _measured(self, leaders: list[Chain], current: Point) -> Point | None:
        """Only what passes the checks reaches the device, where a fault could hang it."""
        assert self._real
        best, to_beat = None, current.timing or self._real.before
        for chain in leaders[:MEASURED_FINALISTS]:
            timing = self._checker.check(chain.variant).objection or self._real.time(chain.variant)
            if isinstance(timing, str):
                self._doubted.setdefault(chain.id, f"since {timing}")
            elif is_clearly_quicker(timing, to_beat):
                best, to_beat = chain, timing
        profile = self._simulated(best.variant.launch, self._settings) if best else None
        return Point(best.variant, profile, best, to_beat) if best and profile else None

    def _cost_ns(self, chain: Chain) -> float:
        return self._screened_ns(chain.variant) * LINK_COST ** len(chain.rewrites)

    def _screened_ns(self, variant: Variant) -> float:
        profile = self._simulated(variant.launch, self._screening)
        return max(profile.time_ns, 1) if profile else inf

    def _simulated(self, launch: Launch, settings: Settings) -> Profile | None:
        """None if it has a fault, or if the device might refuse it."""
        key = _key(launch)
        if (small := self._profiles.get((key, self._screening))) and not small.sampled:
            return small
        if (key, settings) not in self._profiles:
            self._profiles[key, settings] = self._legal_profile(launch, settings)
        return self._profiles[key, settings]

    def _legal_profile(self, launch: Launch, settings: Settings) -> Profile | None:
        try:
            kernel = self._kernels.of(launch)
            check_legal(launch, self._device, kernel.local_bytes)
            profile = analysis.analyze(kernel, launch, self._device, settings)
        except InputError:
            return None
        return None if profile.faults else profile


def _key(launch: Launch) -> object:
    return launch.source, launch.global_size, launch.local_size
