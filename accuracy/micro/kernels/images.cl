// Each work-item reads `rounds` texels; `dx` and `dy` move it between reads, within a window of mask + 1.
__kernel void image_reads(__read_only image2d_t picture, __global float *out, int dx, int dy, int mask, int rounds) {
    const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE |
                              (LINEAR ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);
    float2 at = (float2)(get_global_id(0) & mask, get_global_id(1) & mask) + 0.75f;
    float4 sum = 0;
#pragma unroll 8
    for (int i = 0; i < rounds; i++) {
        float4 texel = read_imagef(picture, sampler, at);
        sum += texel;
        at += CHASE ? texel.xx * dx : (float2)(dx, dy);
    }
    if (sum.x + sum.y + sum.z + sum.w < 0)
        out[0] = sum.x;
}
