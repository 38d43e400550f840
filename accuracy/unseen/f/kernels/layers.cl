// Rotary position embedding, in heads of 128 numbers. The table holds a cosine and a sine for each pair.
__kernel void rotary_computed(__global const float2 *in, __global float2 *out, int heads) {
    int pair = get_global_id(0), head = get_global_id(1), token = get_global_id(2);
    int at = (token * heads + head) * 64 + pair;
    float angle = token * pow(10000.0f, -pair / 64.0f), c = cos(angle), s = sin(angle);
    float2 v = in[at];
    out[at] = (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
}

__kernel void rotary_table(__global const float2 *in, __global const float2 *table, __global float2 *out, int heads) {
    int pair = get_global_id(0), head = get_global_id(1), token = get_global_id(2);
    int at = (token * heads + head) * 64 + pair;
    float2 turn = table[token * 64 + pair], v = in[at];
    out[at] = (float2)(v.x * turn.x - v.y * turn.y, v.x * turn.y + v.y * turn.x);
}

// Causal attention scores, in heads of 64 numbers.
__kernel void attention_scores(__global const float4 *queries, __global const float4 *keys, __global float *out, int tokens) {
    int key = get_global_id(0), query = get_global_id(1), head = get_global_id(2);
    float score = -INFINITY;
    if (key <= query) {
        score = 0.0f;
        for (int k = 0; k < 16; k++)
            score += dot(queries[(head * tokens + query) * 16 + k], keys[(head * tokens + key) * 16 + k]);
        score *= 0.125f;
    }
    out[(head * tokens + query) * tokens + key] = score;
}

// The input transform of Winograd's F(2 x 2, 3 x 3).
__kernel void winograd_input(__global const float *in, __global float *out, int side) {
    int x = get_global_id(0), y = get_global_id(1), plane = get_global_id(2);
    int tiles = get_global_size(0), all = tiles * tiles * get_global_size(2);
    float t[4][4];
    for (int i = 0; i < 4; i++) {
        __global const float *p = in + (plane * side + 2 * y) * side + 2 * x + i;
        t[0][i] = p[0] - p[2 * side];
        t[1][i] = p[side] + p[2 * side];
        t[2][i] = p[2 * side] - p[side];
        t[3][i] = p[side] - p[3 * side];
    }
    int at = (plane * tiles + y) * tiles + x;
    for (int j = 0; j < 4; j++) {
        out[(4 * j) * all + at] = t[j][0] - t[j][2];
        out[(4 * j + 1) * all + at] = t[j][1] + t[j][2];
        out[(4 * j + 2) * all + at] = t[j][2] - t[j][1];
        out[(4 * j + 3) * all + at] = t[j][1] - t[j][3];
    }
}

// The decision value of a support-vector machine with a Gaussian kernel. Samples are stored feature by feature.
__kernel void support_vectors(__global const float *samples, __global const float *vectors, __global const float *weights,
                              __global float *out, int n, int count, float gamma) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float sample[20], sum = 0.0f;
    for (int k = 0; k < 20; k++)
        sample[k] = samples[k * n + i];
    for (int v = 0; v < count; v++) {
        float gap = 0.0f;
        for (int k = 0; k < 20; k++) {
            float d = sample[k] - vectors[v * 20 + k];
            gap += d * d;
        }
        sum += weights[v] * exp(-gamma * gap);
    }
    out[i] = sum;
}
