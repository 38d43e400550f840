"""One request as a picture: which lanes touch which cache lines, or which banks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from linefill.model.profile import DeviceSummary, SiteProfile
from linefill.model.quantities import bytes_text, counted, figures
from linefill.report.accesses import fill_noun, steps

MOST_ROWS = 32  # so that a picture fits a screen
_TYPICAL = 0.15  # a request is, if it lies this near the average


class Span(NamedTuple):
    """The bytes of a cache line that one lane touches."""

    lane: int
    start: int
    size: int


class CacheLine(NamedTuple):
    offset_bytes: int  # from the first line that is touched
    sectors: set[int]
    spans: list[Span]
    lanes: str


class LinePicture(NamedTuple):
    cache_lines: list[CacheLine]
    caption: str


class BankPass(NamedTuple):
    words: dict[int, list[int]]  # for each bank that serves one, the lanes that want it
    lanes: str


class BankPicture(NamedTuple):
    passes: list[BankPass]
    caption: str


def colour(lane: int, lane_count: int) -> str:
    return f"hsl({round(225 - 205 * lane / max(lane_count - 1, 1))} 62% 50%)"


def lanes_text(lanes: Iterable[int]) -> str:
    """As in 0-7, 16."""
    runs = [[lane for _, lane in run] for _, run in groupby(enumerate(sorted(lanes)), lambda p: p[1] - p[0])]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _spans(site: SiteProfile, unit_bytes: int) -> Iterator[tuple[int, Span]]:
    """Each lane's access, cut where one line or word ends and the next starts."""
    for lane, address in enumerate(site.example_addresses):
        if address is None:
            continue
        end = address + max(site.access_bytes, 1)
        for unit in range(address // unit_bytes, (end - 1) // unit_bytes + 1):
            start = max(address, unit * unit_bytes)
            yield unit, Span(lane, start % unit_bytes, min(end, (unit + 1) * unit_bytes) - start)


def _introduction(taken: int, site: SiteProfile, device: DeviceSummary) -> str:
    """One request cannot always show the average."""
    average, _ = steps(site, device)
    is_typical = abs(taken - average) <= _TYPICAL * average
    return (
        "A typical request"
        if is_typical
        else f"Requests differ, and take {figures(average)} on average. This one"
    )


def line_picture(site: SiteProfile, device: DeviceSummary) -> LinePicture | None:
    spans: dict[int, list[Span]] = defaultdict(list)
    for cache_line, span in _spans(site, device.cache_line_bytes):
        spans[cache_line].append(span)
    if not spans:
        return None
    rows, used_bytes, first = [], 0, min(spans)
    for cache_line, touches in sorted(spans.items()):
        used = {byte for span in touches for byte in range(span.start, span.start + span.size)}
        used_bytes += len(used)
        sectors = {byte // device.sector_bytes for byte in used}
        offset_bytes = (cache_line - first) * device.cache_line_bytes
        rows.append(CacheLine(offset_bytes, sectors, touches, lanes_text(span.lane for span in touches)))
    return LinePicture(rows, _line_caption(rows, used_bytes, site, device))


def _line_caption(rows: list[CacheLine], used_bytes: int, site: SiteProfile, device: DeviceSummary) -> str:
    sectors = sum(len(row.sectors) for row in rows)
    touched = counted(len(rows), "cache line")
    if fill_noun(device) == "sector":
        touched = f"{counted(sectors, 'sector')} in {touched}"
    fetched_bytes = sectors * device.sector_bytes
    used = "all" if used_bytes == fetched_bytes else bytes_text(used_bytes)
    usage = f"uses {used} of {'its' if sectors == 1 else 'their'} {bytes_text(fetched_bytes)}"
    if device.warp_width == 1:
        return (
            f"Each thread goes to the cache by itself, for up to {device.max_access_bytes} B at a time. "
            f"A typical access touches {touched} and {usage}."
        )
    return f"{_introduction(sectors, site, device)} touches {touched} and {usage}."


def bank_picture(site: SiteProfile, device: DeviceSummary) -> BankPicture | None:
    if device.local_row_lanes:
        return _row_picture(site, device)
    lanes: dict[int, list[int]] = defaultdict(list)
    for word, span in _spans(site, device.local_bank_bytes):
        lanes[word].append(span.lane)
    if not lanes:
        return None
    words: dict[int, list[list[int]]] = defaultdict(list)
    for word, sharing in sorted(lanes.items()):
        words[word % device.local_banks].append(sharing)
    depth = max(map(len, words.values()))
    served = [{bank: own[turn] for bank, own in words.items() if turn < len(own)} for turn in range(depth)]
    caption = (
        f"{_introduction(depth, site, device)} falls on {len(words)} of the {device.local_banks} banks. "
        f"A bank serves one word a pass, and the fullest is asked for {depth}."
    )
    return BankPicture(list(map(_bank_pass, served)), caption)


def _bank_pass(words: dict[int, list[int]]) -> BankPass:
    return BankPass(dict(words), lanes_text(set().union(*words.values())))


def _row_picture(site: SiteProfile, device: DeviceSummary) -> BankPicture | None:
    """Where the banks share one address, a pass serves one row of them to one run of lanes."""
    banks, run = device.local_banks, device.local_row_lanes
    passes: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for word, span in _spans(site, device.local_bank_bytes):
        passes[span.lane // run, word // banks][word % banks].append(span.lane)
    if not passes:
        return None
    caption = (
        f"A pass serves one row of the {banks} banks to a run of {run} lanes. "
        f"{_introduction(len(passes), site, device)} takes {len(passes)}."
    )
    return BankPicture(list(map(_bank_pass, passes.values())), caption)
