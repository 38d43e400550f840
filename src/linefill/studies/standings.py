"""A contest as a study: its rows in order, by a real device's times if there is one."""

from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from msgspec import structs

from linefill import api
from linefill.compilation import Kernels
from linefill.made_up import with_telling_inputs
from linefill.model.errors import IllegalLaunchError
from linefill.model.launch import Buffer, Launch
from linefill.model.profile import Profile
from linefill.model.progress import Progress
from linefill.model.quantities import counted
from linefill.model.study import Trial, Tuning
from linefill.studies.candidates import Candidate
from linefill.studies.contest import Contest

if TYPE_CHECKING:
    from linefill.hardware.timing import Stopwatch


def standings(
    contest: Contest,
    pick: Candidate | None,
    given: Candidate | None,
    stopwatch: "Stopwatch | None",
    notes: list[str],
) -> Tuning:
    measured: dict[Candidate, float | None] = {}
    if stopwatch:  # any that it times may become the pick
        finalists = contest.finalists()
        for one in dict.fromkeys([*finalists, *filter(None, [given])]):
            measured[one] = _measured_ns(
                one, stopwatch, contest.settings.warm, contest.workers.progress, notes
            )
    is_compared, tried = not contest.rule.may_differ, [one for one in contest.candidates if one.result]
    trials = {one: structs.replace(one.trial(is_compared), measured_ns=measured.get(one)) for one in tried}
    order = sorted(trials, key=lambda one: _rank(trials[one], one is pick))
    if resumed := contest.journal.resumed:
        notes.append(f"Resumed with {counted(resumed, 'result')} from an earlier run.")
    if not is_compared:
        notes.append("Outputs were not compared.")
    stand_in = None if contest.is_reference_given else contest.reference
    return Tuning(
        trials=tuple(trials[one] for one in order),
        notes=tuple(notes),
        baseline=trials.get(given) if given else None,
        reference=stand_in.variant.values if stand_in else None,
        screened=sum(one.profile.sampled for one in order if one.profile and not one.is_final),
        measured_on=stopwatch.device_name if stopwatch else None,
    )


def _rank(trial: Trial, is_pick: bool) -> tuple[float, ...]:
    """Those that may win, then those with another output, then those with a fault, then those refused."""
    if not trial.profile:
        return (inf,)
    if not trial.may_win:
        return 1, not trial.profile.is_sound, trial.profile.time_ns
    return 0, trial.measured_ns or inf, not is_pick, trial.profile.time_ns


def _measured_ns(
    candidate: Candidate, stopwatch: "Stopwatch", warm: bool, progress: Progress, notes: list[str]
) -> float | None:
    launch, profile, device = candidate.launch, candidate.profile, candidate.variant.device
    if not launch or not profile or not profile.is_sound:
        return None  # a real device would run the fault for real
    kernel = Kernels(device).of(launch)
    launch = with_telling_inputs(kernel, api.accepted(kernel, launch, device), device)
    try:
        return stopwatch.time(_settled(launch, profile), warm=warm, progress=progress).time_ns
    except IllegalLaunchError as error:
        notes.append(f"Not measured: {error.message}.")
        return None


def _settled(launch: Launch, profile: Profile) -> Launch:
    """With the buffer sizes that the simulation found, and with the local size that it took."""
    sizes = {b.name: b.size_bytes for b in profile.buffers if b.size_assumed}
    arguments = {
        name: replace(a, size_bytes=sizes.get(name, a.size_bytes), size_assumed=False)
        if isinstance(a, Buffer)
        else a
        for name, a in launch.arguments.items()
    }
    return replace(launch, arguments=arguments, local_size_assumed=False)
