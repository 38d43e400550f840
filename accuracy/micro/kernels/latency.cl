// `next` holds zeros throughout, but each address has to wait for the last load.

__kernel void chase_one_word(__global const uint *next, __global uint *out, int hops) {
    uint at = get_local_id(0);
#pragma unroll 16
    for (int i = 0; i < hops; i++)
        at = next[at];
    out[0] = at;
}

__kernel void chase_ring(__global const uint *next, __global uint *out, int stride, int nodes, int laps) {
    uint zero = 0;
    for (int lap = 0; lap < laps; lap++) {
#pragma unroll 8
        for (int i = 0; i < nodes; i++)
            zero = (next + i * stride)[zero];
    }
    out[0] = zero;
}

__kernel void chase_local(__global const uint *next, __global uint *out, int hops) {
    __local uint copy[32];
    uint at = get_local_id(0);
    copy[at] = next[at];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 16
    for (int i = 0; i < hops; i++)
        at = copy[at];
    out[0] = at;
}

// An atomic is done in the line's home partition, so `word` chooses between near and far.
__kernel void chase_atomic(__global uint *next, __global uint *out, int word, int hops) {
    uint zero = get_local_id(0);
#pragma unroll 16
    for (int i = 0; i < hops; i++)
        zero = atomic_xchg(next + word + zero, 0);
    out[0] = zero;
}

// Each load reads what the last store wrote.
__kernel void chase_stored(__global uint *next, __global uint *out, int hops) {
    uint zero = 0, me = get_local_id(0);
#pragma unroll 16
    for (int i = 0; i < hops; i++) {
        next[me] = zero;
        zero = next[me + (zero >> 1) + (hops >> 30)];
    }
    out[me] = zero;
}
