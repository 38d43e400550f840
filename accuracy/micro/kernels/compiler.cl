// What the driver's compiler makes of common forms: the requests and instructions counted tell.
#if FORM == 1 || FORM == 3 || FORM == 13
#define RESTRICT restrict
#else
#define RESTRICT
#endif

typedef struct { float x, y, z, w; } Plain;
typedef struct __attribute__((aligned(16))) { float x, y, z, w; } Aligned;

__kernel void forms(__global const float *RESTRICT in, __global float *RESTRICT out, int n) {
    int i = get_global_id(0), size = get_global_size(0), me = get_local_id(0);
    float sum = 0;
#if FORM == 0 || FORM == 1 // four neighbours
    sum = in[4 * i] + in[4 * i + 1] + in[4 * i + 2] + in[4 * i + 3];
#elif FORM == 2 || FORM == 3 // a sum kept in memory
    for (int k = 0; k < n; k++)
        out[i] += in[k * size + i] * in[0];
    return;
#elif FORM == 4
    float4 v = vload4(i, in);
    vstore4(v + 1, i, out);
    return;
#elif FORM == 5
    Plain p = ((__global const Plain *)in)[i];
    sum = p.x + p.y + p.z + p.w;
#elif FORM == 6
    Aligned p = ((__global const Aligned *)in)[i];
    sum = p.x + p.y + p.z + p.w;
#elif FORM == 7 // part of a vector
    float4 v = ((__global const float4 *)in)[i];
    sum = v.x + v.z;
#elif FORM == 8
    float4 v = ((__global const float4 *)in)[i];
    sum = v.x + v.y + v.z;
#elif FORM == 9
    float8 v = ((__global const float8 *)in)[i];
    sum = dot(v.lo, v.hi);
#elif FORM == 10 // a counted loop
    for (int k = 0; k < TRIPS; k++)
        sum += in[k * 32 + i];
#elif FORM == 11 // a loop with an exit
    for (int k = 0; k < n; k++) {
        float v = in[k * size + i];
        if (v < 0)
            break;
        sum += v;
    }
#elif FORM == 12 || FORM == 13 // loads between stores
    for (int k = 0; k < n; k++)
        out[k * size + i] = 2 * in[k * size + i];
    return;
#elif FORM == 14 // neighbours in local memory: from an aligned start, from any start, and in a loop
    __local float tile[1100];
    for (int k = me; k < 1100; k += 256)
        tile[k] = in[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = tile[4 * me] + tile[4 * me + 1] + tile[4 * me + 2] + tile[4 * me + 3];
    sum += tile[me + 8] * tile[me + 9] * tile[me + 10] * tile[me + 11];
    for (int k = 0; k < n; k++)
        sum += tile[k];
#elif FORM == 15 // loads under conditions
    for (int k = 0; k < n; k++)
        if ((me + k) % 3)
            sum += in[k * size + i];
#elif FORM == 16 // a loop with a longer body
    for (int k = 0; k < n; k++) {
        float v = in[k * size + i];
        sum += exp(v) * sqrt(v) / (v + log(v + 1));
    }
#elif FORM == 17 // bytes
    __global const uchar *bytes = (__global const uchar *)in;
    sum = bytes[4 * i] + bytes[4 * i + 1] + bytes[4 * i + 2] + bytes[4 * i + 3];
#elif FORM == 18 // a window with clamped edges
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += in[clamp(i / 256 + dy, 0, n) * 256 + clamp(me + dx, 0, 255)];
#elif FORM == 19 // the two sides of a branch
    if (me & 1)
        sum = in[i] * 2;
    else
        sum = in[i + size] + 1;
#elif FORM == 20 // members of a vector, read and written one by one
    __global const float4 *from = (__global const float4 *)in;
    __global float4 *to = (__global float4 *)out;
    to[i].x = from[i].x + from[i].y;
    to[i].y = from[i].z;
    return;
#elif FORM == 21 || FORM == 22 // a body of TRIPS operations, run n times or 24
    for (int k = 0; k < (FORM == 21 ? n : 24); k++) {
        float v = in[k * size + i];
#pragma unroll
        for (int j = 0; j < TRIPS; j++)
            sum = fma(sum, v, v);
    }
#elif FORM == 23 // a grid-stride loop, with a size_t step
    for (int k = i; k < n * size; k += get_global_size(0))
        sum += in[k];
#elif FORM == 24 // and with an int step
    for (int k = i; k < n * size; k += size)
        sum += in[k];
#elif FORM == 25 // bounds and indices from memory
    for (int k = in[i], end = n * in[i + 1]; k < end; k++)
        sum += in[(int)in[k * size + i] + i];
#elif FORM == 26 // nested loops
    for (int y = 0; y < n / 8; y++)
        for (int x = 0; x < n / 8; x++)
            sum += in[y * size + i + x];
#endif
    out[i] = sum;
}
