"""One launch over some values of its parameters or of the device's."""

from collections.abc import Sequence

from linefill.launch import Request
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.settings import Settings
from linefill.model.study import Sweep
from linefill.studies.trials import label_of, prepare, require_one, run_trials
from linefill.studies.variations import FORMS, Variations, variants
from linefill.studies.workers import Workers


def sweep(
    request: Request,
    devices: Sequence[Device],
    variations: Variations,
    settings: Settings,
    workers: Workers,
    plotted: str = "time_ns",
) -> Sweep:
    if not variations:
        raise InputError("there is nothing to sweep", f"Add --vary NAME=VALUES. {FORMS}")
    label = label_of(request)
    prepared = prepare(
        [v for device in devices for v in variants(request, device, variations, label)], workers.progress
    )
    require_one([one.launch for one in prepared])
    return Sweep(trials=tuple(run_trials(prepared, settings, workers, "Analysing")), plotted=plotted)
