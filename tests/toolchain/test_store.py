import os
from unittest.mock import Mock

import pytest

from linefill.toolchain import store
from linefill.toolchain.store import Store


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.setenv("LINEFILL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(store, "_PACKAGE", tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "stage").mkdir()
    for name in ("stage/code.py", "stage/runtime.c", "stage/table.toml", "other.py", "a_compiler.py"):
        (tmp_path / name).write_text("# 1")
    return tmp_path


def fresh():
    return Store("stage", reads=("stage",), tools=("a_compiler",))


def test_a_result_is_made_once_for_each_key():
    assert [fresh().get(key, lambda made=made: made) for key, made in ("aw", "bx", "ay")] == ["w", "x", "w"]
    assert fresh().get("a", lambda: "z", is_current=lambda value: value != "w") == "z"


def test_a_user_with_no_home_keeps_results_for_the_run(monkeypatch):
    monkeypatch.delenv("LINEFILL_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_dir", Mock(side_effect=RuntimeError))
    assert [fresh().get("a", lambda made=made: made) for made in "xy"] == ["x", "x"]


def test_renaming_a_file_outdates_a_stage(package):
    before = fresh().version
    (package / "stage/table.toml").rename(package / "stage/tariff.toml")
    assert fresh().version != before


@pytest.mark.parametrize(
    ("changed", "result"),
    [
        ("stage/code.py", "new"),
        ("stage/runtime.c", "new"),
        ("stage/table.toml", "new"),
        ("a_compiler.py", "new"),
        ("other.py", "old"),
    ],
)
def test_only_what_a_stage_reads_outdates_it(package, changed, result):
    os.utime(package / "a_compiler.py", (0, 0))
    fresh().get("key", lambda: "old")
    (package / changed).write_text("# 2")
    assert fresh().get("key", lambda: "new") == result


@pytest.mark.parametrize("kept", [slice(0), slice(3), slice(500)])
def test_a_damaged_entry_is_made_again(package, kept):
    code = bytes(range(1, 256)) * 4
    fresh().get("key", lambda: code)
    (entry,) = package.glob("cache/*/*")
    whole = entry.read_bytes()
    for damaged in (whole[kept], whole[kept] + bytes(64) + whole[kept.stop + 64 :]):
        entry.write_bytes(damaged)
        assert fresh().get("key", lambda: code) == code
        assert entry.read_bytes() == whole


def test_the_oldest_entries_go_past_the_limit(package, monkeypatch):
    monkeypatch.setattr(store, "STAGE_LIMIT_BYTES", 10_000)
    for number in range(600):
        fresh().get(number, lambda: bytes(1000))
    assert len(list(package.glob("cache/*/*"))) < 300
    assert fresh().get(599, bytes) == bytes(1000)
