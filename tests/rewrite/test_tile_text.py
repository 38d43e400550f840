"""The code that tiling writes is what a person would keep."""

from dataclasses import replace

import pytest
from rewrite_launches import PIXEL, outputs, variant_of

from linefill.rewrite.room import with_room_for
from linefill.rewrite.rules import proposals

PRODUCT = (
    "float v = t[0];\nfor (int i = 0; i < w; i++)\n    v += a[y * w + i] * a[i + x];\nout[y * w + x] = v;"
)
TRANSPOSE = PIXEL + "out[x * h + y] = a[y * w + x];"


def test_a_tiled_loop_with_no_guard_tests_nothing_and_has_short_lines():
    start = variant_of("int x = get_global_id(0), y = get_global_id(1);\n" + PRODUCT)
    start = replace(start, given=replace(start.given, global_size=(48, 16)))
    text = next(proposals("tile-loop", start)).variant.source.text
    added = set(text.splitlines()) - set(start.source.text.splitlines())
    assert "active" not in text and "float v = t[0];" in text and max(map(len, added)) <= 100


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("void other(global int *p) { int tile = *p; p[1] = tile; } // a tile\n", "tile"),
        ("void other(global int *p) {\n#define tile 1\n*p = tile; }\n", "tile_2"),
        ("int tile(int p) { return p; }\n", "tile_2"),
    ],
)
def test_a_tile_keeps_clear_of_the_names_in_sight_and_no_others(before, name):
    start = variant_of(TRANSPOSE, before=before)
    tiled = next(proposals("tile-transpose", start)).variant
    assert f" {name}[32][33];" in tiled.source.text
    assert outputs(tiled.launch, start.device) == outputs(start.launch, start.device)


def test_a_group_that_has_no_room_for_its_registers_loses_rows_first():
    start = variant_of(TRANSPOSE)
    large = replace(start, given=replace(start.given, global_size=(1024, 1024)), shape=(32, 32))
    assert with_room_for(large, 32) is large
    assert with_room_for(large, 255).launch.local_size == (32, 8)
