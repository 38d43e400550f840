"""Reads a test file: a [config] section of defaults, then a [test] section for each launch."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from conformance.piglit.values import Data, parse_argument
from linefill.model.launch import Sampler


@dataclass
class Section:
    settings: dict[str, str] = field(default_factory=dict)
    inputs: dict[int, Data | Sampler] = field(default_factory=dict)
    outputs: dict[int, Data] = field(default_factory=dict)

    def sizes(self, key: str) -> tuple[int, ...] | None:
        """A setting such as global_size, with as many numbers as the launch has dimensions."""
        if key not in self.settings:
            return None
        return tuple(map(int, self.settings[key].split()))[: int(self.settings.get("dimensions", 1))]


@dataclass(frozen=True)
class Program:
    source_file: Path
    config: dict[str, str]
    tests: list[Section]


def test_files(folder: Path) -> list[str]:
    """Every test's path, relative to piglit's folder."""
    roots = (folder / "tests/cl/program", folder / "generated_tests/cl")
    found = (path for root in roots for path in root.rglob("*") if path.suffix in (".cl", ".program_test"))
    return sorted(path.relative_to(folder).as_posix() for path in found)


def read_program(path: Path) -> Program:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".cl":
        comment = re.search(r"/\*!(.*?)!\*/", text, re.DOTALL)
        text = comment[1] if comment else ""
    config = section = Section()
    tests = []
    for line in _logical_lines(text):
        key, _, value = (part.strip() for part in line.partition(":"))
        if key == "[test]":
            section = Section(dict(config.settings))
            tests.append(section)
        elif key in ("arg_in", "arg_out"):
            index, argument = parse_argument(value)
            (section.inputs if key == "arg_in" else section.outputs)[index] = argument
        elif key != "[config]":
            section.settings[key] = value
    return Program(
        path.parent / config.settings.get("program_source_file", path.name), config.settings, tests
    )


def _logical_lines(text: str) -> Iterator[str]:
    joined = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    return (line for line in joined.splitlines() if line.strip())
