"""A change against a baseline, in words and rows that every report shows."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from linefill.model.change import AccessChange, Compared, LaunchChange, Shift
from linefill.model.profile import Profile
from linefill.model.quantities import counted, factor_text, time_text
from linefill.report.accesses import fill_noun
from linefill.report.scalars import scalar_text
from linefill.report.study.tables import Row, Table

MOST_LAUNCHES, MOST_ACCESSES, MOST_KERNELS = 5, 8, 12
_NAMES = {
    "dram_read_bytes": "DRAM reads",
    "dram_write_bytes": "DRAM writes",
    "l2_read_bytes": "L2 reads",
    "l2_write_bytes": "L2 writes",
    "warp_instructions": "instructions",
    "occupancy.registers": "registers",
    "occupancy.threads_per_core": "threads a core",
    "wavefronts_per_request": "passes a request",
    "l2_bytes": "L2",
    "dram_bytes": "DRAM",
    "kernels_ns": "(all kernels)",
    "launch_ns": "(launch costs)",
    "transfer_ns": "(transfers)",
    "write_back_ns": "(last write-back)",
}


class Detail(NamedTuple):
    """Of one launch."""

    heading: str
    lines: list[str]


def headline(compared: Compared) -> str:
    change, result = compared.change, compared.result
    subject = result.launch.kernel if isinstance(result, Profile) else "The sequence"
    if change.ratio is None or change.time_ns is None:
        return f"{subject} cannot be set against the baseline, since one of them has no time."
    times = f"{time_text(result.time_ns)}, against {time_text(change.time_ns)}"
    if abs(change.ratio - 1) < 0.005:
        same = "is unchanged from" if not change.launches else "takes as long as"
        return f"{subject} {same} the baseline: {time_text(result.time_ns)}."
    doubt = " That is within the model's error, so the real device may not show it." * change.tie
    if change.ratio > 1:
        return f"{subject} is {factor_text(change.ratio)} slower than the baseline: {times}.{doubt}"
    return f"{subject} is {factor_text(1 / change.ratio)} faster than the baseline: {times}.{doubt}"


def kernels(compared: Compared) -> Table:
    def row(name: str, shift: Shift) -> Row:
        times = ["-" if time_ns is None else time_text(time_ns) for time_ns in (shift.before, shift.after)]
        share = f"{shift.after / shift.before - 1:+.0%}" if shift.before and shift.after else "-"
        return Row([name], [*times, share], "")

    change = compared.change
    rows = [row(shift.name, shift) for shift in change.kernels[:MOST_KERNELS]]
    rows += [row(_NAMES[shift.name], shift) for shift in change.parts if shift.name != "kernels_ns"]
    return Table(["time in all"], ["baseline", "now", "change"], rows)


def details(compared: Compared) -> list[Detail]:
    launches = compared.change.launches
    found = [Detail(_heading(each), list(_lines(each, compared))) for each in launches[:MOST_LAUNCHES]]
    if more := len(launches) - len(found):
        found.append(Detail(f"and {counted(more, 'more launch', 'more launches')}, in --json", []))
    return found


def _heading(change: LaunchChange) -> str:
    if change.status != "changed":
        time_ns = change.time_ns.after or change.time_ns.before
        runs = counted(change.launches.after or change.launches.before or 0, "launch", "launches")
        return f"{change.label}, {change.status}: {runs}{f' of {time_text(time_ns)}' if time_ns else ''}"
    runs = f", and {_shift(change.launches)}" * (change.launches.before != change.launches.after)
    return f"{change.label}: {_ends(change.time_ns)}{runs}"


def _lines(change: LaunchChange, compared: Compared) -> Iterator[str]:
    yield from change.notes
    yield from (_access(access, _access_names(compared)) for access in change.accesses[:MOST_ACCESSES])
    if more := change.accesses[MOST_ACCESSES:]:
        yield f"and {counted(len(more), 'more access', 'more accesses')}, in --json"
    if change.metrics:
        yield f"In all: {'; '.join(map(_shift, change.metrics))}."
    for words, ids in (("New", change.new_findings), ("Gone", change.gone_findings)):
        if ids:
            yield f"{words}: {', '.join(ids)}."


def _access_names(compared: Compared) -> dict[str, str]:
    """With the device's own word for what a request takes."""
    result = compared.result
    profiles = [result] if isinstance(result, Profile) else [trial.profile for trial in result.trials]
    noun = next((fill_noun(profile.device) for profile in profiles if profile), "sector")
    return _NAMES | {"sectors_per_request": f"{noun}s a request"}


def _access(change: AccessChange, names: dict[str, str]) -> str:
    text = f"{change.kind} {change.buffer} at {PurePath(change.file).name}:{change.source_line}"
    if change.status != "changed":
        text += f", {change.status}"
    elif change.baseline_line != change.source_line:
        text += f" (was line {change.baseline_line})"
    return f"{text}: {'; '.join(_shift(shift, names) for shift in change.metrics)}."


def _shift(shift: Shift, names: dict[str, str] = _NAMES) -> str:
    return f"{names.get(shift.name, shift.name)} {_ends(shift)}"


def _ends(shift: Shift) -> str:
    return " -> ".join(scalar_text(shift.name, end) for end in (shift.before, shift.after) if end is not None)
