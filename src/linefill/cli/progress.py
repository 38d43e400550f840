"""Progress on standard error, for work that takes more than a moment."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from linefill.model.progress import Progress

QUIET_SECONDS = 0.7
REDRAW_SECONDS = 0.2
LOG_SECONDS = 3.0  # in a log, each line waits this much longer than the one before
BAR_WIDTH = 20


class _Display(threading.Thread):
    """Draws from a thread of its own, since a compiler gives no news while it works."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.state: tuple[str, float | None] = ("Starting", None)
        self.finished = threading.Event()
        self.started_at = time.monotonic()

    def update(self, task: str, done: float | None) -> None:
        self.state = (task, done)

    def run(self) -> None:
        if sys.stderr.isatty():
            self._redraw()
        else:
            self._log()

    def _redraw(self) -> None:
        if self.finished.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        with Live(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as live:
            while True:
                live.update(Text(self._line(bar=True), no_wrap=True), refresh=True)
                if self.finished.wait(REDRAW_SECONDS):
                    return

    def _log(self) -> None:
        pause = LOG_SECONDS
        while not self.finished.wait(pause):
            print(self._line(bar=False), file=sys.stderr, flush=True)
            pause += LOG_SECONDS

    def _line(self, bar: bool) -> str:
        task, done = self.state
        text = "".join(filter(str.isprintable, task))
        if done is not None:
            share = min(max(done, 0), 1)
            text += f" [{'#' * round(share * BAR_WIDTH):.<{BAR_WIDTH}}]" * bar + f" {share:.0%}"
        return f"{text} ({time.monotonic() - self.started_at:.0f} s)"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Print nothing inside it: the line is wiped as it ends."""
    display = _Display()
    display.start()
    try:
        yield display.update
    finally:
        display.finished.set()
        display.join()
