import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest

from linefill import __version__, api
from linefill.cli import progress
from linefill.cli.app import COMMANDS
from linefill.cli.launch_options import argument_value

WITHOUT = "import sys; sys.modules.update(dict.fromkeys({})); from linefill.cli import main; main()"
SIMULATOR = ["ziglang", "llvmlite", "numba", "matplotlib"]


def without(packages, *words):
    command = [sys.executable, "-c", WITHOUT.format(packages), *words]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(linefill, command):
    assert f"  {command} " in linefill("--help").out
    assert linefill(command, "--help").out.startswith(f"Usage: linefill {command}")


def test_version(linefill):
    assert linefill("--version") == (0, f"linefill {__version__}\n", "")


def loaded_by(code):
    """The packages, and linefill's own folders, that a fresh interpreter holds after the code."""
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run([sys.executable, "-c", f"{listing}; {code}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    modules = done.stderr.split()
    folders = {module.split(".")[1] for module in modules if module.startswith("linefill.")}
    return {module.partition(".")[0] for module in modules}, folders


def dependencies():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    return {re.match(r"\w+", line)[0] for line in project["dependencies"] + extras["dask"] + extras["opencl"]}


def test_importing_linefill_loads_nothing_else():
    packages, folders = loaded_by("import linefill")
    assert (packages & dependencies(), folders) == (set(), set())


def test_help_loads_nothing_heavy():
    packages, folders = loaded_by("from linefill.cli import main; main(['--help'])")
    assert packages & dependencies() <= {"click", "msgspec"}
    assert folders == {"cli", "inputs", "model"}


def test_a_board_without_the_simulator(linefill):
    assert "256 KiB" in without(SIMULATOR, "devices", "rk3288").stdout
    refused = without(SIMULATOR, "analyze", "scale.toml", "-d", "rk3288")
    assert refused.returncode == 2
    assert "ziglang" in refused.stderr and "Traceback" not in refused.stderr


def test_an_error_is_text_on_standard_error(linefill, tmp_path):
    (tmp_path / "bad.toml").write_text('\nsource = "\\u001b[2J.cl"')
    assert linefill("run", "bad.toml") == (
        2,
        "",
        "error: bad.toml:2: there is no kernel source \\x1b[2J.cl\n",
    )


@pytest.mark.parametrize(
    ("error", "status"),
    [(KeyboardInterrupt(), 130), (EOFError(), 70), (BrokenPipeError(32, "Broken pipe"), 2)],
)
def test_nothing_but_a_fault_has_its_status(linefill, monkeypatch, error, status):
    monkeypatch.setattr(api, "compile_as_given", Mock(side_effect=error))
    assert linefill("run", "scale.toml").status == status


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "Commands:"),
        (("analyse",), "No such command"),
        (("run", "scale.toml", "--save"), "requires an argument"),
        (("tune", "scale.toml", "-j", "two"), "'two' is not a valid integer."),
    ],
)
def test_a_wrong_command_line_is_bad_input(linefill, words, message):
    outcome = linefill(*words)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_bug_has_a_status_of_its_own(linefill, monkeypatch):
    monkeypatch.setattr(api, "compile_as_given", lambda *_: 1 / 0)
    outcome = linefill("run", "scale.toml")
    assert outcome.status == 70
    assert "ZeroDivisionError" in outcome.err and "a bug in linefill" in outcome.err


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.5", 1.5),
        ("n * 2", "n * 2"),
        ("my data.npy", "my data.npy"),
        ("[1, 2]", [1, 2]),
        ('{ count = 4, fill = "range" }', {"count": 4, "fill": "range"}),
        ("{count=min(n,4), fill=range}", {"count": "min(n,4)", "fill": "range"}),
        ("values=[1,2],pad_bytes=1Ki", {"values": [1, 2], "pad_bytes": "1Ki"}),
        ("hex=1000", {"hex": "1000"}),
    ],
)
def test_argument_flags(text, value):
    assert argument_value(text) == value


def test_only_long_work_shows_progress(capsys, monkeypatch):
    with progress.progress_bar() as report:
        report("Simulating", 0.5)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.02)
    with progress.progress_bar() as report:
        report("Simulating", 0.5)
        seen = ""
        for _ in range(1000):
            time.sleep(0.02)
            if "Simulating 50%" in (seen := seen + capsys.readouterr().err):
                break
    assert "Simulating 50%" in seen
