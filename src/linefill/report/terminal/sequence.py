"""The reports of sequences, and of a change against a baseline."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from linefill.model.change import Compared
from linefill.model.quantities import percent_text, time_text
from linefill.model.sequence import Checks, SequenceComparison, SequenceProfile
from linefill.report.baseline import wording
from linefill.report.sequence import advice, checks, comparison, sentences, tables, variants
from linefill.report.study.tables import Table
from linefill.report.terminal.layout import bar, bullets, indented, section, words
from linefill.report.terminal.problems import check_report, faults_section, findings_section
from linefill.report.terminal.studies import Rows

MOST_KERNELS, MOST_LAUNCHES, MOST_FLOWS, MOST_LANES = 20, 24, 10, 10
MOST_VARIANTS = 10
BAR_WIDTH, TIMELINE_WIDTH, LANE_NAME_WIDTH = 12, 52, 22


def sequence_report(sequence: SequenceProfile) -> Group:
    return Group(*_parts(sequence))


def comparison_report(result: SequenceComparison) -> Group:
    title, headline, table, notes = comparison.overview(result)
    return Group(
        words(title, "bold"),
        words(headline, "bold"),
        Text(),
        Rows(table),
        Text(),
        *(words(note, "dim") for note in notes),
    )


def checks_report(result: Checks) -> Group:
    parts: list[RenderableType] = [words(checks.headline(result), "bold red" if result.faults else "bold")]
    parts += [section(label, check_report(profile)) for label, profile in checks.worth_showing(result)]
    return Group(
        *parts, *([section("Not checked", bullets(notes))] if (notes := checks.notes(result)) else [])
    )


def change_section(compared: Compared) -> Group:
    """It comes last, where a terminal or a log ends."""
    parts: list[RenderableType] = [words(wording.headline(compared), "bold")]
    parts += [words(warning, "yellow") for warning in compared.change.warnings]
    if (table := wording.kernels(compared)).rows:
        parts += [Text(), Rows(table), Text()]
    for heading, lines in wording.details(compared):
        parts += [words(heading), indented(bullets(lines))] if lines else [words(heading)]
    return section(f"Against {compared.change.file}", *parts)


def _parts(sequence: SequenceProfile) -> Iterator[RenderableType]:
    yield from (words(sentences.title(sequence), "bold"), words(sentences.headline(sequence), "bold"))
    if sequence.faults:
        yield faults_section(sequence.faults, _sources(sequence))
    if findings := advice.findings(sequence):
        yield findings_section(findings, heading="Findings: gains are on the whole sequence")
    for each in sequence.variants:
        best = words(variants.headline(sequence, each))
        rows = _first(variants.table(sequence, each), MOST_VARIANTS)
        notes = (words(note, "dim") for note in variants.notes(sequence, each))
        yield section(variants.title(each), best, *rows, *notes)
    if sequence.is_tuning:
        yield section("Basis", bullets(sentences.basis(sequence)))
        return
    if sequence.time_ns:
        yield section(f"Time: {time_text(sequence.time_ns)}", _time(sequence))
    if not sequence.kernels:
        return
    if len(sequence.kernels) < len(folded := tables.folded(sequence)):
        yield section("Kernels: share is of their time", *_first(tables.kernels(sequence), MOST_KERNELS))
    yield section("Launches: time is of one", *_first(tables.launches(sequence, folded), MOST_LAUNCHES))
    if len(lanes := tables.lanes(sequence, TIMELINE_WIDTH, MOST_LANES)) > 1:
        yield section("Timeline: the gaps are launch costs", _timeline(lanes))
    if sequence.flows:
        yield section("Data flow", *_first(tables.flows(sequence), MOST_FLOWS))
    yield section("Basis", bullets(sentences.basis(sequence)))


def _sources(sequence: SequenceProfile) -> dict[str, str]:
    """Of the kernels with faults. A name that several programs' texts share cannot be quoted from."""
    texts = {each for profile in sequence.profiles if profile.faults for each in profile.sources.items()}
    counts = Counter(name for name, _ in texts)
    return {name: text for name, text in texts if counts[name] == 1}


def _time(sequence: SequenceProfile) -> Grid:
    grid = Grid.grid(padding=(0, 2))
    for justify in ("left", "left", "right", "right"):
        grid.add_column(no_wrap=True, justify=justify)
    grid.add_column(overflow="fold")
    for name, time_ns, share, detail in tables.parts(sequence):
        grid.add_row(
            name, bar(share, BAR_WIDTH), percent_text(share), time_text(time_ns), words(detail, "dim")
        )
    return grid


def _first(table: Table, most: int) -> Iterator[RenderableType]:
    """A row with a remark is never left out."""
    rows = [row for number, row in enumerate(table.rows) if number < most or row.remark]
    yield Rows(table._replace(rows=rows))
    if more := len(table.rows) - len(rows):
        yield words(f"and {more:,} more, in --json and --html", "dim")


def _timeline(lanes: list[tables.Lane]) -> Grid:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, max_width=LANE_NAME_WIDTH, overflow="ellipsis")
    grid.add_column(no_wrap=True)
    for name, is_kernel, busy in lanes:
        marks = "".join("█" if share >= 0.5 else "•" if share > 0 else "·" for share in busy)
        grid.add_row(words(name), Text(marks, "" if is_kernel else "dim"))
    return grid
