// A matrix product with a bias. A group rereads x and weights, and reads each bias once.
__kernel void layer(__global const float *x, __global const float *weights, __global const float *bias,
                    __global float *y, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = bias[row * n + column];
    for (int k = 0; k < n; k++)
        sum += x[row * n + k] * weights[k * n + column];
    y[row * n + column] = sum;
}
