// Averages nine rows of an RGBA float image. Each row is needed again for the eight rows below it.
__kernel void blur(__global const float4 *in, __global float4 *out, int width) {
    int i = get_global_id(1) * width + get_global_id(0);
    float4 sum = 0;
    for (int row = 0; row < 9; row++)
        sum += in[i + row * width];
    out[i] = sum / 9;
}
