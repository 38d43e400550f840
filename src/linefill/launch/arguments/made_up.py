"""The contents that a launch leaves to linefill."""

from collections import defaultdict

from linefill.launch.arguments.fills import Fill
from linefill.model.launch import Buffer, Launch, owned_buffers


def _made_up(launch: Launch) -> dict[str, Buffer]:
    return {name: buffer for name, buffer in owned_buffers(launch).items() if buffer.made_up}


def made_up_zeros(launch: Launch) -> list[str]:
    return [name for name, buffer in _made_up(launch).items() if type(buffer.contents) is Fill]


def made_up_notes(launch: Launch) -> list[str]:
    """One sentence, or none if the user gave all the contents."""
    names = defaultdict(list)
    for name, buffer in _made_up(launch).items():
        names[buffer.origin].append(name)
    parts = "; ".join(f"{', '.join(some)} ({origin})" for origin, some in names.items())
    return [f"Contents were made up for {parts}."] if parts else []
