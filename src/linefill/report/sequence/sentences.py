"""A sequence's result in words, and the notes on how sure it is."""

from linefill.model.quantities import counted, percent_text, time_range_text, time_text
from linefill.model.sequence import FLUSHES, SequenceProfile
from linefill.model.study import RankedTrial
from linefill.report.sequence import variants
from linefill.report.study import tables

TOLD_FACTOR = 1.05  # on the time, for a doubt to get a sentence


def launches_text(count: int) -> str:
    return counted(count, "launch", "launches")


def title(sequence: SequenceProfile) -> str:
    return f"{launches_text(sequence.launches)} on {sequence.device_name or sequence.device}"


def headline(sequence: SequenceProfile) -> str:
    kernels, kernels_ns = sequence.kernels, sequence.parts.kernels_ns
    if not kernels_ns:
        return "None of these launches has a time." if kernels else "No kernel was launched."
    if sequence.is_tuning:
        return f"The program timed {counted(sum(len(each.ranked) for each in sequence.variants), 'variant')}."
    likely = f" ({time_range_text(ends)})" if (ends := sequence.time_range_ns) else ""
    text = (
        f"The sequence takes about {time_text(sequence.time_ns)}{likely}, "
        f"of which kernels run for {time_text(kernels_ns)}."
    )
    if len(kernels) > 1:
        leader = f"{kernels[0].kernel}, with {launches_text(kernels[0].launches)},"
        text += f" {leader} takes {percent_text(kernels[0].share)} of that."
    elif len(sequence.trials) > 1 and (first := sequence.trials[0]).total_ns >= kernels_ns / 2:
        text += f" {first.label} takes {percent_text(first.total_ns / kernels_ns)} of that."
    if untimed := sum(kernel.untimed_launches for kernel in kernels):
        text += f" That leaves out {untimed:,} of the {sequence.launches:,}, whose time is unknown."
    return text


def basis(sequence: SequenceProfile) -> list[str]:
    notes = [*sequence.notes, *[variants.NOTE] * bool(sequence.variants)]
    if simulations := len(sequence.simulated):
        how = "in order, each with what the earlier ones left in the L2" if sequence.ordered else "each alone"
        notes.append(f"The launches are timed by {counted(simulations, 'simulation')}, {how}.")
    unsaved = [trial for trial in sequence.trials if trial.left_out]
    if replayed := sum(trial.launches for trial in unsaved if trial.starts):
        notes.append(
            f"The capture did not save {launches_text(replayed)}, timed here with their own scalars on the "
            "data of a saved one."
        )
    if borrowed := sum(trial.launches for trial in unsaved if trial.stand_in and not trial.starts):
        notes.append(
            f"The time of {launches_text(borrowed)} that the capture did not save is that of a saved one "
            "like them. It is wrong if their scalars change the work."
        )
    if scaled := sum(trial.launches for trial in unsaved if trial.estimated_ns is not None):
        notes.append(
            f"The time of {launches_text(scaled)} that the capture did not save is a rough guess from the "
            "kernel's other launches."
        )
    for each in sequence.sensitivities:
        if not sequence.is_tuning and each.parameter == FLUSHES and each.if_higher >= TOLD_FACTOR:
            notes.append(
                "A driver may empty the L2 between launches, as Mali's does between batches of them. "
                f"It would then take up to {time_text(sequence.time_ns * each.if_higher)}."
            )
    if not sequence.is_tuning:
        notes.append(
            "Commands are taken to run one at a time, each after the driver's whole cost. A driver may "
            "overlap them, and the host's own work is not counted."
        )
    if profiles := sequence.profiles:
        device = profiles[0].device
        notes.append(f"{'Checked' if device.checked else 'Not checked'} against hardware: {device.id}.")
    return notes


def remark(trial: RankedTrial) -> str:
    """Why a row has no time of its own, or its first fault."""
    if trial.left_out:
        how = "with their own scalars, on the data of" if trial.starts else "as"
        timed = f"Timed {how} {trial.stand_in}. " if trial.stand_in else ""
        return f"{timed}The capture left {'it' if trial.launches == 1 else 'them'} out: {trial.left_out}."
    return tables.remark(trial)
