// Moving data between layouts.

// Swaps the first and last axes of a cube.
__kernel void swap_axes(__global const double *in, __global double *out, int n)
{
    int x = get_global_id(0), z = get_global_id(1), y = get_global_id(2);
    out[(x * n + y) * n + z] = in[(z * n + y) * n + x];
}

#ifndef PAD
#define PAD 0
#endif

// A square matrix is transposed in place, a pair of tiles at a time.
__kernel void mirror_tiles(__global float *m, int n)
{
    __local float a[32][32 + PAD], b[32][32 + PAD];
    int x = get_local_id(0), gx = get_group_id(0) * 32, gy = get_group_id(1) * 32;
    if (gx > gy)
        return;
    for (int y = get_local_id(1); y < 32; y += 8) {
        a[y][x] = m[(gy + y) * n + gx + x];
        b[y][x] = m[(gx + y) * n + gy + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = get_local_id(1); y < 32; y += 8) {
        m[(gx + y) * n + gy + x] = a[x][y];
        m[(gy + y) * n + gx + x] = b[x][y];
    }
}

__kernel void crop_bytes(__global const uchar *in, __global uchar *out, int pitch, int width, int left)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = in[y * pitch + left + x];
}

__kernel void crop_vload(__global const uchar *in, __global uchar *out, int pitch, int width, int left)
{
    int x = get_global_id(0), y = get_global_id(1);
    vstore16(vload16(x, in + y * pitch + left), x, out + y * width);
}

typedef struct { int id, customer; float price, discount; int quantity, day, flags; } Order;

__kernel void reorder_records(__global const Order *in, __global const int *order, __global Order *out)
{
    int i = get_global_id(0);
    out[i] = in[order[i]];
}

__kernel void reorder_words(__global const int *in, __global const int *order, __global int *out)
{
    int i = get_global_id(0);
    out[i] = in[order[i / 7] * 7 + i % 7];
}

__kernel void bit_reverse(__global const float2 *in, __global float2 *out, int bits)
{
    uint i = get_global_id(0), j = 0;
    for (int b = 0; b < bits; b++)
        j |= (i >> b & 1) << (bits - 1 - b);
    out[j] = in[i];
}

// Stages each group's interleaved triples in local memory, and writes three planes.
__kernel void split_triples(__global const float *in, __global float *out, int n)
{
    __local float staged[3 * 192];
    event_t copied = async_work_group_copy(staged, in + get_group_id(0) * 3 * 192, 3 * 192, 0);
    wait_group_events(1, &copied);
    for (int c = 0; c < 3; c++)
        out[c * n + get_global_id(0)] = staged[3 * get_local_id(0) + c];
}

__kernel void scale_strides(__global float *x, float factor, int n)
{
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        x[i] *= factor;
}
