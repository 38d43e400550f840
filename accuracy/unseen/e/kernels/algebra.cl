// Dense and sparse linear algebra.

// Each work-item makes 4 x 4 elements of C from tiles in local memory.
__kernel void gemm_registers(__global const float *a, __global const float *b, __global float *c, int n)
{
    __local float as[16][64], bs[16][64];
    int tx = get_local_id(0), ty = get_local_id(1), t = ty * 16 + tx;
    int row0 = get_group_id(1) * 64, col0 = get_group_id(0) * 64;
    float sum[4][4] = {{0}};
    for (int k0 = 0; k0 < n; k0 += 16) {
        for (int i = t; i < 1024; i += 256) {
            as[i % 16][i / 16] = a[(row0 + i / 16) * n + k0 + i % 16];
            bs[i / 64][i % 64] = b[(k0 + i / 64) * n + col0 + i % 64];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sum[i][j] += as[k][ty + 16 * i] * bs[k][tx + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(row0 + ty + 16 * i) * n + col0 + tx + 16 * j] = sum[i][j];
}

// The same product, with a strip of eight rows for each work-item and no local memory.
__kernel void gemm_strips(__global const float *a, __global const float *b, __global float *c, int n)
{
    int col = get_global_id(0), row = get_global_id(1) * 8;
    float sum[8] = {0};
    for (int k = 0; k < n; k++) {
        float x = b[k * n + col];
        for (int i = 0; i < 8; i++)
            sum[i] += a[(row + i) * n + k] * x;
    }
    for (int i = 0; i < 8; i++)
        c[(row + i) * n + col] = sum[i];
}

__kernel void gemv_warps(__global const double *a, __global const double *x, __global double *y, int n)
{
    __local volatile double part[128];
    int t = get_local_id(0), lane = t & 31, row = get_global_id(0) / 32;
    double sum = 0;
    for (int j = lane; j < n; j += 32)
        sum += a[row * n + j] * x[j];
    part[t] = sum;
    for (int step = 16; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            part[t] += part[t + step];
    }
    if (lane == 0)
        y[row] = part[t];
}

__kernel void gemv_vload(__global const double *a, __global const double *x, __global double *y, int n)
{
    int row = get_global_id(0);
    double4 sum = 0;
    for (int j = 0; j < n / 4; j++)
        sum += vload4(j, a + row * n) * vload4(j, x);
    y[row] = sum.x + sum.y + sum.z + sum.w;
}

// The lower triangle of A times its transpose.
__kernel void rank_update(__global const float *a, __global float *c, int n, int m)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (j > i)
        return;
    float sum = 0;
    for (int k = 0; k < m; k++)
        sum += a[i * m + k] * a[j * m + k];
    c[i * n + j] = 0.5f * c[i * n + j] + sum;
}

__kernel void spmv_diagonals(__global const float *values, __global const int *offsets, __global const float *x,
                             __global float *y, int n, int diagonals)
{
    int row = get_global_id(0);
    float sum = 0;
    for (int d = 0; d < diagonals; d++) {
        int col = row + offsets[d] - 4000;
        if (col >= 0 && col < n)
            sum += values[d * n + row] * x[col];
    }
    y[row] = sum;
}

void add_float(volatile __global float *target, float value)
{
    union { uint bits; float number; } old, sum;
    do {
        old.number = *target;
        sum.number = old.number + value;
    } while (atomic_cmpxchg((volatile __global uint *)target, old.bits, sum.bits) != old.bits);
}

__kernel void spmv_coordinates(__global const int *rows, __global const int *cols, __global const float *values,
                               __global const float *x, __global float *y)
{
    int i = get_global_id(0);
    add_float(y + rows[i], values[i] * x[cols[i]]);
}

// Blocks of 3 x 3, a fixed number in each block row.
__kernel void spmv_blocks(__global const float *blocks, __global const int *cols, __global const float *x,
                          __global float *y, int per_row)
{
    int row = get_global_id(0);
    float3 sum = 0;
    for (int k = row * per_row; k < (row + 1) * per_row; k++) {
        float3 v = vload3(cols[k], x);
        sum += (float3)(dot(vload3(3 * k, blocks), v), dot(vload3(3 * k + 1, blocks), v),
                        dot(vload3(3 * k + 2, blocks), v));
    }
    vstore3(sum, row, y);
}

// Many small Cholesky factorisations, each in a private array.
__kernel void cholesky_batch(__global const float *in, __global float *out, int count)
{
    int id = get_global_id(0);
    float m[10][10];
    for (int i = 0; i < 10; i++)
        for (int j = 0; j <= i; j++)
            m[i][j] = in[(i * 10 + j) * count + id] + (i == j ? 20.0f : 0.0f);
    for (int j = 0; j < 10; j++) {
        for (int k = 0; k < j; k++)
            m[j][j] -= m[j][k] * m[j][k];
        m[j][j] = sqrt(m[j][j]);
        for (int i = j + 1; i < 10; i++) {
            for (int k = 0; k < j; k++)
                m[i][j] -= m[i][k] * m[j][k];
            m[i][j] /= m[j][j];
        }
    }
    for (int i = 0; i < 10; i++)
        for (int j = 0; j <= i; j++)
            out[(i * 10 + j) * count + id] = m[i][j];
}
