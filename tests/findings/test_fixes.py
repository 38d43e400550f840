"""A finding's diff applies to the user's file and gains what is said, and no advice is contradicted."""

import random
import re
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from advised import ids, only
from msgspec import structs

from linefill import analysis, api
from linefill.analysis.findings import experiments, rewriting
from linefill.compilation import Kernels
from linefill.launch import Request
from linefill.rewrite import rules
from linefill.rewrite.variant import Variant

CORPUS = Path(__file__).parents[2] / "accuracy" / "corpus" / "kernels"
DEVICES = ("h100", "rtx-3090", "rk3288", "rk3588", "adreno-640", "adreno-730")
SIDES = {"n": 256, "rows": 1024, "cols": 256}  # for launches of two dimensions, and for matrices
AGAINST_A_COPY = re.compile("cannot pay|more slowly|(gain|too) little|only adds|too few|about what it saves")
FOR_A_COPY = re.compile(r"(through|into|to|in) (a )?__local")
OPENING = "// café\nconstant float table[64] = {1, 2};\n"
IDS = "int x = get_global_id(0), y = get_global_id(1);\n"
# The rewrite, its finding and a device; the kernel's parameters and body; the global and local sizes.
CASES = [
    ("restrict", "aliasing-reload", "h100", "global float *in, global float *out",
     "for (int k = 0; k < 64; k++) out[x] += in[x];", (1 << 16,), (256,)),
    ("swap-dimensions", "uncoalesced", "rk3588", "global float *v",
     "v[x * 256 + y] += 1;", (256, 256), (64, 1)),
    ("tile-transpose", "uncoalesced", "h100", "global const float *in, global float *out",
     "out[x * 512 + y] = in[y * 512 + x];", (512, 512), (32, 8)),
    ("interleave", "uncoalesced", "h100", "global float *v",
     "for (int k = 0; k < 64; k++) v[x * 64 + k] += 1;", (1 << 12,), (128,)),
    ("widen", "narrow-access", "rk3288", "global const uchar *in, global uchar *out",
     "out[x] = in[x] ^ 5;", (1 << 16,), (64,)),
    ("local-atomics", "atomic-contention", "h100", "global uint *bins",
     "atomic_inc(&bins[x % 5]);", (1 << 17,), (256,)),
    ("constant-to-local", "constant-serialised", "rtx-3090", "global float *out",
     "float s = 0;\nfor (int k = 0; k < 32; k++) s += table[(x + k) & 63];\nout[x] = s;", (1 << 16,), (256,)),
    ("tile-loop", "local-staging", "rtx-3090", "global float *a, global float *b, global float *c",
     "float s = 0;\nfor (int k = 0; k < 128; k++) s += a[y * 128 + k] * b[k * 512 + x];\nc[y * 512 + x] = s;",
     (512, 512), (16, 16)),
    ("pad-tile", "bank-conflict", "h100", "global float *out",
     "local float tile[32][32];\ntile[get_local_id(0)][get_local_id(1)] = x;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
     "out[y * 1024 + x] = tile[get_local_id(0)][31 - get_local_id(1)];", (1024, 512), (32, 32)),
    ("remove-staging", "local-staging", "rk3288", "global const float *in, global float *out",
     "local float copy[64];\ncopy[get_local_id(0)] = in[x];\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
     "out[x] = copy[63 - get_local_id(0)];", (1 << 14,), (64,)),
]  # fmt: skip
FLAT_TILE = """kernel void k(global const float *in, global float *out) {
    local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1), i = get_group_id(1) * 1024 + y * 32 + x;
    tile[0][y * 32 + x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[x][y] + tile[x][31 - y];
}"""
SURVIVED = rewriting.SURVIVED


@pytest.fixture(autouse=True)
def _failures_show(monkeypatch):
    monkeypatch.setattr(rewriting, "SURVIVED", ())


def analyze(launch, device, findings=True, effort=0.1):
    settings = analysis.Settings(effort=effort, findings=findings)
    return analysis.analyze(Kernels(device).of(launch), launch, device, settings)


def prepared(request, name):
    device = api.choose_device(request, name)
    return api.compile_launch(request, device)[1], device


def gain_of(fix, profile, launch, device, folder):
    """As a user would find it: by applying the diff, and analysing with the new sizes."""
    path = folder / Path(launch.source.name).name
    if not path.exists():
        path.write_text(launch.source.text)
    if fix.diff:
        subprocess.run(["git", "apply"], input=fix.diff.encode(), cwd=folder, check=True, capture_output=True)
    edited = Variant(
        launch, device, replace(launch.source, text=path.read_text("utf-8-sig")), (), (), *[False] * 2
    )
    path.unlink()
    mended = replace(edited.launch, global_size=fix.global_size, local_size=fix.local_size)
    after = analyze(
        replace(mended, local_size_assumed=False, offset=(0,) * len(fix.global_size)), device, findings=False
    )
    assert after.is_sound
    return profile.time_ns / after.time_ns


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_the_diff_applies_and_gains_what_is_said_and_no_more_than_the_bound(case, tmp_path, monkeypatch):
    rewrite, finding_id, name, parameters, body, global_size, local_size = case
    ids_text = IDS if len(global_size) > 1 else "int x = get_global_id(0);\n"
    path = tmp_path / "k.cl"
    text = f"{OPENING}kernel void k({parameters}) {{\n{ids_text}{body}\n}}\n"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    launch, device = prepared(Request(path, global_size=global_size, local_size=local_size), name)
    profile = analyze(launch, device)
    finding = only(profile, finding_id)
    assert (finding.speedup_kind, finding.fix.rewrite) == ("simulated", rewrite)
    assert finding.fix.host and finding.fix.same_output
    gain = gain_of(finding.fix, profile, launch, device, tmp_path)
    assert finding.speedup == pytest.approx(gain, rel=0.2)
    assert not contradictions(profile)
    monkeypatch.setattr(experiments, "MOST_REWRITES", 0)
    monkeypatch.setattr(experiments, "MOST_RUNS", 0)
    untried = only(analyze(replace(launch, source=replace(launch.source, text=text)), device), finding_id)
    assert (untried.speedup_kind, untried.fix) == ("bound", None)
    assert max(gain, untried.estimated_speedup) <= untried.speedup


def test_a_rewrite_that_takes_more_registers_gets_a_smaller_group(kernel):
    text = """kernel void taps(global const float *in, global float *out) {
        int i = get_global_id(0);
        float a = in[i], b = in[i + 512], c = in[i + 1024], d = in[i + 1536], e = in[i + 2048];
        out[i] = (a * b + c) * (d * e + a) + (b * d + e) * (c * a + d);
    }"""
    fix = only(kernel(text, "rk3288", 1 << 13, 256), "narrow-access").fix
    assert fix.local_size[0] < 256
    assert f"local size of {fix.local_size[0]}" in fix.host[0]


@pytest.mark.parametrize(("place", "has_diff"), [("[y][x]", True), ("[0][y * 32 + x]", False)])
def test_no_diff_is_shown_that_changes_the_output(kernel, place, has_diff):
    text = FLAT_TILE.replace("[0][y * 32 + x]", place)
    finding = only(kernel(text, "h100", (32, 1 << 14), (32, 32)), "bank-conflict")
    assert bool(finding.fix) is has_diff


def test_a_rewrite_that_fails_leaves_the_estimate(corpus, monkeypatch):
    monkeypatch.setattr(rewriting, "SURVIVED", SURVIVED)
    monkeypatch.setitem(rules.REWRITES, "pad-tile", lambda variant: variant.axes[9])
    finding = only(corpus("transpose_tiled", n=1024), "bank-conflict")
    assert (finding.speedup_kind, finding.fix) == ("bound", None)


def test_no_source_is_read_for_a_kernel_without_findings(corpus, monkeypatch):
    monkeypatch.setattr(Variant, "of", lambda *_: pytest.fail("it costs a run of clang"))
    assert ids(corpus("transpose_tiled", n=1024, pad=1)) == []


def test_advice_is_dropped_if_its_rewrite_gains_nothing(corpus, monkeypatch):
    real = experiments.Experiments.run_rewritten

    def no_quicker(self, variant):
        return variant, structs.replace(real(self, variant)[1], time_ns=2 * self.fair_baseline.time_ns)

    assert ids(corpus("transpose_tiled", n=1024)) == ["bank-conflict"]
    monkeypatch.setattr(experiments.Experiments, "run_rewritten", no_quicker)
    assert ids(corpus("transpose_tiled", n=1024)) == []


def contradictions(profile):
    remarks = {buffer.name: buffer.staging for buffer in profile.buffers if buffer.staging}
    against = {name for name, remark in remarks.items() if AGAINST_A_COPY.search(remark)}
    remedies = " ".join(finding.remedy for finding in profile.findings)
    found = []
    for finding in profile.findings:
        # A transposing store's tile is filled from the buffers that are read.
        copied = set(remarks) if "square tile" in finding.remedy else {finding.buffer}
        if FOR_A_COPY.search(finding.remedy) and copied and copied <= against:
            found.append(f"{finding.id} advises a copy that is said not to pay")
        if finding.hidden_by not in (None, *ids(profile)):
            found.append(f"{finding.id} is hidden by what is not told")
        if finding.expected_speedup > finding.speedup:
            found.append(f"{finding.id} expects more than its bound")
    if "Drop the copy" in remedies and any("could pay" in remark for remark in remarks.values()):
        found.append("a copy is to be dropped, and could pay")
    if "do the work of" in remedies and "among several work-items" in remedies:
        found.append("there are to be fewer work-items, and more")
    return found


def drawn(seed):
    """A launch of the corpus at a small size, and a device."""
    draw = random.Random(seed)
    path = draw.choice(sorted(CORPUS.glob("*.toml")))
    given = tomllib.loads(path.read_text())
    is_matrix = len(given["global"]) > 1 or "rows" in given["params"]
    sizes = SIDES if is_matrix else {"n": 1 << draw.randint(15, 17)}
    params = {name: size for name, size in sizes.items() if name in given["params"]}
    return Request(path, params=params), draw.choice(DEVICES)


@pytest.mark.parametrize("seed", range(110, 124))
def test_no_advice_contradicts_the_model_or_other_advice(seed, tmp_path):
    launch, device = prepared(*drawn(seed))
    profile = analyze(launch, device)
    assert contradictions(profile) == []
    for finding in profile.findings:
        if finding.fix and not finding.hidden_by:
            gain = gain_of(finding.fix, profile, launch, device, tmp_path)
            assert gain > 1
            assert finding.speedup == pytest.approx(gain, rel=0.3)
