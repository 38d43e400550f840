// Loads that hit, with OPERATIONS multiply-adds after each: how far the two units overlap.
// FORM 0 reads at constant offsets, 1 at a stride that is known only at run time, and 2 from __local.
__kernel void mixed(__global const float *in, __global float *out, int rounds, int stride, int zero) {
#if FORM == 2
    __local float held[512];
    held[get_local_id(0)] = held[get_local_id(0) + 256] = in[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    __global const float *held = in;
#endif
    int at = get_local_id(0);
    float sums[4] = {0, 1, 2, 3};
#pragma unroll 1
    for (int i = 0; i < rounds; i++, at += zero) {
#pragma unroll
        for (int k = 0; k < 8; k++) {
            float value = held[at + k * (FORM == 1 ? stride : 32)];
#pragma unroll
            for (int j = 0; j < OPERATIONS; j++)
                sums[j % 4] = fma(sums[j % 4], value, value);
        }
    }
    out[get_global_id(0)] = sums[0] + sums[1] + sums[2] + sums[3];
}
