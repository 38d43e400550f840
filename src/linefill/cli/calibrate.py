"""`linefill calibrate`"""

import shlex
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options, timer_options
from linefill.cli.installation import has_simulator
from linefill.cli.option_groups import takes
from linefill.cli.options import option
from linefill.cli.outputs import Outputs, claim, refuse_existing
from linefill.cli.parameters import Argument, Option
from linefill.cli.progress import progress_bar
from linefill.cli.study_options import Jobs
from linefill.inputs.writing import Content, write_files
from linefill.model.errors import InputError
from linefill.model.progress import Progress
from linefill.model.quantities import counted

if TYPE_CHECKING:
    from linefill.hardware.timer.targets import Target
    from linefill.model.device import Device

Timings = Annotated[
    Path | None,
    Argument(
        metavar="[TIMINGS.csv]",
        help="A table with the columns launch and time_ns. Without one, a built-in suite is timed.",
    ),
]
Base = Annotated[
    str | None,
    option(
        "--device", "-d", metavar="BASE", help="The device to start from. By default, the one that was timed."
    ),
]
Output = Annotated[
    Path | None, option("--output", "-o", metavar="FILE.toml", help="The device file to write.")
]
Root = Annotated[
    Path | None, option("--root", metavar="DIR", help="The launches' folder, if not the table's.")
]
Only = Annotated[
    str | None, option("--only", metavar="WORDS", help="Use the rows whose device and same_job hold these.")
]
Measure = Annotated[bool, Option("--measure", help="Time the table's launches first, on a real device.")]
Kit = Annotated[
    Path | None,
    option("--kit", metavar="DIR", help="Only write the timer and its launches, to run elsewhere."),
]
BuildFor = Annotated[
    str | None,
    option(
        "--build-for",
        metavar="MACHINE",
        help="The kit's: x86_64, aarch64, armhf, or Android's arm64-v8a or armeabi-v7a.",
    ),
]


@takes(target=timer_options.target)
def calibrate(
    timings: Timings = None,
    *,
    device: Base = None,
    output: Output = None,
    warm: options.Warm = False,
    root: Root = None,
    only: Only = None,
    measure: Measure = False,
    target: "Target",
    kit: Kit = None,
    build_for: BuildFor = None,
    jobs: Jobs = None,
    json_file: options.JsonFile = None,
    force: options.Force = False,
) -> None:
    """Fit a device file to timings from a real GPU.

    Timings that it takes itself go beside the device file, in FILE.times.csv.
    """
    from linefill import devices

    if not has_simulator():
        raise InputError(
            "calibrate needs the simulator, which is not installed here",
            "Elsewhere, run `linefill calibrate --kit DIR -d BASE --build-for armhf`. The kit runs here.",
        )
    if (root or only) and not timings:
        raise InputError("--root and --only are for a table, and none is given")
    source = _Source(timings, root, only, warm)
    base = devices.load_device(device) if device else None
    if kit:
        if output or json_file or target.is_remote or target.selector or target.library:
            raise InputError(
                "--kit times and fits nothing, so it takes no -o, --json, --adb, --on or --driver"
            )
        return _write_kit(kit, source, base, device, build_for, target.timer, force)
    if build_for:
        raise InputError(
            "--build-for is for --kit", "With --adb, the timer is built for the device that it reaches."
        )
    if not output or output.suffix.lower() != ".toml":
        raise InputError(
            "calibrate writes a device file, whose name ends in .toml", "Name it, as in -o board.toml."
        )
    times = output.with_suffix(".times.csv") if measure or not timings else None
    if not times and (target.needs_timer or target.selector):
        raise InputError(
            "the table's times are fitted, and no device is used", "To time its launches, add --measure."
        )
    outputs = Outputs({"json": json_file})
    paths = {"-o": output, "its timings": times, "--json": json_file and json_file != "-" and Path(json_file)}
    claim({flag: path for flag, path in paths.items() if isinstance(path, Path)}, force)
    for path in filter(None, (output, times)):
        refuse_existing(path, force)
    if times:
        base = _time(source, base, target, times)
    return _fit(_Source(times, None, None, warm) if times else source, base, output, outputs, jobs)


@dataclass(frozen=True)
class _Source:
    table: Path | None  # None: the suite
    root: Path | None
    only: str | None
    warm: bool

    def kit(self, base: "Device", progress: Progress) -> tuple[dict[str, Content], int]:
        from linefill.calibration.kits import suite_kit, table_kit
        from linefill.calibration.table import read_launches

        if not self.table:
            return suite_kit(base, self.warm, progress)
        return table_kit(
            self.table, read_launches(self.table, self.root, self.only), base, self.warm, progress
        )


def _write_kit(
    folder: Path,
    source: _Source,
    base: "Device | None",
    name: str | None,
    machine: str | None,
    timer: Path | None,
    force: bool,
) -> None:
    from linefill.calibration.base import no_base
    from linefill.hardware.timer.build import timer_for
    from linefill.hardware.timer.kit import PLAN, TIMER
    from linefill.hardware.timer.targets import write_kit

    if not base or not name:
        raise no_base(None, None)
    if timer and machine:
        raise InputError("--timer gives a timer, and --build-for builds one", "Drop one of the two.")
    claim({"--kit": folder / PLAN})
    if (folder / PLAN).exists() and not force:
        raise InputError(
            f"{folder} holds a kit already", "Add --force to replace it, or name another folder."
        )
    with progress_bar() as progress:
        timer = timer or timer_for(machine, progress)
        files, count = source.kit(base, progress)
        write_kit(folder, files, timer)
    print(
        f"Wrote {folder}, with {counted(count, 'launch', 'launches')}. Copy it to the device, and run there:"
    )
    # The shell would write over a table of the same name.
    times = shlex.quote(f"{source.table.stem}-measured.csv" if source.table else "times.csv")
    print(f"  {shlex.quote(f'{folder.resolve().name}/{TIMER}')} > {times}")
    print(f"Then, here:\n  linefill calibrate {times} -d {shlex.quote(name)} -o board.toml")


def _time(source: _Source, base: "Device | None", target: "Target", times: Path) -> "Device":
    """Saves the timings before the fit, which may be interrupted. Returns the device to start from."""
    from linefill.calibration.base import catalogue_device, no_base, starting_device

    with progress_bar() as progress:
        driver = target.describe(progress)
        base = base or catalogue_device(None, driver)
        if not base and (target.needs_timer or not find_spec("pyopencl")):
            raise no_base(None, driver)
        base = base or _probed(target.selector, progress)
        files, count = source.kit(starting_device(base, None, driver)[0], progress)
        table = target.time(files, progress)
    write_files({times: table})
    print(f"Wrote {times}", file=sys.stderr)
    if (timed := len(table.splitlines()) - 1) < count:
        print(
            f"The timer stopped after {timed} of {count} launches; the driver may have crashed.",
            file=sys.stderr,
        )
    return base


def _probed(selector: str | None, progress: Progress) -> "Device":
    from linefill.hardware.driver import choose_device, core_groups
    from linefill.hardware.probe.device import nearest_device, probed_device
    from linefill.hardware.probe.readings import read
    from linefill.hardware.probe.survey import survey_chip

    device = choose_device(selector)
    recording = survey_chip(device, None, progress)
    readings = read(recording.core_groups[core_groups(device).index(device)])
    return probed_device(readings, nearest_device(readings), "probed")


def _fit(source: _Source, base: "Device | None", output: Path, outputs: Outputs, jobs: int | None) -> None:
    from linefill import devices
    from linefill.calibration.base import catalogue_device, no_base
    from linefill.calibration.calibrating import calibrate
    from linefill.calibration.summary import summary
    from linefill.calibration.table import read_table
    from linefill.report.terminal.layout import write
    from linefill.studies.workers import Workers

    assert source.table
    table = read_table(source.table, source.root, source.only, source.warm)
    if not (base := base or catalogue_device(table.device, table.driver)):
        raise no_base(table.device, table.driver)
    with progress_bar() as progress:
        device, result = calibrate(table, base, output.stem, Workers(jobs, progress))
    outputs.write(
        result,
        lambda _: write(summary(result, str(output)), sys.stdout),
        {output: devices.device_text(device)},
    )
