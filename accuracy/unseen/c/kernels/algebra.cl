#ifndef SWAP
#define SWAP 0
#endif

// One pivot of Floyd and Warshall's method. The two variants differ in which index is the row.
__kernel void shortest_paths(__global int *cost, int n, int pivot) {
    int column = get_global_id(SWAP), row = get_global_id(1 - SWAP);
    int through = cost[row * n + pivot] + cost[pivot * n + column];
    if (through < cost[row * n + column])
        cost[row * n + column] = through;
}

__kernel void gram_in_memory(__global const float *a, __global float *c, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    c[i * n + j] = 0;
    for (int k = 0; k < m; k++)
        c[i * n + j] += a[k * n + i] * a[k * n + j];
}

__kernel void gram_in_register(__global const float *a, __global float *c, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < m; k++)
        sum += a[k * n + i] * a[k * n + j];
    c[i * n + j] = sum;
}

// A group strides over the vectors, and then adds up its sums.
__kernel void dot_double(__global const double *a, __global const double *b, __global double *out, int n) {
    __local double sums[256];
    int me = get_local_id(0);
    double sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    sums[me] = sum;
    for (int reach = 128; reach > 0; reach >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach)
            sums[me] += sums[me + reach];
    }
    if (me == 0)
        out[get_group_id(0)] = sums[0];
}

// A 6x6 system for each work-item, with pivoting, in a private array.
__kernel void solve_small(__global const float *systems, __global float *out) {
    int id = get_global_id(0), n = get_global_size(0);
    float m[6][7];
    for (int r = 0; r < 6; r++)
        for (int c = 0; c < 7; c++)
            m[r][c] = systems[(r * 7 + c) * n + id];
    for (int p = 0; p < 6; p++) {
        int best = p;
        for (int r = p + 1; r < 6; r++)
            if (fabs(m[r][p]) > fabs(m[best][p]))
                best = r;
        for (int c = p; c < 7; c++) {
            float kept = m[p][c];
            m[p][c] = m[best][c];
            m[best][c] = kept;
        }
        for (int r = 0; r < 6; r++) {
            float factor = r == p ? 0 : m[r][p] / m[p][p];
            for (int c = p; c < 7; c++)
                m[r][c] -= factor * m[p][c];
        }
    }
    for (int r = 0; r < 6; r++)
        out[r * n + id] = m[r][6] / m[r][r];
}

// A sparse matrix with `each` entries in a row, times a dense one.
__kernel void sparse_dense(__global const int *columns, __global const float *values, __global const float *dense,
                           __global float *out, int each) {
    int feature = get_global_id(0), row = get_global_id(1), features = get_global_size(0);
    float sum = 0;
    for (int k = row * each; k < (row + 1) * each; k++)
        sum += values[k] * dense[columns[k] * features + feature];
    out[row * features + feature] = sum;
}

__kernel void axpy_half(__global const half *x, __global half *y, float a) {
    size_t i = get_global_id(0);
    vstore_half(a * vload_half(i, x) + vload_half(i, y), i, y);
}

__kernel void axpy_half8(__global const half *x, __global half *y, float a) {
    size_t i = get_global_id(0);
    vstorea_half8(a * vloada_half8(i, x) + vloada_half8(i, y), i, y);
}
