"""The options that say where the timer runs, to a `Target`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from linefill.cli import options
from linefill.cli.options import option
from linefill.cli.parameters import Option

if TYPE_CHECKING:
    from linefill.hardware.timer.targets import Target

Adb = Annotated[bool, Option("--adb", help="Time on the Android device or board that adb reaches.")]
Timer = Annotated[
    Path | None, option("--timer", metavar="FILE", help="A linefill-timer that you have built.")
]
Driver = Annotated[
    str | None, option("--driver", metavar="LIBRARY", help="The OpenCL library, if it is in no usual place.")
]


def target(on: options.On = None, adb: Adb = False, timer: Timer = None, driver: Driver = None) -> "Target":
    from linefill.hardware.timer.targets import AdbTarget, Target

    return (AdbTarget if adb else Target)(on, timer, driver)
