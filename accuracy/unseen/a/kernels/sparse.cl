// Row r holds lengths[r] entries from starts[r]. An entry's column is an offset from the diagonal.

__kernel void spmv_item(__global const int *starts, __global const int *lengths, __global const int *offsets,
                        __global const float *values, __global const float *x, __global float *y, int n) {
    int row = get_global_id(0), end = starts[row] + lengths[row];
    float sum = 0;
    for (int k = starts[row]; k < end; k++)
        sum += values[k] * x[(row + offsets[k]) & (n - 1)];
    y[row] = sum;
}

// 16 work-items a row.
__kernel void spmv_team(__global const int *starts, __global const int *lengths, __global const int *offsets,
                        __global const float *values, __global const float *x, __global float *y, int n) {
    __local float sums[128];
    int me = get_local_id(0), lane = me % 16, row = get_global_id(0) / 16, end = starts[row] + lengths[row];
    float sum = 0;
    for (int k = starts[row] + lane; k < end; k += 16)
        sum += values[k] * x[(row + offsets[k]) & (n - 1)];
    sums[me] = sum;
    for (int reach = 8; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < reach)
            sums[me] += sums[me + reach];
    }
    if (lane == 0)
        y[row] = sums[me];
}

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void spmv_ell(__global const int *restrict offsets, __global const double *restrict values,
                       __global const double *restrict x, __global double *restrict y, int n, int width) {
    int row = get_global_id(0);
    double sum = 0;
    for (int k = 0; k < width; k++)
        sum += values[k * n + row] * x[(row + offsets[k * n + row]) & (n - 1)];
    y[row] = sum;
}
