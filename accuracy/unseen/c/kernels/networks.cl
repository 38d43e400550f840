// A group for each row of 8-bit weights.
__kernel void quantised_rows(__global const char4 *weights, __global const float4 *x, __global const float *scales,
                             __global float *out, int quads) {
    __local float sums[64];
    int row = get_group_id(0), me = get_local_id(0);
    float sum = 0;
    for (int k = me; k < quads; k += 64)
        sum += dot(convert_float4(weights[row * quads + k]), x[k]);
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
        for (int k = 1; k < 64; k++)
            sum += sums[k];
        out[row] = sum * scales[row];
    }
}

__kernel void depthwise(__global const float *in, __global const float *filters, __global float *out, int side) {
    int x = get_global_id(0), y = get_global_id(1), plane = get_global_id(2);
    float sum = 0;
    for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++) {
            int row = y + v - 1, column = x + u - 1;
            if (row >= 0 && row < side && column >= 0 && column < side)
                sum += in[(plane * side + row) * side + column] * filters[plane % 64 * 9 + v * 3 + u];
        }
    out[(plane * side + y) * side + x] = clamp(sum, 0.0f, 6.0f);
}

__kernel void adam(__global float *weights, __global const float *gradients, __global float *means,
                   __global float *squares, float rate, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    means[i] = 0.9f * means[i] + 0.1f * gradients[i];
    squares[i] = 0.999f * squares[i] + 0.001f * gradients[i] * gradients[i];
    weights[i] -= rate * means[i] / (sqrt(squares[i]) + 1e-8f);
}

__kernel void lstm_gates(__global const float *gates, __global float *cells, __global float *hidden, int units) {
    int unit = get_global_id(0), i = get_global_id(1) * units + unit;
    __global const float *g = gates + get_global_id(1) * 4 * units + unit;
    float keep = 1 / (1 + exp(-g[0])), take = 1 / (1 + exp(-g[units])), show = 1 / (1 + exp(-g[2 * units]));
    float cell = keep * cells[i] + take * tanh(g[3 * units]);
    cells[i] = cell;
    hidden[i] = show * tanh(cell);
}

__kernel void channels_last(__global const float *in, __global float *out, int channels, int pixels) {
    size_t i = get_global_id(0);
    size_t channel = i % channels, pixel = i / channels % pixels, picture = i / channels / pixels;
    out[i] = in[(picture * channels + channel) * pixels + pixel];
}

// The eight nearest points, kept sorted in a private array.
__kernel void nearest_eight(__global const float4 *queries, __global const float4 *points, __global float *out,
                            int count) {
    float4 query = queries[get_global_id(0)];
    float best[8];
    for (int k = 0; k < 8; k++)
        best[k] = INFINITY;
    for (int p = 0; p < count; p++) {
        float4 gap = points[p] - query;
        float distance = dot(gap, gap);
        if (distance < best[7]) {
            int k = 7;
            for (; k > 0 && best[k - 1] > distance; k--)
                best[k] = best[k - 1];
            best[k] = distance;
        }
    }
    out[get_global_id(0)] = best[7];
}
