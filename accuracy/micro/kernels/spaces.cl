// A warp reads `distinct` addresses, `stride` words apart, and moves through mask + 1 words.
#define READ_TABLE(table)                                         \
    int at = get_local_id(0) % distinct * stride;                 \
    float sum = 0;                                                \
    for (int i = 0; i < rounds; i++) {                            \
        __constant float *row = table + ((at + i * 128) & mask);  \
        _Pragma("unroll") for (int k = 0; k < 8; k++)             \
            sum += row[16 * k];                                   \
    }                                                             \
    out[get_global_id(0)] = sum;

__constant float fixed[4224] = {1, 2, 3};

__kernel void constant_table(__global float *out, int distinct, int stride, int mask, int rounds) {
    READ_TABLE(fixed)
}

__kernel void constant_argument(__constant float *given, __global float *out, int distinct, int stride, int mask,
                                int rounds) {
    READ_TABLE(given)
}

__constant int ring[32] = {1, 2, 3};

__kernel void chase_constant(__global int *out, int hops) {
    int at = get_local_id(0);
#pragma unroll 16
    for (int i = 0; i < hops; i++)
        at = ring[at];
    out[0] = at;
}

// An array indexed at run time: by all lanes alike (spread = 0), or by each differently.
__kernel void private_array(__global float *out, int spread, int rounds) {
    float mine[WORDS];
    for (int i = 0; i < WORDS; i++)
        mine[i] = i;
    int at = get_local_id(0) * spread;
    for (int i = 0; i < rounds; i++)
        mine[(at + i) % (uint)WORDS] += 1;
    out[get_global_id(0)] = mine[at % (uint)WORDS];
}
