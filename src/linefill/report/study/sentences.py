"""A study's title, the result in a sentence, and the notes under its table."""

from collections.abc import Iterable

from linefill.model.certainty import speed_of
from linefill.model.profile import Profile
from linefill.model.quantities import counted, factor_text, time_text
from linefill.model.study import Comparison, Split, Study, Trial, Tuning
from linefill.report.study import outputs, speeds
from linefill.report.study.trials import Naming, total_time_ns, variants_by_device

_ALIKE = "Leaving out other outputs, the fastest"


def title(study: Study) -> str:
    kernels = {profile.launch.kernel for profile in study.profiles}
    devices = {profile.device.name for profile in study.profiles}
    launches = sum(trial.launches for trial in study.trials)
    text = kernels.pop() if len(kernels) == 1 else counted(launches, "launch", "launches")
    return f"{text} on {devices.pop()}" if len(devices) == 1 else text


def headline(study: Study) -> str:
    refused = len(study.trials) - len(study.profiles)
    outcome, warnings = _outcome(study), list(outputs.warnings(study))
    # A tuning's pick is free of what they warn of. A comparison's fastest may not be.
    parts = [outcome, *warnings] if isinstance(study, Tuning) else [*warnings, outcome]
    if refused and study.profiles:
        parts.append(f"{refused} of the {len(study.trials)} cannot run.")
    return " ".join(parts)


def _outcome(study: Study) -> str:
    if isinstance(study, Tuning) and study.interrupted:
        return (
            f"Interrupted after {counted(len(study.trials), 'launch', 'launches')}, so there is no pick yet."
        )
    lead = speeds.winner(study, study.trials)
    if not lead or not (best := lead.first.profile):
        if any(trial.ruled_out for trial in study.trials):
            return "None of these launches is shown to give the output of the launch as given."
        return f"None of these launches runs{' without a fault' if study.profiles else ''}."
    if isinstance(study, Tuning):
        return _tuning_headline(study, lead, best)
    if devices := variants_by_device(study):
        return _winners_headline(study, devices)
    naming = Naming(study)
    sound = _sound(study.trials)
    fastest, slowest = min(sound, key=total_time_ns), max(sound, key=total_time_ns)
    if total_time_ns(slowest) <= 1.02 * total_time_ns(fastest):
        subject = f"{naming.name(fastest)} takes" if len(sound) == 1 else "Each takes about"
        return f"{subject} {time_text(total_time_ns(fastest))}."
    text = (
        f"The time runs from {time_text(total_time_ns(fastest))} ({naming.name(fastest)}) "
        f"to {time_text(total_time_ns(slowest))} ({naming.name(slowest)})."
    )
    if not isinstance(study, Comparison):
        return text
    if fastest is not lead.first:
        return f"{text} {_ALIKE} is {naming.name(lead.first)}."
    if len(lead.tied) == len(sound) - 1:
        return f"{text} That is a tie: the model cannot tell which is faster."
    if lead.tied:
        return f"{text} {speeds.few([*map(naming.name, (lead.first, *lead.tied))])} tie for the fastest."
    return f"{text} Which is fastest rests on a guess at {lead.rests_on}." if lead.rests_on else text


def _sound(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.profile and trial.profile.is_sound]


def _winners_headline(study: Study, devices: dict[str, list[Trial]]) -> str:
    naming = Naming(study)
    wins: dict[str, list[str]] = {}
    ties, is_any_outrun = [], False
    for device, trials in devices.items():
        if lead := speeds.lead(trials):
            is_any_outrun |= min(map(total_time_ns, _sound(trials))) < total_time_ns(lead.first)
            names = [naming.name(trial, without_device=True) for trial in (lead.first, *lead.tied)]
            if lead.tied:
                ties.append(f"On {device}, {speeds.few(names)} tie.")
            else:
                guess = f" (by a guess at {lead.rests_on})" if lead.rests_on else ""
                wins.setdefault(names[0], []).append(device + guess)
    winners = "; ".join(f"{name} on {', '.join(ids)}" for name, ids in wins.items())
    return " ".join([f"{_ALIKE if is_any_outrun else 'The fastest'} is {winners}."] * bool(wins) + ties)


def _tuning_headline(study: Tuning, lead: speeds.Lead, profile: Profile) -> str:
    naming, best, given = Naming(study), lead.first, study.baseline
    text, doubt = f"The best is {naming.name(best)}: {time_text(profile.time_ns)}", ""
    if best.measured_ns is not None:
        return _measured_headline(study, best, best.measured_ns)
    if given and given.values == best.values:
        text += ", which is the launch as given"
    elif given and given.profile and given.profile.is_sound:
        speed = speed_of(profile, given.profile)
        as_given = _as_given(given, naming)
        if speed.tie:
            return (
                f"Nothing is clearly faster than {as_given}: "
                f"{time_text(given.profile.time_ns)}. It ties with the best, {naming.name(best)}."
            )
        text += f", {factor_text(speed.factor)} the speed of {as_given}"
        doubt = f" That gain rests on a guess at {speed.rests_on}." if speed.rests_on else ""
    tied = f" It ties with {speeds.some(lead.tied, naming, 'other')}." if lead.tied else ""
    return f"{text}.{doubt}{tied}"


def _measured_headline(study: Tuning, best: Trial, measured_ns: float) -> str:
    naming, given = Naming(study), study.baseline
    text = f"The best is {naming.name(best)}: {time_text(measured_ns)} measured"
    if given and given.values == best.values:
        text += ", which is the launch as given"
    elif given and given.measured_ns:
        factor = given.measured_ns / max(measured_ns, 1)
        text += f", {factor_text(factor)} the speed of {_as_given(given, naming)}"
    return f"{text}. The prediction was {time_text(total_time_ns(best))}."


def _as_given(given: Trial, naming: Naming) -> str:
    return f"{naming.name(given)}, as given" if naming.is_brief else "the launch as given"


def sampling_note(study: Study) -> str:
    sampled, count = sum(profile.sampled for profile in study.profiles), len(study.profiles)
    if not sampled:
        return "Times are simulated in full."
    subject = "Times" if sampled == count else f"{sampled} of these {count} times"
    text = f"{subject} are extrapolated from samples"
    if not (screened := study.screened if isinstance(study, Tuning) else 0):
        return f"{text}."
    which = "" if screened == sampled else f", {screened} of them from ones"
    leaders = " The leaders are not among those." * (isinstance(study, Tuning) and study.best is not None)
    return f"{text}{which} smaller than `analyze` takes.{leaders}"


def footnotes(study: Study) -> list[str]:
    profiles, notes = study.profiles, list(study.notes)
    if isinstance(study, Tuning) and study.measured_on:
        notes.append(f"Measured on {study.measured_on}, and ranked by that. Time and speed are predicted.")
    notes += [*outputs.footnotes(study), *speeds.footnotes(study)]
    if profiles:
        notes.append(sampling_note(study))
    for checked, words in ((True, "Checked"), (False, "Not checked")):
        if ids := dict.fromkeys(p.device.id for p in profiles if p.device.checked == checked):
            notes.append(f"{words} against hardware: {', '.join(ids)}.")
    return notes


def split_title(split: Split) -> str:
    return f"{split.kernel} split between core groups"


def split_headline(split: Split) -> str:
    if len(split.parts) < 2:
        return f"Splitting does not pay: on one core group it takes {time_text(split.time_ns)}."
    doubt = " That is too close to call." * split.tie
    doubt += f" That gain rests on a guess at {split.rests_on}." if split.rests_on else ""
    return (
        f"Split as below it takes {time_text(split.time_ns)}, against {time_text(split.unsplit_time_ns)} "
        f"on one core group: {factor_text(split.unsplit_time_ns / split.time_ns)} the speed.{doubt}"
    )


def split_footnotes(split: Split) -> list[str]:
    basis = "Times are extrapolated from samples." if split.sampled else "Times are simulated in full."
    return [*split.notes, basis]
