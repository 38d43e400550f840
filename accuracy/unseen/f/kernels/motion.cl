// The Boris step for charged particles in a uniform magnetic field and an electric field on a line.
float3 boris(float3 v, float field, float dt) {
    float3 kick = (float3)(0.5f * dt * field, 0.0f, 0.0f), t = (float3)(0.1f, 0.2f, 0.9f) * dt;
    v += kick;
    v += cross(v + cross(v, t), 2.0f * t / (1.0f + dot(t, t)));
    return v + kick;
}

float field_at(__global const float *field, int cells, float x) {
    float place = (x - floor(x)) * (cells - 1);
    int cell = min((int)place, cells - 2);
    return mix(field[cell], field[cell + 1], place - cell);
}

__kernel void boris_records(__global float *particles, __global const float *field, int cells, float dt) {
    __global float *p = particles + 6 * get_global_id(0);
    float3 x = vload3(0, p), v = boris(vload3(1, p), field_at(field, cells, x.x), dt);
    vstore3(x + v * dt, 0, p);
    vstore3(v, 1, p);
}

__kernel void boris_planes(__global float *p, __global const float *field, int cells, float dt) {
    int i = get_global_id(0), n = get_global_size(0);
    float3 x = (float3)(p[i], p[n + i], p[2 * n + i]);
    float3 v = boris((float3)(p[3 * n + i], p[4 * n + i], p[5 * n + i]), field_at(field, cells, x.x), dt);
    x += v * dt;
    p[i] = x.x;
    p[n + i] = x.y;
    p[2 * n + i] = x.z;
    p[3 * n + i] = v.x;
    p[4 * n + i] = v.y;
    p[5 * n + i] = v.z;
}

// A Lax-Friedrichs step of the shallow-water equations, on a grid that wraps.
float3 flux_x(float3 q) { return (float3)(q.y, q.y * q.y / q.x + 4.905f * q.x * q.x, q.y * q.z / q.x); }
float3 flux_y(float3 q) { return (float3)(q.z, q.y * q.z / q.x, q.z * q.z / q.x + 4.905f * q.x * q.x); }

__kernel void shallow_water(__global const float *h, __global const float *hu, __global const float *hv,
                            __global float *next_h, __global float *next_hu, __global float *next_hv, int n, float ratio) {
    int x = get_global_id(0), y = get_global_id(1);
    int w = y * n + (x + n - 1) % n, e = y * n + (x + 1) % n;
    int s = (y + n - 1) % n * n + x, t = (y + 1) % n * n + x;
    float3 west = (float3)(h[w], hu[w], hv[w]), east = (float3)(h[e], hu[e], hv[e]);
    float3 south = (float3)(h[s], hu[s], hv[s]), north = (float3)(h[t], hu[t], hv[t]);
    float3 q = 0.25f * (west + east + south + north)
             - 0.5f * ratio * (flux_x(east) - flux_x(west) + flux_y(north) - flux_y(south));
    next_h[y * n + x] = q.x;
    next_hu[y * n + x] = q.y;
    next_hv[y * n + x] = q.z;
}

// Carries smoke along a flow, by looking back along the velocity.
__kernel void advect_smoke(__global const float4 *velocity, __global const float *in, __global float *out, int n, float dt) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), at = (z * n + y) * n + x;
    float3 from = clamp((float3)(x, y, z) - dt * velocity[at].xyz, 0.0f, n - 1.001f);
    int3 cell = convert_int3(from);
    float3 t = from - convert_float3(cell);
    __global const float *p = in + (cell.z * n + cell.y) * n + cell.x, *q = p + n * n;
    float below = mix(mix(p[0], p[1], t.x), mix(p[n], p[n + 1], t.x), t.y);
    float above = mix(mix(q[0], q[1], t.x), mix(q[n], q[n + 1], t.x), t.y);
    out[at] = mix(below, above, t.z);
}

// A Metropolis sweep over one colour of an Ising lattice. Spins are 0 or 1.
__kernel void ising_sweep(__global char *spins, __global uint *seeds, int n, int colour, float beta) {
    int y = get_global_id(1), x = 2 * get_global_id(0) + ((y + colour) & 1);
    int id = y * (n / 2) + get_global_id(0), last = n - 1;
    int around = spins[y * n + ((x + 1) & last)] + spins[y * n + ((x - 1) & last)]
               + spins[((y + 1) & last) * n + x] + spins[((y - 1) & last) * n + x];
    int spin = spins[y * n + x];
    uint seed = seeds[id] * 1664525u + 1013904223u;
    seeds[id] = seed;
    float cost = 2.0f * (2 * spin - 1) * (2 * around - 4);
    if (cost <= 0.0f || (seed >> 8) / 16777216.0f < exp(-beta * cost))
        spins[y * n + x] = 1 - spin;
}
