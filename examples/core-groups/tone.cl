// Compresses the highlights of an RGBA image, then applies a gamma curve.
__kernel void tone(__global const uchar4 *in, __global uchar4 *out, int width, float exposure) {
    int i = get_global_id(1) * width + get_global_id(0);
    float4 light = convert_float4(in[i]) * exposure;
    out[i] = convert_uchar4_sat(255.0f * native_sqrt(light / (light + 1.0f)));
}
