"""The list of commands, and the one place where an error becomes a message and an exit status."""

import atexit
import errno
import gc
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from linefill import __version__
from linefill.cli.exits import BAD_INPUT, BUG, FAULT, INTERRUPTED, typed_words
from linefill.cli.installation import SIMULATOR_PACKAGES
from linefill.cli.parameters import Command
from linefill.cli.surroundings import out_of_memory, settle_streams
from linefill.inputs.guard import guarding_inputs
from linefill.inputs.writing import unwinding_on_termination
from linefill.model.errors import KernelFaultError, LinefillError

GARBAGE_OBJECTS = 200_000  # at the default, collecting takes a tenth of the start-up and frees nothing
COMMANDS = (
    "analyze",
    "exec",
    "optimize",
    "run",
    "check",
    "init",
    "devices",
    "compare",
    "sweep",
    "tune",
    "split",
    "probe",
    "measure",
    "calibrate",
    "capture",
)
CONTEXT_SETTINGS: dict[str, dict[str, Any]] = {
    name: {"allow_interspersed_args": False} for name in ("exec", "capture")
}
EPILOG = """\b
Start with:  linefill analyze kernel.cl --global 1Mi -d rk3288
Exit status: 0 done, 1 the kernel has a fault, 2 bad input, 3 a gate tripped."""


def make_app(names: Sequence[str] = COMMANDS) -> click.Group:
    app = _Commands(
        help="Show where an OpenCL kernel's bytes and time go on a GPU, by simulating its memory system.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        epilog=EPILOG,
    )
    click.version_option(__version__, message="linefill %(version)s", help="Show the version.")(app)
    for name in names:
        function = getattr(import_module(f"linefill.cli.{name}"), name)
        app.add_command(Command(function, CONTEXT_SETTINGS.get(name)))
    return app


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # the most used first, and not by the alphabet


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(GARBAGE_OBJECTS)
    atexit.register(gc.freeze)  # or the last collection would take a tenth of a second
    words = list(sys.argv[1:] if arguments is None else arguments)
    typed_words[:] = ["linefill", *words]
    settle_streams()
    try:
        with unwinding_on_termination(), guarding_inputs():
            app = make_app(words[:1] if words and words[0] in COMMANDS else COMMANDS)
            # Click's own `main` would end with a fault's status on Ctrl-C, a broken pipe or an EOFError.
            with app.make_context("linefill", words) as context:
                app.invoke(context)
        sys.exit(0)
    except click.exceptions.Exit as shown:  # the help or the version
        sys.exit(shown.exit_code)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except LinefillError as error:
        _fail(str(error), FAULT if isinstance(error, KernelFaultError) else BAD_INPUT)
    except ModuleNotFoundError as error:
        if (package := (error.name or "").partition(".")[0]) not in SIMULATOR_PACKAGES:
            _bug()
        _fail(
            f"this command needs {package}, which is not installed\n"
            "32-bit systems have no build of it: use probe and measure there, and analyse elsewhere. "
            "On a 64-bit one, install linefill again with pip."
        )
    except MemoryError:
        _fail(out_of_memory())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            _fail(out_of_memory())
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
    except Exception:
        _bug()


def _bug() -> NoReturn:
    """Python's own status would be 1, which a script takes for a fault in the kernel."""
    traceback.print_exc()
    _fail("this is a bug in linefill, not in your input\nPlease report it with the text above.", BUG)


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    from linefill.report.plain import printable

    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
