"""The options that commands share."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from linefill.cli.option_groups import takes
from linefill.cli.parameters import Option
from linefill.inputs.spelling import quoted
from linefill.model.errors import InputError
from linefill.model.settings import Settings

Texts = list[str] | None


def option(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


DEVICE_HELP = "An id or alias that `linefill devices` lists, or a device file."

DeviceName = Annotated[str | None, option("--device", "-d", metavar="DEVICE", help=DEVICE_HELP)]
DeviceNames = Annotated[Texts, option("--device", "-d", metavar="DEVICE", help=f"{DEVICE_HELP} Repeats.")]
DeviceSet = Annotated[
    Texts,
    option(
        "--device-set",
        metavar="PARAMETER=VALUE",
        help="Change a device parameter, as in l2.size_bytes=512KiB. Repeats.",
    ),
]
Exact = Annotated[bool, Option("--exact", help="Simulate every work-group, with no sampling.")]
Warm = Annotated[bool, Option("--warm", help="Start with the caches as the same launch left them.")]
NoFindings = Annotated[bool, Option("--no-findings", help="Give the figures only, which is quicker.")]
Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]
JsonFile = Annotated[
    str | None, option("--json", metavar="FILE", help="Write JSON; with -, alone on standard output.")
]
HtmlFile = Annotated[str | None, option("--html", metavar="FILE", help="Write a page that works offline.")]
RunawayLimit = Annotated[
    str | None,
    option(
        "--runaway-limit", metavar="N", help="Stop a work-group after this many warp instructions, as in 1e9."
    ),
]
Editor = Annotated[
    bool, Option("--editor", help="Print only file:line:column: messages, as a compiler does.")
]
On = Annotated[
    str | None,
    Option(
        "--on", metavar="NAME", help="The OpenCL device's number, or part of its name. By default, a GPU."
    ),
]


def overrides(device_set: DeviceSet = None) -> dict[str, str]:
    """`NAME+=a` is `NAME=+a`, and such edits of one list add up."""
    found: dict[str, str] = {}
    for text in device_set or ():
        [(name, value)] = assignments([text], "--device-set").items()
        if name.endswith(("+", "-")):
            name, value = name[:-1].strip(), ",".join(name[-1] + entry for entry in value.split(","))
        adds_up = name in found and re.match(r"[-+]\s*[A-Za-z_]", value)
        found[name] = f"{found[name]},{value}" if adds_up else value
    return found


def instruction_limit(runaway_limit: RunawayLimit = None) -> int | None:
    if runaway_limit is None:
        return None
    from linefill.launch.formulas import whole

    return whole(runaway_limit, {}, "--runaway-limit", 1)


@takes(limit=instruction_limit)
def settings(*, exact: Exact = False, warm: Warm = False, limit: int | None) -> Settings:
    return Settings(exact=exact, warm=warm, runaway_limit=limit)


def assignments(texts: Iterable[str] | None, flag: str) -> dict[str, str]:
    found = {}
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise InputError(f"{flag} takes NAME=VALUE, not {quoted(text)}", "Put no spaces around the =.")
        found[name] = value
    return found
