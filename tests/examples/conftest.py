"""Runs the commands of the docs' own pages, on small samples."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

import pytest
from requirements import missing

from examples import refresh
from linefill import analysis
from linefill.cli import main
from linefill.model.progress import no_progress

EFFORT = 0.04
STUDIES = ("compare", "sweep", "tune", "split")


class Outcome(NamedTuple):
    status: int
    text: str
    result: dict


def _small(kernel, launch, device, settings, progress=no_progress, analyze=analysis.analyze):
    return analyze(kernel, launch, device, replace(settings, effort=settings.effort * EFFORT), progress)


def _require_driver():
    if sys.platform != "linux":
        pytest.skip("exec needs Linux")
    for package in ("pyopencl", "kernel_tuner"):
        if not find_spec(package):
            missing(package)


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """The outcome of each command on a page, in order."""
    saved = tmp_path_factory.mktemp("examples") / "result.json"

    @cache
    def run(*words):
        extra = [] if words[0] == "devices" else ["--json", str(saved)]
        extra += ["--jobs", "1"] * (words[0] in STUDIES)
        extra += ["--no-findings"] * (words[0] in ("compare", "sweep"))
        if words[0] == "exec":
            _require_driver()
        streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2)]
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(streams[0]), redirect_stderr(streams[1]):
            patch.chdir(refresh.ROOT)
            for name, value in refresh.ENVIRONMENT.items():
                patch.setenv(name, value)
            patch.setattr(analysis, "analyze", _small)
            with pytest.raises(SystemExit) as stop:
                main([words[0], *extra, *words[1:]])
        text = refresh.printed(words, *(each.buffer.getvalue().decode() for each in streams))
        return Outcome(stop.value.code or 0, text, json.loads(saved.read_text()) if extra else {})

    @cache
    def page(name):
        blocks = refresh.BLOCK.finditer((refresh.ROOT / "docs" / f"{name}.md").read_text("utf-8"))
        return [run(*refresh.words_of(block)) for block in blocks]

    return page
