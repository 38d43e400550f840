"""Studies as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from linefill.model.study import Split, Study, Sweep, Tuning
from linefill.report import study_table
from linefill.report.plain import one_line
from linefill.report.study_table import Table
from linefill.report.terminal.layout import indented, words
from linefill.report.terminal.plot import LinePlot

MOST_TUNING_ROWS = 15
_GAP = 2


def study_report(study: Study) -> Group:
    table, notes = study_table.table(study), study_table.footnotes(study)
    if isinstance(study, Tuning):
        table, left_out = _best_rows(table, study)
        if left_out:
            notes.insert(0, f"{left_out} more are in --json, --csv and --html.")
    plots = []
    if isinstance(study, Sweep) and (curves := study_table.curves(study, study.plotted)):
        plots.append(
            LinePlot(
                curves.series, curves.swept, curves.name, curves.x_text, curves.y_text, curves.logarithmic
            )
        )
    return Group(*_parts(study_table.title(study), study_table.headline(study), [Rows(table), *plots], notes))


def split_report(split: Split) -> Group:
    title, headline = study_table.split_title(split), study_table.split_headline(split)
    return Group(
        *_parts(title, headline, [Rows(study_table.split_table(split))], study_table.split_footnotes(split))
    )


def _parts(
    title: str, headline: str, blocks: Sequence[RenderableType], notes: Sequence[str]
) -> Iterator[RenderableType]:
    yield words(title, "bold")
    yield words(headline, "bold")
    for block in blocks:
        yield Text()
        yield block
    if notes:
        yield Text()
        yield from (words(note, "dim") for note in notes)


def _best_rows(table: Table, study: Tuning) -> tuple[Table, int]:
    """The best few, and the launch as given wherever it ranks."""
    given = study.baseline.values if study.baseline else None
    rows = [
        row
        for index, (row, trial) in enumerate(zip(table.rows, study.trials, strict=True))
        if index < MOST_TUNING_ROWS or trial.values == given
    ]
    return table._replace(rows=rows), len(table.rows) - len(rows)


@dataclass
class Rows:
    """A Rich renderable. A refusal spans the figures' columns, which a Rich table cannot do."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = self.table.rows
        names = _aligned([self.table.name_headings, *(row.names for row in rows)], right=False)
        figures = _aligned([self.table.figure_headings, *(row.figures for row in rows)], right=True)
        beside = cell_len(names[0]) + _GAP + len(figures[0]) <= options.max_width
        remarks = ["", *(row.remark for row in rows)]
        for index, (name, figure, remark) in enumerate(zip(names, figures, remarks, strict=True)):
            style = "" if index else "dim"
            outcome = figure or "cannot run:"
            if beside:
                yield Text(name + " " * _GAP + outcome, style)
            else:  # no name is cut short: the figures go under it
                yield Text(name.rstrip(), style, overflow="fold")
                yield indented(Text(outcome, style), 4)
            if remark:
                yield indented(words(remark, "red"), 4)


def _aligned(rows: Sequence[Sequence[str]], right: bool) -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*filter(None, cells), strict=True)]

    def padded(cell: str, width: int) -> str:
        space = " " * (width - cell_len(cell))
        return space + cell if right else cell + space

    return [(" " * _GAP).join(map(padded, row, widths)) for row in cells]
