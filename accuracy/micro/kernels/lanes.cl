// The cost of one request by the pattern of its lanes: runs of `run` lanes, `gap` words apart within
// a run and `jump` words from run to run. `zero` keeps the accesses inside the loop.
#if BYTES == 4
#define word float
#define TOTAL(v) (v)
#elif BYTES == 8
#define word float2
#define TOTAL(v) (v.x + v.y)
#else
#define word float4
#define TOTAL(v) (v.x + v.y + v.z + v.w)
#endif

int place(int run, int gap, int jump, int shift) {
    int lane = get_local_id(0) % 32;
    return shift + lane % run * gap + lane / run * jump;
}

__kernel void lanes_global(__global word *data, __global float *out, int run, int gap, int jump, int shift,
                           int rounds, int zero) {
    __global word *at = data + place(run, gap, jump, shift);
    word sum = 0;
    if (STORE)
        at += get_local_id(0) / 32 * (65536 / BYTES); // or the warps would queue for the same lines of L2
#pragma unroll 2
    for (int i = 0; i < rounds; i++, at += zero) {
#pragma unroll
        for (int k = 0; k < 8; k++) {
            if (STORE)
                at[k * 8192 / BYTES] = (word)(1.0f);
            else
                sum += at[k * 8192 / BYTES];
        }
    }
    out[get_global_id(0)] = TOTAL(sum);
}

__kernel void lanes_local(__global float *out, int run, int gap, int jump, int shift, int rounds, int zero) {
    __local word data[16384 / BYTES];
    for (int i = get_local_id(0); i < 16384 / BYTES; i += get_local_size(0))
        data[i] = (word)(1.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    __local word *at = data + place(run, gap, jump, shift);
    word sum = 0;
#pragma unroll 2
    for (int i = 0; i < rounds; i++, at += zero) {
#pragma unroll
        for (int k = 0; k < 8; k++) {
            if (STORE)
                at[k * 1024 / BYTES] = (word)(1.0f);
            else
                sum += at[k * 1024 / BYTES];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += data[zero];
    out[get_global_id(0)] = TOTAL(sum);
}
