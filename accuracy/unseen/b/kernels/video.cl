// A 2x2 block of pixels a work-item.
__kernel void nv12_to_rgba(__global const uchar *luma, __global const uchar2 *chroma, __global uchar4 *out,
                           int width) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 c = convert_float2(chroma[y * (width / 2) + x]) - 128;
    float4 tint = (float4)(1.596f * c.y, -0.392f * c.x - 0.813f * c.y, 2.017f * c.x, 512);
    for (int dy = 0; dy < 2; dy++)
        for (int dx = 0; dx < 2; dx++) {
            int i = (2 * y + dy) * width + 2 * x + dx;
            out[i] = convert_uchar4_sat(tint + 1.164f * (luma[i] - 16));
        }
}

__kernel void dct8x8(__global const short *in, __constant float *basis, __global float *out, int width) {
    __local float block[8][9], across[8][9];
    int x = get_local_id(0), y = get_local_id(1), i = get_global_id(1) * width + get_global_id(0);
    block[y][x] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++)
        sum += block[y][k] * basis[x * 8 + k];
    across[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++)
        sum += across[k][x] * basis[y * 8 + k];
    out[i] = sum;
}

// A group tries 16x16 displacements of one 16x16 block; `before` has a margin of 16.
__kernel void motion_search(__global const uchar *now, __global const uchar *before, __global uint *best,
                            int width) {
    __local uint least;
    int dx = get_local_id(0), dy = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    if (dx + dy == 0)
        least = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint cost = 0;
    for (int y = top; y < top + 16; y++)
        for (int x = 0; x < 16; x++)
            cost += abs_diff(now[y * width + left + x], before[(y + dy) * (width + 16) + left + x + dx]);
    atomic_min(&least, cost << 8 | dy << 4 | dx);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (dx + dy == 0)
        best[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = least;
}

// The vertical pass of a summed-area table.
__kernel void column_sums(__global const uchar *in, __global uint *out, int width, int height) {
    int x = get_global_id(0);
    uint sum = 0;
    for (int y = 0; y < height; y++) {
        sum += in[y * width + x];
        out[y * width + x] = sum;
    }
}

__kernel void trace_spheres(__global const float4 *spheres, __global float *out, int side, int count) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 ray = normalize((float3)(0.3f + 1.4f * x / side, 0.3f + 1.4f * y / side, 1));
    float closest = INFINITY, shade = 0;
    for (int k = 0; k < count; k++) {
        float4 s = spheres[k];
        float radius = 0.05f * s.w, along = dot(ray, s.xyz);
        float inside = radius * radius - dot(s.xyz, s.xyz) + along * along;
        if (inside > 0 && along - sqrt(inside) < closest) {
            closest = along - sqrt(inside);
            shade = pow(fmax(dot(normalize(s.xyz - closest * ray), ray), 0.0f), 2.2f);
        }
    }
    out[y * side + x] = shade;
}
