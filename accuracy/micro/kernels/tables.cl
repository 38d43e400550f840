// A table at program scope. With ARGUMENT, another kernel of the program takes a __constant pointer.
__constant int table[WORDS] = {1, 2, 3};

#if ARGUMENT
__kernel void other(__constant float *given, __global float *out) { out[0] = given[0]; }
#endif

// A warp reads `distinct` addresses, `stride` words apart, and moves through mask + 1 words.
__kernel void table_reads(__global int *out, int distinct, int stride, int mask, int rounds) {
    int at = get_local_id(0) % distinct * stride, sum = 0;
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
#pragma unroll
        for (int k = 0; k < 8; k++)
            sum += table[((at + i * 128 + (CHASE ? sum : 0)) & mask) + 16 * k];
    }
    out[get_global_id(0)] = sum;
}
