// Sum of squared differences between a 12 x 12 patch and each place in a picture.
#define PATCH 12

__kernel void template_global(__global const uchar *in, __global const uchar *patch, __global int *out, int pitch) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int j = 0; j < PATCH; j++)
        for (int i = 0; i < PATCH; i++) {
            int d = in[(y + j) * pitch + x + i] - patch[j * PATCH + i];
            sum += d * d;
        }
    out[y * get_global_size(0) + x] = sum;
}

__kernel void template_local(__global const uchar *in, __global const uchar *patch, __global int *out, int pitch) {
    __local int tile[16 + PATCH][16 + PATCH], wanted[PATCH * PATCH];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16, sum = 0;
    for (int j = ly; j < 16 + PATCH; j += 16)
        for (int i = lx; i < 16 + PATCH; i += 16)
            tile[j][i] = in[(top + j) * pitch + left + i];
    if (ly * 16 + lx < PATCH * PATCH)
        wanted[ly * 16 + lx] = patch[ly * 16 + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < PATCH; j++)
        for (int i = 0; i < PATCH; i++) {
            int d = tile[ly + j][lx + i] - wanted[j * PATCH + i];
            sum += d * d;
        }
    out[(top + ly) * get_global_size(0) + left + lx] = sum;
}

// The nearest colour of a palette, for each pixel.
__kernel void palette_global(__global const uchar4 *in, __global const float4 *palette, __global uchar *out, int colours) {
    int i = get_global_id(0), best = 0;
    float4 pixel = convert_float4(in[i]) / 255.0f + 0.5f;
    float least = MAXFLOAT;
    for (int c = 0; c < colours; c++) {
        float3 d = pixel.xyz - palette[c].xyz;
        float gap = dot(d, d);
        if (gap < least) {
            least = gap;
            best = c;
        }
    }
    out[i] = best;
}

__kernel void palette_local(__global const uchar4 *in, __global const float4 *palette, __global uchar *out, int colours) {
    __local float4 kept[256];
    int i = get_global_id(0), best = 0;
    if (get_local_id(0) < colours)
        kept[get_local_id(0)] = palette[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float4 pixel = convert_float4(in[i]) / 255.0f + 0.5f;
    float least = MAXFLOAT;
    for (int c = 0; c < colours; c++) {
        float3 d = pixel.xyz - kept[c].xyz;
        float gap = dot(d, d);
        if (gap < least) {
            least = gap;
            best = c;
        }
    }
    out[i] = best;
}

float cubic_weight(float t) {
    t = fabs(t);
    return t < 1.0f ? (1.5f * t - 2.5f) * t * t + 1.0f : ((-0.5f * t + 2.5f) * t - 4.0f) * t + 2.0f;
}

__kernel void enlarge_bicubic(__global const uchar4 *in, __global uchar4 *out, int width, int height, float scale) {
    int x = get_global_id(0), y = get_global_id(1);
    float u = (x + 0.5f) * scale - 0.5f, v = (y + 0.5f) * scale - 0.5f;
    int left = (int)floor(u), top = (int)floor(v);
    float4 sum = 0.0f;
    for (int j = -1; j <= 2; j++)
        for (int i = -1; i <= 2; i++) {
            uchar4 pixel = in[clamp(top + j, 0, height - 1) * width + clamp(left + i, 0, width - 1)];
            sum += convert_float4(pixel) * (cubic_weight(u - (left + i)) * cubic_weight(v - (top + j)));
        }
    out[y * get_global_size(0) + x] = convert_uchar4_sat_rte(sum);
}

__kernel void harris_corners(__global const float *dx, __global const float *dy, __global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 2 || y < 2 || x >= width - 2 || y >= height - 2)
        return;
    float xx = 0.0f, xy = 0.0f, yy = 0.0f;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++) {
            float a = dx[(y + j) * width + x + i], b = dy[(y + j) * width + x + i];
            xx += a * a;
            xy += a * b;
            yy += b * b;
        }
    out[y * width + x] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
}

// Non-local means with 3 x 3 patches. The input has a border of reach + 1.
__kernel void denoise_patches(__global const float *in, __global float *out, int pitch, int reach, float strength) {
    int x = get_global_id(0), y = get_global_id(1);
    int centre = (y + reach + 1) * pitch + x + reach + 1;
    float sum = 0.0f, weights = 0.0f;
    for (int v = -reach; v <= reach; v++)
        for (int u = -reach; u <= reach; u++) {
            int other = centre + v * pitch + u;
            float gap = 0.0f;
            for (int j = -1; j <= 1; j++)
                for (int i = -1; i <= 1; i++) {
                    float d = in[centre + j * pitch + i] - in[other + j * pitch + i];
                    gap += d * d;
                }
            float weight = exp(-gap * strength);
            sum += weight * in[other];
            weights += weight;
        }
    out[y * get_global_size(0) + x] = sum / weights;
}

// 4:2:2 video from RGBA, two pixels to a work-item.
__kernel void rgba_to_yuyv(__global const uchar4 *in, __global uchar4 *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (2 * x >= width || y >= height)
        return;
    int4 a = convert_int4(in[y * width + 2 * x]), b = convert_int4(in[y * width + 2 * x + 1]);
    int4 m = (a + b) >> 1;
    int first = ((66 * a.x + 129 * a.y + 25 * a.z + 128) >> 8) + 16;
    int second = ((66 * b.x + 129 * b.y + 25 * b.z + 128) >> 8) + 16;
    int u = ((-38 * m.x - 74 * m.y + 112 * m.z + 128) >> 8) + 128;
    int v = ((112 * m.x - 94 * m.y - 18 * m.z + 128) >> 8) + 128;
    out[y * (width / 2) + x] = convert_uchar4_sat((int4)(first, u, second, v));
}
