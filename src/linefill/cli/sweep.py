"""`linefill sweep`"""

from typing import TYPE_CHECKING, Annotated

from linefill.cli import options, study_options
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.parameters import Option

if TYPE_CHECKING:
    from linefill.launch import Request

Plot = Annotated[str, Option("--plot", metavar="METRIC", help="The metric to plot, such as l1_miss_ratio.")]


@takes(request=one_launch, study=study_options.study)
def sweep(
    *,
    device: options.DeviceNames = None,
    request: "Request",
    vary: study_options.Vary = None,
    plot: Plot = "time_ns",
    no_findings: options.NoFindings = False,
    study: study_options.StudyOptions,
) -> None:
    """Analyse a launch over some values of its parameters, or of the device's."""
    from linefill import api, report
    from linefill.studies import sweeping
    from linefill.studies.variations import parse_variations

    variations = parse_variations(vary or ())
    plotted = report.plottable(plot)
    gpus = [api.choose_device(request, name, study.overrides) for name in device or (None,)]
    with study.working() as workers:
        result = sweeping.sweep(
            request, gpus, variations, study.with_findings(not no_findings), workers, plotted
        )
    study.finish(result, any(profile.faults for profile in result.profiles))
