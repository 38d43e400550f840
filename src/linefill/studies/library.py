"""`linefill.compare`, `linefill.sweep` and `linefill.tune`"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Unpack

import numpy as np

from linefill import api, report
from linefill.api import DeviceLike, LaunchKeywords, SourceLike
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.progress import Progress, no_progress
from linefill.model.settings import Settings
from linefill.model.study import Comparison, Sweep, Tuning
from linefill.studies import comparing, sweeping, tuning
from linefill.studies.outputs import OutputRule
from linefill.studies.variations import Variations, parse_variations
from linefill.studies.workers import start_workers

Vary = Mapping[str, Iterable[Any] | str | int | float]
Devices = DeviceLike | Sequence[DeviceLike] | None


def compare(
    *sources: SourceLike,
    device: Devices = None,
    vary: Vary | None = None,
    tolerance: float | None = None,
    allow_different_output: bool = False,
    exact: bool = False,
    warm: bool = False,
    findings: bool = True,
    runaway_limit: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = no_progress,
    **launch: Unpack[LaunchKeywords],
) -> Comparison:
    """Analyses each source on each device, and says whether it gives the output of the first.

    A source is what `analyze` takes, or the path of a saved profile. The launch's keywords apply to all.
    """
    if not sources:
        raise InputError("there is nothing to compare", "Pass one source or several.")
    requests = [api.make_request(source, launch) for source in sources]
    settings = Settings(exact=exact, warm=warm, findings=findings, runaway_limit=runaway_limit)
    rule, variations = OutputRule(allow_different_output, tolerance), _variations(vary)
    with start_workers(jobs, cluster, progress) as workers:
        return comparing.compare(requests, _listed(device), {}, variations, settings, workers, rule)


def sweep(
    source: SourceLike,
    *,
    vary: Vary,
    device: Devices = None,
    plot: str = "time_ns",
    exact: bool = False,
    warm: bool = False,
    findings: bool = True,
    runaway_limit: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = no_progress,
    **launch: Unpack[LaunchKeywords],
) -> Sweep:
    """Analyses a launch at each combination of the values in `vary`, such as {"n": [256, 512]}."""
    request, variations, plotted = api.make_request(source, launch), _variations(vary), report.plottable(plot)
    devices = [api.choose_device(request, name) for name in (*_listed(device),) or (None,)]
    settings = Settings(exact=exact, warm=warm, findings=findings, runaway_limit=runaway_limit)
    with start_workers(jobs, cluster, progress) as workers:
        return sweeping.sweep(request, devices, variations, settings, workers, plotted)


def tune(
    source: SourceLike,
    *,
    device: DeviceLike | None = None,
    vary: Vary | None = None,
    where: str | Sequence[str] = (),
    budget: int | None = None,
    tolerance: float | None = None,
    allow_different_output: bool = False,
    measure: bool = False,
    on: str | None = None,
    exact: bool = False,
    warm: bool = False,
    findings: bool = False,
    runaway_limit: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = no_progress,
    **launch: Unpack[LaunchKeywords],
) -> Tuning:
    """Ranks work-group shapes and the values in `vary`. The result's `best` gives the output as given."""
    from linefill.hardware.timing import Stopwatch

    request, variations = api.make_request(source, launch), _variations(vary)
    conditions = list(where) if isinstance(where, Iterable) and not isinstance(where, str) else [where]
    if not all(isinstance(condition, str) for condition in conditions):
        raise InputError("where takes text", "Write each condition as in 'TILE % WIDTH == 0'.")
    search = tuning.Search(conditions, budget, OutputRule(allow_different_output, tolerance))
    settings = Settings(exact=exact, warm=warm, findings=findings, runaway_limit=runaway_limit)
    gpu, stopwatch = api.choose_device(request, device), Stopwatch(on) if measure else None
    with start_workers(jobs, cluster, progress) as workers:
        return tuning.tune(request, gpu, variations, settings, workers, stopwatch, search)


def _listed(device: Devices) -> Sequence[DeviceLike]:
    return [device] if isinstance(device, str | PathLike | Device) else device or ()


def _variations(vary: Vary | None) -> Variations:
    return parse_variations(f"{name}={_text(values, ',')}" for name, values in (vary or {}).items())


def _text(value: Any, separator: str) -> str:
    """As on the command line: a list has commas, and a shape in it is like 16x16."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return separator.join(_text(item, "x") for item in value)
    return str(int(value) if isinstance(value, bool | np.bool_) else value)
