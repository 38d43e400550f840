"""`linefill split`"""

from typing import TYPE_CHECKING

from linefill.cli import options, study_options
from linefill.cli.outputs import Outputs

if TYPE_CHECKING:
    from linefill.launch import Request


@options.takes_launch
def split(
    request: "Request",
    device: options.DeviceName = None,
    device_set: options.DeviceSet = None,
    exact: options.Exact = False,
    warm: options.Warm = False,
    no_findings: study_options.IgnoredNoFindings = False,
    runaway_limit: options.RunawayLimit = None,
    json_file: options.JsonFile = None,
    html_file: options.HtmlFile = None,
    csv_file: study_options.CsvFile = None,
    jobs: study_options.Jobs = None,
    cluster: study_options.Cluster = None,
) -> None:
    """Divide a launch between a chip's core groups, and say what to enqueue on each."""
    from linefill import api, studies
    from linefill.model.settings import Settings

    outputs = Outputs({"json": json_file, "html": html_file, "csv": csv_file})
    settings = Settings(exact, warm, runaway_limit=options.instruction_limit(runaway_limit))
    gpu = api.choose_device(request, device, options.assignments(device_set, "--device-set"))
    with study_options.working(jobs, cluster) as workers:
        result = studies.split(request, gpu, settings, workers)
    outputs.write(result)
