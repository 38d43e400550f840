"""`linefill analyze`"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import STANDARD_OUTPUT
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.cli.reporting import Reporting, reporting
from linefill.model.errors import InputError
from linefill.model.settings import Settings

if TYPE_CHECKING:
    from linefill.launch import Request

# A list, so that a second -d is refused and does not quietly replace the first.
OneDevice = Annotated[list[str] | None, Option("--device", "-d", metavar="DEVICE", help=options.DEVICE_HELP)]
CachegrindFile = Annotated[
    str | None, Option("--cachegrind", metavar="FILE", help="Write a profile that KCachegrind opens.")
]


@takes(request=one_launch, overrides=options.overrides, settings=options.settings, reports=reporting)
def analyze(
    *,
    devices: OneDevice = None,
    request: "Request",
    overrides: dict[str, str],
    settings: Settings,
    reports: Reporting,
    cachegrind_file: CachegrindFile = None,
    editor: options.Editor = False,
) -> None:
    """Show where a launch's bytes and time go, and what to change.

    Given a capture's folder or a sequence file, run all its launches in order on one GPU.
    """
    from linefill import api
    from linefill.launch import is_sequence

    if len(set(devices or ())) > 1:
        raise InputError("analyze takes one device", "`linefill compare` sets several side by side.")
    device = devices[0] if devices else None
    reports = reports.with_outputs(
        {"cachegrind": cachegrind_file, "editor": STANDARD_OUTPUT if editor else None}
    )
    settings = replace(settings, findings=reports.findings)
    reports.expect(is_sequence(request.path))
    if is_sequence(request.path):
        if cachegrind_file or editor:
            raise InputError(
                "--cachegrind and --editor show one launch", "Name one of the sequence's launch files."
            )
        from linefill.studies.sequence.opening import Program

        with progress_bar() as progress:
            sequence = Program(request).analyze(device, overrides, settings, progress)
        raise SystemExit(reports.conclude(sequence))
    with progress_bar() as progress:
        profile = api.analyze_request(
            request, api.choose_device(request, device, overrides), settings, progress
        )
    raise SystemExit(reports.conclude(profile))
