"""What `exec` and `capture` share: the program's command, the driver's complaints, and the exit."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from linefill.cli.exits import BAD_INPUT, FAULT
from linefill.cli.parameters import Argument
from linefill.cli.progress import progress_bar
from linefill.model.errors import InputError

if TYPE_CHECKING:
    from linefill.driver import Session, Sighting

Program = Annotated[
    list[str] | None,
    Argument(metavar="-- PROGRAM [ARGUMENT]...", help="The program to run."),
]


def require_linux() -> None:
    if sys.platform != "linux":
        raise InputError(
            "linefill is an OpenCL driver on Linux only",
            "Use a container or WSL, or analyse a folder that was captured on Linux.",
        )


def session_on(device: str, overrides: dict[str, str], **wishes: Any) -> "Session":
    from linefill import devices

    gpu = devices.with_parameters(devices.load_device(device), overrides)
    with progress_bar() as progress:
        from linefill.driver import Session, Wishes

        return Session(gpu, Wishes(on_fault=_show_fault, **wishes), progress)


def _show_fault(sighting: "Sighting") -> None:
    """At once, so that it stands among the program's own output."""
    from linefill.report.plain import printable

    fault = sighting.fault
    text = f"{fault.file}:{fault.source_line}:{fault.column}: {fault.id}: {fault.message}"
    print(printable(text), file=sys.stderr)


def show_complaints(session: "Session") -> int:
    """The exit status that the session calls for, or 0."""
    from linefill.report.terminal.layout import bullets, section, write

    failures = session.failures()
    for heading, lines in (("Calls that failed", session.refusals()), ("Not run by linefill", failures)):
        if lines:
            write(section(heading, bullets(lines)), sys.stderr)
    return FAULT if session.has_faults else BAD_INPUT if failures else 0


def end_as(status: int, own_status: int = 0) -> NoReturn:
    """Dies of the signal that the program died of. Otherwise linefill's own status comes first."""
    if status < 0:
        import resource

        sys.stdout.flush()
        sys.stderr.flush()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would overwrite the program's core file
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    raise SystemExit(own_status or status if status >= 0 else 128 - status)
