"""Highlighted source, with the accesses, the arithmetic, the cost and the faults of each line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pygments.lexers.c_cpp import CLexer
from pygments.token import Comment, Keyword, Number, String

from linefill.model.fault import Fault
from linefill.model.profile import Finding, Profile, SiteProfile
from linefill.report import accesses, arithmetic
from linefill.report.html.addresses import addresses

_MOST_LISTINGS, _BRIEF_ACCESSES = 128, 8  # each takes a few KB
_LONGEST_LINE = 400  # the rest of a generated line would only slow the lexer
_OPENCL_KEYWORD = re.compile(r"(__)?(kernel|global|local|constant|private|generic|(read|write)_(only|write))")
_OPENCL_TYPE = re.compile(r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|image\dd\w*_t|sampler_t")
_STYLES = (
    (Comment.Preproc, "k"),
    (Comment, "c"),
    (Keyword.Type, "t"),
    (Keyword, "k"),
    (Number, "n"),
    (String, "n"),
)

Token = tuple[str, str]  # a CSS class, and text


class Line(NamedTuple):
    number: int
    tokens: list[Token]
    sites: list[tuple[str, SiteProfile]]  # each with its label
    arithmetic: arithmetic.LineCost | None
    share: float  # of the arithmetic if that is the bottleneck, or else of the accesses' cost
    faults: list[str]


def brief_listings(profiles: Sequence[Profile | None]) -> list["Listing | None"]:
    """For a page of many launches."""
    return [
        Listing(profile, _BRIEF_ACCESSES) if profile and at < _MOST_LISTINGS else None
        for at, profile in enumerate(profiles)
    ]


class Listing:
    MOST_PICTURES = 64  # each can take 16 KB

    def __init__(self, profile: Profile, most: int | None = None) -> None:
        """With `most`, it is brief: that many of the costliest accesses, or lines of arithmetic."""
        self.profile, self._context = profile, (2, 0) if most else (20, 8)
        self.sites = accesses.by_cost(profile)[:most]
        self.shades_arithmetic = profile.bottleneck == "arithmetic" and bool(profile.arithmetic)
        costs = arithmetic.by_cost(profile)[:most] if self.shades_arithmetic or not most else []
        self.costs = {(line.file, line.source_line): line for line in costs}
        # No line number is in an address, so that it outlasts an edit above the access.
        in_order = sorted(profile.sites, key=lambda site: (site.file, site.source_line, site.column))
        names = addresses(f"{site.kind} {site.buffer}" for site in in_order)
        self._addresses = dict(zip(map(id, in_order), names, strict=True))
        blamed = filter(None, map(self.site_of, profile.findings))
        self.selected = next(blamed, self.sites[0] if self.sites else None)

    def address(self, site: SiteProfile) -> str:
        return self._addresses[id(site)]

    def site_of(self, finding: Finding) -> SiteProfile | None:
        """The access that a finding is about, or else the costliest on its line."""
        if finding.site in range(len(self.profile.sites)) and finding.site is not None:
            return self.profile.sites[finding.site]
        if finding.buffer is None:
            return None
        near = [s for s in self.sites if (s.file, s.source_line) == (finding.file, finding.source_line)]
        return max(
            near,
            key=lambda s: (s.buffer == finding.buffer, s.column == finding.column, s.time_share),
            default=None,
        )

    def files(self) -> Iterator[tuple[str, list[list[Line]]]]:
        """Each file's excerpts."""
        sites = accesses.by_source_line(self.sites)
        for file in dict.fromkeys(
            [*sites, *(file for file, _ in self.costs), *(fault.file for fault in self.profile.faults)]
        ):
            yield file, list(self._excerpts(file, sites.get(file, {})))

    def _excerpts(self, file: str, sites: dict[int, list[SiteProfile]]) -> Iterator[list[Line]]:
        lines = self.profile.sources.get(file, "").rstrip().split("\n")
        faults = [fault for fault in self.profile.faults if fault.file == file]
        marked = {
            *sites,
            *(number for own, number in self.costs if own == file),
            *(fault.source_line for fault in faults),
        }
        for run in accesses.excerpts(marked, lines, *self._context):
            rows = zip(run, _highlighted(lines, run), strict=False)
            yield [self._line(file, n, tokens, lines, sites.get(n, []), faults) for n, tokens in rows]

    def _line(
        self,
        file: str,
        number: int,
        tokens: list[Token],
        lines: Sequence[str],
        sites: list[SiteProfile],
        faults: Sequence[Fault],
    ) -> Line:
        code, cost = accesses.line_of(lines, number), self.costs.get((file, number))
        labelled = [(accesses.distinct_label(site, sites, code), site) for site in sites]
        share = (cost.share if cost else 0) if self.shades_arithmetic else sum(s.time_share for s in sites)
        return Line(number, tokens, labelled, cost, share, [f.id for f in faults if f.source_line == number])


def _highlighted(lines: Sequence[str], run: range) -> list[list[Token]]:
    before = "\n".join(lines[: max(run.start - 1, 0)])
    opening = "/*\n" if before.rfind("/*") > before.rfind("*/") else "\n"
    codes = (accesses.line_of(lines, number).expandtabs(4) for number in run)
    text = "".join(f"{code[:_LONGEST_LINE]}{'…' * (len(code) > _LONGEST_LINE)}\n" for code in codes)
    rows: list[list[Token]] = [[]]
    for _, kind, value in CLexer().get_tokens_unprocessed(opening + text):
        style = _style(kind, value)
        for index, piece in enumerate(value.split("\n")):
            if index:
                rows.append([])
            if piece:
                rows[-1].append((style, piece))
    return rows[1:]


def _style(kind: object, value: str) -> str:
    if _OPENCL_KEYWORD.fullmatch(value):
        return "k"
    if _OPENCL_TYPE.fullmatch(value):
        return "t"
    return next((style for family, style in _STYLES if kind in family), "")
