#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Neighbours are offsets from the atom's own index, as after a spatial sort.
__kernel void lennard_jones(__global const double4 *atoms, __global const int *neighbours, __global double4 *forces,
                            int n, int count, double cutoff) {
    int i = get_global_id(0);
    double4 own = atoms[i], sum = 0;
    for (int k = 0; k < count; k++) {
        double4 d = own - atoms[(i + 1 + neighbours[k * n + i]) & (n - 1)];
        double square = d.x * d.x + d.y * d.y + d.z * d.z;
        if (square < cutoff) {
            double inverse = 1 / (square + 0.1), sixth = inverse * inverse * inverse;
            sum += d * (inverse * sixth * (48 * sixth - 24));
        }
    }
    forces[i] = sum;
}

// Thomas's algorithm for one system with constant off-diagonals; `x` holds the right-hand side.
void solve(__global const float *diagonal, __global float *upper, __global float *x, int size, int pitch) {
    float ratio = 0, last = 0;
    for (int k = 0; k < size; k++) {
        float inverse = 1 / (2 + diagonal[k * pitch] + ratio);
        upper[k * pitch] = ratio = -inverse;
        x[k * pitch] = last = (x[k * pitch] + last) * inverse;
    }
    for (int k = size - 2; k >= 0; k--)
        x[k * pitch] = last = x[k * pitch] - upper[k * pitch] * last;
}

__kernel void tridiagonal_rows(__global const float *diagonal, __global float *upper, __global float *x, int size) {
    int first = get_global_id(0) * size;
    solve(diagonal + first, upper + first, x + first, size, 1);
}

__kernel void tridiagonal_columns(__global const float *diagonal, __global float *upper, __global float *x,
                                  int size) {
    int first = get_global_id(0);
    solve(diagonal + first, upper + first, x + first, size, get_global_size(0));
}

void add_float(volatile __global uint *place, float amount) {
    uint seen = *place, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(place, expected, as_uint(as_float(expected) + amount));
    } while (seen != expected);
}

// Spreads each particle's charge over the four corners of its cell.
__kernel void deposit_charge(__global const float2 *places, __global uint *grid, int side) {
    float2 at = (places[get_global_id(0)] - 0.5f) * (side - 2);
    int x = at.x, y = at.y;
    float u = at.x - x, v = at.y - y;
    add_float(grid + y * side + x, (1 - u) * (1 - v));
    add_float(grid + y * side + x + 1, u * (1 - v));
    add_float(grid + (y + 1) * side + x, (1 - u) * v);
    add_float(grid + (y + 1) * side + x + 1, u * v);
}

// The distance from one query to each word of 32 letters.
__kernel void edit_distance(__global const uchar *words, __constant uchar *query, __global int *out, int length) {
    __global const uchar *word = words + get_global_id(0) * 32;
    int row[65];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 1; i <= 32; i++) {
        int corner = row[0], left = row[0] = i;
        uchar letter = word[i - 1];
        for (int j = 1; j <= length; j++) {
            int above = row[j];
            row[j] = left = min(min(above, left) + 1, corner + (letter != query[j - 1]));
            corner = above;
        }
    }
    out[get_global_id(0)] = row[length];
}
