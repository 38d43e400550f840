__kernel void fir_direct(__global const float *in, __global const float *taps, __global float *out, int count) {
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += taps[k] * in[i + k];
    out[i] = sum;
}

// At most 256 taps.
__kernel void fir_local(__global const float *in, __global const float *taps, __global float *out, int count) {
    __local float window[512], ours[256];
    int i = get_global_id(0), me = get_local_id(0);
    window[me] = in[i];
    if (me < count) {
        window[me + 256] = in[i + 256];
        ours[me] = taps[me];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += ours[k] * window[me + k];
    out[i] = sum;
}

// One radix-2 pass of a Stockham transform, joining runs of `span` points.
__kernel void fft_pass(__global const float2 *in, __global float2 *out, int span) {
    int i = get_global_id(0), k = i & (span - 1);
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    float2 a = in[i], b = in[i + get_global_size(0)];
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    out[2 * i - k] = a + b;
    out[2 * i - k + span] = a - b;
}

// Both scans give the inclusive sums of each run of 512.
__kernel void scan_doubling(__global const uint *in, __global uint *out) {
    __local uint sums[512];
    int me = get_local_id(0);
    uint own = in[get_global_id(0)];
    for (int reach = 1; reach < 512; reach *= 2) {
        sums[me] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me >= reach)
            own += sums[me - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = own;
}

__kernel void scan_tree(__global const uint *in, __global uint *out) {
    __local uint sums[512];
    int me = get_local_id(0), first = get_group_id(0) * 512;
    sums[me] = in[first + me];
    sums[me + 256] = in[first + me + 256];
    for (int reach = 1; reach < 512; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int at = 2 * reach * (me + 1) - 1;
        if (at < 512)
            sums[at] += sums[at - reach];
    }
    for (int reach = 128; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int at = 2 * reach * (me + 1) - 1;
        if (at + reach < 512)
            sums[at + reach] += sums[at];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + me] = sums[me];
    out[first + me + 256] = sums[me + 256];
}

// A table-driven checksum of each packet; word k of every packet is stored together.
#define CHECKSUM(table)                                            \
    int i = get_global_id(0), packets = get_global_size(0);        \
    uint crc = ~0u;                                                \
    for (int k = 0; k < words; k++) {                              \
        crc ^= data[k * packets + i];                              \
        for (int byte = 0; byte < 4; byte++)                       \
            crc = table[crc & 255] ^ crc >> 8;                     \
    }                                                              \
    out[i] = ~crc;

__kernel void crc_constant(__global const uint *data, __constant uint *table, __global uint *out, int words) {
    CHECKSUM(table)
}

__kernel void crc_local(__global const uint *data, __constant uint *table, __global uint *out, int words) {
    __local uint ours[256];
    ours[get_local_id(0)] = table[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECKSUM(ours)
}
