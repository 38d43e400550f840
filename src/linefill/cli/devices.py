"""`linefill devices`"""

import sys
from pathlib import Path
from typing import Annotated

from linefill.cli import options
from linefill.cli.outputs import STANDARD_OUTPUT, Outputs
from linefill.cli.parameters import Argument, Option
from linefill.inputs.writing import write_files
from linefill.model.errors import InputError

Name = Annotated[
    str | None,
    Argument(metavar="[DEVICE]", help="An id, an alias or a device file."),
]
All = Annotated[bool, Option("--all", help="List every parameter, by the name that --device-set takes.")]
Toml = Annotated[bool, Option("--toml", help="Print it as a device file to edit.")]


def devices(
    name: Name = None,
    every_parameter: All = False,
    toml: Toml = False,
    device_set: options.DeviceSet = None,
    json_file: options.JsonFile = None,
) -> None:
    """List the catalogue, or show one device's card with its sources."""
    import msgspec

    from linefill.devices import catalogue, device_text, load_device, variants_of
    from linefill.model.profile import SCHEMA
    from linefill.report import card

    if name is None and (every_parameter or toml or device_set):
        raise InputError(
            "--all, --toml and --device-set are for one device", "Name it: linefill devices rk3288 --all"
        )
    Outputs({"json": json_file, "toml": STANDARD_OUTPUT if toml else None})
    shown = (load_device(name, options.overrides(device_set)),) if name else catalogue()
    if json_file:
        table = {"device": shown[0]} if name else {"devices": shown}
        text = msgspec.json.format(msgspec.json.encode({"schema": SCHEMA, **table})).decode() + "\n"
        if json_file == STANDARD_OUTPUT:
            sys.stdout.buffer.write(text.encode())
            return
        write_files({Path(json_file): text})
    if toml:
        sys.stdout.buffer.write(device_text(shown[0]).encode())
    elif name:
        card.show_card(shown[0], variants_of(name), every_parameter)
    else:
        card.show_catalogue([variant for device in shown for variant in variants_of(device.id).values()])
