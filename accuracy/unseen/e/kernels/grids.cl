// Stencils, and arithmetic at each point.

__kernel void box27(__global const float *in, __global float *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1)
        return;
    float sum = 0;
    for (int k = -1; k <= 1; k++)
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
                sum += in[((z + k) * n + y + j) * n + x + i] / (1 << (abs(i) + abs(j) + abs(k)));
    out[(z * n + y) * n + x] = sum;
}

// Gray-Scott reaction and diffusion on a torus.
__kernel void react(__global const double2 *in, __global double2 *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    double2 c = in[y * width + x];
    double2 around = in[y * width + (x + 1) % width] + in[y * width + (x + width - 1) % width]
                   + in[(y + 1) % height * width + x] + in[(y + height - 1) % height * width + x] - 4 * c;
    double r = c.x * c.y * c.y;
    out[y * width + x] = c + (double2)(0.2 * around.x - r + 0.04 * (1 - c.x), 0.1 * around.y + r - 0.1 * c.y);
}

__kernel void erode_global(__global const ushort *in, __global ushort *out, int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    ushort least = USHRT_MAX;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++)
            if (i * i + j * j <= radius * radius)
                least = min(least, in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)]);
    out[y * width + x] = least;
}

__kernel void erode_local(__global const ushort *in, __global ushort *out, int width, int height, int radius)
{
    __local ushort tile[32][32];
    int lx = get_local_id(0), ly = get_local_id(1), side = 16 + 2 * radius;
    int x0 = get_group_id(0) * 16 - radius, y0 = get_group_id(1) * 16 - radius;
    for (int j = ly; j < side; j += 16)
        for (int i = lx; i < side; i += 16)
            tile[j][i] = in[clamp(y0 + j, 0, height - 1) * width + clamp(x0 + i, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    ushort least = USHRT_MAX;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++)
            if (i * i + j * j <= radius * radius)
                least = min(least, tile[ly + radius + j][lx + radius + i]);
    out[get_global_id(1) * width + get_global_id(0)] = least;
}

// Bilinear prolongation in a multigrid solver.
__kernel void prolong(__global const float *coarse, __global float *fine, int n)
{
    int x = get_global_id(0), y = get_global_id(1), pitch = n / 2 + 1;
    __global const float *c = coarse + y / 2 * pitch + x / 2;
    float change;
    if (x % 2 == 0 && y % 2 == 0)
        change = c[0];
    else if (y % 2 == 0)
        change = 0.5f * (c[0] + c[1]);
    else if (x % 2 == 0)
        change = 0.5f * (c[0] + c[pitch]);
    else
        change = 0.25f * (c[0] + c[1] + c[pitch] + c[pitch + 1]);
    fine[y * n + x] += change;
}

// Solves Kepler's equation by Newton's method.
__kernel void kepler(__global const double *anomaly, __global const double *shape, __global double2 *out)
{
    int i = get_global_id(0);
    double m = 4 * anomaly[i] - 2, e = 0.9 * (shape[i] - 0.5), angle = m;
    for (int round = 0; round < 30; round++) {
        double change = (angle - e * sin(angle) - m) / (1 - e * cos(angle));
        angle -= change;
        if (fabs(change) < 1e-10)
            break;
    }
    out[i] = (double2)(cos(angle) - e, sqrt(1 - e * e) * sin(angle));
}

// Each element has one of five activation functions.
__kernel void activate(__global const float *in, __global const uchar *kinds, __global float *out)
{
    int i = get_global_id(0);
    float x = 4 * in[i] - 4;
    switch (kinds[i]) {
    case 0: x = fmax(x, 0.0f); break;
    case 1: x = tanh(x); break;
    case 2: x = 0.5f * x * (1 + erf(x * M_SQRT1_2_F)); break;
    case 3: x = log1p(exp(x)); break;
    default: x = x / (1 + exp(-x));
    }
    out[i] = x;
}

// Counts the edges of a polygon that a ray from each point crosses.
__kernel void inside_polygon(__global const float2 *points, __constant float2 *corners, __global char *out, int n)
{
    float2 p = points[get_global_id(0)];
    bool inside = false;
    for (int i = 0, j = n - 1; i < n; j = i++) {
        float2 a = corners[i], b = corners[j];
        if ((a.y > p.y) != (b.y > p.y) && p.x < (b.x - a.x) * (p.y - a.y) / (b.y - a.y) + a.x)
            inside = !inside;
    }
    out[get_global_id(0)] = inside;
}
