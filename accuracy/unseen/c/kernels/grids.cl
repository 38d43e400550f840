__kernel void life_direct(__global const uchar *in, __global uchar *out, int side) {
    int x = get_global_id(0), y = get_global_id(1), alive = 0;
    for (int v = -1; v <= 1; v++)
        for (int u = -1; u <= 1; u++)
            if (u || v)
                alive += in[(y + v + side) % side * side + (x + u + side) % side];
    out[y * side + x] = alive == 3 || (alive == 2 && in[y * side + x]);
}

__kernel void life_tiled(__global const uchar *in, __global uchar *out, int side) {
    __local uchar tile[18][18];
    int lx = get_local_id(0), ly = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    for (int i = ly * 16 + lx; i < 18 * 18; i += 256)
        tile[i / 18][i % 18] = in[((top + i / 18 - 1) & (side - 1)) * side + ((left + i % 18 - 1) & (side - 1))];
    barrier(CLK_LOCAL_MEM_FENCE);
    int alive = -tile[ly + 1][lx + 1];
    for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++)
            alive += tile[ly + v][lx + u];
    out[(top + ly) * side + left + lx] = alive == 3 || (alive == 2 && tile[ly + 1][lx + 1]);
}

// One colour of a red-black sweep, in place.
__kernel void relax_red(__global double *grid, __global const double *source, int side, double omega) {
    int y = get_global_id(1) + 1, x = 2 * get_global_id(0) + 1 + (y & 1), i = y * side + x;
    double around = grid[i - 1] + grid[i + 1] + grid[i - side] + grid[i + side];
    grid[i] += omega * ((around - source[i]) / 4 - grid[i]);
}

// The magnetic half of a Yee step.
__kernel void yee_step(__global const float *ex, __global const float *ey, __global const float *ez,
                       __global float *hx, __global float *hy, __global float *hz, int side, float rate) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= side - 1 || y >= side - 1 || z >= side - 1)
        return;
    int plane = side * side, i = z * plane + y * side + x;
    hx[i] += rate * (ey[i + plane] - ey[i] - ez[i + side] + ez[i]);
    hy[i] += rate * (ez[i + 1] - ez[i] - ex[i + plane] + ex[i]);
    hz[i] += rate * (ex[i + side] - ex[i] - ey[i + 1] + ey[i]);
}

typedef struct {
    float position[3], velocity[3], mass, age;
    int kind;
} spark;

__kernel void energy_records(__global const spark *sparks, __global float *out) {
    spark s = sparks[get_global_id(0)];
    float speed = s.velocity[0] * s.velocity[0] + s.velocity[1] * s.velocity[1] + s.velocity[2] * s.velocity[2];
    out[get_global_id(0)] = s.mass * (speed / 2 + 9.81f * s.position[2]);
}

__kernel void energy_planes(__global const float *sparks, __global float *out) {
    size_t i = get_global_id(0), n = get_global_size(0);
    float3 velocity = (float3)(sparks[3 * n + i], sparks[4 * n + i], sparks[5 * n + i]);
    out[i] = sparks[6 * n + i] * (dot(velocity, velocity) / 2 + 9.81f * sparks[2 * n + i]);
}

__kernel void coulomb_map(__constant float4 *atoms, __global float *out, int count, float spacing) {
    float x = get_global_id(0) * spacing, y = get_global_id(1) * spacing, sum = 0;
    for (int a = 0; a < count; a++) {
        float dx = x - atoms[a].x, dy = y - atoms[a].y;
        sum += atoms[a].w / sqrt(dx * dx + dy * dy + atoms[a].z * atoms[a].z);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}

double3 lorenz(double3 p) {
    return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z);
}

__kernel void runge_kutta(__global double *states, int steps, double dt) {
    double3 p = vload3(get_global_id(0), states);
    for (int s = 0; s < steps; s++) {
        double3 a = lorenz(p), b = lorenz(p + dt / 2 * a), c = lorenz(p + dt / 2 * b), d = lorenz(p + dt * c);
        p += dt / 6 * (a + 2 * b + 2 * c + d);
    }
    vstore3(p, get_global_id(0), states);
}

// Each triangle gathers its corners.
__kernel void face_normals(__global const float4 *points, __global const int *corners, __global float4 *out) {
    int i = get_global_id(0), near = i / 2;
    float4 a = points[near + corners[3 * i]], b = points[near + corners[3 * i + 1]];
    out[i] = normalize(cross(b - a, points[near + corners[3 * i + 2]] - a));
}
