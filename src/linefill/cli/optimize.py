"""`linefill optimize`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options
from linefill.cli.exits import BAD_INPUT, FAULT
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import Outputs
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.model.errors import InputError
from linefill.model.settings import Settings

if TYPE_CHECKING:
    from linefill.launch import Request

Folder = Annotated[
    Path | None,
    options.option(
        "--output", "-o", metavar="DIR", help="Write the new source, launch.toml and change.diff there."
    ),
]
Force = Annotated[bool, Option("--force", help="Replace those files if they exist.")]
Measure = Annotated[
    bool,
    Option("--measure", help="Time the best candidates on a real OpenCL device, and choose by that."),
]
Reorder = Annotated[
    bool,
    Option("--reorder-sums", help="Also try float sums in another order, which changes last bits."),
]
Exact = Annotated[bool, Option("--exact", help="Simulate, check and compare every work-group.")]


@takes(request=one_launch, overrides=options.overrides, limit=options.instruction_limit)
def optimize(
    *,
    device: options.DeviceName = None,
    request: "Request",
    output: Folder = None,
    force: Force = False,
    reorder_sums: Reorder = False,
    measure: Measure = False,
    on: options.On = None,
    overrides: dict[str, str],
    exact: Exact = False,
    warm: options.Warm = False,
    limit: int | None,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
) -> None:
    """Rewrite a kernel and its sizes to be quicker, with the same output bit for bit.

    LAUNCH may be a captured folder. Without -o, the diff follows the report.
    """
    from linefill import api
    from linefill.hardware.timing import Stopwatch
    from linefill.model.optimization import Optimization
    from linefill.optimization.jobs import Job
    from linefill.report.plain import printable

    if on is not None and not measure:
        raise InputError("--on names the real device for --measure", "Add --measure, or drop --on.")
    outputs, stopwatch = Outputs({"json": json_file, "html": html_file}), Stopwatch(on) if measure else None
    device_of = partial(api.choose_device, name=device, overrides=overrides)
    with progress_bar() as progress:
        settings = Settings(exact=exact, warm=warm, runaway_limit=limit)
        result, files = Job(device_of, settings, progress, stopwatch, output, force, reorder_sums).run(
            request
        )
    for name, report in outputs.paths.items():
        if report and Path(report).resolve() in {path.resolve() for path in files}:
            raise InputError(f"--{name} and -o both write to {report}", "Give each a file of its own.")
    outputs.write(result, beside=files)
    kernels, skipped = (
        ((result,), ()) if isinstance(result, Optimization) else (result.kernels, result.skipped)
    )
    for kernel in kernels if output is None and "-" not in outputs.paths.values() else ():
        print(*(["", *map(printable, kernel.diff.splitlines())] if kernel.diff else ()), sep="\n")
    if skipped:
        raise SystemExit(FAULT if any(one.has_fault for one in skipped) else BAD_INPUT)
