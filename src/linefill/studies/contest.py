"""Ranks candidates: all on a small sample, then the leaders on a full one and with their outputs compared."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from math import inf

from msgspec import structs

from linefill import analysis, api
from linefill.analysis.findings import local_size
from linefill.analysis.profiling import profile_launch
from linefill.ir.kernel import Kernel
from linefill.made_up import with_telling_inputs
from linefill.model.device import Device
from linefill.model.errors import IllegalLaunchError, InputError
from linefill.model.launch import Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress
from linefill.model.settings import Settings
from linefill.rewrite.equivalence import Answer, Verdict
from linefill.studies.candidates import Candidate
from linefill.studies.journal import Journal
from linefill.studies.outputs import QUICK, THOROUGH, Check, OutputRule, Purpose, run_checks
from linefill.studies.workers import Job, Workers

SCREENING_EFFORT = 0.08
FINALISTS = 5
MOST_ITERATIONS = 4  # of full analyses; shapes that nearly tie could otherwise all take a turn at the top


class Contest:
    def __init__(self, settings: Settings, rule: OutputRule, workers: Workers) -> None:
        self.settings, self.rule, self.workers = replace(settings, findings=False), rule, workers
        self.journal = Journal()
        self.candidates: list[Candidate] = []
        self.reference: Candidate | None = None  # what outputs are compared with
        self.is_reference_given = False  # or else it is the first candidate that runs soundly

    def ranked(self) -> list[Candidate]:
        """Those that may be the pick, the fastest first."""
        return sorted((one for one in self.candidates if one.time_ns < inf), key=lambda one: one.time_ns)

    def job(self, candidate: Candidate) -> Job:
        assert candidate.launch is not None
        return Job(candidate.launch, candidate.variant.device, self.settings)

    def analyse(self, candidates: Iterable[Candidate], task: str) -> None:
        self._simulate(candidates, self.settings, task, is_estimate=False)

    def advise(self, candidates: Iterable[Candidate]) -> None:
        """Adds findings to their profiles, on the sample that each has had."""
        chosen = [one for one in dict.fromkeys(candidates) if one.profile and not one.is_faulty]
        settings = (self.settings if one.is_final else self._screening for one in chosen)
        tasks = [
            (partial(_profile, False), replace(self.job(one), settings=replace(own, findings=True)))
            for one, own in zip(chosen, settings, strict=True)
        ]
        for number, result in self.workers.as_done(tasks, "Advising"):
            if isinstance(result, Profile):
                # Other shapes are what the study has ranked.
                findings = tuple(finding for finding in result.findings if finding.id != local_size.ID)
                chosen[number].result = structs.replace(result, findings=findings)

    @property
    def _screening(self) -> Settings:
        return replace(self.settings, effort=self.settings.effort * SCREENING_EFFORT, exact=False)

    def screen(self, candidates: Iterable[Candidate], task: str, is_estimate: bool = False) -> None:
        """An estimate also leaves out the search for faults that the optimiser hides, a third of the time."""
        self._simulate(candidates, self._screening, task, is_estimate)

    def _simulate(
        self, candidates: Iterable[Candidate], settings: Settings, task: str, is_estimate: bool
    ) -> None:
        def settle(one: Candidate, result: Profile | InputError) -> None:
            one.result = result
            is_whole = not one.profile or not (one.profile.sampled or is_estimate)
            one.is_final = is_whole or settings == self.settings

        pending = []
        for one in dict.fromkeys(candidates):
            if not one.is_final:
                job = replace(self.job(one), settings=settings)
                if kept := self.journal.find(key := self.journal.key(job, is_estimate)):
                    settle(one, *kept)
                else:
                    pending.append((one, job, key))
        work = partial(_profile, is_estimate)
        for number, result in self.workers.as_done([(work, job) for _, job, _ in pending], task):
            one, _, key = pending[number]
            self.journal.keep(key, result)
            settle(one, result)

    def compare_outputs(self, candidates: Collection[Candidate], is_thorough: bool = False) -> None:
        """With the reference's. A shape has the output of its start, so that is what is compared."""
        starts = dict.fromkeys(one.start or one for one in candidates if one.may_run)
        pending = [one for one in starts if not one.is_settled and (one.verdict is None or is_thorough)]
        if self.rule.may_differ or not pending:
            return
        if self.reference is None:
            self.reference = self.first_sound() or pending[0]
        budgets = THOROUGH if is_thorough else QUICK
        check = Check(self.job(self.reference), [self.job(one).launch for one in pending], budgets)
        (verdicts,) = self.run([check])
        if any(verdict.answer is Answer.UNKNOWN for verdict in verdicts) and self._replace_reference():
            self.compare_outputs(candidates, is_thorough)
            return
        for one, verdict in zip(pending, verdicts, strict=True):
            may_change = (verdict.is_sampled or verdict.is_suspect) and verdict.answer is not Answer.DIFFERS
            one.verdict, one.is_settled = verdict, is_thorough or not may_change

    def first_sound(self) -> Candidate | None:
        return next((one for one in self.candidates if one.may_run), None)

    def _replace_reference(self) -> bool:
        """Nothing can be compared with a launch that has a fault. Says whether another took its place."""
        assert self.reference is not None
        self.analyse([self.reference], "Analysing the reference")
        is_refused = isinstance(self.reference.result, IllegalLaunchError)  # the executor can still run it
        if is_refused or self.reference.may_run:
            return False
        if (successor := self.first_sound()) is None:
            return False
        self.reference, self.is_reference_given = successor, False
        for one in self.candidates:
            start = one.start or one
            start.verdict, start.is_settled = None, False
        return True

    def same_shapes(self, families: Sequence[tuple[Job, Sequence[Candidate]]]) -> list[Verdict]:
        """Enters the shapes that compute what their family's launch does, and says why the rest do not."""
        built = [[one for one in shapes if one.launch] for _, shapes in families]
        checks = [
            Check(job, [self.job(one).launch for one in shapes], Purpose.SHAPES)
            for (job, _), shapes in zip(families, built, strict=True)
        ]
        left_out = []
        for shapes, verdicts in zip(built, self.run(checks), strict=True):
            for one, verdict in zip(shapes, verdicts, strict=True):
                one.verdict = verdict
                if verdict.is_same:
                    self.candidates.append(one)
                else:
                    left_out.append(verdict)
        return left_out

    def run(self, checks: Sequence[Check]) -> list[list[Verdict]]:
        return run_checks(checks, self.rule, self.workers, self.journal)

    def leaders(self, count: int) -> list[Candidate]:
        """The fastest that are shown to give the reference's output."""
        while True:
            leaders = self.ranked()[:count]
            self.compare_outputs(leaders)
            self.compare_outputs([one for one in leaders if one.is_in_doubt], is_thorough=True)
            if leaders == self.ranked()[:count]:
                return leaders

    def finalists(self) -> list[Candidate]:
        """The leaders, each as well tested as a pick."""
        while True:
            leaders = self.leaders(FINALISTS)
            self.analyse(leaders, "Analysing the leaders")
            self.compare_outputs(leaders, is_thorough=True)
            if leaders == self.ranked()[:FINALISTS]:
                return leaders

    def decide(self, given: Candidate | None) -> Candidate | None:
        """The pick: it has had the full sample, and the longest comparison of its output."""
        self.compare_outputs(as_given := [given] if given else [])
        self.analyse([*self.leaders(FINALISTS), *as_given], "Analysing the leaders")
        while self.ranked():
            for _ in range(MOST_ITERATIONS - 1):
                # Only those that still seem to beat every finalist.
                ahead = takewhile(lambda one: not one.is_final, self.leaders(FINALISTS))
                self.analyse(ahead, "Analysing the leaders")
            if pick := next((one for one in self.ranked() if one.is_final), None):
                self.compare_outputs([pick], is_thorough=True)
                if pick.may_run:
                    return pick
        return None


def _profile(
    is_estimate: bool, kernel: Kernel, launch: Launch, device: Device, settings: Settings, progress: Progress
) -> Profile:
    launch = with_telling_inputs(kernel, api.accepted(kernel, launch, device), device)
    if is_estimate:
        return profile_launch(kernel, launch, device, settings, progress)[0]
    return analysis.analyze(kernel, launch, device, settings, progress)
