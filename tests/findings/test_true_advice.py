"""Advice agrees with what the model predicts for the mended kernel, and says what it rests on."""

import pytest
from advised import ACCUMULATORS, ids, only

import linefill

TABLE = """
#define R4(i) i, i + 1, i + 2, i + 3
#define R16(i) R4(i), R4(i + 4), R4(i + 8), R4(i + 12)
constant float curve[64] = {{R16(0), R16(16), R16(32), R16(48)}};
kernel void look(global float *out, int n {}) {{
    {}
    uint state = {} * 2654435761u;
    float sum = 0;
    for (int r = 0; r < n; r++) sum += table[(state = state * 1664525u + 1013904223u) >> 26];
    out[get_global_id(0)] = sum;
}}"""
AS_CONSTANT = "constant float *table = curve;"
AS_LOCAL = """local float table[64];
    if (get_local_id(0) < 64) table[get_local_id(0)] = curve[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);"""


def staging(profile, name):
    return next(buffer.staging for buffer in profile.buffers if buffer.name == name)


def test_a_table_read_at_many_addresses(kernel):
    def look(parameter, start, seed="get_global_id(0)"):
        return kernel(TABLE.format(parameter, start, seed), "rtx-3090", 1 << 16, 256, n=64)

    serial = look("", AS_CONSTANT)
    finding = only(serial, "constant-serialised")
    assert (finding.buffer, finding.speedup_kind) == ("curve", "simulated")
    from_global = look(", global const float *table", "")
    assert finding.speedup == pytest.approx(serial.time_ns / from_global.time_ns, rel=0.2)
    assert "__local" in finding.remedy
    assert "could pay" in staging(serial, "curve")
    assert look("", AS_LOCAL).time_ns < serial.time_ns / 4
    together = look("", AS_CONSTANT, "get_group_id(0)")
    assert "constant-serialised" not in ids(together)
    assert "cannot pay" in staging(together, "curve")


BLUR = """constant sampler_t how = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_{};
kernel void blur(read_only image2d_t in, write_only image2d_t out) {{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int j = -{r}; j <= {r}; j++)
        for (int i = -{r}; i <= {r}; i++) sum += read_imagef(in, how, {});
    write_imagef(out, at, sum);
}}"""
NEAREST = ("NEAREST", "at + (int2)(i, j)")
LINEAR = ("LINEAR", "convert_float2(at) + 0.5f + 1.2f * (float2)(i, j)")


@pytest.fixture(scope="module")
def blur(kernel):
    def blur(how, radius, device, channel_type="unorm_int8"):
        image = {"width": 256, "height": 256, "channel_order": "rgba", "channel_type": channel_type}
        images = {"in": image, "out": image | {"channel_type": "unorm_int8"}}
        return kernel(BLUR.format(*how, r=radius), device, (256, 256), (8, 8), **images)

    return blur


@pytest.mark.parametrize("device", ["rk3588", "adreno-640"])
def test_nine_linear_reads_beat_25_nearest_ones(blur, device):
    many, few = blur(NEAREST, 2, device), blur(LINEAR, 1, device)
    finding = only(many, "image-reads")
    assert "25 reads of in" in finding.message
    assert "CLK_FILTER_LINEAR" in finding.remedy
    assert 1.3 < many.time_ns / few.time_ns <= finding.speedup
    assert finding.estimated_speedup == pytest.approx(many.time_ns / few.time_ns, rel=0.5)
    assert all("CLK_FILTER_LINEAR" not in each.remedy for each in few.findings)


def test_one_read_of_each_texel_gets_no_advice(blur):
    assert "image-reads" not in ids(blur(NEAREST, 0, "rk3588"))


def test_filtering_floats_is_slower_than_halves(blur):
    floats, halves = (blur(LINEAR, 1, "rk3588", kind) for kind in ("float", "half_float"))
    finding = only(floats, "image-reads")
    assert "CL_HALF_FLOAT" in finding.remedy
    assert 1.3 < floats.time_ns / halves.time_ns <= finding.speedup


GEMM = """kernel void product(global const float4 *a, {}, global float4 *c, int quads) {{
    int col = get_global_id(0), row = get_global_id(1) * 8;
    float4 sum[8] = {{0}};
    #define B(k) {}
    for (int q = 0; q < quads; q++) {{
        float4 b0 = B(4 * q), b1 = B(4 * q + 1), b2 = B(4 * q + 2), b3 = B(4 * q + 3);
        #pragma unroll
        for (int j = 0; j < 8; j++) {{
            float4 l = a[(row + j) * quads + q];
            sum[j] += l.x * b0 + l.y * b1 + l.z * b2 + l.w * b3;
        }}
    }}
    #pragma unroll
    for (int j = 0; j < 8; j++) c[(row + j) * quads + col] = sum[j];
}}"""


def test_without_an_l1_an_image_or_shorter_rows_are_advised_and_not_local_memory(kernel):
    as_buffer = GEMM.format("global const float4 *b", "b[(k) * quads + col]")
    as_image = GEMM.format("read_only image2d_t b", "read_imagef(b, (int2)(col, k))")
    image = {"width": 64, "height": 256, "channel_order": "rgba", "channel_type": "float"}
    plain = kernel(as_buffer, "adreno-640", (64, 64), (32, 16), quads=64)
    mended = kernel(as_image, "adreno-640", (64, 64), (32, 16), quads=64, b=image)
    assert sorted(ids(plain)) == ["image-candidate", "local-size"]
    assert only(plain, "image-candidate").buffer == "b"
    assert 1.5 < plain.time_ns / mended.time_ns <= only(plain, "image-candidate").speedup
    assert "16x16" in only(plain, "local-size").remedy
    assert "could pay" not in staging(plain, "b")
    assert "uncoalesced" not in ids(mended)  # all of a row's lanes want one element of a
    assert "image-candidate" not in ids(kernel(as_buffer, "rk3588", (64, 64), (32, 16), quads=64))


@pytest.mark.parametrize("device", ["h100", "rk3588"])
def test_two_counters_that_one_rewrite_mends_are_one_finding(kernel, device):
    text = """kernel void extremes(global const uint *in, global uint *low, global uint *high) {
        atomic_min(low, in[get_global_id(0)]);
        atomic_max(high, in[get_global_id(0)]);
    }"""
    profile = kernel(text, device, 1 << 17, 256)
    assert ids(profile) == ["atomic-contention"]
    assert "The same goes for high" in profile.findings[0].message


def test_twelve_bytes_are_not_to_be_aligned_to_twelve(kernel):
    text = """kernel void k(global const uint *points, global uint *out, int n) {
        uint3 bits = 0;
        for (int k = 0; k < n; k++) bits ^= vload3(get_local_id(0) + k * 256, points);
        out[get_global_id(0)] = bits.x * bits.y * bits.z;
    }"""
    profile = kernel(text, "rtx-3090", 1 << 18, 256, n=16)
    assert "Pad each element to 16 B" in only(profile, "uncoalesced").remedy


def test_failed_swaps_are_told_from_updates(kernel):
    text = """kernel void add(volatile global uint *totals, int mask) {
        volatile global uint *total = totals + (get_global_id(0) & mask);
        uint seen = *total, hoped;
        do seen = atomic_cmpxchg(total, hoped = seen, as_uint(as_float(seen) + 1));
        while (seen != hoped);
    }"""
    shared, apart = (kernel(text, "rtx-3090", 2048, 256, mask=mask) for mask in (0, 2047))
    assert "Only 2,048 are updates" in only(shared, "atomic-contention").message
    assert "divergence" not in ids(shared)
    assert "atomic-contention" not in ids(apart)


@pytest.mark.parametrize(
    ("device", "items", "body", "cause"),
    [
        (
            "rk3588",
            1 << 15,
            "v[get_sub_group_local_id() * 32 + get_sub_group_id() + i / 512 * 512] += 1;",
            "128 B apart",
        ),
        ("h100", 1 << 13, "vstore4(vload4(i, v + 1) * 2, i, v + 1);", "4 requests, each with 4 B"),
        ("h100", 1 << 19, "((global float8 *)v)[i] = i;", "2 requests, each with 16 B"),
    ],
)
def test_linear_addresses_are_called_so(kernel, device, items, body, cause):
    text = f"kernel void k(global float *v) {{ int i = get_global_id(0); {body} }}"
    profile = kernel(text, device, items, 512)
    assert cause in only(profile, "uncoalesced").message


def test_a_vector_whose_components_are_used_apart_is_one_load(kernel):
    text = """kernel void weigh(global const float4 *in, global const float4 *by, global float *out, int n) {
        float a = 0, b = 0, c = 0, d = 0;
        for (int k = 0; k < n; k++) {
            float4 v = in[k * 8192 + get_global_id(0)], w = by[k];
            a += v.x * w.x, b += v.y * w.y, c += v.z * w.z, d += v.w * w.w;
        }
        out[get_global_id(0)] = a * b + c * d;
    }"""
    for device in ("rk3588", "adreno-640"):
        profile = kernel(text, device, 8192, 128, n=4)
        assert [s.access_bytes for s in profile.sites if s.buffer == "in" and s.requests] == [16]
        assert ids(profile) == []


def test_a_guess_about_unrolling_is_called_one(kernel):
    text = """kernel void sums(global const float *in, global float *out, int n, int last) {
        float sum[48] = {0};
        int id = get_global_id(0);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < END; j++) sum[j] = sum[j] * in[i * 1024 + id + j] + j;
        for (int j = 0; j < 48; j++) out[j * 1024 + id] = sum[j];
    }"""
    fixed, varying = (
        only(kernel(text.replace("END", end), "rk3588", 1024, 64, n=16, last=48), "private-memory")
        for end in ("48", "last")
    )
    assert "unrolls" in fixed.rests_on
    assert "constant bounds" not in fixed.remedy
    assert "not known at compile time" in varying.message


def test_spills_are_not_to_be_blocked_and_adreno_names_bounds_checks(kernel):
    mali = kernel(ACCUMULATORS.replace("COUNT", "160"), "rk3588", 4096, 64, n=8)
    assert ids(mali) == ["register-spill"]
    assert "bounds check" not in mali.findings[0].remedy
    adreno = kernel(ACCUMULATORS.replace("COUNT", "208"), "adreno-730", 1024, 64, n=8)
    assert "bounds check" in only(adreno, "register-spill").remedy


def test_the_pitch_to_pad_is_that_of_the_rows_and_not_an_offset_into_them(kernel):
    text = """kernel void heads(global const float *m, global float *out) {
        float sum = 0;
        for (int c = 0; c < 128; c++) sum += m[get_global_id(0) * 1024 + get_global_id(1) * 128 + c];
        out[get_global_id(1) * 256 + get_global_id(0)] = sum;
    }"""
    assert "4,160 B" in only(kernel(text, "rk3288", (256, 8), (64, 1)), "conflict-misses").remedy


def test_the_pitch_is_of_one_row_where_a_work_item_takes_several(kernel):
    text = """kernel void bands(global const float *m, global float *out, int h) {
        int x = get_global_id(0), y = get_global_id(1) * 4;
        float sum = 0;
        for (int c = 0; c < 16; c++)
            for (int r = 0; r < 4; r++) if (y + r < h) sum += m[(y + r) * 1024 + x * 16 + c];
        out[x * 64 + y / 4] = sum;
    }"""
    finding = only(kernel(text, "rk3288", (64, 64), (1, 32), h=256), "conflict-misses")
    assert "steps by 4 rows of 4,096 B" in finding.message and finding.remedy.endswith("to 4,160 B.")


def test_bank_conflicts_rest_on_a_guess_where_the_banks_are_one(kernel):
    text = """kernel void row_sums(global const float *in, global float *out) {
        local float tile[64][32];
        int t = get_local_id(0);
        for (int r = t / 32; r < 64; r += 2) tile[r][t % 32] = in[r * 32 + t % 32];
        barrier(CLK_LOCAL_MEM_FENCE);
        float sum = 0;
        for (int c = 0; c < 32; c++) sum += tile[t][c];
        out[get_global_id(0)] = sum;
    }"""
    known, assumed = (only(kernel(text, d, 1 << 17, 64), "bank-conflict") for d in ("h100", "adreno-730"))
    assert (known.rests_on, assumed.rests_on) == (None, "the banks of __local memory")
    assert "Pad each row" in known.remedy
    assert "Padding does not help" in assumed.remedy


def test_a_second_cause_is_told_with_what_hides_it(kernel):
    text = """kernel void both(global const float *in, global float *out) {
        float x = in[get_global_id(0) * STEP];
        for (int k = 0; k < 3; k++) x = pow(x, x);
        out[get_global_id(0)] = x;
    }"""
    sparse, dense = (kernel(text.replace("STEP", step), "rk3588", 1 << 17, 64) for step in ("16", "1"))
    hidden = only(sparse, "costly-arithmetic")
    assert (hidden.hidden_by, only(sparse, "unused-bytes").hidden_by) == ("unused-bytes", None)
    assert hidden.estimated_speedup < 1.15
    assert "(hidden by unused-bytes)" in linefill.report.to_text(sparse)
    assert only(dense, "costly-arithmetic").hidden_by is None


@pytest.mark.parametrize(
    ("device", "finding_id", "before", "after"),
    [
        ("h100", "uncoalesced", ("matvec_rows", {}), ("matvec_columns", {})),
        ("rk3588", "uncoalesced", ("move_records", {"n": 1 << 19}), ("move_planes", {"n": 1 << 19})),
        (
            "rk3588",
            "unused-bytes",
            ("strided_read", {"n": 1 << 19, "stride": 8}),
            ("strided_read", {"n": 1 << 19, "stride": 1}),
        ),
    ],
)
def test_the_fix_gains_no_more_than_its_bound(corpus, device, finding_id, before, after):
    slow, quick = (corpus(name, device, 0.04, **params) for name, params in (before, after))
    gain = slow.time_ns / quick.time_ns
    finding = only(slow, finding_id)
    assert finding.speedup_kind == "bound"
    assert 1.15 < gain <= finding.speedup
    assert finding.estimated_speedup == pytest.approx(gain, rel=0.5)


@pytest.mark.parametrize(
    ("finding_id", "given", "changed", "params"),
    [
        ("local-staging", "matmul_tiled", "matmul_direct", {"n": 128}),
        ("atomic-contention", "histogram_global", "histogram_local", {"n": 1 << 19}),
    ],
)
def test_a_change_that_mali_would_not_gain_from_is_not_advised(corpus, finding_id, given, changed, params):
    before, after = (corpus(name, "rk3588", 0.04, **params) for name in (given, changed))
    assert after.time_ns > before.time_ns / 1.1
    assert finding_id not in ids(before)


def test_two_findings_with_one_fix_both_allow_for_its_gain(corpus):
    slow, quick = (corpus("strided_read", "rk3588", 0.04, n=1 << 18, stride=stride) for stride in (8, 1))
    assert ids(slow) == ["unused-bytes", "uncoalesced"]
    assert all(slow.time_ns / quick.time_ns <= finding.speedup for finding in slow.findings)
