"""Setting a study's trials against each other, and saying where the model cannot tell them apart."""

from collections.abc import Sequence
from typing import NamedTuple

from linefill.model.certainty import Speed, speed_of
from linefill.model.profile import Profile
from linefill.model.quantities import counted, factor_text
from linefill.model.sequence import SequenceComparison
from linefill.model.study import Comparison, Study, Trial, Tuning
from linefill.report.study.trials import Naming, variants_by_device

MOST_NAMES = 3


class Lead(NamedTuple):
    """The fastest of some trials, and how surely it beats the rest."""

    first: Trial
    tied: list[Trial]
    rests_on: str | None  # a guess under which another would do as well


def speeds(study: Study) -> list[Speed | None]:
    """Each trial's against its reference; None without a time to trust, or if the study has no reference."""
    if not isinstance(study, Comparison | Tuning) or isinstance(study, SequenceComparison):
        return [None] * len(study.trials)
    references = _references(study)
    return [_speed(_trusted(trial), references.get(trial.device)) for trial in study.trials]


def _trusted(trial: Trial | None) -> Profile | None:
    profile = trial.profile if trial else None
    return profile if profile and not profile.faults and not profile.untimed else None


def _speed(profile: Profile | None, reference: Profile | None) -> Speed | None:
    if not profile or not reference:
        return None
    return Speed(1.0) if profile is reference else speed_of(profile, reference)


def _references(study: Study) -> dict[str, Profile]:
    """For each device, the profile whose speed counts as 1."""
    given = _trusted(study.baseline) if isinstance(study, Tuning) else None
    trusted = [(trial.device, profile) for trial in study.trials if (profile := _trusted(trial))]
    if variants_by_device(study):
        return dict(reversed(trusted))
    return {device: given or trusted[0][1] for device, _ in trusted}


def speed_cell(speed: Speed) -> str:
    return f"{'tie ' * speed.tie}{'guess ' * bool(speed.rests_on)}{factor_text(speed.factor)}"


def lead(trials: Sequence[Trial], in_order: bool = False) -> Lead | None:
    """Among those that may win. If they are `in_order`, the first leads whatever its time."""
    sound = [(trial, trial.profile) for trial in trials if trial.profile and trial.may_win]
    if not sound:
        return None
    (first, best), *others = sound if in_order else sorted(sound, key=lambda pair: pair[1].time_ns)
    against = [(trial, speed_of(best, profile)) for trial, profile in others]
    guess = next((speed.rests_on for _, speed in against if speed.rests_on), None)
    return Lead(first, [trial for trial, speed in against if speed.tie], guess)


def winner(study: Study, trials: Sequence[Trial]) -> Lead | None:
    """The lead among these of the study's trials. A search that did not end has none."""
    is_tuning = isinstance(study, Tuning)
    return None if isinstance(study, Tuning) and study.interrupted else lead(trials, in_order=is_tuning)


def few(names: Sequence[str]) -> str:
    """Names may hold commas, so "and" joins them all."""
    shown = (
        names
        if len(names) <= MOST_NAMES
        else [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1} more"]
    )
    return " and ".join(shown)


def some(trials: Sequence[Trial], naming: Naming, noun: str = "variant") -> str:
    """By name, or by their count where names are long."""
    return few([*map(naming.name, trials)]) if naming.is_brief else counted(len(trials), noun)


def footnotes(study: Study) -> list[str]:
    naming, judged = Naming(study), list(zip(study.trials, speeds(study), strict=True))
    notes = []
    if variants_by_device(study):
        sound = " with no fault" * bool(study.faults)
        notes.append(f"Speed is against the first launch{sound} on the same device.")
    if any(speed and speed.tie for _, speed in judged):
        notes.append("tie: the difference is within the model's error, so either may be the faster.")
    guessed: dict[str, list[Trial]] = {}
    for trial, speed in judged:
        if speed and speed.rests_on:
            guessed.setdefault(speed.rests_on, []).append(trial)
    notes += [
        f"guess: for {some(trials, naming)}, the difference rests on a guess at {subject}."
        for subject, trials in guessed.items()
    ]
    if len({profile.version for profile in study.profiles}) > 1:
        notes.append(
            "These profiles come from different versions of linefill, which alone can change a time."
        )
    return notes
