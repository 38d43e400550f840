// Seven inputs, one output, and a loop that repeats the same sum, as a quick benchmark might.
__kernel void score(__global float *a, __global int *count, __global float *b, __global float *c,
                    __global float *d, __global float *e, __global float *f, __global float *out, int repeats) {
    int i = get_global_id(0);
    for (int repeat = 0; repeat < repeats; repeat++) {
        float value = exp(sqrt(a[i] + count[i] + b[i] + c[i] + d[i] + e[i] + f[i]));
        for (int root = 0; root < 20; root++)
            value = sqrt(value);
        out[i] = value;
    }
}
