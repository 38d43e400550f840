"""LAUNCH and the options that complete or change it, to a `Request`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from linefill.cli.exits import typed_words
from linefill.cli.option_groups import takes
from linefill.cli.options import Texts, assignments, option
from linefill.cli.parameters import Argument

if TYPE_CHECKING:
    from linefill.launch import Request

_LAUNCH = "A launch file, a .cl file, an Oclgrind .sim file or an Intercept Layer replay folder."
Launch = Annotated[str, Argument(metavar="LAUNCH", help=_LAUNCH)]
Launches = Annotated[list[str], Argument(metavar="LAUNCH...", help=_LAUNCH)]


def _request_fields(
    kernel: Annotated[
        str | None, option("--kernel", "-k", metavar="NAME", help="The kernel, if there are several.")
    ] = None,
    global_size: Annotated[
        str | None, option("--global", metavar="SIZES", help="The global size, as in 1Mi or 1024,768.")
    ] = None,
    local_size: Annotated[
        str | None,
        option(
            "--local",
            metavar="SIZES",
            help="The work-group size, as in 16,16. By default, the driver's pick.",
        ),
    ] = None,
    offset: Annotated[str | None, option("--offset", metavar="SIZES", help="The global offset.")] = None,
    args: Annotated[
        Texts,
        option(
            "--arg",
            metavar="NAME=VALUE",
            help="An argument: n=4096, in=data.npy, out=1Mi (elements) or in=fill=random,high=9. Repeats.",
        ),
    ] = None,
    params: Annotated[
        Texts, option("--set", metavar="NAME=VALUE", help="Change a parameter of the launch. Repeats.")
    ] = None,
    defines: Annotated[Texts, option("-D", metavar="NAME=VALUE", help="Define a macro. Repeats.")] = None,
    includes: Annotated[
        Texts, option("-I", metavar="DIR", help="Look there for #include files. Repeats.")
    ] = None,
    options: Annotated[
        Texts, option("--options", metavar="TEXT", help="Build options, as in --options=-cl-std=CL2.0.")
    ] = None,
    registers: Annotated[
        str | None,
        option("--registers", metavar="N", help="Registers a work-item takes, in place of the estimate."),
    ] = None,
) -> dict[str, Any]:
    """The flags, as fields of a `Request`."""
    macros = [text.partition("=") for text in defines or ()]
    return {
        "kernel": kernel,
        "global_size": global_size,
        "local_size": local_size,
        "offset": offset,
        "args": {name: argument_value(text) for name, text in assignments(args, "--arg").items()},
        "params": assignments(params, "--set"),
        "defines": {name.strip(): value if equals else "1" for name, equals, value in macros},
        "includes": tuple(includes or ()),
        "options": " ".join(options or ()),
        "registers": registers,
        "command": tuple(typed_words),
    }


@takes(fields=_request_fields)
def one_launch(launch: Launch, fields: dict[str, Any]) -> "Request":
    from linefill.launch import Request

    return Request(Path(launch), **fields)


@takes(fields=_request_fields)
def several_launches(launches: Launches, fields: dict[str, Any]) -> list["Request"]:
    """The options apply to each."""
    from linefill.launch import Request

    return [Request(Path(launch), **fields) for launch in launches]


def argument_value(text: str) -> Any:
    """What follows `--arg NAME=`: a TOML value, bare text, or `key=value,...` for a table."""
    from linefill.inputs.toml import parse_value
    from linefill.launch.formulas import split_list

    value = parse_value(text)
    if not isinstance(value, int | float | str | list | dict):  # TOML reads 2024-10-01 as a date
        return text
    if isinstance(value, str) and (pairs := re.fullmatch(r"\{?\s*([\w-]+\s*=.*?)\}?", value)):
        table = assignments(split_list(pairs[1]), "each key of --arg")
        return {key: item if key == "hex" else parse_value(item) for key, item in table.items()}
    return value
