// READS arrays are added up, and the sum goes to WRITES arrays: others or, with IN_PLACE, the first of the same.
#if BYTES == 4
#define word float
#define FIRST(v) (v)
#else
#define word float4
#define FIRST(v) (v.x + v.y + v.z + v.w)
#endif

__kernel void streams(__global word *in, __global word *out) {
    int i = get_global_id(0), n = get_global_size(0);
    word sum = 1;
#pragma unroll
    for (int k = 0; k < READS; k++)
        sum += in[k * n + i];
#pragma unroll
    for (int k = 0; k < WRITES; k++)
        (IN_PLACE ? in : out)[k * n + i] = sum;
    if (!WRITES && FIRST(sum) < 0)
        out[0] = sum;
}
