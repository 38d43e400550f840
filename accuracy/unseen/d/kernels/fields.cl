__kernel void flock(__global const float3 *places, __global float3 *headings, int count) {
    int i = get_global_id(0);
    float3 own = places[i], steer = 0;
    for (int k = 0; k < count; k++) {
        float3 other = places[(i & ~255) + k];
        if (distance(own, other) < 0.3f)
            steer += other - own;
    }
    headings[i] = normalize(headings[i] + 0.1f * steer);
}

__kernel void gamma_precise(__global const float4 *in, __global float4 *out, float gamma) {
    out[get_global_id(0)] = pow(pow(in[get_global_id(0)], gamma) * 0.9f + 0.05f, 1 / gamma);
}

__kernel void gamma_native(__global const float4 *in, __global float4 *out, float gamma) {
    float4 linear = native_powr(in[get_global_id(0)], (float4)(gamma));
    out[get_global_id(0)] = native_powr(linear * 0.9f + 0.05f, (float4)(1 / gamma));
}

// Running sums down the columns, with the last sum read back or kept.
__kernel void cumulate_reread(__global const float *in, __global float *out, int rows) {
    int x = get_global_id(0), width = get_global_size(0);
    out[x] = in[x];
    for (int y = 1; y < rows; y++)
        out[y * width + x] = out[(y - 1) * width + x] + in[y * width + x];
}

__kernel void cumulate_kept(__global const float *restrict in, __global float *restrict out, int rows) {
    int x = get_global_id(0), width = get_global_size(0);
    float sum = 0;
    for (int y = 0; y < rows; y++)
        out[y * width + x] = sum += in[y * width + x];
}

// An eighth-order wave step.
__constant float STENCIL[5] = {-5.69f, 1.6f, -0.2f, 0.025f, -0.0018f};

__kernel void wave_step(__global const float *now, __global float *other, __global const float *speed, int pitch,
                        int reach) {
    int i = (get_global_id(1) + 4) * pitch + get_global_id(0) + 4;
    float sum = STENCIL[0] * now[i];
    for (int k = 1; k <= reach; k++)
        sum += STENCIL[k] * (now[i - k] + now[i + k] + now[i - k * pitch] + now[i + k * pitch]);
    other[i] = 2 * now[i] - other[i] + speed[i] * sum;
}

__kernel void march_volume(__global const uchar *volume, __global float *out, int side, float slope) {
    float x = get_global_id(0) * 0.25f, y = get_global_id(1) * 0.25f, light = 0, clear = 1;
    for (int z = 0; z < side && clear > 0.05f; z++, x += slope, y += slope / 2) {
        float density = volume[(z * side + (int)y) * side + (int)x] / 2048.0f;
        light += clear * density;
        clear *= 1 - density;
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = light;
}

__kernel void great_circle(__global const double2 *places, __global double *out, double latitude, double longitude) {
    double2 p = places[get_global_id(0)];
    double a = sin((p.x - latitude) / 2), b = sin((p.y - longitude) / 2);
    out[get_global_id(0)] = 12742 * asin(sqrt(a * a + cos(p.x) * cos(latitude) * b * b));
}

__kernel void slow_fourier(__global const float *signal, __global float2 *out, int n) {
    int frequency = get_global_id(0);
    float2 sum = 0;
    for (int t = 0; t < n; t++) {
        float angle = 2 * M_PI_F * (frequency * t % n) / n;
        sum += signal[get_global_id(1) * n + t] * (float2)(cos(angle), -sin(angle));
    }
    out[get_global_id(1) * n + frequency] = sum;
}

// One step of Gaussian elimination.
__kernel void eliminate(__global double *a, __global const double *factors, int n, int pivot) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row > pivot && column >= pivot)
        a[row * n + column] -= factors[row] * a[pivot * n + column];
}

// Squared distances between all rows of two tables, direct or through tiles.
__kernel void distances_direct(__global const float *a, __global const float *b, __global float *out, int length) {
    int j = get_global_id(0), i = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < length; k++) {
        float gap = a[i * length + k] - b[j * length + k];
        sum += gap * gap;
    }
    out[i * get_global_size(0) + j] = sum;
}

__kernel void distances_tiled(__global const float *a, __global const float *b, __global float *out, int length) {
    __local float left[16][16], right[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < length; start += 16) {
        left[y][x] = a[get_global_id(1) * length + start + x];
        right[y][x] = b[(get_group_id(0) * 16 + y) * length + start + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            sum += (left[y][k] - right[x][k]) * (left[y][k] - right[x][k]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}

// Several steps of the cheapest path down a grid, in a group's own strip.
__kernel void cheapest_path(__global const int *walls, __global int *out, int rows) {
    __local int costs[256];
    int me = get_local_id(0), x = get_global_id(0), width = get_global_size(0), cost = walls[x];
    for (int y = 1; y < rows; y++) {
        costs[me] = cost;
        barrier(CLK_LOCAL_MEM_FENCE);
        cost = walls[y * width + x] + min(cost, min(costs[max(me - 1, 0)], costs[min(me + 1, 255)]));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[x] = cost;
}

// The place of each row's largest value.
__kernel void row_argmax(__global const float *in, __global int *out, int length) {
    __local float values[128];
    __local int places[128];
    int me = get_local_id(0), place = 0;
    float most = -INFINITY;
    for (int k = me; k < length; k += 128) {
        float value = in[get_group_id(0) * length + k];
        if (value > most)
            most = value, place = k;
    }
    values[me] = most, places[me] = place;
    for (int reach = 64; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach && values[me + reach] > values[me])
            values[me] = values[me + reach], places[me] = places[me + reach];
    }
    if (me == 0)
        out[get_group_id(0)] = places[0];
}

__kernel void unfold_patches(__global const float *in, __global float *out, int side) {
    int x = get_global_id(0), y = get_global_id(1), plane = get_global_id(2), inner = side - 2;
    for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++)
            out[((plane * 9 + v * 3 + u) * inner + y) * inner + x] = in[(plane * side + y + v) * side + x + u];
}

__kernel void joint_histogram(__global const uchar *a, __global const uchar *b, __global uint *counts) {
    atomic_inc(&counts[a[get_global_id(0)] * 256 + b[get_global_id(0)]]);
}
