"""The metrics shown beside one access, in the device's own terms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from linefill.model.profile import DeviceSummary, Profile, SiteProfile
from linefill.model.quantities import bytes_text, count_text, counted, figures, percent_text

_SMALL_GAP_LINES = 1  # takes no more room than the mark for a gap
_LONGEST_EXPRESSION = 28
_SUBSCRIPT = rb"(\w+(?:\[(?:[^][]|\[[^][]*\])*\])+(?:\.\w+)*)"  # a[b[i]][j].x
# By indentation alone: a wrong guess only shows a few lines more or fewer.
_FUNCTION_START = re.compile(r"\w[^(;=]*\(")
_FUNCTION_END = re.compile(r"\}|\w.*\}\s*$")


def is_banked(site: SiteProfile, device: DeviceSummary) -> bool:
    return site.space == "local" and device.local_dedicated


def fill_noun(device: DeviceSummary) -> str:
    """What the device calls the smallest unit that its L1 fills."""
    return "sector" if device.sector_bytes < device.cache_line_bytes else "line"


def request_heading(device: DeviceSummary) -> str:
    return "accesses" if device.warp_width == 1 else "requests"


def label(site: SiteProfile) -> str:
    space = "" if site.space == "global" else f" ({site.space})"
    return f"{site.kind} {site.buffer}{space}"


def distinct_label(site: SiteProfile, neighbours: Sequence[SiteProfile], code: str) -> str:
    """The shortest label that tells the access from the others on its source line."""
    text = label(site)
    twins = [s for s in neighbours if s.buffer == site.buffer and s.kind == site.kind and s is not site]
    if any(twin.column != site.column for twin in twins):
        expression = _expression(site, code)
        text = f"{site.kind} {expression}" if expression else f"{text}, col {site.column}"
        if expression and not expression.startswith(f"{site.buffer}["):
            text += f" ({site.buffer})"
    if any(twin.column == site.column for twin in twins):
        text += f" {callers_text(site)}"
    return f"{text} + {len(site.merged)} merged" if site.merged else text


def _expression(site: SiteProfile, code: str) -> str | None:
    """The access as written, if it is a short subscript. Clang points at its start, or at its = or +=."""
    data, position = code.encode(errors="replace"), max(site.column - 1, 0)
    before, after = data[:position][-2 * _LONGEST_EXPRESSION :], data[position:][: 2 * _LONGEST_EXPRESSION]
    match = re.match(_SUBSCRIPT, after) or re.search(_SUBSCRIPT + rb"\s*$", before)
    return match[1].decode(errors="replace") if match and len(match[1]) <= _LONGEST_EXPRESSION else None


def callers_text(site: SiteProfile) -> str:
    places = [
        f"{'' if call.file == site.file else call.file + ':'}{call.source_line}:{call.column}"
        for call in site.inlined_at
    ]
    return f"via {', '.join(places)}" if places else ""


def steps(site: SiteProfile, device: DeviceSummary) -> tuple[float, float]:
    """The bank passes or sectors of an average request, and the fewest that could serve it."""
    requests = max(site.requests, 1)
    if is_banked(site, device):
        return site.wavefronts / requests, site.ideal_wavefronts / requests
    return site.sectors / requests, site.fewest_sectors(device) / requests


def is_wasteful(site: SiteProfile, device: DeviceSummary) -> bool:
    taken, fewest = steps(site, device)
    return device.warp_width > 1 and taken >= 1.5 * fewest > 0


def each_text(site: SiteProfile, device: DeviceSummary) -> str:
    """What one request takes. Without warps, all that counts is its width."""
    if device.warp_width == 1:
        return bytes_text(site.access_bytes)
    taken, fewest = (round(value, 1) for value in steps(site, device))
    text = counted(taken, "pass", "passes") if is_banked(site, device) else counted(taken, fill_noun(device))
    return f"{text}, best {figures(fewest)}" if is_wasteful(site, device) else text


def headings(device: DeviceSummary) -> tuple[str, ...]:
    return request_heading(device), "each", "L1 hits", "DRAM", "cost"


def cells(site: SiteProfile, device: DeviceSummary) -> tuple[str, ...]:
    banked = is_banked(site, device)
    return (
        count_text(site.requests),
        each_text(site, device),
        percent_text(site.sector_hits / site.sectors) if site.read_through(device) else "-",
        "-" if banked else bytes_text(site.dram_read_bytes + site.dram_write_bytes),
        percent_text(site.time_share),
    )


def by_cost(profile: Profile) -> list[SiteProfile]:
    """The accesses that ran, the costliest first."""
    return sorted((site for site in profile.sites if site.requests), key=lambda site: -site.time_share)


def by_source_line(sites: Iterable[SiteProfile]) -> dict[str, dict[int, list[SiteProfile]]]:
    """For each file and line, its accesses from left to right, with the stores last as they run."""
    files: dict[str, dict[int, list[SiteProfile]]] = {}
    for site in sorted(sites, key=lambda site: (site.source_line, site.kind == "store", site.column)):
        files.setdefault(site.file, defaultdict(list))[site.source_line].append(site)
    return files


def excerpts(source_lines: Iterable[int], lines: Sequence[str], before: int, after: int) -> Sequence[range]:
    """The runs of lines to show so that each of `source_lines` has some of its function around it."""
    runs: list[range] = []
    for source_line in sorted(source_lines):
        first = last = source_line
        while first > max(source_line - before, 1) and not _FUNCTION_START.match(line_of(lines, first)):
            first -= 1
        while last < min(source_line + after, len(lines)) and not _FUNCTION_END.match(line_of(lines, last)):
            last += 1
        if runs and first - runs[-1].stop <= _SMALL_GAP_LINES:
            first = runs.pop().start
        runs.append(range(first, last + 1))
    return runs


def line_of(lines: Sequence[str], source_line: int) -> str:
    return lines[source_line - 1] if 1 <= source_line <= len(lines) else ""
