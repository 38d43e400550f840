"""`linefill measure`"""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options, timer_options
from linefill.cli.installation import has_simulator
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import Outputs
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.model.errors import CompileError, IllegalLaunchError
from linefill.model.progress import Progress

if TYPE_CHECKING:
    from linefill.hardware.measurement import Measurement, Prediction
    from linefill.hardware.timer.stopwatch import TimerStopwatch
    from linefill.hardware.timer.targets import Target
    from linefill.hardware.timing import Stopwatch
    from linefill.launch import Request
    from linefill.model.device import Device
    from linefill.model.launch import Launch

Repeats = Annotated[int, Option("--repeats", metavar="N", min=1, max=10_000, help="How many runs to time.")]
Warm = Annotated[bool, Option("--warm", help="Do not empty the caches between runs.")]
NoPredict = Annotated[bool, Option("--no-predict", help="Skip the simulation, and its check for faults.")]


@takes(request=one_launch, overrides=options.overrides, target=timer_options.target)
def measure(
    *,
    target: "Target",
    request: "Request",
    device: options.DeviceName = None,
    overrides: dict[str, str],
    repeats: Repeats = 9,
    warm: Warm = False,
    no_predict: NoPredict = False,
    json_file: options.JsonFile = None,
) -> None:
    """Time a launch on a real OpenCL device, beside the prediction for it.

    The prediction is for -d, or else for the catalogue device that the driver names.
    """
    from linefill import api, devices
    from linefill.hardware.measurement import MeasuredLaunch, Measurement
    from linefill.hardware.timer.stopwatch import TimerStopwatch
    from linefill.hardware.timing import Stopwatch
    from linefill.launch.arguments.made_up import made_up_notes

    outputs = Outputs({"json": json_file})
    launch, prediction, notes = None, None, list[str]()
    with progress_bar() as progress:
        watch = TimerStopwatch(target, progress) if target.needs_timer else Stopwatch(target.selector)
        reported = watch.described.reported
        named = device or devices.match_driver_name(reported, watch.described.cores)
        gpu = api.choose_device(request, named, overrides, False)
        if not no_predict:
            launch, prediction, notes = _simulate(request, gpu, warm, progress)
        if prediction and not any(name.lower() in reported.lower() for name in gpu.driver_names):
            notes.append(f"The prediction is for {gpu.name}, which may not be the device that was measured.")
        launch = launch or _with_the_data_of_analyze(_unchecked_launch(request, gpu, watch), gpu)
        timing = watch.time(launch, repeats, warm, progress)
    measured = MeasuredLaunch(
        kernel=launch.signature.name,
        global_size=launch.global_size,
        local_size=None if launch.local_size_assumed else launch.local_size,
        params=dict(launch.params),
    )
    result = Measurement(
        driver_device=watch.described.name,
        launch=measured,
        prediction=prediction,
        notes=(*notes, *made_up_notes(launch), *launch.assumptions),
        **asdict(timing),
    )
    outputs.write(result, _show)


def _unchecked_launch(request: "Request", gpu: "Device", watch: "Stopwatch | TimerStopwatch") -> "Launch":
    """The arguments' types come from the driver if it is at hand, and else from linefill's compiler."""
    from linefill import devices
    from linefill.hardware.timing import Stopwatch
    from linefill.launch import build_launch

    warp_width = None if gpu.id == devices.generic_device().id else gpu.warp_width
    if isinstance(watch, Stopwatch):
        return build_launch(request, None, watch.programs.signatures, warp_width)
    from linefill import frontend

    return build_launch(request, None, lambda source: frontend.signatures(source, gpu), warp_width)


def _simulate(
    request: "Request", gpu: "Device", warm: bool, progress: Progress
) -> tuple["Launch | None", "Prediction | None", list[str]]:
    """The launch with its sizes settled, its prediction, and why there is none.

    A kernel with a fault goes no further, since it could hang or crash a real device.
    """
    from linefill import api, devices
    from linefill.hardware.measurement import Prediction
    from linefill.model.launch import Buffer

    if not has_simulator():
        return None, None, ["There is no prediction, since the simulator is not installed here."]
    from linefill import analysis

    try:
        kernel, launch = api.compile_launch(request, gpu, progress)
    except (CompileError, IllegalLaunchError) as error:
        return (
            None,
            None,
            [f"There is no prediction, since it cannot be simulated on {gpu.id}: {error.message}"],
        )
    notes = []
    if assumed := [name for name, a in launch.arguments.items() if isinstance(a, Buffer) and a.size_assumed]:
        launch = api.with_sizes_settled(kernel, launch, gpu, progress)
        notes.append(f"Sizes were assumed for {', '.join(assumed)}.")
    profile = analysis.analyze(kernel, launch, gpu, analysis.Settings(warm=warm, findings=False), progress)
    api.check_sound(profile)
    if gpu.id == devices.generic_device().id:
        advice = "Add -d DEVICE, or make a device file with `linefill probe`."
        return (
            launch,
            None,
            [*notes, f"There is no prediction, since the catalogue lacks this device. {advice}"],
        )
    prediction = Prediction(
        device=gpu.id, time_ns=profile.time_ns, bottleneck=profile.bottleneck, sampled=profile.sampled
    )
    return launch, prediction, notes


def _with_the_data_of_analyze(launch: "Launch", gpu: "Device") -> "Launch":
    """Where the kernel cannot be simulated, nothing can tell which data is legal, and zeros stay."""
    from linefill.launch.arguments.made_up import made_up_zeros

    if not made_up_zeros(launch) or not has_simulator():
        return launch
    from linefill.compilation import compile_kernel
    from linefill.made_up import with_telling_inputs

    try:
        return with_telling_inputs(compile_kernel(launch.source, launch.signature.name, gpu), launch, gpu)
    except (CompileError, IllegalLaunchError):
        return launch


def _show(result: "Measurement") -> None:
    from rich.console import Group

    from linefill.model.quantities import counted, shape_text, time_text
    from linefill.report.terminal.layout import hanging, indented, words, write

    launch = result.launch
    groups = f"groups of {shape_text(launch.local_size)}" if launch.local_size else "the driver's groups"
    runs = f"{counted(result.repeats, 'run')} from {'warm' if result.warm else 'cold'} caches"
    spread = f"{time_text(result.fastest_ns)} to {time_text(result.slowest_ns)}"
    rows = [
        ("Measured", f"{time_text(result.time_ns)}, the median of {runs}"),
        ("Range", spread),
        ("Empty kernel", f"{time_text(result.empty_kernel_ns)} by the same timer"),
    ]
    if predicted := result.prediction:
        error = f"{predicted.time_ns / max(result.time_ns, 1) - 1:+.0%}"
        how = f"{'extrapolated' if predicted.sampled else 'simulated'} for {predicted.device}"
        rows.append(
            ("Predicted", f"{time_text(predicted.time_ns)} ({error}), {how}; bound by {predicted.bottleneck}")
        )
    title = f"{launch.kernel} over {shape_text(launch.global_size)} in {groups}, on {result.driver_device}"
    table = indented(hanging(((label, words(text)) for label, text in rows), gap=2))
    write(Group(words(title, "bold"), table, *map(words, result.notes)), sys.stdout)
