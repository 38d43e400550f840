// Distances from a query to product-quantised vectors: 16 one-byte codes each, and a table for each code.
__kernel void codes_global(__global const uchar *codes, __global const float *tables, __global float *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float sum = 0.0f;
        for (int k = 0; k < 16; k++)
            sum += tables[k * 256 + codes[i * 16 + k]];
        out[i] = sum;
    }
}

__kernel void codes_local(__global const uchar *codes, __global const float *tables, __global float *out, int n) {
    __local float kept[16 * 256];
    for (int k = get_local_id(0); k < 16 * 256; k += get_local_size(0))
        kept[k] = tables[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float sum = 0.0f;
        for (int k = 0; k < 16; k++)
            sum += kept[k * 256 + codes[i * 16 + k]];
        out[i] = sum;
    }
}

// Runs a finite automaton over each line of a log, and counts its visits to the accepting states.
__kernel void match_lines(__global const uchar *text, __global const ushort *moves, __global int *matches,
                          int length, int accepting) {
    int line = get_global_id(0), state = 0, found = 0;
    for (int i = 0; i < length; i++) {
        state = moves[state * 128 + text[line * length + i]];
        if (state < accepting)
            found++;
    }
    matches[line] = found;
}

// For each box, a bit for each later box that overlaps it too much. A box is (x, y, width, height).
__kernel void overlap_masks(__global const float4 *boxes, __global uint *masks, int n, float limit) {
    int i = get_global_id(0), word = get_global_id(1);
    float4 a = boxes[i];
    uint mask = 0;
    for (int bit = 0; bit < 32; bit++) {
        int j = word * 32 + bit;
        if (j <= i)
            continue;
        float4 b = boxes[j];
        float2 shared = fmax(fmin(a.xy + a.zw, b.xy + b.zw) - fmax(a.xy, b.xy), 0.0f);
        float area = shared.x * shared.y;
        if (area / (a.z * a.w + b.z * b.w - area) > limit)
            mask |= 1u << bit;
    }
    masks[i * (n / 32) + word] = mask;
}
