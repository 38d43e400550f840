// Each work-item walks a row of its own, `pitch` words from the next, with one load in flight.
// MODE 0 only reads, 1 also writes another buffer, 2 writes the word that it read, and 3 does both.
__kernel void walk_rows(__global int *in, __global int *out, int pitch, int step, int steps, int mask) {
    int at = get_global_id(0) * pitch, value = 0;
#pragma unroll 1
    for (int i = 0; i < steps; i++) {
        int here = at + (i * step & mask);
        value = in[here + value];
        if (MODE & 1)
            out[here] = value;
        if (MODE & 2)
            in[here] = value * step;
    }
    if (value)
        out[0] = value;
}
