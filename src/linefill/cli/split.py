"""`linefill split`"""

from typing import TYPE_CHECKING

from linefill.cli import options, study_options
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes

if TYPE_CHECKING:
    from linefill.launch import Request


@takes(request=one_launch, study=study_options.study)
def split(
    *,
    device: options.DeviceName = None,
    request: "Request",
    study: study_options.StudyOptions,
) -> None:
    """Divide a launch between a chip's core groups, and say what to enqueue on each."""
    from linefill import api
    from linefill.studies import splitting

    gpu = api.choose_device(request, device, study.overrides)
    with study.working() as workers:
        result = splitting.split(request, gpu, study.with_findings(True), workers)
    study.outputs.write(result)
