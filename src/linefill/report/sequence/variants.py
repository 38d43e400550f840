"""The variants that a tuner timed, as a study."""

from linefill.model.quantities import counted
from linefill.model.sequence import SequenceProfile, Variants
from linefill.model.study import Trial, Tuning
from linefill.report.study import sentences, speeds, tables

NOTE = (
    "linefill has not compared the variants' outputs, which is left to the program. "
    "For findings, give the best one to `linefill analyze`."
)


def as_study(sequence: SequenceProfile, variants: Variants) -> Tuning:
    profiles = {trial.label: trial.profile for trial in sequence.trials}
    return Tuning(
        trials=tuple(
            Trial(label=variants.kernel, device=sequence.device, values=v.values, profile=profiles.get(v.row))
            for v in variants.ranked
        )
    )


def name_of(sequence: SequenceProfile, row: str) -> str:
    """Of the variant that a row of launches is; empty if it is none."""
    values = next((v.values for each in sequence.variants for v in each.ranked if v.row == row), {})
    return ", ".join(f"{name}={value}" for name, value in values.items() if name != "row")


def title(variants: Variants) -> str:
    return f"{counted(len(variants.ranked), 'variant')} of {variants.kernel}"


def headline(sequence: SequenceProfile, variants: Variants) -> str:
    return sentences.headline(as_study(sequence, variants))


def table(sequence: SequenceProfile, variants: Variants) -> tables.Table:
    return tables.table(as_study(sequence, variants))


def notes(sequence: SequenceProfile, variants: Variants) -> list[str]:
    study = as_study(sequence, variants)
    return [*speeds.footnotes(study), sentences.sampling_note(study)] if study.profiles else []
