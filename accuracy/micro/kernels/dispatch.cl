__kernel void empty(__global float *out) {}

// A group that holds WORDS of local memory and lasts for `steps` dependent operations.
// `never` is 0: it keeps the array and the result alive.
__kernel void linger(__global float *out, int steps, float a, int never) {
    float x = a;
    for (int i = 0; i < steps; i += 16) {
#pragma unroll
        for (int k = 0; k < 16; k++)
            x = fma(x, a, a);
    }
#if WORDS
    __local float held[WORDS];
    if (never) {
        held[get_local_id(0)] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        x = held[never];
    }
#endif
    if (x == never)
        out[0] = x;
}

__kernel void barriers(__global float *out, int steps, float a) {
    float x = get_local_id(0);
    for (int i = 0; i < steps; i += 8) {
#pragma unroll
        for (int k = 0; k < 8; k++) {
            x = fma(x, a, a);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = x;
}
