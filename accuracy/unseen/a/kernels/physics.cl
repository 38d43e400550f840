#pragma OPENCL EXTENSION cl_khr_fp64 : enable

float3 pull(float4 own, float4 other) {
    float3 d = other.xyz - own.xyz;
    float inverse = rsqrt(dot(d, d) + 0.01f);
    return d * (other.w * inverse * inverse * inverse);
}

__kernel void nbody_direct(__global const float4 *bodies, __global float4 *out, int n) {
    float4 own = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int j = 0; j < n; j++)
        sum += pull(own, bodies[j]);
    out[get_global_id(0)] = (float4)(sum, 0);
}

__kernel void nbody_tiled(__global const float4 *bodies, __global float4 *out, int n) {
    __local float4 tile[128];
    float4 own = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int base = 0; base < n; base += 128) {
        tile[get_local_id(0)] = bodies[base + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < 128; j++)
            sum += pull(own, tile[j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = (float4)(sum, 0);
}

__kernel void heat_points(__global const double *in, __global double *out, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * n + y) * n + x;
    if (min(min(x, y), z) > 0 && max(max(x, y), z) < n - 1)
        out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

__kernel void heat_marching(__global const double *in, __global double *out, int n) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (min(x, y) == 0 || max(x, y) == n - 1)
        return;
    double below = in[i], own = in[i + n * n];
    for (int z = 1; z < n - 1; z++) {
        i += n * n;
        double above = in[i + n * n];
        out[i] = 0.4 * own + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above);
        below = own;
        own = above;
    }
}

// One D2Q9 lattice-Boltzmann step on a periodic grid, with a cell's nine values together or in nine planes.
__constant int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

void collide_and_stream(__global const float *in, __global float *out, int n, int cell_pitch, int plane_pitch) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, u = 0, v = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = in[(y * n + x) * cell_pitch + q * plane_pitch];
        density += f[q];
        u += east[q] * f[q];
        v += north[q] * f[q];
    }
    u /= density;
    v /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3 * (east[q] * u + north[q] * v), weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36;
        float rest = weight * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
        int to = ((y + north[q]) & (n - 1)) * n + ((x + east[q]) & (n - 1));
        out[to * cell_pitch + q * plane_pitch] = f[q] + 1.2f * (rest - f[q]);
    }
}

__kernel void lattice_records(__global const float *in, __global float *out, int n) {
    collide_and_stream(in, out, n, 9, 1);
}

__kernel void lattice_planes(__global const float *in, __global float *out, int n) {
    collide_and_stream(in, out, n, 1, n * n);
}
