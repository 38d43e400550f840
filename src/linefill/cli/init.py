"""`linefill init`"""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import claim, refuse_existing
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.inputs.writing import write_files
from linefill.model.errors import InputError

if TYPE_CHECKING:
    from linefill.launch import Request
    from linefill.model.launch import Launch

Output = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="The file to write, or - to print it. By default, beside the source.",
    ),
]


@takes(request=one_launch)
def init(
    request: "Request", output: Output = None, device: options.DeviceName = None, force: options.Force = False
) -> None:
    """Write a launch file to edit, from a .cl file.

    It holds the flags given here, and a guess for the rest. Buffers get at least what the kernel touches.
    """
    from linefill import api, frontend
    from linefill.compilation import compile_kernel
    from linefill.executor.sizing import with_settled_sizes
    from linefill.launch.template import launch_template

    assert request.path is not None
    gpu = api.choose_device(request, device, required=False)
    folder = request.path.parent if output is None else Path(output).parent

    def sized(launch: "Launch") -> "Launch":
        kernel = compile_kernel(launch.source, launch.signature.name, gpu)
        return with_settled_sizes(kernel, launch, gpu, None)

    with progress_bar() as progress:
        progress("Finding the buffers' sizes", None)
        signatures = partial(frontend.signatures, device=gpu)
        template = launch_template(request, device, folder, signatures, sized, gpu.warp_width)
    if output == "-":
        sys.stdout.buffer.write(template.text.encode(errors="replace"))
        return
    path = Path(output) if output else folder / template.file_name
    if path.suffix.lower() != ".toml":
        raise InputError(f"a launch file's name ends in .toml, and {path} does not")
    claim({"-o": path}, force)
    refuse_existing(path, force)
    write_files({path: template.text})
    command = ["linefill", "analyze", str(path), *([] if device else ["-d", "rk3288"])]
    print(f"Wrote {path}. Check its sizes and values, then run:\n  {shlex.join(command)}")
