// `share` neighbouring work-items use one counter; there are mask + 1 counters, `stride` words apart.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#if OP == 4
#define counter ulong
#else
#define counter uint
#endif

#if OP == 0
#define ATOMIC(p, v) atomic_add(p, v)
#elif OP == 1
#define ATOMIC(p, v) atomic_inc(p)
#elif OP == 2
#define ATOMIC(p, v) atomic_max(p, v)
#elif OP == 3
#define ATOMIC(p, v) atomic_cmpxchg(p, v, v)
#elif OP == 4
#define ATOMIC(p, v) atom_add(p, (ulong)(v))
#endif

uint choose(uint item, int round, int mask) {
#if PLACE == 0
    return item & mask;
#elif PLACE == 1 // at random
    uint x = (item + round * 1000003u) * 2654435761u;
    return (x ^ x >> 15) * 2246822519u >> 10 & mask;
#else // one address, and the compiler knows it
    return 0;
#endif
}

__kernel void atomics_global(__global counter *counters, __global uint *out, int share, int mask, int stride,
                             int rounds) {
    uint item = get_global_id(0) / share, sum = 0;
#pragma unroll 4
    for (int i = 0; i < rounds; i++) {
        uint old = ATOMIC(counters + choose(item, i, mask) * stride, item + 1);
        sum += USED ? old & 1 : 0;
    }
    if (sum > rounds)
        out[0] = sum;
}

__kernel void atomics_local(__global uint *out, int share, int mask, int stride, int rounds) {
    __local counter counters[1024];
    uint me = get_local_id(0), item = me / share, sum = 0;
    for (int i = me; i < 1024; i += get_local_size(0))
        counters[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (int i = 0; i < rounds; i++) {
        uint old = ATOMIC(counters + choose(item, i, mask) * stride, item + 1);
        sum += USED ? old & 1 : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = counters[me] + (sum > rounds);
}
