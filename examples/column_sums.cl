// Sums each band of 16 rows of an image. A work-item takes `columns` neighbouring columns.
__kernel void column_sums(__global float *sums, __global const float *image, int width) {
    int x = get_global_id(0) * columns, band = get_global_id(1);
    float sum[columns] = {0};
    for (int y = 16 * band; y < 16 * band + 16; y++)
        for (int i = 0; i < columns; i++)
            sum[i] += image[y * width + x + i];
    for (int i = 0; i < columns; i++)
        sums[band * width + x + i] = sum[i];
}
