"""Each kernel here gives its launches in `// run:` lines, and the right answer below them."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

import linefill

RUN = re.compile(r"// run: (\w+) global=(\S+) local=(\S+) (?:opts=(\S+) )?args=(.*)")
DTYPES = {"f32": np.float32, "u8": np.uint8, "u32": np.uint32, "u64": np.uint64}


class Case(NamedTuple):
    path: Path
    keywords: dict[str, Any]

    def arguments(self):
        return [argument(word) for word in self.keywords["args"].split()]

    def launch(self):
        return self.keywords | {"args": self.arguments()}

    def analyze(self, device, **changes):
        return linefill.analyze(self.path, device=device, **self.launch() | changes)

    def run(self, device="h100"):
        return linefill.run(self.path, device=device, **self.launch())


def argument(word):
    if array := re.fullmatch(r"(\w+)\[(\d+)\](?:=(0|rand))?", word):
        count = int(array[2])
        fills = {"0": np.zeros(count), "rand": np.random.default_rng(0).integers(0, 256, count)}
        return fills.get(array[3], np.arange(count) % 251).astype(DTYPES[array[1]])
    if image := re.fullmatch(r"img\((\d+),(\d+)\)", word):
        width, height = int(image[1]), int(image[2])
        return (np.arange(height * width * 4) % 251).astype(np.float32).reshape(height, width, 4)
    if word == "sampler":
        return {"normalized": False, "addressing": "clamp_to_edge", "filter": "nearest"}
    return int(word.partition(":")[2])


@cache
def cases_in(name):
    path = Path(__file__).with_name(f"{name}.cl")
    keys = ("kernel", "global_size", "local_size", "options", "args")
    return [Case(path, dict(zip(keys, run.groups(), strict=True))) for run in RUN.finditer(path.read_text())]


@pytest.fixture(scope="session")
def cases():
    return cases_in


@pytest.fixture(scope="session")
def profiles():
    """Of each launch of a file, in order."""
    return cache(lambda name, device: [case.analyze(device) for case in cases_in(name)])
