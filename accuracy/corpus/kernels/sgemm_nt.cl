// C = alpha * A * transpose(B) + beta * C, after the kernels that dividiti describes for gemmbench.

__kernel void sgemm_nt_1x1(__global const float *a, __global const float *b, __global float *c,
                           float alpha, float beta, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[col * n + k];
    c[row * n + col] = alpha * sum + beta * c[row * n + col];
}

float4 four_dots(float4 left, __global const float4 *right, int pitch) {
    return (float4)(dot(left, right[0]), dot(left, right[pitch]),
                    dot(left, right[2 * pitch]), dot(left, right[3 * pitch]));
}

__kernel void sgemm_nt_4x1(__global const float4 *a, __global const float4 *b, __global float4 *c,
                           float alpha, float beta, int n) {
    int col = get_global_id(0), row = get_global_id(1), pitch = n / 4;
    float4 sum = 0;
    for (int k = 0; k < pitch; k++)
        sum += four_dots(a[row * pitch + k], b + 4 * col * pitch + k, pitch);
    c[row * pitch + col] = alpha * sum + beta * c[row * pitch + col];
}

__kernel void sgemm_nt_4x1_barrier(__global const float4 *a, __global const float4 *b, __global float4 *c,
                                   float alpha, float beta, int n) {
    int col = get_global_id(0), row = get_global_id(1), pitch = n / 4;
    float4 sum = 0;
    for (int base = 0; base < pitch; base += 32) {
        for (int k = base; k < base + 32; k++)
            sum += four_dots(a[row * pitch + k], b + 4 * col * pitch + k, pitch);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    c[row * pitch + col] = alpha * sum + beta * c[row * pitch + col];
}
