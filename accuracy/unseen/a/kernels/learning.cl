__kernel void softmax_item(__global const float *in, __global float *out, int cols) {
    int first = get_global_id(0) * cols;
    float most = -INFINITY, sum = 0;
    for (int k = 0; k < cols; k++)
        most = fmax(most, in[first + k]);
    for (int k = 0; k < cols; k++)
        sum += exp(in[first + k] - most);
    for (int k = 0; k < cols; k++)
        out[first + k] = exp(in[first + k] - most) / sum;
}

float combine(__local float *parts, float own, bool add) {
    int me = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    parts[me] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 64; reach > 0; reach /= 2) {
        if (me < reach)
            parts[me] = add ? parts[me] + parts[me + reach] : fmax(parts[me], parts[me + reach]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return parts[0];
}

__kernel void softmax_group(__global const float *in, __global float *out, int cols) {
    __local float parts[128];
    int me = get_local_id(0), first = get_group_id(0) * cols;
    float most = -INFINITY, sum = 0;
    for (int k = me; k < cols; k += 128)
        most = fmax(most, in[first + k]);
    most = combine(parts, most, false);
    for (int k = me; k < cols; k += 128)
        sum += exp(in[first + k] - most);
    sum = combine(parts, sum, true);
    for (int k = me; k < cols; k += 128)
        out[first + k] = exp(in[first + k] - most) / sum;
}

int nearest(__global const float *point, int pitch, __global const float *centres, int features, int clusters) {
    int best = 0;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float sum = 0;
        for (int f = 0; f < features; f++) {
            float d = point[f * pitch] - centres[c * features + f];
            sum += d * d;
        }
        if (sum < least) {
            least = sum;
            best = c;
        }
    }
    return best;
}

__kernel void kmeans_records(__global const float *points, __global const float *centres, __global int *labels,
                             int features, int clusters) {
    int i = get_global_id(0);
    labels[i] = nearest(points + i * features, 1, centres, features, clusters);
}

__kernel void kmeans_planes(__global const float *points, __global const float *centres, __global int *labels,
                            int features, int clusters) {
    int i = get_global_id(0);
    labels[i] = nearest(points + i, get_global_size(0), centres, features, clusters);
}

// Sums `bag` rows of 64 floats.
__kernel void embedding_bag(__global const float4 *table, __global const int *ids, __global float4 *out, int bag) {
    int part = get_global_id(0), sample = get_global_id(1);
    float4 sum = 0;
    for (int k = 0; k < bag; k++)
        sum += table[ids[sample * bag + k] * 16 + part];
    out[sample * 16 + part] = sum;
}

// A 3x3 layer over padded planes.
__kernel void conv_layer(__global const float *in, __global const float *weights, __global float *out, int side,
                         int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2), padded = side + 2;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += in[(c * padded + y + dy) * padded + x + dx] * weights[(filter * channels + c) * 9 + dy * 3 + dx];
    out[(filter * side + y) * side + x] = fmax(sum, 0.0f);
}

// A dense layer: 64x64 outputs a group, 4x4 a work-item.
__kernel void dense_blocked(__global const float *a, __global const float *b, __global float *c, int n) {
    __local float left[16][65], right[16][64];
    int x = get_local_id(0), y = get_local_id(1), col = get_group_id(0) * 64, row = get_group_id(1) * 64;
    float sums[4][4] = {{0}};
    for (int base = 0; base < n; base += 16) {
        for (int i = 0; i < 4; i++) {
            left[x][y + 16 * i] = a[(row + y + 16 * i) * n + base + x];
            right[y][x + 16 * i] = b[(base + y) * n + col + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sums[i][j] += left[k][y + 16 * i] * right[k][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(row + y + 16 * i) * n + col + x + 16 * j] = sums[i][j];
}

__kernel void bias_relu(__global const float *in, __global const float *bias, __global float *out, int cols) {
    int i = get_global_id(0);
    out[i] = fmax(in[i] - bias[i % cols], 0.0f);
}

__kernel void bias_relu4(__global const float4 *in, __global const float4 *bias, __global float4 *out, int cols) {
    int i = get_global_id(0);
    out[i] = fmax(in[i] - bias[i % (cols / 4)], 0.0f);
}
