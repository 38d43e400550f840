"""Studies as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from linefill.model.study import Split, Study, Sweep, Tuning
from linefill.report.plain import one_line
from linefill.report.study.curves import sweep_curves
from linefill.report.study.overview import overview
from linefill.report.study.tables import Table
from linefill.report.terminal.layout import indented, words
from linefill.report.terminal.plot import LinePlot

MOST_TUNING_ROWS, MOST_LOSING_ROWS = 15, 5
_GAP = 2


def study_report(study: Study | Split) -> Group:
    return Group(*_parts(study))


def _parts(study: Study | Split) -> Iterator[RenderableType]:
    title, headline, table, notes = overview(study)
    if isinstance(study, Tuning):
        table, left_out = _best_rows(table, study)
        if left_out:
            notes.insert(0, f"{left_out} more are in --json, --csv and --html.")
    yield from (words(title, "bold"), words(headline, "bold"), Text())
    yield Rows(table)
    if isinstance(study, Sweep) and (curves := sweep_curves(study, study.plotted)):
        yield Text()
        yield LinePlot(
            curves.series, curves.swept, curves.name, curves.x_text, curves.y_text, curves.logarithmic
        )
        notes.insert(0, curves.note)
    if notes:
        yield Text()
        yield from (words(note, "dim") for note in notes if note)


def _best_rows(table: Table, study: Tuning) -> tuple[Table, int]:
    """The best few, the launch as given wherever it ranks, and the first few that run and cannot win."""
    losers = [at for at, trial in enumerate(study.trials) if trial.profile and not trial.may_win]
    given = study.baseline.values if study.baseline else None
    rows = [
        row
        for index, (row, trial) in enumerate(zip(table.rows, study.trials, strict=True))
        if index < MOST_TUNING_ROWS or trial.values == given or index in losers[:MOST_LOSING_ROWS]
    ]
    return table._replace(rows=rows), len(table.rows) - len(rows)


@dataclass
class Rows:
    """A Rich renderable. A refusal spans the metrics' columns, which a Rich table cannot do."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table = _narrowed(self.table, options.max_width)
        metrics = _metrics(table)
        room = max(options.max_width - len(metrics[0]) - _GAP, 0)
        names = _fitted(_names(table), room, options.max_width)
        width = max(min(cell_len(lines[-1]), room) for lines in names)
        remarks = ["", *(row.remark for row in table.rows)]
        for index, (lines, metric, remark) in enumerate(zip(names, metrics, remarks, strict=True)):
            style = "" if index else "dim"
            # No name is cut short: one that is too long stands above its metrics.
            *above, beside = lines if cell_len(lines[-1]) <= width else [*lines, ""]
            yield from (Text(line, style, overflow="fold") for line in above)
            yield Text(set_cell_size(beside, width) + " " * _GAP + (metric or "cannot run:"), style)
            if remark:
                yield indented(words(remark, "red"), 4)


def _names(table: Table) -> list[list[str]]:
    return [table.name_headings, *(row.names for row in table.rows)]


def _metrics(table: Table) -> list[str]:
    return _aligned([table.metric_headings, *(row.metrics for row in table.rows)], right=True)


def _narrowed(table: Table, width: int) -> Table:
    """Without the columns that can be spared, if each row then fits one line."""
    names_width, shown = cell_len(_aligned(_names(table), right=False)[0]), table
    while names_width + _GAP + len(_metrics(shown)[0]) > width:
        if len(table.metric_headings) - len(shown.metric_headings) == len(table.spare):
            return table
        shown = shown.without(next(name for name in table.spare if name in shown.metric_headings))
    return shown


def _fitted(rows: Sequence[Sequence[str]], room: int, width: int) -> list[list[str]]:
    """Each row's lines. If it makes the rest fit, the first name heads all the rows that share it."""
    whole = [line.rstrip() for line in _aligned(rows, right=False)]
    if max(map(cell_len, whole)) > room and len(rows[0]) > 1 and _is_grouped([row[0] for row in rows[1:]]):
        rest = [" " * _GAP + line.rstrip() for line in _aligned([row[1:] for row in rows], right=False)]
        if max(map(cell_len, rest)) <= room:
            is_new = [at < 2 or row[0] != rows[at - 1][0] for at, row in enumerate(rows)]
            return [
                [*[one_line(row[0])] * new, line] for row, new, line in zip(rows, is_new, rest, strict=True)
            ]
    if max(map(cell_len, whole)) > width:
        whole = [line.rstrip() for line in _aligned(rows, right=False, gap=1)]
    return [[line] for line in whole]


def _is_grouped(names: Sequence[str]) -> bool:
    return len(set(names)) == len(list(groupby(names)))


def _aligned(rows: Sequence[Sequence[str]], right: bool, gap: int = _GAP) -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*filter(None, cells), strict=True)]

    def padded(cell: str, width: int) -> str:
        space = " " * (width - cell_len(cell))
        return space + cell if right else cell + space

    return [(" " * gap).join(map(padded, row, widths)) for row in cells]
