"""`linefill capture`"""

import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from linefill.cli import options, programs
from linefill.cli.option_groups import takes
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.model.errors import InputError
from linefill.model.settings import Settings

if TYPE_CHECKING:
    from linefill.hardware.capture.tally import CapturedKernel

Folder = Annotated[
    Path | None, Option("--output", "-o", metavar="DIR", help="A new folder for the launch files.")
]
AsDevice = Annotated[
    str | None,
    Option(
        "--as", metavar="DEVICE", help="Run it on this simulated GPU, as `exec` does, with no other driver."
    ),
]
Kernels = Annotated[
    list[str] | None,
    Option(
        "--kernel", "-k", metavar="PATTERN", help="Only kernels with such a name, as in 'blur*'. Repeats."
    ),
]
Excluded = Annotated[
    list[str] | None,
    Option("--exclude", metavar="PATTERN", help="No kernels with such a name. Repeats."),
]
MinItems = Annotated[str, Option("--min-items", metavar="N", help="Only launches of so many work-items.")]
PerKernel = Annotated[str, Option("--per-kernel", metavar="N", help="The most launch files for one kernel.")]
MaxSize = Annotated[str, Option("--max-size", metavar="SIZE", help="The most buffer and image data in all.")]
SaveOutputs = Annotated[
    bool, Option("--outputs", help="Also save what each launch left in its buffers, in DIR/outputs.")
]
BuildFor = Annotated[
    str | None,
    Option(
        "--build-for",
        metavar="MACHINE",
        help="Run nothing: write a shim and a script that capture on armhf, aarch64 or x86_64 Linux.",
    ),
]
Shim = Annotated[Path | None, Option("--shim", metavar="FILE", help="Use a shim that --build-for made.")]
Listed = Annotated[Path | None, Option("--list", metavar="DIR", help="Run nothing: show a capture's table.")]

NOTHING_SEEN = (
    "The program launched no OpenCL kernel that the capture could see. Does it find an OpenCL device? "
    "With no GPU, add --as DEVICE. "
    "Static, setuid and sandboxed programs cannot be captured."
)


@takes(overrides=options.overrides)
def capture(
    *,
    program: programs.Program = None,
    folder: Folder = None,
    device: AsDevice = None,
    overrides: dict[str, str],
    kernels: Kernels = None,
    excluded: Excluded = None,
    min_items: MinItems = "1",
    per_kernel: PerKernel = "64",
    max_size: MaxSize = "1GiB",
    outputs: SaveOutputs = False,
    build_for: BuildFor = None,
    shim: Shim = None,
    listed: Listed = None,
) -> None:
    """Record an unmodified program's launches as launch files.

    The program keeps its input, its output and its exit status. The table of kernels goes to standard error.
    """
    from linefill.hardware.capture import build
    from linefill.hardware.capture import program as running
    from linefill.hardware.users_program import run_plainly
    from linefill.launch.formats.journal import JOURNAL_NAME
    from linefill.launch.formulas import whole

    if [bool(program), bool(build_for), bool(listed)].count(True) != 1 or not (folder or listed):
        raise InputError(
            "capture takes -o DIR with a program or with --build-for, or else --list DIR",
            "For example: linefill capture -o launches -- ./app input.png",
        )
    if (device and not program) or (overrides and not device):
        raise InputError("--as goes with a program, and --device-set with --as")
    if listed or not folder:
        _show(listed or Path(), sys.stdout)
        return
    filters = running.Filters(
        kernels=kernels or (),
        excluded=excluded or (),
        min_items=whole(min_items, {}, "--min-items", 0),
        per_kernel=whole(per_kernel, {}, "--per-kernel", 1),
        max_bytes=whole(max_size, {}, "--max-size", 0),
        outputs=outputs,
    )
    if program:
        if sys.platform != "linux":
            raise InputError(
                "programs are captured on Linux only", "Use --build-for to capture on a Linux machine."
            )
        running.check_start(program, folder)
    with progress_bar() as progress:
        shim = shim or build.shim_for(build_for, progress)
    if not program:
        running.write_kit(folder, shim, filters)
        print(f"Copy {folder} to the other machine, and there run:  {running.SCRIPT_NAME} launches ./app")
        print("Then copy `launches` back, and run:  linefill analyze launches -d DEVICE")
        return
    session = None
    if device:
        session = programs.session_on(device, overrides, settings=Settings(findings=False), times_all=False)
    with session or nullcontext():
        status = running.run_captured(program, folder, shim, filters, session.run if session else run_plainly)
    if (folder / JOURNAL_NAME).exists():
        _show(folder, sys.stderr)
    else:
        print(NOTHING_SEEN, file=sys.stderr)
    programs.end_as(status, programs.show_complaints(session) if session else 0)


def _show(folder: Path, file: TextIO) -> None:
    from rich.console import Group

    from linefill.hardware.capture.tally import captured_kernels
    from linefill.model.quantities import bytes_text, counted
    from linefill.report.terminal.layout import bullets, figure_table, section, words, write

    kernels = captured_kernels(folder)
    files = sum(len(kernel.files) for kernel in kernels)
    launches = counted(sum(kernel.launches for kernel in kernels), "launch", "launches")
    data = bytes_text(sum(kernel.data_bytes for kernel in kernels))
    table = figure_table(["kernel", "launches", "files", "global", "local", "data"], map(_row, kernels))
    parts = [section(f"Captured {counted(files, 'launch file')} from {launches}, with {data} of data", table)]
    left_out = [
        f"{kernel.name}, {counted(count, 'launch', 'launches')}: {reason}"
        for kernel in kernels
        for reason, count in kernel.left_out.items()
    ]
    if left_out:
        parts.append(section("Left out", bullets(left_out)))
    if files:
        parts.append(
            section(
                "To run them in order on a simulated GPU",
                words(f"linefill analyze {shlex.quote(str(folder))} -d DEVICE"),
            )
        )
    write(Group(*parts), file)


def _row(kernel: "CapturedKernel") -> list[str]:
    from linefill.model.quantities import bytes_text

    sizes = [set(column) for column in zip(*kernel.shapes, strict=True)] or [{"-"}, {"-"}]
    shapes = ["several" if len(distinct) > 1 else distinct.pop() for distinct in sizes]
    return [
        kernel.name,
        f"{kernel.launches:,}",
        f"{len(kernel.files):,}",
        *shapes,
        bytes_text(kernel.data_bytes),
    ]
