// Reductions, scans and histograms.

// The last warp goes on without barriers, as in old tutorials.
__kernel void sum_last_warp(__global const int *in, __global int *out, int n)
{
    __local volatile int s[256];
    int t = get_local_id(0), sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i];
    s[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 128) s[t] += s[t + 128];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 64) s[t] += s[t + 64];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 32) {
        s[t] += s[t + 32];
        s[t] += s[t + 16];
        s[t] += s[t + 8];
        s[t] += s[t + 4];
        s[t] += s[t + 2];
        s[t] += s[t + 1];
    }
    if (t == 0)
        atomic_add(out, s[0]);
}

__kernel void sum_first_item(__global const int *in, __global int *out)
{
    __local int s[256];
    s[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (int i = 0; i < get_local_size(0); i++)
            sum += s[i];
        atomic_add(out, sum);
    }
}

// Each group adds its part of a norm to one float.
__kernel void norm_swapped(__global const float4 *in, volatile __global int *total, int n)
{
    __local float s[256];
    int t = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += dot(in[i], in[i]);
    s[t] = sum;
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step)
            s[t] += s[t + step];
    }
    if (t == 0) {
        int old = *total, assumed;
        do {
            assumed = old;
            old = atomic_cmpxchg(total, assumed, as_int(as_float(assumed) + s[0]));
        } while (old != assumed);
    }
}

// Each work-item scans eight neighbours, and the group scans their totals.
__kernel void scan_raking(__global const uint *in, __global uint *out, __global uint *totals)
{
    __local uint s[2][128];
    int t = get_local_id(0), first = get_global_id(0) * 8, side = 0;
    uint own[8], sum = 0;
    for (int i = 0; i < 8; i++)
        own[i] = sum += in[first + i];
    s[0][t] = sum;
    for (int step = 1; step < 128; step *= 2, side ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        s[side ^ 1][t] = s[side][t] + (t >= step ? s[side][t - step] : 0);
    }
    for (int i = 0; i < 8; i++)
        out[first + i] = own[i] + s[side][t] - sum;
    if (t == 127)
        totals[get_group_id(0)] = s[side][t];
}

__kernel void colours_shared(__global const uchar4 *pixels, __global uint *counts, int n)
{
    __local uint bins[48];
    int t = get_local_id(0);
    if (t < 48)
        bins[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uchar4 p = pixels[i];
        atomic_add(&bins[p.x >> 4], p.w);
        atomic_add(&bins[16 + (p.y >> 4)], p.w);
        atomic_add(&bins[32 + (p.z >> 4)], p.w);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 48)
        atomic_add(&counts[t], bins[t]);
}

__kernel void colours_private(__global const uchar4 *pixels, __global uint *counts, int n)
{
    uint bins[48] = {0};
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uchar4 p = pixels[i];
        bins[p.x >> 4] += p.w;
        bins[16 + (p.y >> 4)] += p.w;
        bins[32 + (p.z >> 4)] += p.w;
    }
    for (int b = 0; b < 48; b++)
        atomic_add(&counts[b], bins[b]);
}

// One group for each channel of a batch of pictures.
__kernel void channel_moments(__global const float *in, __global float2 *out, int batch, int area)
{
    __local float2 s[512];
    int t = get_local_id(0), channel = get_group_id(0), channels = get_num_groups(0);
    float mean = 0, squares = 0, count = 0;
    for (int b = 0; b < batch; b++)
        for (int i = t; i < area; i += 512) {
            float x = in[(b * channels + channel) * area + i], change = x - mean;
            count += 1;
            mean += change / count;
            squares += change * (x - mean);
        }
    s[t] = (float2)(mean, squares);
    for (int step = 256; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < step)
            s[t] += s[t + step];
    }
    if (t == 0)
        out[channel] = s[0] / 512;
}

// A recursive filter over each channel's own samples.
__kernel void biquad(__global const float *in, __global float *out, int length)
{
    int first = get_global_id(0) * length;
    float z1 = 0, z2 = 0;
    for (int i = 0; i < length; i++) {
        float x = in[first + i], y = 0.2f * x + z1;
        z1 = 0.4f * x + 0.37f * y + z2;
        z2 = 0.2f * x - 0.19f * y;
        out[first + i] = y;
    }
}
