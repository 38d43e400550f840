"""`linefill exec`"""

import sys
from dataclasses import replace
from typing import Annotated

from linefill.cli import options, programs
from linefill.cli.option_groups import takes
from linefill.cli.outputs import STANDARD_OUTPUT
from linefill.cli.parameters import Option
from linefill.cli.reporting import Reporting, reporting
from linefill.model.errors import InputError
from linefill.model.settings import Settings

Check = Annotated[bool, Option("--check", help="Run every launch with all the checks of `linefill check`.")]

NEVER_CALLED = (
    "The program made no OpenCL call that reached linefill. "
    "Static, 32-bit, setuid and sandboxed programs cannot load its driver."
)


@takes(overrides=options.overrides, settings=options.settings, reports=reporting)
def exec(
    *,
    program: programs.Program = None,
    device: options.DeviceName = None,
    overrides: dict[str, str],
    settings: Settings,
    check: Check = False,
    reports: Reporting,
) -> None:
    """Run a program with a simulated GPU as its only OpenCL device, and report on its launches.

    Kernels give real results, and event timers give predicted times. The program keeps its input, its output
    and its exit status. The report goes to standard error.
    """
    if not program or not device:
        raise InputError(
            "exec takes a device and a program", "For example: linefill exec -d rk3588 -- ./app input.png"
        )
    programs.require_linux()
    from linefill.hardware.users_program import check_program

    check_program(program)
    reports.expect(is_sequence=True)
    settings, advises_all = replace(settings, findings=reports.findings), reports.needs_all_findings
    with programs.session_on(
        device, overrides, settings=settings, checks=check, advises_all=advises_all
    ) as session:
        status = session.run(
            program, output=sys.stderr if STANDARD_OUTPUT in reports.outputs.paths.values() else None
        )
        result = session.profile()
    if not session.was_called:
        print(NEVER_CALLED, file=sys.stderr)
    own_status = programs.show_complaints(session)
    verdict = reports.conclude(result, sys.stderr)
    if reports.gates and not result.launches and not status:
        raise InputError("--fail-if cannot be checked, since the program launched no kernel")
    programs.end_as(status, own_status or verdict)
