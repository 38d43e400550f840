"""The report on one launch: the answer first, then the metrics behind it."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from linefill.model.profile import Profile
from linefill.model.quantities import bytes_text, percent_text
from linefill.report import basis, summary, traffic
from linefill.report.terminal.layout import bar, bullets, figure_table, hanging, section, words
from linefill.report.terminal.problems import faults_section, findings_section
from linefill.report.terminal.source import ArithmeticListing, Listing

MOST_REMOVED = 6


def profile_report(profile: Profile) -> Group:
    return Group(*_parts(profile))


def _parts(profile: Profile) -> Iterator[RenderableType]:
    yield words(summary.title(profile), "bold")
    yield words(profile.verdict, "bold red" if profile.faults else "bold")
    if profile.faults:
        yield faults_section(profile.faults, profile.sources)
    if profile.findings:
        yield findings_section(profile.findings)
    if not profile.untimed:
        yield from _figures(profile)
    if profile.assumptions:
        yield section("Assumed", bullets(profile.assumptions))
    yield section("Basis", _basis(profile))


def _figures(profile: Profile) -> Iterator[RenderableType]:
    yield section(f"Time: {summary.time_sentence(profile)}", *_time(profile))
    if profile.doubts and profile.is_sound:
        yield section("Doubts", bullets(doubt.message for doubt in profile.doubts))
    yield section("Bytes", *_bytes(profile))
    yield section("Occupancy", *map(words, summary.occupancy_sentences(profile)))
    if any(site.requests for site in profile.sites):
        yield section(f"Accesses: cost is the share of {summary.cost_text(profile)}", Listing(profile))
    if profile.arithmetic:
        yield section(
            f"Arithmetic: cost is the share of {summary.arithmetic_text(profile)}", ArithmeticListing(profile)
        )
    if profile.buffers:
        table = figure_table(summary.BUFFER_HEADINGS, map(summary.buffer_cells, profile.buffers))
        yield section("Buffers", table, *map(words, summary.staging_sentences(profile)))
    if profile.removed:
        yield section("Removed by the compiler", bullets(_removed(profile)))


def _time(profile: Profile) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "right", "left"):
        grid.add_column(justify=justify, no_wrap=True)
    for unit, share in summary.busy_units(profile):
        limiting = unit == profile.bottleneck
        note = Text("< the bottleneck" if limiting else "", "bold")
        grid.add_row(
            summary.UNIT_NAMES[unit], bar(share, 24, "red" if limiting else "cyan"), percent_text(share), note
        )
    yield grid
    yield from map(words, summary.share_sentences(profile))
    if sentence := traffic.dram_sentence(profile):
        yield words(sentence)
    yield words(summary.intensity_sentence(profile))


def _bytes(profile: Profile) -> Iterator[RenderableType]:
    rows = [
        (
            link.name,
            bytes_text(link.read_bytes),
            bytes_text(link.written_bytes),
            traffic.link_rate(link, profile),
        )
        for link in traffic.links(profile)
    ]
    yield figure_table(("between", "read", "written", "rate"), rows)
    helpful = (cache for cache in profile.larger_caches if cache.helps)
    yield from map(words, [*traffic.cache_sentences(profile), *traffic.sentences(profile)])
    yield from (words(f"{traffic.question(cache)} {cache.message}") for cache in helpful)


def _removed(profile: Profile) -> list[str]:
    sentences = summary.removed_sentences(profile)
    if len(sentences) <= MOST_REMOVED + 1:
        return sentences
    return [*sentences[:MOST_REMOVED], f"and {len(sentences) - MOST_REMOVED} more; --html shows them all"]


def _basis(profile: Profile) -> Table:
    rows = {"launch": summary.launch_text(profile)}
    if not profile.untimed:
        rows["figures"] = basis.sampling_sentence(profile)
        rows["range"] = basis.range_sentence(profile)
        rows["device"] = basis.device_sentence(profile.device)
    return hanging(((label, words(text)) for label, text in rows.items()), gap=2)
