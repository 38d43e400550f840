"""The engine is compiled again when what it reads changes, and only then."""

import sys

import pytest

from linefill.toolchain.numba.entry_points import STORE
from linefill.toolchain.numba.fingerprint import fingerprint
from linefill.toolchain.store import Store

ENGINE = '''
import math
from linefill.toolchain.numba.marks import compiled, inlined
from linefill.toolchain.numba.structs import I32, U16, Array, Struct

LIMIT, UNUSED = 4, 5

class Item(Struct):
    size: I32
    spare: I32

class Table(Struct):
    items: Array[Item]

def build():
    return 1

@inlined
def clipped(size: int) -> int:
    """A remark."""
    return min(size, LIMIT) + 2  # a comment

@compiled
def entry(table: Table) -> int:
    return clipped(table.items[0].size)
'''


def key(source):
    names = {}
    exec(source, names)
    return repr(fingerprint([names["entry"]]))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 4, 5", "= 3, 5"),
        ("+ 2", "- 2"),
        ("+ 2", "+ 3"),
        ("min(", "max("),
        ("spare: I32", "spare: U16"),
        ("size: I32\n    spare", "spare: I32\n    size"),
        ("@inlined", "@compiled"),
        ("int) -> int", "int) -> bool"),
    ],
)
def test_a_change_to_what_the_engine_reads_changes_the_key(old, new):
    assert key(ENGINE.replace(old, new)) != key(ENGINE)


@pytest.mark.parametrize(
    ("old", "new"),
    [("= 4, 5", "= 4, 6"), ("return 1", "return 2"), ("# a comment", "\n\n"), ("A remark", "Another")],
)
def test_any_other_change_keeps_it(old, new):
    assert old in ENGINE
    assert key(ENGINE.replace(old, new)) == key(ENGINE)


def test_a_constant_that_the_key_would_miss_is_refused():
    with pytest.raises(TypeError, match="clipped reads from a module"):
        key(ENGINE.replace("+ 2", "+ math.pi"))


def test_another_numba_changes_the_key(monkeypatch, tmp_path):
    (tmp_path / "numba.py").touch()
    before = STORE.version
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert Store(STORE.stage, STORE.reads, STORE.tools).version != before
