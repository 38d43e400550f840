"""What a study says of its variants' outputs and faults."""

from collections.abc import Iterator

from linefill.model.study import Comparison, Study, Trial, Tuning
from linefill.report.study.speeds import some
from linefill.report.study.trials import Naming, value_text


def need_a_column(study: Study) -> bool:
    is_any_unlike = any(trial.output_note and not trial.same_output for trial in study.trials)
    return is_any_unlike or _has_uncompared(study)


def _has_uncompared(study: Study) -> bool:
    """Among a tuning's rows that may win, if it compares outputs at all."""
    if not isinstance(study, Tuning) or not (study.interrupted or any(t.same_output for t in study.trials)):
        return False
    return any(trial.may_win and trial.same_output is None for trial in study.trials)


def cell(trial: Trial) -> str:
    if trial.profile and trial.profile.faults:
        return "fault"
    return {True: "same", False: "differs", None: "?" if trial.output_note else "-"}[trial.same_output]


def remark(trial: Trial) -> str:
    if trial.same_output is False:
        return f"Its output differs: {trial.output_note}."
    return f"Not shown to give the same output: {trial.output_note}." if trial.ruled_out else ""


def warnings(study: Study) -> Iterator[str]:
    """Sentences for the headline."""
    if not isinstance(study, Comparison | Tuning):
        return
    faulty = [trial for trial in study.trials if trial.profile and trial.profile.faults]
    sound = [trial for trial in study.trials if trial.profile and not trial.profile.faults]
    differing = [trial for trial in sound if trial.same_output is False]
    suspect = [trial for trial in sound if trial.ruled_out and trial.same_output is None]
    for trials, one, many in (
        (faulty, "has a fault", "have a fault"),
        (differing, "gives another output", "give another output"),
        (suspect, "is not shown to give the same output", "are not shown to give the same output"),
    ):
        if trials:
            yield f"{some(trials, Naming(study))} {one if len(trials) == 1 else many}."
    if differing or suspect:
        yield from _reference(study)


def _reference(study: Study) -> Iterator[str]:
    if isinstance(study, Tuning) and study.reference:
        name = ", ".join(f"{name}={value_text(name, value)}" for name, value in study.reference.items())
        yield f"Outputs are compared with {name}, since the launch does not run soundly without --vary."


def footnotes(study: Study) -> Iterator[str]:
    if not any(trial.ruled_out for trial in study.trials):  # or else the headline has it
        yield from _reference(study)
    if isinstance(study, Tuning) and (best := study.best) and best.output_note:
        yield f"For the best, {best.output_note}."
    elif any(trial.output_note for trial in study.trials) and not need_a_column(study):
        yield "The outputs that were compared are the same."
    if _has_uncompared(study):
        yield "-: its output was not compared."
    untold: dict[str, list[Trial]] = {}
    naming = Naming(study)
    for trial in study.trials:
        if trial.same_output is None and trial.output_note and not trial.ruled_out:
            untold.setdefault(trial.output_note, []).append(trial)
    yield from (f"?: for {some(trials, naming)}, {reason}." for reason, trials in untold.items())
    if any(trial.ruled_out for trial in study.trials):
        yield "To rank them whatever their output, add --allow-different-output. For floats, see --tolerance."
