__kernel void bitonic_step(__global uint *keys, uint block, uint reach) {
    uint i = get_global_id(0), low = 2 * i - (i & (reach - 1));
    uint a = keys[low], b = keys[low + reach];
    if ((a > b) == ((low & block) == 0)) {
        keys[low] = b;
        keys[low + reach] = a;
    }
}

// Sorts runs of 512 keys.
__kernel void bitonic_local(__global const uint *in, __global uint *out) {
    __local uint keys[512];
    uint me = get_local_id(0), first = get_group_id(0) * 512;
    keys[me] = in[first + me];
    keys[me + 256] = in[first + me + 256];
    for (uint block = 2; block <= 512; block *= 2)
        for (uint reach = block / 2; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = 2 * me - (me & (reach - 1)), a = keys[low], b = keys[low + reach];
            if ((a > b) == ((low & block) == 0)) {
                keys[low] = b;
                keys[low + reach] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + me] = keys[me];
    out[first + me + 256] = keys[me + 256];
}

// The counting pass of a radix sort: 16 digits, 4,096 keys a group.
__kernel void radix_count(__global const uint4 *keys, __global uint *counts, int shift) {
    __local uint ours[16];
    int me = get_local_id(0), group = get_group_id(0);
    if (me < 16)
        ours[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 4; k++) {
        uint4 digit = keys[group * 1024 + k * 256 + me] >> shift & 15;
        atomic_inc(&ours[digit.x]);
        atomic_inc(&ours[digit.y]);
        atomic_inc(&ours[digit.z]);
        atomic_inc(&ours[digit.w]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < 16)
        counts[me * get_num_groups(0) + group] = ours[me];
}
