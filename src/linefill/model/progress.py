"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called with what is being done and, where that is known, the share of it that is done.
Progress = Callable[[str, float | None], None]


def no_progress(task: str, done: float | None) -> None:
    """The default: stay silent."""
