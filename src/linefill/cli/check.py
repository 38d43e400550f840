"""`linefill check`"""

from typing import TYPE_CHECKING

from linefill.cli import options
from linefill.cli.exits import BAD_INPUT, FAULT
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import STANDARD_OUTPUT, Outputs
from linefill.cli.progress import progress_bar

if TYPE_CHECKING:
    from linefill.launch import Request


@takes(request=one_launch, overrides=options.overrides, limit=options.instruction_limit)
def check(
    *,
    device: options.DeviceName = None,
    request: "Request",
    overrides: dict[str, str],
    limit: int | None,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    editor: options.Editor = False,
) -> None:
    """Look for faults in the kernel as written, unoptimised.

    It finds accesses that are out of bounds or misaligned, races, unset values, divergent barriers, endless
    loops, misused images and async copies, overflows and dead code. With -d, the device's language and
    limits apply too. Given a capture's folder or a sequence file, it checks each distinct launch.
    """
    from linefill import api, report
    from linefill.launch import is_sequence

    outputs = Outputs({"json": json_file, "html": html_file, "editor": STANDARD_OUTPUT if editor else None})
    if is_sequence(request.path):
        from linefill.studies.sequence.opening import Program

        program = Program(request)
        with progress_bar() as progress:
            checks = program.check(program.device(device, overrides, required=False), limit, progress)
        outputs.write(checks)
        raise SystemExit(
            FAULT if checks.faults else BAD_INPUT if len(checks.profiles) < len(checks.trials) else 0
        )
    gpu = api.choose_device(request, device, overrides, required=False)
    with progress_bar() as progress:
        profile = api.check_request(request, gpu, limit, progress)
    outputs.write(profile, report.show_check)
    raise SystemExit(FAULT if profile.faults else 0)
