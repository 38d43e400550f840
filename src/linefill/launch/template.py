"""A first launch file for a kernel: the user's flags, and a commented guess for the rest."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from linefill.inputs.toml import FORMAT, key_text, parse_value, table_text, value_text
from linefill.launch.arguments import FILE_NAME, by_name, declaration
from linefill.launch.build import READERS, Signatures, build_launch, choose_kernel, describe
from linefill.launch.build_options import define_words, option_words
from linefill.launch.description import Entry
from linefill.launch.formulas import resolve_params
from linefill.launch.images import extents_of
from linefill.launch.missing import example_range, example_value, size_axis
from linefill.launch.ranges import range_items, read_range
from linefill.launch.request import Request
from linefill.model.errors import InputError
from linefill.model.kernel import Parameter

AXIS_NAMES = {1: ("n",), 2: ("width", "height"), 3: ("width", "height", "depth")}
LOCAL_SIZES = {1: [64], 2: [8, 8], 3: [4, 4, 4]}
ARGS_HELP = """# count is in elements; a buffer that is left out is sized from what the kernel touches.
# Contents: fill = 0, fill = "range", fill = "random" (with high = ...), or file = "data.npy".
"""


class Template(NamedTuple):
    file_name: str
    text: str


def launch_template(request: Request, device: str | None, folder: Path, signatures: Signatures) -> Template:
    """`folder` is where the file will lie."""
    path = Path(request.path or "")
    if path.suffix.lower() in READERS or path.is_dir():
        raise InputError(f"{path} is a launch already", "Give init a file of OpenCL C.")
    description = describe(request)
    params = resolve_params(description.params)
    source = replace(
        description.source, options=description.source.options + define_words(description.defines, params)
    )
    kernels = signatures(source)
    signature = choose_kernel(description.settings.get("kernel"), kernels, source)
    given_size = read_range(description.settings.get("global"), "global", params, None)
    global_size = given_size or example_range(source.text)
    if params and given_size:
        axes = [_value(item) for item in range_items(request.global_size)]
    else:
        axes = list(AXIS_NAMES[len(global_size)])
        params = dict(zip(axes, global_size, strict=True)) | params
    given_args = by_name({name: Entry(value) for name, value in dict(request.args).items()}, signature)
    args = {
        p.name: given_args[p.name].value
        if p.name in given_args
        else p.name
        if p.name in request.params and p.kind == "value"
        else _guess(p, axes, global_size)
        for p in signature.parameters
    }
    # Flags that make no launch are refused now, and not when the file is first used.
    launch = build_launch(
        replace(request, global_size=axes, params={**params, **request.params}, args=args), None, signatures
    )
    top: dict[str, Any] = {
        "format": FORMAT,
        "source": _relative(path, folder),
        "kernel": signature.name,
        "global": axes,
    }
    optional = {
        "local": None if launch.local_size_assumed else list(launch.local_size),
        "offset": list(launch.offset) if any(launch.offset) else None,
        "registers": launch.registers,
        "options": [
            f"-I{_relative(Path(w[2:]), folder)}" if w.startswith("-I") else w
            for w in option_words(request.options, Path())
        ],
        "includes": [_relative(Path(include), folder) for include in request.includes],
        "device": _relative(Path(device), folder) if device and ".toml" in device else device,
    }
    text = table_text(top | {key: value for key, value in optional.items() if value})
    if launch.local_size_assumed:
        text += f"# local = {LOCAL_SIZES[len(axes)]}  # without it, the size that the driver would probably pick\n"
    text += table_text(params, "params") + table_text(
        {k: _define(v) for k, v in request.defines.items()}, "defines"
    )
    if args:
        rows = {
            f"{key_text(p.name)} = {value_text(_moved(args[p.name], folder))}": declaration(p)
            for p in signature.parameters
        }
        width = min(max(map(len, rows)), 60)
        text += f"\n[args]\n{ARGS_HELP}" + "".join(f"{row:{width}}  # {kind}\n" for row, kind in rows.items())
    return Template(f"{path.stem if len(kernels) == 1 else signature.name}.toml", text)


def _guess(parameter: Parameter, axes: list[Any], global_size: tuple[int, ...]) -> Any:
    if parameter.kind == "buffer":
        factors = [str(axis) if str(axis).isalnum() else f"({axis})" for axis in axes]
        return {"count": 256 if parameter.space == "constant" else " * ".join(factors)}
    if parameter.kind == "local":
        return {"count": 256}
    if parameter.kind == "sampler":
        return {"normalized": False, "addressing": "clamp_to_edge", "filter": "nearest"}
    if parameter.kind == "image":
        return dict(zip(extents_of(parameter.type.name), (*axes, 1, 1), strict=False))
    if parameter.type.scalar is None:
        return {"hex": "00" * parameter.type.size_bytes}
    axis = size_axis(parameter, len(axes))
    return example_value(parameter, global_size) if axis is None else axes[axis]


def _value(item: Any) -> Any:
    return int(item) if str(item).isdecimal() else item


def _define(value: Any) -> Any:
    """Only a plain integer loses its quotes: TOML would respell 1.0f, 0x10 or 1e3."""
    parsed = parse_value(str(value))
    return parsed if type(parsed) is int and str(parsed) == value else value


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _moved(spec: Any, folder: Path) -> Any:
    """A flag's paths are relative to the working folder, and the file's to its own."""
    if isinstance(spec, str) and FILE_NAME.search(spec) and Path(spec).is_file():
        spec = {"file": spec}
    if isinstance(spec, Mapping) and "file" in spec:
        return {**spec, "file": _relative(Path(spec["file"]), folder)}
    return spec
