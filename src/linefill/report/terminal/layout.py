"""Rich's building blocks, made safe for users' text and tidy in a pipe."""

from collections.abc import Iterable, Sequence
from io import StringIO
from typing import TextIO

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from linefill.report.plain import printable

WIDEST = 110  # prose is hard to read in longer lines
_ASCII = str.maketrans({"µ": "u", "█": "#", "░": ".", "…": "~", "─": "-", "│": "|", "•": "*", "·": "."})
_ASCII |= dict.fromkeys(map(ord, "┌┐└┘├┤┬┴┼"), "+")


def words(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def indented(content: RenderableType, columns: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, columns), expand=False)


def section(heading: str, *content: RenderableType) -> Group:
    return Group(Text(), words(heading, "bold"), *map(indented, content))


def hanging(rows: Iterable[tuple[str, RenderableType]], gap: int = 1) -> Table:
    """Paragraphs that wrap beside a short label."""
    grid = Table.grid(padding=(0, gap))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, content in rows:
        grid.add_row(words(label), content)
    return grid


def bullets(sentences: Iterable[str]) -> Table:
    return hanging(("-", words(sentence)) for sentence in sentences)


def figure_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Names in the first column, and figures to the right of them."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(words(headings[0]), overflow="fold")
    for heading in headings[1:]:
        table.add_column(words(heading), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(words, row))
    return table


def bar(share: float, width: int, style: str = "") -> Text:
    filled = round(min(max(share, 0), 1) * width)
    return Text.assemble(("█" * filled, style), ("░" * (width - filled), "dim"))


def write(content: RenderableType, file: TextIO, width: int | None = None) -> None:
    """Prints with no space at the ends of lines, and only characters that the file can hold."""
    console = Console(file=file, width=width, force_jupyter=False, markup=False, emoji=False, highlight=False)
    options = console.options.update_width(min(console.width, width or WIDEST))
    lines = []
    for segments in console.render_lines(content, options, pad=False):
        line = Text.assemble(*((_encodable(s.text, console), s.style or "") for s in segments))
        line.rstrip()
        lines.append(line)
    console.print(Text("\n").join(lines), soft_wrap=True)


def _encodable(text: str, console: Console) -> str:
    if console.encoding.startswith("utf"):
        return text
    return text.translate(_ASCII).encode(console.encoding, "backslashreplace").decode(console.encoding)


def as_text(content: RenderableType, width: int) -> str:
    file = StringIO()
    write(content, file, width)
    return Text.from_ansi(file.getvalue()).plain.rstrip("\n") + "\n"  # FORCE_COLOR must not reach a string
