// Streaming by vector width, written from a description of the published benchmark.
#if WIDTH == 1
#define vector float
#define TOTAL(v) (v)
#elif WIDTH == 2
#define vector float2
#define TOTAL(v) (v.x + v.y)
#elif WIDTH == 4
#define vector float4
#define TOTAL(v) dot(v, (float4)(1))
#elif WIDTH == 8
#define vector float8
#define TOTAL(v) dot(v.lo + v.hi, (float4)(1))
#else
#define vector float16
#define TOTAL(v) dot(v.s0123 + v.s4567 + v.s89ab + v.scdef, (float4)(1))
#endif

// As clpeak's bandwidth test: each work-item sums 16 vectors, a work-group apart.
__kernel void sum_sixteen(__global const vector *in, __global float *out) {
    int at = get_group_id(0) * get_local_size(0) * 16 + get_local_id(0);
    vector sum = 0;
    for (int i = 0; i < 16; i++, at += get_local_size(0))
        sum += in[at];
    out[get_global_id(0)] = TOTAL(sum);
}
