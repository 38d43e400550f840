// The vertical pass of a separable Gaussian.
__kernel void gauss_columns(__global const float *in, __constant float *weights, __global float *out, int width,
                            int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        sum += weights[k + radius] * in[clamp(y + k, 0, height - 1) * width + x];
    out[y * width + x] = sum;
}

__kernel void demosaic(__global const ushort *raw, __global ushort4 *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    __global const ushort *p = raw + y * width + x;
    int r, g, b;
    if ((x & 1) == (y & 1)) {
        g = (p[-1] + p[1] + p[-width] + p[width]) / 4;
        int corners = (p[-width - 1] + p[-width + 1] + p[width - 1] + p[width + 1]) / 4;
        r = y & 1 ? corners : p[0];
        b = y & 1 ? p[0] : corners;
    } else {
        g = p[0];
        int across = (p[-1] + p[1]) / 2, down = (p[-width] + p[width]) / 2;
        r = y & 1 ? down : across;
        b = y & 1 ? across : down;
    }
    out[y * width + x] = (ushort4)(r, g, b, 65535);
}

// A quarter turn, with the range laid over the input or over the output.
__kernel void turn_scatter(__global const uchar4 *in, __global uchar4 *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * height + height - 1 - y] = in[y * width + x];
}

__kernel void turn_gather(__global const uchar4 *in, __global uchar4 *out, int width, int height) {
    int u = get_global_id(0), v = get_global_id(1);
    out[v * height + u] = in[(height - 1 - u) * width + v];
}

__kernel void tone_curve(__global const uchar *in, __constant uchar *curve, __global uchar *out, int n) {
    int i = get_global_id(0);
    if (i < n)
        out[i] = curve[in[i]];
}

__kernel void shrink_area(__global const float4 *in, __global float4 *out, int width, int factor) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
    for (int v = 0; v < factor; v++)
        for (int u = 0; u < factor; u++)
            sum += in[(y * factor + v) * width + x * factor + u];
    out[y * get_global_size(0) + x] = sum / (factor * factor);
}

__kernel void stereo_sad(__global const uchar *left, __global const uchar *right, __global uchar *out, int pitch,
                         int disparities) {
    int x = get_global_id(0) + disparities, y = get_global_id(1);
    uint best = UINT_MAX, found = 0;
    for (int d = 0; d < disparities; d++) {
        uint cost = 0;
        for (int v = 0; v < 3; v++)
            for (int u = 0; u < 3; u++)
                cost += abs_diff(left[(y + v) * pitch + x + u], right[(y + v) * pitch + x + u - d]);
        if (cost < best) {
            best = cost;
            found = d;
        }
    }
    out[y * pitch + x] = found;
}

__kernel void hough_votes(__global const uchar *edges, __global uint *votes, int width, int angles, int bins) {
    int x = get_global_id(0), y = get_global_id(1);
    if (edges[y * width + x] < 250)
        return;
    for (int a = 0; a < angles; a++) {
        float angle = a * M_PI_F / angles;
        int distance = (int)(x * native_cos(angle) + y * native_sin(angle)) + bins / 2;
        atomic_inc(&votes[a * bins + distance]);
    }
}

// The first pass of a summed-area table.
__kernel void integral_rows(__global const uchar *in, __global uint *out, int width) {
    int y = get_global_id(0);
    uint sum = 0;
    for (int x = 0; x < width; x++) {
        sum += in[y * width + x];
        out[y * width + x] = sum;
    }
}

__kernel void backproject(__global const float *sinogram, __constant float2 *directions, __global float *out,
                          int views, int detectors) {
    int side = get_global_size(0);
    float x = (int)get_global_id(0) - side / 2, y = (int)get_global_id(1) - side / 2, sum = 0;
    for (int v = 0; v < views; v++) {
        float t = x * (directions[v].x - 1) + y * (directions[v].y - 1) + detectors / 2;
        int cell = (int)t;
        sum += mix(sinogram[v * detectors + cell], sinogram[v * detectors + cell + 1], t - cell);
    }
    out[get_global_id(1) * side + get_global_id(0)] = sum;
}
