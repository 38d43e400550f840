"""`linefill compare`"""

from typing import TYPE_CHECKING

from linefill.cli import options, study_options
from linefill.cli.launch_options import several_launches
from linefill.cli.option_groups import takes

if TYPE_CHECKING:
    from linefill.launch import Request


@takes(requests=several_launches, study=study_options.study)
def compare(
    *,
    device: options.DeviceNames = None,
    requests: list["Request"],
    vary: study_options.Vary = None,
    tolerance: study_options.Tolerance = None,
    allow_different_output: study_options.AllowDifferentOutput = False,
    no_findings: options.NoFindings = False,
    study: study_options.StudyOptions,
) -> None:
    """Set variants and devices side by side.

    Each launch is analysed on each device. A LAUNCH may also be a profile that --json saved. Or all may be
    sequences: captures' folders, sequence files, or what --json saved of one.
    """
    from linefill.studies import comparing
    from linefill.studies.outputs import OutputRule
    from linefill.studies.variations import parse_variations

    variations = parse_variations(vary or ())
    rule = OutputRule(allow_different_output, tolerance)
    with study.working() as workers:
        result = comparing.compare(
            requests,
            device or (),
            study.overrides,
            variations,
            study.with_findings(not no_findings),
            workers,
            rule,
        )
    study.finish(result, any(profile.faults for profile in result.profiles))
