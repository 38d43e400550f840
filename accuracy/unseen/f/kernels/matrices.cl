// The product of two thin matrices, at the entries of a sparse one only.
__kernel void sampled_item(__global const int *cols, __global const float *a, __global const float *b,
                           __global float *out, int per_row, int rank) {
    int e = get_global_id(0), row = e / per_row, col = cols[e];
    float sum = 0.0f;
    for (int k = 0; k < rank; k++)
        sum += a[row * rank + k] * b[col * rank + k];
    out[e] = sum;
}

__kernel void sampled_team(__global const int *cols, __global const float *a, __global const float *b,
                           __global float *out, int per_row, int rank) {
    __local float parts[128];
    int id = get_local_id(0), lane = id % 16;
    int e = get_global_id(0) / 16, row = e / per_row, col = cols[e];
    float sum = 0.0f;
    for (int k = lane; k < rank; k += 16)
        sum += a[row * rank + k] * b[col * rank + k];
    parts[id] = sum;
    for (int step = 8; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            parts[id] += parts[id + step];
    }
    if (lane == 0)
        out[e] = parts[id];
}

// One Jacobi sweep over compressed rows of uneven length, in double precision.
__kernel void jacobi_sparse(__global const int *starts, __global const int *lengths, __global const int *cols,
                            __global const double *values, __global const double *diagonal, __global const double *b,
                            __global const double *x, __global double *next, int n) {
    int row = get_global_id(0);
    if (row >= n)
        return;
    double sum = b[row];
    for (int e = starts[row], end = e + lengths[row]; e < end; e++)
        sum -= values[e] * x[cols[e]];
    next[row] = sum / diagonal[row];
}

// The first step in transposing a sparse matrix.
__kernel void count_columns(__global const int *cols, __global int *counts, int entries) {
    for (int e = get_global_id(0); e < entries; e += get_global_size(0))
        atomic_inc(&counts[cols[e]]);
}

// Many products of 16 x 16 matrices, one to a work-group.
__kernel void small_products_direct(__global const float *a, __global const float *b, __global float *c) {
    int col = get_local_id(0), row = get_local_id(1), base = get_group_id(0) * 256;
    float sum = 0.0f;
    for (int k = 0; k < 16; k++)
        sum += a[base + row * 16 + k] * b[base + k * 16 + col];
    c[base + row * 16 + col] = sum;
}

__kernel void small_products_local(__global const float *a, __global const float *b, __global float *c) {
    __local float left[16][16], right[16][16];
    int col = get_local_id(0), row = get_local_id(1), at = get_group_id(0) * 256 + row * 16 + col;
    left[row][col] = a[at];
    right[row][col] = b[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < 16; k++)
        sum += left[row][k] * right[k][col];
    c[at] = sum;
}

// The residual b - A'x of a dense system.
__kernel void residual_item(__global const double *a, __global const double *x, __global const double *b,
                            __global double *out, int rows, int cols) {
    int col = get_global_id(0);
    double sum = 0.0;
    for (int row = 0; row < rows; row++)
        sum += a[row * cols + col] * x[row];
    out[col] = b[col] - sum;
}

__kernel void residual_split(__global const double *a, __global const double *x, __global const double *b,
                             __global double *out, int rows, int cols) {
    __local double parts[16][32];
    int col = get_global_id(0), lx = get_local_id(0), ly = get_local_id(1);
    double sum = 0.0;
    for (int row = ly; row < rows; row += 16)
        sum += a[row * cols + col] * x[row];
    parts[ly][lx] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ly == 0) {
        for (int k = 1; k < 16; k++)
            sum += parts[k][lx];
        out[col] = b[col] - sum;
    }
}

__kernel void kronecker(__global const float *a, __global const float *b, __global float *out, int n, int m) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * n * m + x] = a[(y / m) * n + x / m] * b[(y % m) * m + x % m];
}

// Applies the reflection I - tau v v' to a matrix, one column to a work-group. Columns are contiguous.
__kernel void householder(__global float *a, __global const float *v, int rows, float tau) {
    __local float parts[256];
    __global float *column = a + get_group_id(0) * rows;
    int id = get_local_id(0);
    float sum = 0.0f;
    for (int i = id; i < rows; i += 256)
        sum += v[i] * column[i];
    parts[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step >>= 1) {
        if (id < step)
            parts[id] += parts[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float factor = tau * parts[0];
    for (int i = id; i < rows; i += 256)
        column[i] -= factor * v[i];
}
