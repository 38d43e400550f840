"""The cost of each source line's arithmetic."""

from collections import Counter, defaultdict
from typing import NamedTuple

from linefill.model.profile import ArithmeticProfile, DeviceSummary, Profile
from linefill.model.quantities import count_text, percent_text

LEAST_SHARE = 0.005  # for a kind to be named
LEAST_REST = 0.02
MOST_KINDS = 3
FULL_LANES = 0.9


class LineCost(NamedTuple):
    file: str
    source_line: int
    instructions: int
    active_lanes: float
    share: float
    kinds: list[tuple[str, float]]  # each with its share, the costliest first


def by_cost(profile: Profile) -> list[LineCost]:
    """The costliest line first."""
    rows: defaultdict[tuple[str, int], list[ArithmeticProfile]] = defaultdict(list)
    for row in profile.arithmetic:
        rows[row.file, row.source_line].append(row)
    return sorted((_summed(*place, own) for place, own in rows.items()), key=lambda line: -line.share)


def _summed(file: str, source_line: int, rows: list[ArithmeticProfile]) -> LineCost:
    shares: Counter[str] = Counter()
    for row in rows:
        shares.update({row.kind: row.share})
    instructions = sum(row.instructions for row in rows)
    active = sum(row.active_lanes * row.instructions for row in rows) / max(instructions, 1)
    return LineCost(
        file, source_line, instructions, active, min(shares.total(), 1), list(shares.most_common())
    )


def kinds_text(line: LineCost) -> str:
    named = [(kind, share) for kind, share in line.kinds[:MOST_KINDS] if share >= LEAST_SHARE]
    if (rest := line.share - sum(share for _, share in named)) >= LEAST_REST and named:
        named.append(("other", rest))
    return ", ".join(f"{kind} {percent_text(share)}" for kind, share in named or line.kinds[:1])


def _lanes(line: LineCost) -> float:
    """A few idle lanes at an edge are not worth a ">99%"."""
    return line.active_lanes if line.active_lanes < FULL_LANES else round(line.active_lanes, 2)


def idle_text(line: LineCost) -> str:
    return f"{percent_text(line.active_lanes)} of lanes" if line.active_lanes < FULL_LANES else ""


def headings(device: DeviceSummary) -> tuple[str, ...]:
    return ("instructions", "lanes", "cost") if device.warp_width > 1 else ("instructions", "cost")


def cells(line: LineCost, device: DeviceSummary) -> tuple[str, ...]:
    lanes = [percent_text(_lanes(line))] if device.warp_width > 1 else []
    return count_text(line.instructions), *lanes, percent_text(line.share)
