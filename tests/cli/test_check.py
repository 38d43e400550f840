import json

RACE = """kernel void race(global int *out) {
    local int tile[64];
    tile[get_local_id(0)] = 1;
    out[get_global_id(0)] = tile[63 - get_local_id(0)];
}"""
UNUSED = """kernel void unused(global const int *in) {
    local int tile[64];
    tile[get_local_id(0)] = in[get_global_id(0)];
}"""


def test_a_sound_kernel_passes(linefill):
    assert linefill("check", "scale.toml").status == 0


def test_a_race_is_a_fault(linefill, tmp_path):
    (tmp_path / "k.cl").write_text(RACE)
    outcome = linefill("check", "k.cl", "--global", "64", "--local", "64", "--json", "-")
    profile = json.loads(outcome.out)
    assert outcome.status == 1
    assert "local-race" in [fault["id"] for fault in profile["faults"]]
    assert (
        profile.keys()
        == json.loads(linefill("analyze", "scale.toml", "-d", "h100", "--json", "-").out).keys()
    )


def test_dead_code_is_a_finding_and_no_fault(linefill, tmp_path):
    (tmp_path / "k.cl").write_text(UNUSED)
    outcome = linefill("check", "k.cl", "--global", "64", "--local", "64", "--json", "-")
    assert outcome.status == 0
    assert {finding["id"] for finding in json.loads(outcome.out)["findings"]} == {"dead-code"}
