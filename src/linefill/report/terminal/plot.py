"""A line plot made of characters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import log2
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from linefill.model.quantities import figures
from linefill.report import axes
from linefill.report.plain import one_line
from linefill.report.terminal.layout import words

_MARKS = "ox+*#@%&"
_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_HEIGHT = 15
_Y_TICKS = 5


@dataclass
class LinePlot:
    """A Rich renderable. The x axis turns logarithmic when its values call for it."""

    series: Mapping[str, Sequence[tuple[int | float | str, float]]]
    x_label: str
    y_label: str
    x_text: Callable[[Any], str] = str
    y_text: Callable[[float], str] = figures
    logarithmic: bool = False  # the y axis

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield words(
            f"{self.y_label}{' (log scale)' if self.logarithmic else ''} against {self.x_label}", "dim"
        )
        yield Text.from_ansi(self._drawing(min(options.max_width, 78)), no_wrap=True, overflow="crop")
        if len(self.series) > 1:
            for name, mark, colour in zip(self.series, cycle(_MARKS), cycle(_COLOURS)):
                yield Text.assemble((f"{mark} ", colour), words(name))

    def _drawing(self, width: int) -> str:
        import plotext

        places = axes.positions(x for points in self.series.values() for x, _ in points)
        height = log2 if self.logarithmic else float
        lines = [sorted((places[x], height(y)) for x, y in points) for points in self.series.values()]
        plotext.clear_figure()
        plotext.theme("clear")
        plotext.limit_size(False, False)
        plotext.plot_size(width, _HEIGHT)
        for line, colour in zip(lines, cycle(_COLOURS)):
            plotext.plot(*zip(*line, strict=True), marker="·", color=colour)
        for line, mark, colour in zip(lines, cycle(_MARKS), cycle(_COLOURS)):
            plotext.scatter(*zip(*line, strict=True), marker=mark, color=colour)

        labelled = axes.spaced(places, most=width // 11)
        plotext.xticks(list(labelled.values()), [one_line(self.x_text(x)) for x in labelled])
        heights = [y for line in lines for _, y in line]
        low, high = min(heights) if self.logarithmic else 0, max(heights) or 1
        ticks = [low + (high - low) * step / (_Y_TICKS - 1) for step in range(_Y_TICKS)]
        plotext.ylim(low, high)
        plotext.yticks(ticks, [self.y_text(2**tick if self.logarithmic else tick) for tick in ticks])
        return plotext.build().rstrip("\n")
