"""`linefill tune`"""

import sys
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options, study_options
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.parameters import Option
from linefill.model.errors import InputError

if TYPE_CHECKING:
    from linefill.launch import Request

Where = Annotated[
    list[str] | None,
    Option(
        "--where",
        metavar="CONDITION",
        help="Try only the combinations that meet it: 'TILE % WIDTH == 0'. Repeats.",
    ),
]
Budget = Annotated[
    int | None,
    Option(
        "--budget",
        metavar="N",
        help="Of more combinations than this, search this many. With --where or past 4,096, 300 by default.",
    ),
]
Measure = Annotated[
    bool, Option("--measure", help="Time the best few on a real OpenCL device, and rank by that.")
]


@takes(request=one_launch, study=study_options.study)
def tune(
    *,
    device: options.DeviceName = None,
    request: "Request",
    vary: study_options.Vary = None,
    where: Where = None,
    budget: Budget = None,
    tolerance: study_options.Tolerance = None,
    allow_different_output: study_options.AllowDifferentOutput = False,
    measure: Measure = False,
    on: options.On = None,
    study: study_options.StudyOptions,
) -> None:
    """Rank the legal work-group shapes, and any --vary values, the fastest first.

    A variant that has a fault, or is not shown to give the output of the launch as given, is never the pick.
    """
    from linefill import api
    from linefill.hardware.timing import Stopwatch
    from linefill.studies import tuning
    from linefill.studies.outputs import OutputRule
    from linefill.studies.variations import parse_variations

    variations = parse_variations(vary or ())
    if on is not None and not measure:
        raise InputError("--on names the real device for --measure", "Add --measure, or drop --on.")
    search = tuning.Search(where or (), budget, OutputRule(allow_different_output, tolerance))
    gpu = api.choose_device(request, device, study.overrides)
    stopwatch = Stopwatch(on) if measure else None
    settings = study.with_findings(bool(study.outputs.paths["html"]))  # its rows open to them
    try:
        with study.working() as workers:
            result = tuning.tune(request, gpu, variations, settings, workers, stopwatch, search)
    except tuning.Interrupted as interrupt:
        if interrupt.study.profiles:
            study.outputs.sparing_old_files().write(interrupt.study)
        for note in getattr(interrupt, "__notes__", ()):
            print(note, file=sys.stderr)
        raise
    judged = result.baseline or result.trials[0]  # a fault in another shape only rules that shape out
    has_fault = bool(judged.profile and judged.profile.faults)
    study.finish(result, has_fault, is_empty=not has_fault and judged.ruled_out)
