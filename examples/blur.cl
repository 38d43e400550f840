// Averages each pixel of a grey image with its eight neighbours. Pixels beyond an edge repeat it.
__kernel void blur(__global const uchar *in, __global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    int sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    out[y * width + x] = sum / 9;
}
