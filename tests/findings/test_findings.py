"""Each finding where it applies, and a near miss where it does not."""

import pytest
from advised import ACCUMULATORS, ids, only
from msgspec import structs

import linefill
from linefill.analysis import findings
from linefill.analysis.findings import experiments
from linefill.model.finding_ids import FINDING_IDS

SUM_IN_PLACE = """
__kernel void sum(__global const float * const in, __global float* RESTRICT out /* one each */, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++) out[i] += in[k * get_global_size(0) + i];
}"""
STREAMS = """
kernel void streams(global float *a, global float *b, global float *c, global float *d,
                    global float *e, global float *f, global float *out) {
    int i = get_global_id(0);
    for (int round = 0; round < 200; round++) out[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i];
}"""
SCALE = "kernel void scale(global float *v) { v[get_global_id(0)] *= 2; }"


def test_the_list_of_ids_is_whole():
    from_check = ("dead-code", "integer-range", "float-range", "possible-fault")
    assert sorted(FINDING_IDS) == sorted([*(finder.ID for finder in findings.FINDERS), *from_check])


def test_restrict_is_simulated_and_its_gain_is_real(kernel):
    plain = kernel(SUM_IN_PLACE.replace("RESTRICT", ""), "h100", 65536, 256, n=64)
    mended = kernel(SUM_IN_PLACE.replace("RESTRICT", "restrict"), "h100", 65536, 256, n=64)
    finding = only(plain, "aliasing-reload")
    assert (finding.buffer, finding.speedup_kind) == ("out", "simulated")
    assert finding.speedup == pytest.approx(plain.time_ns / mended.time_ns, rel=0.2)
    assert "aliasing-reload" not in ids(mended)
    assert "global-accumulation" not in ids(plain)


@pytest.mark.parametrize("barrier", ["", "barrier", "sub_group_barrier"])
def test_a_reload_past_a_barrier_is_not_blamed_on_aliasing(kernel, barrier):
    text = f"""kernel void sums(global const float *in, global float *out, int n) {{
        for (int i = 0; i < n; i++) {{
            out[get_global_id(0)] += in[i];
            {barrier}(CLK_GLOBAL_MEM_FENCE);
        }}
    }}"""
    assert ("aliasing-reload" in ids(kernel(text, "mali-g610-mp4", 65536, 64, n=64))) == (not barrier)


def test_no_value_is_kept_in_a_register_for_buffers_that_do_overlap(kernel):
    text = SUM_IN_PLACE.replace("RESTRICT", "")
    profile = kernel(text, "h100", 65536, 256, n=64, out={"alias": "in"}, **{"in": {"count": 64 * 65536}})
    assert not {"aliasing-reload", "global-accumulation"} & set(ids(profile))


def test_reloads_are_counted(corpus):
    profile = corpus("seven_streams", n=4096)
    assert "100 times" in only(profile, "aliasing-reload").message
    assert "private variable or restrict" in profile.buffers[0].staging


def test_extra_transactions_and_unused_bytes_are_different_findings(corpus):
    strided = corpus("strided_read", stride=8)
    assert ids(strided) == ["unused-bytes", "uncoalesced"]
    assert "4 B in every 32" in strided.findings[0].message
    assert ids(corpus("add_blocked", run=4)) == ["uncoalesced"]
    assert "unused-bytes" in ids(midgard := corpus("strided_read", "rk3288", stride=8))
    assert "uncoalesced" not in ids(midgard)


def test_a_gather_names_its_data(corpus):
    assert "index (random in [0, 1048576))" in only(corpus("gather", entries=1 << 20), "uncoalesced").message


def test_mali_has_no_banks(corpus):
    assert "bank-conflict" not in ids(corpus("reduce_strided", "mali-g610-mp4", effort=0.02))


def test_local_memory_that_holds_results_is_not_staging(corpus):
    assert "local-staging" not in ids(corpus("local_rounds", "rk3288"))


def test_a_tile_that_transposes_is_kept_on_mali(corpus):
    assert "local-staging" not in ids(corpus("transpose_tiled", "rk3288", n=256))


def test_a_tile_is_padded_by_what_its_rows_need(kernel):
    text = """kernel void rows(global float *out, int n) {
        local float tile[20][PITCH];
        int x = get_local_id(0), y = get_local_id(1);
        tile[y][x] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = 0;
        for (int k = 0; k < n; k++) sum += ((volatile local float *)tile[y])[x];
        out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
    }"""
    slow, padded = (
        kernel(text.replace("PITCH", p), "h100", (512, 512), (16, 16), n=64) for p in ("32", "48")
    )
    assert "to 48 elements" in only(slow, "bank-conflict").remedy
    assert "bank-conflict" not in ids(padded)


def test_padding_between_buffers_is_simulated_and_works(kernel):
    def analyze(pad_bytes):
        buffers = {name: {"count": 4096, "pad_bytes": pad_bytes} for name in (*"abcdef", "out")}
        return kernel(STREAMS, "gtx-580", 4096, 256, **buffers)

    finding = only(plain := analyze(0), "conflict-misses")
    assert finding.speedup_kind == "simulated"
    padded = analyze(int(finding.remedy.split()[1].replace(",", "")))
    assert "conflict-misses" not in ids(padded)
    assert finding.speedup == pytest.approx(plain.time_ns / padded.time_ns, rel=0.25)


def test_a_working_set_past_the_l2(kernel):
    text = """kernel void passes(global const float4 *in, global float4 *out, int n) {
        float4 sum = 0;
        for (int pass = 0; pass < 8; pass++)
            for (int i = get_global_id(0); i < n; i += 1024) sum = sum * 0.5f + in[i];
        out[get_global_id(0)] = sum;
    }"""
    device = linefill.load_device("rk3288", {"dram.gigabytes_per_second": 3})
    assert "256 KiB L2" in only(kernel(text, device, 1024, 64, n=65536), "capacity-misses").message
    assert "capacity-misses" not in ids(kernel(text, device, 1024, 64, n=2048))


def test_lines_that_leave_partly_written(corpus):
    finding = only(corpus("transpose_direct", "odroid-xu4", wx=64, wy=1), "capacity-misses")
    assert finding.buffer == "out"
    assert "partly written" in finding.message


def test_bytes_are_narrow_even_for_a_warp(kernel):
    text = """kernel void add(global const uchar *in, global uchar *out) {
        int i = get_global_id(0);
        out[i] = in[i] + in[i + 1] + in[i + 2];
    }"""
    assert "uchar4" in only(kernel(text, "h100", 1 << 23, 1024), "narrow-access").remedy


@pytest.mark.parametrize(("element", "expected"), [("uchar", ["Use uchar4"]), ("float", [])])
def test_a_run_of_lanes_should_fill_its_line(kernel, element, expected):
    text = f"""kernel void add(global const {element} *in, global {element} *out) {{
        int i = get_global_id(0);
        out[i] = in[i] + in[i + 64] + in[i + 128];
    }}"""
    findings = kernel(text, "adreno-730", 1 << 20, 256).findings
    assert [each.remedy.partition(":")[0] for each in findings if each.id == "narrow-access"] == expected


@pytest.mark.parametrize(("device", "is_slowed"), [("rk3588", True), ("h100", False)])
def test_a_scattered_store_is_not_called_free_where_dram_is_the_limit(kernel, device, is_slowed):
    text = """kernel void turn(global const float *in, global float *out) {
        int x = get_global_id(0), y = get_global_id(1);
        out[x * 1024 + y] = in[y * 1024 + x];
    }"""
    profile = kernel(text, device, (1024, 1024), (32, 8))
    message = only(profile, "uncoalesced").message
    assert (profile.bottleneck == "dram") == ("takes longer over scattered" in message) == is_slowed


def test_too_few_work_items(corpus):
    finding = only(corpus("matvec_columns", rows=4096, cols=4096), "low-occupancy")
    assert (finding.source_line, finding.speedup_kind) == (None, "bound")
    assert "4,096 work-items" in finding.message


def test_local_memory_that_crowds_out_threads(kernel):
    text = """kernel void hog(global const float *in, global float *out) {
        local float room[12000];
        room[get_local_id(0)] = in[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = room[63 - get_local_id(0)];
    }"""
    assert "46.9 KiB" in only(kernel(text, "h100", 1 << 22, 64), "low-occupancy").message


def test_rounding_up_without_a_guard_asks_for_one(kernel):
    assert "add a guard" in only(kernel(SCALE, "h100", 65537, v={"count": 65537}), "local-size").remedy


def test_a_kernel_written_for_its_shape_is_not_simulated_with_another(kernel):
    text = "kernel void fours(global float *v) { v[get_group_id(0) * 4 + get_local_id(0)] *= 2; }"
    finding = only(kernel(text, "h100", 1 << 18, 4), "local-size")
    assert finding.speedup_kind == "bound"
    assert "Adapt the kernel" in finding.remedy


def test_the_second_core_group(corpus):
    finding = only(corpus("local_rounds", "odroid-xu4"), "idle-core-group")
    assert finding.speedup_kind == "simulated"
    assert finding.speedup == pytest.approx(6 / 4, rel=0.1)
    assert "idle-core-group" not in ids(corpus("triad4", "odroid-xu4", effort=0.02))


def test_dead_code_is_what_nothing_uses(kernel):
    text = """kernel void copy(global const int *in, global int *out) {
        local int unread[64], passed[64];
        int i = get_local_id(0);
        unread[i] = in[i];
        passed[i] = out[i] + out[i];
        out[i] = passed[i];
    }"""
    finding = only(kernel(text, "h100", 64, 64), "dead-code")
    assert (finding.source_line, finding.buffer) == (4, "unread")


def test_a_repeated_load_from_either_of_two_buffers_is_not_dead(kernel):
    text = """kernel void pick(global const int *a, global const int *b, global int *out, int n) {
        global const int *in = n ? a : b;
        int first = in[get_global_id(0)];
        out[get_global_id(0)] = first * in[get_global_id(0)];
    }"""
    assert ids(kernel(text, "h100", 64, 64, n=1)) == []


def test_a_kernel_with_a_fault_gets_no_advice_on_speed(kernel):
    profile = kernel(SCALE.replace("(0)", "(0) * 32"), "h100", 1 << 16, 256, v={"count": 1 << 20})
    assert profile.faults
    assert profile.findings == ()


def test_advice_follows_the_parameters_and_not_the_name(corpus):
    renamed = structs.replace(
        linefill.load_device("h100"), id="mali", name="Mali", architecture="Arm Midgard"
    )
    assert (
        corpus("transpose_tiled", renamed, n=1024).findings
        == corpus("transpose_tiled", n=1024).findings
        != ()
    )


@pytest.mark.parametrize(
    ("device", "name", "remark"),
    [("h100", "a", "could pay"), ("rk3288", "a", "same cached memory"), ("h100", "c", "")],
)
def test_staging_remarks(corpus, device, name, remark):
    staging = {buffer.name: buffer.staging for buffer in corpus("matmul_direct", device, n=512).buffers}[name]
    assert remark in staging if remark else staging == ""


def test_fixes_take_less_effort_than_the_analysis(corpus, monkeypatch):
    efforts = []

    def counting(*arguments):
        profile, simulation = real(*arguments)
        efforts.append(simulation.effort)
        return profile, simulation

    real = experiments.profile_launch
    monkeypatch.setattr(experiments, "profile_launch", counting)
    monkeypatch.setattr("linefill.analysis.profile_launch", counting)
    corpus("polynomial", "odroid-xu4", effort=0.5)
    assert len(efforts) > 2
    assert sum(efforts[1:]) <= efforts[0]


def test_accumulators_past_the_register_file_spill_and_cost_more_than_their_arithmetic(kernel):
    few, many = (kernel(ACCUMULATORS.replace("COUNT", n), "rk3588", 1024, 64, n=32) for n in ("32", "96"))
    assert "register-spill" not in ids(few)
    assert only(many, "register-spill").buffer == "(spills)"
    assert many.time_ns > 4 * few.time_ns  # for three times the arithmetic
