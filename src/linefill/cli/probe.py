"""`linefill probe`"""

import shlex
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options
from linefill.cli.outputs import claim, refuse_existing
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.inputs.writing import Content, write_files
from linefill.model.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from linefill.hardware.probe.readings import Readings
    from linefill.model.device import Device

LEAST_FOOTPRINT_BYTES = 1 << 20
MOST_FOOTPRINT_BYTES = 2 << 30

Output = Annotated[
    Path,
    Option("--output", "-o", metavar="FILE.toml", help="The device file to write."),
]
Like = Annotated[
    str | None,
    Option(
        "--like", metavar="DEVICE", help="Take assumed parameters from this device, not from the nearest."
    ),
]
MaxFootprint = Annotated[
    str | None,
    Option(
        "--max-footprint",
        metavar="SIZE",
        help="The largest buffer, as in 64MiB. By default 512MiB, or an eighth of the device's memory.",
    ),
]
From = Annotated[
    Path | None,
    Option("--from", metavar="FILE.curves.json", help="Read an earlier probe's curves, and measure nothing."),
]
Plot = Annotated[Path | None, Option("--plot", metavar="FILE.png", help="Also draw the curves in a file.")]


def probe(
    output: Output,
    on: options.On = None,
    like: Like = None,
    max_footprint: MaxFootprint = None,
    recorded: From = None,
    plot: Plot = None,
    force: options.Force = False,
) -> None:
    """Measure a real OpenCL device, and write its device file.

    The raw curves go beside it, in FILE.curves.json.
    """
    from linefill import devices
    from linefill.hardware.driver import choose_device
    from linefill.hardware.probe import picture
    from linefill.hardware.probe.device import nearest_device, probed_device
    from linefill.hardware.probe.readings import read
    from linefill.hardware.probe.record import encode_recording, read_recording
    from linefill.hardware.probe.survey import survey_chip
    from linefill.report.terminal.layout import write

    if output.suffix.lower() != ".toml":
        raise InputError(f"a device file's name ends in .toml, and {output} does not")
    if recorded and (on or max_footprint):
        raise InputError("--from measures nothing, so it takes neither --on nor --max-footprint")
    if plot:
        picture.check_picture(plot)
    curves = None if recorded else output.with_suffix(".curves.json")
    named = {"-o": output, "its curves": curves, "--plot": plot}
    claim({flag: path for flag, path in named.items() if path}, force)
    for path in filter(None, (output, curves)):
        refuse_existing(path, force)
    base = devices.load_device(like) if like else None
    if recorded:
        recording = read_recording(recorded)
    else:
        most_bytes = _footprint_bytes(max_footprint)
        with progress_bar() as progress:
            recording = survey_chip(choose_device(on), most_bytes, progress)
    files: dict[Path, Content] = {curves: encode_recording(recording)} if curves else {}
    try:
        groups = [read(record) for record in recording.core_groups]
        base = base or nearest_device(groups[0])
        probed = [probed_device(readings, base, output.stem) for readings in groups]
        files[output] = devices.device_text(probed[0], probed[1:])
        if plot:
            files[plot] = picture.drawn(groups[0], plot.suffix)
    except Exception:
        if curves:
            _keep_apart(files[curves], output)
        raise
    write_files(files)
    if curves:
        print(f"Wrote {curves}", file=sys.stderr)
    for number, (readings, device) in enumerate(zip(groups, probed, strict=True)):
        write(_report(readings, device, f"{output}:{number}" if number else str(output)), sys.stdout)


def _keep_apart(curves: Content, output: Path) -> None:
    """Curves that gave no device file still took minutes to measure, and show why they gave none."""
    names = (output.with_suffix(f".failed-{number}.curves.json") for number in count(1))
    path = next(name for name in names if not name.exists())
    write_files({path: curves})
    print(f"Wrote {path}", file=sys.stderr)


def _footprint_bytes(text: str | None) -> int | None:
    from linefill.launch.formulas import whole

    return whole(text, {}, "--max-footprint", LEAST_FOOTPRINT_BYTES, MOST_FOOTPRINT_BYTES) if text else None


def _report(readings: "Readings", device: "Device", name: str) -> "RenderableType":
    from rich.console import Group

    from linefill.hardware.probe import summary
    from linefill.model.quantities import bytes_text, counted
    from linefill.report.terminal.layout import bullets, figure_table, section, words
    from linefill.report.terminal.plot import LinePlot

    record = readings.record
    plots = [
        LinePlot(
            {k: sorted(v.items()) for k, v in named.items()},
            "footprint",
            quantity,
            bytes_text,
            logarithmic=True,
        )
        for quantity, named in summary.curves(record)
    ]
    widths, *bandwidths = summary.width_rows(readings)
    kinds = [origin.kind for origin in device.provenance.values()]
    counts = (
        f"{kinds.count('measured')} parameters are measured, {kinds.count('documented')} come from the driver"
    )
    return Group(
        words(f"{device.name}: {counted(device.cores, 'core')}, probed in {record.duration_s:.0f} s", "bold"),
        section("Curves", *plots),
        section(
            "Device parameters",
            figure_table(["", "measured", "confidence", "the driver claims"], summary.rows(readings)),
        ),
        section("Read bandwidth in GB/s", figure_table(widths, bandwidths)),
        section(
            "Device file",
            bullets([f"{counts} and {kinds.count('assumed')} are assumed.", *device.notes]),
            words(f"linefill analyze LAUNCH -d {shlex.quote(name)}"),
        ),
    )
