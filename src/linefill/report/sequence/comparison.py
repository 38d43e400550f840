"""Sequences side by side."""

from collections import Counter

from linefill.model.certainty import Speed, speed_of
from linefill.model.profile import Profile
from linefill.model.quantities import counted, time_text
from linefill.model.sequence import SequenceComparison, SequenceProfile, SequenceTrial
from linefill.report.sequence.certainty import as_one_launch
from linefill.report.study.overview import Overview
from linefill.report.study.speeds import few, speed_cell
from linefill.report.study.tables import Row, Table, range_cell
from linefill.report.study.trials import value_text


def _is_grid(comparison: SequenceComparison) -> bool:
    counts = Counter(each.device for each in comparison.sequences)
    return len(counts) > 1 and min(counts.values()) > 1


def speeds(comparison: SequenceComparison) -> list[Speed | None]:
    """Against the first; or with several sequences on each of several devices, the first on the same one."""
    entries, is_grid = comparison.sequences, _is_grid(comparison)
    wholes = [as_one_launch(e.sequence) if e.sequence and not e.sequence.faults else None for e in entries]
    firsts: dict[object, int] = {}
    found: list[Speed | None] = []
    for at, (entry, whole) in enumerate(zip(entries, wholes, strict=True)):
        peers = entry.device if is_grid else None, entry.sequence and entry.sequence.ordered
        first = wholes[firsts.setdefault(peers, at)] if whole else None
        found.append((Speed(1.0) if whole is first else speed_of(whole, first)) if whole and first else None)
    return found


def leads(comparison: SequenceComparison) -> dict[int, bool]:
    """By its index, the fastest of each set that can be compared, and whether it surely is."""
    peers: dict[object, dict[int, Profile]] = {}
    for at, entry in enumerate(comparison.sequences):
        if entry.sequence and not _remark(entry):
            key = entry.device if _is_grid(comparison) else None, entry.sequence.ordered
            if whole := as_one_launch(entry.sequence):
                peers.setdefault(key, {})[at] = whole
    found = {}
    for wholes in (wholes for wholes in peers.values() if len(wholes) > 1):
        first, *others = sorted(wholes, key=lambda at: wholes[at].time_ns)
        against = (speed_of(wholes[first], wholes[at]) for at in others)
        found[first] = not any(speed.tie or speed.rests_on for speed in against)
    return found


def _headline(comparison: SequenceComparison) -> str:
    entries = comparison.sequences
    names = [f"{_name(entry)} on {entry.device}" for entry in entries]
    faulty = [name for name, e in zip(names, entries, strict=True) if e.sequence and e.sequence.faults]
    sentences = [f"{few(faulty)} {'has' if len(faulty) == 1 else 'have'} a fault."] * bool(faulty)
    timed = sorted(
        (e.sequence.time_ns, name)
        for name, e in zip(names, entries, strict=True)
        if e.sequence and name not in faulty
    )
    if _is_grid(comparison) and (fastest := leads(comparison)):
        winners = (names[at] + ", though not surely" * (not is_sure) for at, is_sure in fastest.items())
        sentences.append(f"The fastest is {'; '.join(winners)}.")
    elif timed:
        least, most = (f"{time_text(time_ns)} ({name})" for time_ns, name in (timed[0], timed[-1]))
        sentences.append(
            f"The time runs from {least} to {most}." if len(timed) > 1 else f"The time is {least}."
        )
    return " ".join(sentences) or "None of these sequences runs."


def overview(comparison: SequenceComparison) -> Overview:
    entries, judged = comparison.sequences, speeds(comparison)
    rows = [
        Row([_name(each), each.device], _cells(each.sequence, speed) if each.sequence else [], _remark(each))
        for each, speed in zip(entries, judged, strict=True)
    ]
    headings = ["time", "range", "speed", "launches", "kernels", "transfers"]
    notes = ["The time includes launch costs and transfers, which are assumed."]
    if _is_grid(comparison):
        notes.append("Speed is against the first sequence on the same device.")
    if len({each.sequence.ordered for each in entries if each.sequence}) > 1:
        notes.append("Where transfers are unknown, so is the order. Speed is only among those, or the rest.")
    if any(speed and speed.tie for speed in judged):
        notes.append("tie: the difference is within the model's error, so either may be the faster.")
    if guesses := dict.fromkeys(speed.rests_on for speed in judged if speed and speed.rests_on):
        notes.append(f"guess: the difference rests on a guess at {' or '.join(guesses)}.")
    if len({profile.version for profile in comparison.profiles}) > 1:
        notes.append("These come from different versions of linefill, which alone can change a time.")
    table = Table(["sequence", "device"], headings, rows)
    return Overview(counted(len(entries), "sequence"), _headline(comparison), table, notes)


def _name(entry: SequenceTrial) -> str:
    return ", ".join(
        [entry.label, *(f"{key}={value_text(key, value)}" for key, value in entry.values.items())]
    )


def _cells(sequence: SequenceProfile, speed: Speed | None) -> list[str]:
    return [
        time_text(sequence.time_ns),
        range_cell(sequence.time_range_ns),
        speed_cell(speed) if speed else "?",
        f"{sequence.launches:,}",
        time_text(sequence.parts.kernels_ns),
        time_text(sequence.parts.transfer_ns) if sequence.ordered else "?",
    ]


def _remark(entry: SequenceTrial) -> str:
    if not (sequence := entry.sequence):
        return entry.refusal or "not analysed"
    for fault in sequence.faults:
        return f"{fault.id} at {fault.file}:{fault.source_line}: {fault.message}"
    untimed = sum(kernel.untimed_launches for kernel in sequence.kernels)
    return f"This leaves out {counted(untimed, 'launch', 'launches')} with no time." if untimed else ""
