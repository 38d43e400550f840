"""One message for all that a launch still lacks, with a command or lines to paste."""

import re
import shlex
from collections.abc import Sequence

from linefill.launch.description import Description
from linefill.launch.request import Request
from linefill.model.errors import InputError
from linefill.model.kernel import Parameter

# What a scalar's name suggests: a dimension of the range.
SIZE_NAMES = {
    r"(\w*_)?(w|width|cols|columns|nx|pitch|stride|ld[abc]?)": 0,
    r"(\w*_)?(h|height|rows|ny)": 1,
    r"(\w*_)?(depth|nz)": 2,
    r"[nmk]|(\w*_)?(count|size|len|length|total|items|elements)|n(um)?_\w+|num\w*": 0,
}


def size_axis(parameter: Parameter, dimensions: int) -> int | None:
    """The dimension of the range that an integer argument probably gives, by its name."""
    if (
        parameter.type.width > 1
        or "int" not in (parameter.type.scalar or "")
        or parameter.type.size_bytes < 4
    ):
        return None
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", parameter.name).lower()
    for pattern, axis in SIZE_NAMES.items():
        if re.fullmatch(pattern, name) and axis < dimensions:
            return axis
    return None


def example_value(parameter: Parameter, global_size: Sequence[int]) -> int | float:
    if parameter.type.scalar is None:
        return 0
    if (axis := size_axis(parameter, len(global_size))) is not None:
        return global_size[axis]
    return 1.0 if "float" in parameter.type.scalar else 1


def missing_error(
    scalars: Sequence[Parameter],
    global_size: tuple[int, ...] | None,
    description: Description,
    request: Request,
    kernel: str,
) -> InputError:
    example_size = global_size or example_range(description.source.text)
    values = {parameter.name: example_value(parameter, example_size) for parameter in scalars}
    lacks = [] if global_size else ["a global size"]
    if scalars:
        listed = ", ".join(f"{parameter.name} ({parameter.type.name})" for parameter in scalars)
        lacks.append(f"{'values' if len(scalars) > 1 else 'a value'} for {listed}")
    if request.command:
        flags = [] if global_size else ["--global", ",".join(map(str, example_size))]
        flags += [word for name, value in values.items() for word in ("--arg", f"{name}={value}")]
        remedy = f"For example, with your own numbers:\n  {shlex.join([*request.command, *flags])}"
    else:
        keywords = [] if global_size else [f"global_size={example_size}"]
        remedy = (
            f"For example, with your own numbers: {', '.join(keywords + [f'args={values}'] * bool(values))}"
        )
    if description.editable:
        lines = [] if global_size else [f"global = {list(example_size)}"]
        lines += ["[args]"] * bool(values) + [f"{name} = {value}" for name, value in values.items()]
        remedy += "\nOr in the launch file:" + "".join(f"\n  {line}" for line in lines)
    return InputError(f"{kernel} needs {' and '.join(lacks)}", remedy, description.name)


def example_range(source_text: str) -> tuple[int, ...]:
    """About a million work-items, in as many dimensions as the source asks about."""
    axes = re.findall(r"get_(?:global|group|local)_id\s*\(\s*([012])", source_text)
    return {"0": (1 << 20,), "1": (1024, 1024), "2": (128, 128, 64)}[max(axes, default="0")]
