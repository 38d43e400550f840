"""The command and the function, on launches small enough to simulate whole."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from requirements import missing

import linefill
from linefill.cli import main
from linefill.model.kernel import Source
from linefill.optimization import search, stages
from linefill.rewrite import diffs, rules
from linefill.rewrite.variant import Proposal

SOURCE = """#include "gain.h"
// Größe
__kernel void scale(__global const float *in, __global float *out, int w, int h) {
    int y = get_global_id(0), x = get_global_id(1);  // column by column
    if (x < w && y < h) out[y * w + x] = GAIN * in[y * w + x];
}"""
LAUNCH = """source = "scale.cl"
global = ["h", "w"]
local = [64, 1]
[params]
w = 256
h = 128
[args]
in = "in.npy"
out = { count = "w * h", fill = 0 }
w = "w"
h = "h"
"""
DEVICE = "gtx-470"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, chosen in (("OPENING", (("swap-dimensions",),)), ("ROUTES", ()), ("CLOSING", ())):
        monkeypatch.setattr(stages, name, chosen)
    (tmp_path / "scale.cl").write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "gain.h").write_text("#define GAIN 1.5f\n")
    (tmp_path / "scale.toml").write_text(LAUNCH)
    np.save(tmp_path / "in.npy", np.random.default_rng(0).random(256 * 128, np.float32))
    return tmp_path


def status_of(*words):
    with pytest.raises(SystemExit) as ending:
        main(["optimize", *words, "-d", DEVICE])
    return ending.value.code


def test_the_written_launch_is_quicker_and_computes_the_same_at_other_sizes(folder, capsys):
    assert status_of("scale.toml", "-o", "out/quick", "--json", "result.json") == 0
    result = json.loads((folder / "result.json").read_text())
    assert [step["id"] for step in result["steps"]] == ["swap-dimensions"]
    assert "old_global0 is at least h, the guard's limit." in result["steps"][0]["assumes"]
    assert result["speedup"] == pytest.approx(result["before"]["time_ns"] / result["after"]["time_ns"], 1e-3)
    assert result["speedup"] > 2
    assert "Use a local size of 32x4" in capsys.readouterr().out
    assert linefill.analyze("out/quick/launch.toml", findings=False).time_ns == result["after"]["time_ns"]
    params = {"w": 101, "h": 64}
    old, new = (linefill.run(path, params=params)["out"] for path in ("scale.toml", "out/quick/launch.toml"))
    assert old.any() and np.array_equal(old, new)
    assert status_of("scale.toml", "-o", "out/quick") == 2
    assert "--force" in capsys.readouterr().err


def test_the_users_source_is_never_replaced(folder):
    saved = (folder / "scale.cl").read_bytes()
    assert status_of("scale.toml", "-o", ".", "--force") == 2
    assert (folder / "scale.cl").read_bytes() == saved


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfa\r\n// \xc3\xb6\r\nb", b"a\n// \xf6\nb\n"])
def test_the_diff_applies_to_the_file_as_it_was_saved(folder, saved):
    if not shutil.which("git"):
        missing("git")
    (folder / "my k.cl").write_bytes(saved)
    text = saved.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    source, new = Source(text, "my k.cl", folder), text.replace("b", "c")
    subprocess.run(["git", "apply"], input=diffs.diff_of(source, new), check=True, capture_output=True)
    assert (folder / "my k.cl").read_bytes() == saved.replace(b"b", b"c")


def test_an_edited_line_keeps_its_latin_1_bytes(folder):
    saved = b"a(); // \xf6l\nb(1); // gr\xfcn, \xe4l\n"
    (folder / "k.cl").write_bytes(saved)
    source = Source(saved.decode(errors="replace"), "k.cl", folder)
    assert diffs.new_bytes(source, source.text.replace("(1)", "(2)")) == saved.replace(b"(1)", b"(2)")


def test_the_page_shows_the_steps_and_the_diff_as_text(folder):
    (folder / "scale.cl").write_text(SOURCE.replace("column by column", "<script>"), "utf-8")
    assert status_of("scale.toml", "--html", "page.html") == 0
    page = (folder / "page.html").read_text("utf-8")
    assert "<li>swap-dimensions (" in page and '<span class="added">+    int y = get_global_id(1)' in page
    assert "// &lt;script&gt;" in page


def test_a_buffer_that_steers_is_not_said_to_get_noise(folder):
    (folder / "scale.cl").write_text(SOURCE.replace("y < h)", "y < h && in[y * w + x] > 0.1f)"), "utf-8")
    checks = linefill.optimize("scale.toml", device=DEVICE).checks
    assert "noise" not in checks[0] and checks[1].startswith("No noise went into in,")


def test_sums_are_reordered_only_on_request_and_within_the_tolerance(folder, monkeypatch):
    text = """__kernel void rows(__global const float *in, __global float *out, int w) {
        int y = get_global_id(0);
        float sum = 0;
        for (int x = 0; x < w; x++) sum += in[y * w + x];
        out[y] = sum;
    }"""
    arguments = {"in": np.load("in.npy"), "out": np.zeros(32, np.float32), "w": 1024}
    launch = {"global_size": (32,), "args": arguments, "device": DEVICE}
    assert not linefill.optimize(text, **launch).steps
    result = linefill.optimize(text, reorder_sums=True, **launch)
    assert [step.id for step in result.steps] == ["split-sum"] and "within 0.1%" in result.checks[0]
    sound = rules.REWRITES["split-sum"]

    def dropping_a_term(variant):
        shared = next(sound(variant)).variant
        yield Proposal(shared.with_text(shared.source.text.replace("x < w;", "x < w - 1;")), "")

    monkeypatch.setitem(rules.REWRITES, "split-sum", dropping_a_term)
    assert not linefill.optimize(text, reorder_sums=True, **launch).steps


def test_a_kernel_with_a_fault_is_not_optimised(folder, capsys):
    (folder / "scale.cl").write_text(SOURCE.replace("out[y * w + x]", "out[y]"), "utf-8")
    assert status_of("scale.toml", "-o", "quick") == 1
    assert "global-race" in capsys.readouterr().err
    assert not (folder / "quick").exists()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("GAIN *", "1.5000001f *", "other values"), ("in[y * w + x]", "in[y * 256 + x]", "at a global size of")],
)
def test_a_rewrite_that_is_wrong_by_a_bit_or_at_another_size_is_dropped(
    folder, monkeypatch, old, new, reason
):
    sound = rules.REWRITES["swap-dimensions"]

    def unsound(variant):
        for swapped in (proposal.variant for proposal in sound(variant)):
            yield Proposal(swapped.with_text(swapped.source.text.replace(old, new)), "")

    monkeypatch.setitem(rules.REWRITES, "swap-dimensions", unsound)
    result = linefill.optimize("scale.toml", device=DEVICE, output="quick")
    assert (result.speedup, result.steps, result.diff) == (1, (), "")
    assert reason in result.notes[0]
    assert (folder / "quick/scale.cl").read_bytes() == (folder / "scale.cl").read_bytes()


def test_a_gain_within_the_doubt_is_not_taken(monkeypatch):
    sure = search.speed_of
    monkeypatch.setattr(search, "speed_of", lambda *profiles: sure(*profiles)._replace(tie=True))
    monkeypatch.setattr(search, "asks_less_of_every_unit", lambda *profiles: False)
    assert not linefill.optimize("scale.toml", device=DEVICE).steps


def test_the_callers_arrays_are_saved_with_the_launch(folder):
    data = np.arange(256 * 128, dtype=np.float32)
    arguments = {"in": data, "out": np.zeros_like(data), "w": np.int32(256), "h": 128}
    result = linefill.optimize(SOURCE, global_size=(128, 256), args=arguments, device=DEVICE, output="quick")
    assert "get_global_id(1), x = get_global_id(0);  // column by column" in result.source
    assert "swap-dimensions" in str(result)
    assert np.array_equal(linefill.run("quick/launch.toml")["out"], 1.5 * data)


def test_a_folders_steps_suit_every_launch_of_the_kernel(folder):
    (folder / "second.toml").write_text(LAUNCH.replace("h = 128", "h = 64"))
    [kernel] = linefill.optimize(folder, device=DEVICE, output="quick").kernels
    assert kernel.steps and "other launches" in kernel.checks[-1]
    assert (folder / "quick/scale/change.diff").read_bytes().startswith(b"--- a/scale.cl")
    # This one leaves rows out, which a range that is rounded up would compute.
    (folder / "second.toml").write_text(LAUNCH.replace('["h", "w"]', '[64, "w"]'))
    assert not linefill.optimize(folder, device=DEVICE).kernels[0].steps


def test_measured_times_decide(pocl, monkeypatch):
    from linefill.hardware.timing import Stopwatch

    real = Stopwatch.time

    def slower_as_given(watch, launch, **options):
        timing = real(watch, launch, repeats=1, warm=True)
        return replace(timing, time_ns=1e12, fastest_ns=1e12) if launch.local_size == (64, 1) else timing

    monkeypatch.setattr(Stopwatch, "time", slower_as_given)
    result = linefill.optimize("scale.toml", device=DEVICE, measure=True, on=pocl.device.name.strip())
    assert result.measured.before_ns == 1e12 > result.measured.after_ns
    assert result.steps[0].measured_speedup > 1000


@pytest.mark.parametrize("defines", [{}, {"real": "float"}])
def test_a_type_from_a_macro_is_among_the_assumptions(folder, defines):
    plain = SOURCE.partition("\n")[2].replace("GAIN", "2")
    (folder / "scale.cl").write_text(plain.replace("float", "real") if defines else plain, "utf-8")
    [step] = linefill.optimize("scale.toml", device=DEVICE, defines=defines).steps
    assert any("same macros" in sentence for sentence in step.assumes) == bool(defines)


def test_noise_that_the_kernel_cannot_run_on_is_not_claimed(folder):
    stray = "in[y * w + x + (in[y * w + x] < 0) * 100000]"
    (folder / "scale.toml").write_text(LAUNCH.replace('"in.npy"', '{ count = "w * h" }'))
    (folder / "scale.cl").write_text(SOURCE.replace("in[y * w + x]", f"x + {stray}"), "utf-8")
    checks = linefill.optimize("scale.toml", device=DEVICE).checks
    assert checks[0] == "The output is the same, bit for bit, on the launch's data."


@pytest.mark.parametrize(
    ("opening", "ids"),
    [
        ((("local-size",), ("swap-dimensions",)), ["swap-dimensions"]),
        ((("local-size+swap-dimensions",),), ["swap-dimensions"]),
        ((("local-size",),), ["local-size"]),
    ],
    ids=["a later step", "a later link", "it stands"],
)
def test_a_local_size_that_is_replaced_is_not_listed(opening, ids, monkeypatch):
    def first_whatever_it_gains(self, leaders, current):
        return search.Point(leaders[0].variant, self.profile(leaders[0].variant.launch), leaders[0])

    monkeypatch.setattr(stages, "OPENING", opening)
    monkeypatch.setattr(search.Search, "_clear", first_whatever_it_gains)
    result = linefill.optimize("scale.toml", device=DEVICE)
    assert [step.id for step in result.steps] == ids and result.steps[0].speedup == result.speedup
    assert ("Chose a local size" in result.steps[0].message) == (ids == ["local-size"])
