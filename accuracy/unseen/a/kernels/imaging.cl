float clamped(__global const float *in, int x, int y, int width, int height) {
    return in[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

__kernel void blur_direct(__global const float *in, __constant float *weights, __global float *out, int width,
                          int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = 0; dy < 7; dy++)
        for (int dx = 0; dx < 7; dx++)
            sum += weights[dy * 7 + dx] * clamped(in, x + dx - 3, y + dy - 3, width, height);
    out[y * width + x] = sum;
}

__kernel void blur_tiled(__global const float *in, __constant float *weights, __global float *out, int width,
                         int height) {
    __local float tile[22][22];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * 16 - 3, top = get_group_id(1) * 16 - 3;
    for (int i = ly * 16 + lx; i < 22 * 22; i += 256)
        tile[i / 22][i % 22] = clamped(in, left + i % 22, top + i / 22, width, height);
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int dy = 0; dy < 7; dy++)
        for (int dx = 0; dx < 7; dx++)
            sum += weights[dy * 7 + dx] * tile[ly + dy][lx + dx];
    out[get_global_id(1) * width + get_global_id(0)] = sum;
}

__kernel void sobel(__global const uchar *in, __global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    __global const uchar *mid = in + y * width + x, *up = mid - width, *down = mid + width;
    int gx = up[1] + 2 * mid[1] + down[1] - up[-1] - 2 * mid[-1] - down[-1];
    int gy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
    out[y * width + x] = convert_uchar_sat(sqrt((float)(gx * gx + gy * gy)));
}

uchar luma(int r, int g, int b) { return (77 * r + 150 * g + 29 * b) >> 8; }

__kernel void gray_bytes(__global const uchar *rgb, __global uchar *out) {
    int i = get_global_id(0);
    out[i] = luma(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
}

__kernel void gray_vectors(__global const uchar4 *rgb, __global uchar4 *out) {
    int i = get_global_id(0);
    uchar4 a = rgb[3 * i], b = rgb[3 * i + 1], c = rgb[3 * i + 2];
    out[i] = (uchar4)(luma(a.x, a.y, a.z), luma(a.w, b.x, b.y), luma(b.z, b.w, c.x), luma(c.y, c.z, c.w));
}

__kernel void rotate_bilinear(__global const float *in, __global float *out, int n, float cosine, float sine) {
    int x = get_global_id(0), y = get_global_id(1);
    float centre = 0.5f * n, dx = x - centre, dy = y - centre;
    float u = centre + cosine * dx - sine * dy, v = centre + sine * dx + cosine * dy;
    float value = 0;
    if (u >= 0 && v >= 0 && u < n - 1 && v < n - 1) {
        int iu = u, iv = v;
        __global const float *p = in + iv * n + iu;
        value = mix(mix(p[0], p[1], u - iu), mix(p[n], p[n + 1], u - iu), v - iv);
    }
    out[y * n + x] = value;
}

float middle(float a, float b, float c) { return fmax(fmin(a, b), fmin(fmax(a, b), c)); }

__kernel void median3(__global const float *in, __global float *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    float low[3], mid[3], high[3];
    for (int k = 0; k < 3; k++) {
        float a = clamped(in, x - 1, y + k - 1, width, height), b = clamped(in, x, y + k - 1, width, height);
        float c = clamped(in, x + 1, y + k - 1, width, height);
        low[k] = fmin(fmin(a, b), c);
        mid[k] = middle(a, b, c);
        high[k] = fmax(fmax(a, b), c);
    }
    out[y * width + x] = middle(fmax(fmax(low[0], low[1]), low[2]), middle(mid[0], mid[1], mid[2]),
                                fmin(fmin(high[0], high[1]), high[2]));
}

__kernel void bilateral(__global const float *in, __global float *out, int width, int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float own = in[y * width + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float v = clamped(in, x + dx, y + dy, width, height);
            float weight = exp(-0.1f * (dx * dx + dy * dy) - 8 * (v - own) * (v - own));
            sum += weight * v;
            total += weight;
        }
    out[y * width + x] = sum / total;
}

__kernel void mandelbrot(__global int *out, int width, int height, int limit) {
    int x = get_global_id(0), y = get_global_id(1), steps = 0;
    float2 c = (float2)(3.0f * x / width - 2.1f, 2.4f * y / height - 1.2f), z = 0;
    for (; steps < limit && dot(z, z) < 4; steps++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    out[y * width + x] = steps;
}
