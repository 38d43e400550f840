"""Simulates each distinct piece of work once for each start, and keeps the results without the data."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from linefill import analysis
from linefill.backend.schedule import Schedule
from linefill.executor import Machine
from linefill.ir.analyses.recurrences import recurrent_sites
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.launch import Launch
from linefill.model.profile import Profile, SiteProfile
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.simulator import Counters, simulate, simulate_small
from linefill.studies.sequence.repeats import Key
from linefill.studies.sequence.uses import Course, guessed_uses, simulated_uses, sites_by_owner

NEAR = 0.08  # two starts share a simulation if they differ by less than this share of the bytes read
MOST_STARTS = 6  # for one piece of work; then the nearest serves
ALIKE = 1.02  # launches whose times and counts agree to this factor share a row
PROBE_EFFORT = 0.08  # of the usual: a sample that tells whether other scalars or data changed the work
MOST_EXECUTED = 1e9  # lanes' instructions, which run in under half of a sample's time
ADVICE_GROWTH = 2  # a kernel gets findings again for a launch that takes this many times as long

Compiled = tuple[Kernel, Launch]
Found = Mapping[str, float]  # by buffer, the bytes that the L2 holds
Figures = tuple[float, ...]  # of a simulation, by which it is told from another


@dataclass(eq=False)
class Outcome:
    """One simulation."""

    profile: Profile
    figures: Figures
    lacking: dict[str, float]  # for each buffer that it reads, the bytes that were not in the L2
    cached_bytes: float
    sites: dict[str, list[SiteProfile]]  # by the argument that owns their memory
    has_barrier: bool
    is_steered: bool  # by data, so that other data could make it use other bytes
    recurrent: frozenset[str]  # arguments that it uses in a loop such as a sum's or a scan's

    @cached_property
    def may_read(self) -> list[str]:
        """Whether or not the groups that were simulated did."""
        return [name for name, sites in self.sites.items() if any(site.kind != "store" for site in sites)]

    @cached_property
    def may_write(self) -> list[str]:
        return [name for name, sites in self.sites.items() if any(site.kind != "load" for site in sites)]


@dataclass(eq=False)
class Work:
    """The launches with one key."""

    course: Course
    outcomes: list[Outcome]  # shared with other keys that turned out to be alike
    is_probed: bool = False  # a small sample is all that says they are
    is_advised: bool = False


@dataclass
class _Family:
    """Launches that differ only in scalars and data."""

    works: list[Work] = field(default_factory=list)  # with outcomes of their own
    probes: list[tuple[Figures, Work]] = field(default_factory=list)
    schedule: Schedule | None = None
    is_costly: bool = False  # to simulate
    is_variant: bool = False  # of a kernel that is being tuned, where most are slow on purpose


class Timings:
    def __init__(self, device: Device, settings: Settings, progress: Progress, advises_all: bool) -> None:
        self._device, self._settings, self._progress = device, settings, progress
        self._advises_all = advises_all
        self._works: dict[Key, Work] = {}
        self._families: defaultdict[Hashable, _Family] = defaultdict(_Family)
        self._advised_ns: dict[str, float] = {}

    def work(
        self, key: Key, compiled: Compiled, foresee: Callable[[Course], Found], is_variant: bool
    ) -> Work:
        """`foresee` tells what a course would find in the L2 now."""
        if key not in self._works:
            family = self._families[key.family]
            family.is_variant = is_variant and not family.works
            guess = family.works[-1].course if family.works else self._first_guess(compiled[1])
            self._works[key] = self._new_work(family, compiled, self._held(guess, foresee(guess)))
        return self._works[key]

    def outcome(self, work: Work, found: Found, compiled: Callable[[], Compiled]) -> Outcome:
        lacking = self._lacking(work.course, found)
        nearest = min(work.outcomes, key=lambda outcome: _distance(outcome, lacking))
        if (
            _is_near(nearest, lacking, work.course)
            or len(work.outcomes) >= MOST_STARTS
            or nearest.profile.untimed
        ):
            return nearest
        evidence = self._examine(compiled(), self._held(work.course, found))
        work.outcomes.append(self._outcome(evidence, work.course, lacking, work.is_advised))
        return work.outcomes[-1]

    def _new_work(self, family: _Family, compiled: Compiled, held: dict[str, float]) -> Work:
        """A look that makes no profile comes first, since most new scalars and data change nothing."""
        probe, settings = None, replace(self._settings, lacking=tuple(held.items()))
        if family.schedule and not family.is_costly:
            look = simulate_small(family.schedule, compiled[1], self._device, settings, self._progress)
            if look and (alike := self._alike(family, look, held)):
                return alike
        elif family.schedule and not settings.exact:
            small = replace(settings, effort=settings.effort * PROBE_EFFORT, lacking=())
            counters = simulate(*compiled, self._device, small, self._progress, None, family.schedule)
            probe = *_figures(counters), self._executed(counters)
            if like := next((work for seen, work in family.probes if _agree(seen, probe)), None):
                return replace(like, course=self._course(counters), is_probed=True)
        evidence = self._examine(compiled, held)
        counters = evidence.simulation
        family.schedule = None if evidence.profile.untimed else counters.schedule
        family.is_costly = counters.effort > 2 * PROBE_EFFORT * settings.effort
        work = self._alike(family, counters, held) or self._first_of_its_kind(family, evidence, held)
        if probe:
            family.probes.append((probe, work))
        return work

    def _executed(self, sample: Counters) -> float:
        """The whole launch's instructions, or 0 if they are too many: a probe misses a few long groups."""
        if sample.warp_instructions * sample.warp_width > MOST_EXECUTED:
            return 0
        machine = Machine(sample.kernel, sample.launch, self._device, self._settings.runaway_limit)
        for done in machine.execute_all():
            self._progress("Counting instructions", done)
            if machine.lanes_spent > 2 * MOST_EXECUTED:
                break
        return machine.lanes_spent

    def _alike(self, family: _Family, counters: Counters, held: Mapping[str, float]) -> Work | None:
        course, figures = self._course(counters), _figures(counters)
        lacking = _as_simulated(course, held)
        for work in reversed(family.works):
            if any(_agree(o.figures, figures) and _is_near(o, lacking, course) for o in work.outcomes):
                return replace(work, course=course)
        return None

    def _first_of_its_kind(
        self, family: _Family, evidence: analysis.Evidence, held: Mapping[str, float]
    ) -> Work:
        course, name, time_ns = (
            self._course(evidence.simulation),
            evidence.profile.launch.kernel,
            evidence.profile.time_ns,
        )
        has_grown = time_ns > ADVICE_GROWTH * self._advised_ns.get(name, 0)
        if is_advised := self._advises_all or (has_grown and not family.is_variant):
            self._advised_ns[name] = time_ns
        outcome = self._outcome(evidence, course, _as_simulated(course, held), is_advised)
        family.works.append(Work(course, [outcome], is_advised=is_advised))
        return family.works[-1]

    def _first_guess(self, launch: Launch) -> Course:
        return Course(guessed_uses(launch, self._device), self._device)

    def _course(self, counters: Counters) -> Course:
        return Course(simulated_uses(counters, self._device), self._device)

    def _lacking(self, course: Course, found: Found) -> dict[str, float]:
        """With --warm, each launch starts as that says, whatever came before."""
        shares = {use.name: min(found[use.name] / use.touched_bytes, 1) for use in course.uses}
        return {
            use.name: round(use.read_bytes * (1 - shares[use.name] * (not self._settings.warm)))
            for use in course.uses
            if use.read_bytes
        }

    def _held(self, course: Course, found: Found) -> dict[str, float]:
        """The same, for just the buffers of which the L2 holds enough to matter."""
        reads = {use.name: use.read_bytes for use in course.uses}
        lacking = self._lacking(course, found)
        return {name: size for name, size in lacking.items() if size < (1 - NEAR / 2) * reads[name]}

    def _examine(self, compiled: Compiled, held: Mapping[str, float]) -> analysis.Evidence:
        settings = replace(self._settings, lacking=tuple(held.items()))
        return analysis.examine(*compiled, self._device, settings, self._progress)

    def _outcome(
        self, evidence: analysis.Evidence, course: Course, lacking: dict[str, float], is_advised: bool
    ) -> Outcome:
        profile, counters = (
            analysis.advised(evidence, is_advised and self._settings.findings),
            evidence.simulation,
        )
        cached_bytes = max(sum(use.read_bytes for use in course.uses) - sum(lacking.values()), 0)
        kernel, numbers = counters.kernel, sites_by_owner(counters)
        recurrent = recurrent_sites(kernel.function)
        return Outcome(
            profile,
            _figures(counters),
            lacking,
            cached_bytes,
            {name: [profile.sites[at] for at in own] for name, own in numbers.items()},
            kernel.has_barrier,
            bool(kernel.branch_buffers or kernel.address_buffers),
            frozenset(name for name, own in numbers.items() if not recurrent.isdisjoint(own)),
        )


def _as_simulated(course: Course, held: Mapping[str, float]) -> dict[str, float]:
    """What the L2 lacked in a simulation that was told `held`, going by a guess at its course."""
    return {
        use.name: min(held.get(use.name, use.read_bytes), use.read_bytes)
        for use in course.uses
        if use.read_bytes
    }


def _distance(outcome: Outcome, lacking: Mapping[str, float]) -> float:
    return sum(abs(outcome.lacking.get(name, size) - size) for name, size in lacking.items())


def _is_near(outcome: Outcome, lacking: Mapping[str, float], course: Course) -> bool:
    return _distance(outcome, lacking) <= NEAR * sum(use.read_bytes for use in course.uses)


def _figures(counters: Counters) -> Figures:
    traffic = sum(site.l2_read_bytes + site.l2_write_bytes for site in counters.sites)
    return counters.time_ns, counters.warp_instructions, traffic, len(counters.faults)


def _agree(one: Figures, other: Figures) -> bool:
    return all(max(pair) <= ALIKE * min(pair) for pair in zip(one, other, strict=True))
