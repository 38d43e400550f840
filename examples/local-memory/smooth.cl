// A work-group of any size smooths a ring of 256 floats, ten times over, in 1 KiB of __local memory.
__kernel void smooth(__global const float *in, __global float *out) {
    __local float ring[256];
    int first = get_group_id(0) * 256, me = get_local_id(0), all = get_local_size(0);
    for (int i = me; i < 256; i += all)
        ring[i] = in[first + i];
    for (int round = 0; round < 10; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 2 * me + round % 2; i < 256; i += 2 * all)
            ring[i] = 0.5f * (ring[(i - 1) & 255] + ring[(i + 1) & 255]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = me; i < 256; i += all)
        out[first + i] = ring[i];
}
