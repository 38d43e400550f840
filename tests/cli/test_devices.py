import json
import re
import tomllib
from pathlib import Path

import pytest

from linefill import devices

DOCS = Path(__file__).parents[2] / "docs" / "devices.md"


def one_line(text):
    return " ".join(text.split())


def test_the_catalogue_fits_a_terminal(linefill):
    out = linefill("devices").out
    assert all(device.id in out for device in devices.catalogue())
    assert "gtx-580:l1-48k" in out
    assert max(map(len, out.splitlines())) <= 80


def test_the_rk3288_card_answers_its_users_questions(linefill):
    card = one_line(linefill("devices", "rk3288").out)
    for answer in (
        "L1 16 KiB a core",
        "L2 256 KiB",
        "256 a core, so 1,024 at once",
        "__local ordinary memory",
    ):
        assert answer in card
    assert "belongs to the CPU" in card and "Not checked against hardware" in card
    assert "Arm GPU Datasheet" in card


def test_the_t628_card_tells_of_its_core_groups(linefill):
    card = one_line(linefill("devices", "odroid-xu4").out)
    for answer in ("two OpenCL devices", "mali-t628-mp6:1", "fixes it in silicon", "two L1 caches"):
        assert answer in card


@pytest.mark.parametrize("name", ["h100", "gtx-580:l1-48k", "adreno-640"])
def test_all_lists_every_parameter_with_numbered_sources(linefill, name):
    out = linefill("devices", name, "--all").out
    assert all(f"  {parameter} " in out for parameter in devices.load_device(name).provenance)
    table, sources = out.split("\nSources\n")
    assert set(re.findall(r"\[\d+\]", table)) == set(re.findall(r"\[\d+\]", sources))


def test_a_card_becomes_a_file_and_json(linefill, tmp_path):
    (tmp_path / "mine.toml").write_text(
        linefill("devices", "rk3288", "--toml", "--device-set", "cores=2").out
    )
    assert json.loads(linefill("devices", "mine.toml", "--json", "-").out)["device"]["cores"] == 2
    assert "-d mine.toml\n" in linefill("devices", "mine.toml").out


def test_a_users_text_is_not_markup(linefill, tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "h100"\nname = "[red]x[/blue] \\u001b[2J"')
    assert linefill("devices", "mine.toml").out.startswith("[red]x[/blue] \\x1b[2J\n")


def test_the_docs_name_every_parameter_and_device():
    text = DOCS.read_text()
    names = [name.rpartition(".")[2] for name in devices.parameter_names()] + [
        d.id for d in devices.catalogue()
    ]
    assert [name for name in names if f"`{name}`" not in text] == []


def test_extensions_are_added_and_removed_one_at_a_time(linefill):
    edits = ("opencl.extensions=+cl_one", "opencl.extensions+=cl_two", "opencl.extensions=-cl_khr_fp64")
    out = linefill("devices", "rk3288", "--toml", *(f"--device-set={edit}" for edit in edits)).out
    listed = set(tomllib.loads(out)["opencl"]["extensions"]["value"])
    assert listed ^ set(devices.load_device("rk3288").opencl.extensions) == {
        "cl_one",
        "cl_two",
        "cl_khr_fp64",
    }


def test_a_stand_in_for_a_missing_l1_is_not_shown_as_a_cache(linefill):
    assert "L1 none for buffers" in " ".join(linefill("devices", "adreno-730").out.split())
    (row,) = (line for line in linefill("devices").out.splitlines() if "adreno-730" in line)
    assert "none" in row.split()
