// Complete trees in heap order, 2^depth slots each.
__kernel void forest(__global const float *samples, __global const uchar *tested, __global const float *limits,
                     __global float *out, int features, int trees, int depth) {
    __global const float *sample = samples + get_global_id(0) * features;
    float sum = 0;
    for (int t = 0; t < trees; t++) {
        int root = t << depth, node = 1;
        for (int level = 1; level < depth; level++)
            node = 2 * node + (sample[tested[root + node]] > limits[root + node]);
        sum += limits[root + node];
    }
    out[get_global_id(0)] = sum;
}

float2 group_sum(__local float2 *parts, float2 own) {
    int me = get_local_id(0);
    parts[me] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        if (me < reach)
            parts[me] += parts[me + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return parts[0];
}

// Rows of 1,024: a work-item for each element, or for each two vectors.
__kernel void layernorm_wide(__global const float *in, __global const float *gain, __global float *out) {
    __local float2 parts[1024];
    float v = in[get_global_id(0)];
    float2 mean = group_sum(parts, (float2)(v, v * v)) / 1024;
    out[get_global_id(0)] = (v - mean.x) * rsqrt(mean.y - mean.x * mean.x) * gain[get_local_id(0)];
}

__kernel void layernorm_vectors(__global const float4 *in, __global const float4 *gain, __global float4 *out) {
    __local float2 parts[128];
    int me = get_local_id(0), i = get_group_id(0) * 256 + me;
    float4 a = in[i], b = in[i + 128];
    float2 mean = group_sum(parts, (float2)(dot(a + b, (float4)(1)), dot(a, a) + dot(b, b))) / 1024;
    float scale = rsqrt(mean.y - mean.x * mean.x);
    out[i] = (a - mean.x) * scale * gain[me];
    out[i + 128] = (b - mean.x) * scale * gain[me + 128];
}

// 3x3 windows, 2 apart, with the index arithmetic of a flat range.
__kernel void max_pool(__global const float *in, __global float *out, int side, int pooled) {
    int i = get_global_id(0), x = i % pooled, y = i / pooled % pooled, plane = i / pooled / pooled;
    float most = -INFINITY;
    for (int v = 2 * y; v < min(2 * y + 3, side); v++)
        for (int u = 2 * x; u < min(2 * x + 3, side); u++)
            most = fmax(most, in[(plane * side + v) * side + u]);
    out[i] = most;
}

// One round of connected components, over a list of edges.
__kernel void lower_labels(__global const int2 *edges, __global const int *labels, __global int *next) {
    int2 edge = edges[get_global_id(0)];
    int a = labels[edge.x], b = labels[edge.y];
    if (a != b)
        atomic_min(&next[a < b ? edge.y : edge.x], min(a, b));
}

// Each work-item finds its place on the merge path, then writes 8 keys.
__kernel void merge_runs(__global const int *a, __global const int *b, __global int *out, int n) {
    int first = get_global_id(0) * 8, low = max(0, first - n), high = min(first, n);
    while (low < high) {
        int mid = (low + high) / 2;
        if (a[mid] <= b[first - 1 - mid])
            low = mid + 1;
        else
            high = mid;
    }
    int i = low, j = first - low;
    for (int k = 0; k < 8; k++)
        out[first + k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// SELECT shop, SUM(price * quantity) WHERE day < last_day GROUP BY shop
__kernel void group_by(__global const ushort *days, __global const int *shops, __global const uint *prices,
                       __global const uchar *quantities, __global ulong *totals, int n, int last_day) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        if (days[i] < last_day)
            atom_add(&totals[shops[i]], (ulong)prices[i] * quantities[i]);
}
