// Each work-item copies a row of its own, as in figure 3 of Nugteren et al., HPCA 2014.
__kernel void row_copy(__global const int *in, __global int *out, int columns) {
    int row = get_global_id(0) * columns;
    for (int column = 0; column < columns; column++)
        out[row + column] = in[row + column];
}
