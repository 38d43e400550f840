"""`linefill compare`"""

from typing import TYPE_CHECKING

from linefill.cli import options, study_options
from linefill.cli.outputs import Outputs

if TYPE_CHECKING:
    from linefill.launch import Request


@options.takes_launches
def compare(
    requests: list["Request"],
    device: options.DeviceNames = None,
    vary: study_options.Vary = None,
    device_set: options.DeviceSet = None,
    exact: options.Exact = False,
    warm: options.Warm = False,
    no_findings: options.NoFindings = False,
    runaway_limit: options.RunawayLimit = None,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    csv_file: study_options.CsvFile = None,
    jobs: study_options.Jobs = None,
    cluster: study_options.Cluster = None,
) -> None:
    """Set variants and devices side by side.

    Each launch is analysed on each device. A LAUNCH may also be a profile that --json saved.
    """
    from linefill import studies
    from linefill.model.settings import Settings

    outputs = Outputs({"json": json_file, "html": html_file, "csv": csv_file})
    variations = studies.parse_variations(vary or ())
    overrides = options.assignments(device_set, "--device-set")
    findings = study_options.shows_findings(outputs) and not no_findings
    settings = Settings(exact, warm, findings, runaway_limit=options.instruction_limit(runaway_limit))
    with study_options.working(jobs, cluster) as workers:
        study = studies.compare(requests, device or (), overrides, variations, settings, workers)
    study_options.finish(study, outputs, any(profile.faults for profile in study.profiles))
