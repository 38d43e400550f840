// Does L1 keep what was written? The hits of the last loop tell. It reads `shift` words further on.
__kernel void written(__global float *data, __global float *out, int count, int stride, int read_first, int shift) {
    int me = get_local_id(0), size = get_local_size(0);
    float sum = 0;
    if (read_first)
        for (int i = me; i < count; i += size)
            sum += data[i * stride];
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int i = me; i < count; i += size)
        data[i * stride] = sum;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int i = me; i < count; i += size)
        sum += data[i * stride + shift];
    out[me] = sum;
}
