"""`linefill run`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from linefill.cli import options
from linefill.cli.exits import FAULT
from linefill.cli.launch_options import one_launch
from linefill.cli.option_groups import takes
from linefill.cli.outputs import claim
from linefill.cli.parameters import Option
from linefill.cli.progress import progress_bar
from linefill.inputs.writing import check_writable

if TYPE_CHECKING:
    from linefill.launch import Request
    from linefill.launch.arguments.saving import Arrays
    from linefill.model.launch import Launch

Save = Annotated[Path | None, Option("--save", metavar="DIR", help="Write each buffer as DIR/NAME.npy.")]
SHOWN_VALUES = 4


@takes(request=one_launch, overrides=options.overrides, limit=options.instruction_limit)
def run(
    *,
    save: Save = None,
    request: "Request",
    device: options.DeviceName = None,
    overrides: dict[str, str],
    limit: int | None,
) -> None:
    """Execute the whole launch on the CPU, and save its buffers.

    What the kernel prints goes to standard output. With -d, the device's language, limits and warp
    width apply.
    """
    from linefill import api, report
    from linefill.launch.arguments.saving import buffer_files, save_buffers, typed_buffers

    if save:
        check_writable(save / "NAME.npy")
    gpu = api.choose_device(request, device, overrides, required=False)
    with progress_bar() as progress:
        if save:
            claim(buffer_files(save, api.compile_as_given(request, gpu, progress)[1]))
        result = api.run_request(request, gpu, limit, progress)
        arrays = typed_buffers(result.launch, result.buffers)
        if save:
            progress("Saving the buffers", None)
            save_buffers(buffer_files(save, result.launch), arrays)
    sys.stdout.buffer.write(result.printed.encode(errors="replace"))
    sys.stdout.flush()
    print(_summary(result.launch, arrays, save), file=sys.stderr)
    if result.faults:
        source = result.launch.source
        report.show_faults(result.faults, {source.name: source.text}, sys.stderr)
        raise SystemExit(FAULT)


def _summary(launch: "Launch", arrays: "Arrays", folder: Path | None) -> str:
    from linefill.launch.arguments.made_up import made_up_notes
    from linefill.model.launch import Buffer
    from linefill.model.quantities import shape_text

    ranges = f"{shape_text(launch.global_size)} in groups of {shape_text(launch.local_size)}"
    width = max(map(len, arrays), default=0)
    lines = [f"Ran {launch.signature.name} over {ranges}."]
    lines += [
        f"  {name:{width}}  {a.dtype}[{shape_text(a.shape)}]  {_first_values(a)}"
        for name, a in arrays.items()
    ]
    buffers = {name: argument for name, argument in launch.arguments.items() if isinstance(argument, Buffer)}
    if assumed := [name for name, buffer in buffers.items() if buffer.size_assumed]:
        lines.append(f"Sizes were assumed for {', '.join(assumed)}.")
    lines += [*made_up_notes(launch), *launch.assumptions]
    if arrays:
        lines.append(f"Saved as {folder / 'NAME.npy'}." if folder else "Add --save DIR to keep the buffers.")
    return "\n".join(lines)


def _first_values(array: Any) -> str:
    values = [f"{v:.6g}" if isinstance(v, float) else str(v) for v in array.flat[:SHOWN_VALUES].tolist()]
    return ", ".join(values + ["..."] * (array.size > SHOWN_VALUES))
