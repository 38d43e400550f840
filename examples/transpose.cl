// The plain way to transpose a square matrix: the loads run along rows, and the stores down columns.
__kernel void transpose(__global const float *in, __global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}

#ifndef PAD
#define PAD 1
#endif

// Both run along rows. Without the padding, a column of the tile lies in few banks.
__kernel void transpose_tiled(__global const float *in, __global float *out, int n) {
    __local float tile[16][16 + PAD];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}
