from pathlib import Path

import pytest

BLUR = """int beyond(int y, int h) { return y >= h; }
kernel void blur(global const float *in, global float *out, int w, int h) {
    int x = get_global_id(0), y = ROW;
    GUARD out[y * w + x] = in[y * w + x] + 1;
}"""
IMAGE = """kernel void copy(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    GUARD write_imagef(out, at, read_imagef(in, SAMPLER, at));
}"""
TILED = """kernel void flip(global const float *in, global float *out, int w, int h) {
    local float tile[T][T];
    int x = get_global_id(0), y = get_global_id(1), i = get_local_id(0), j = get_local_id(1);
    if (y < h) tile[j][i] = in[y * w + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    int row = get_group_id(1) * T + i;
    GUARD out[(get_group_id(0) * T + j) * h + row] = tile[i][j];
}"""
HOT = """const sampler_t SAMPLER = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void hot(read_only image2d_t in, global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 v = read_imagef(in, SAMPLER, (int2)(x, y));
    BODY
}"""
ID = "get_global_id(1)"


def ranges_of(study):
    return {(tuple(p["launch"]["local"]), tuple(p["launch"]["global"])) for p in study["profiles"]}


@pytest.mark.parametrize(
    ("row", "guard", "how"),
    [
        (ID, "if (x < w && y < h)", "read"),
        ("get_group_id(1) * get_local_size(1) + get_local_id(1)", "if (y >= h) return;", "read"),
        (ID, "if (beyond(y, h)) return;", "run"),
        (ID, "if (x < w)", None),
        (ID, "if (y > h) return;", None),
        (ID, "if (y == h) return;", None),
        (ID, "if (y >= get_global_size(1)) return;", None),
    ],
)
def test_a_guarded_range_is_rounded_up(linefill, row, guard, how):
    Path("blur.cl").write_text(BLUR.replace("ROW", row).replace("GUARD", guard))
    line = "tune blur.cl --global 16,27 --local 16,1 --arg w=16 --arg h=27 -d h100 --json -"
    study = linefill(line).json
    assert (((16, 16), (16, 32)) in ranges_of(study)) == bool(how)
    assert all(row["same_output"] for row in study["rows"])
    assert ("No plain guard" in str(study["notes"])) == (how == "run")
    assert ("Only shapes that divide" in str(study["notes"])) == (how is None)
    listed = linefill(f"{line} --vary local=16x16,16x1").json["rows"]
    assert ({"local": "16x16", "global": "16x32"} in [row["values"] for row in listed]) == bool(how)
    assert any(row["refusal"] for row in listed) == (how is None)


@pytest.mark.parametrize("guard", ["if (at.y < get_image_height(out))", ""])
def test_an_images_own_size_may_be_the_guard(linefill, guard):
    sampler = "const sampler_t SAMPLER = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    Path("copy.cl").write_text(sampler + IMAGE.replace("GUARD", guard))
    study = linefill("tune copy.cl --global 16,27 --local 16,1 -d adreno-730 --json -").json
    assert (((16, 16), (16, 32)) in ranges_of(study)) == bool(guard)


@pytest.mark.parametrize("guard", ["if (row < h)", ""])
def test_a_tile_that_overhangs_is_ranked_if_its_output_is_right(linefill, guard):
    Path("tiled.cl").write_text(TILED.replace("GUARD", guard))
    line = "tune tiled.cl --global 16,24 --local T,T -D T=8 --arg w=16 --arg h=24 -d rk3588 --vary T=8,16"
    assert ranges_of(linefill(f"{line} --json -").json) == {((8, 8), (16, 24))} | (
        {((16, 16), (16, 32))} if guard else set()
    )


@pytest.mark.parametrize(
    "body",
    [
        "if (all(v.xyz > 1.5f)) out[y * 16 + x] = v.w * 99;",
        "atomic_add(out + x, all(v.xyz > 1.5f) * (1 + y));",
    ],
)
def test_data_that_the_added_work_items_happen_to_reject_is_no_guard(linefill, body):
    Path("hot.cl").write_text(HOT.replace("BODY", body))
    line = "tune hot.cl --global 16,27 --local 16,1 -d adreno-730 --json -"
    for flags in ("", "--vary local=16x1,16x16"):
        assert {size for _, size in ranges_of(linefill(f"{line} {flags}").json)} == {(16, 27)}
