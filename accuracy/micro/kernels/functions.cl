// One built-in, `steps` times over on changing arguments: the instructions counted tell its cost.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define V3 ((float3)(x, y, z))
#define SUM3(v) sum3(v)
float sum3(float3 v) { return v.x + v.y + v.z; }
float both(float x) { float c, s = sincos(x, &c); return s + c; }

#if FUNCTION == 0
#define VALUE x
#elif FUNCTION == 1
#define VALUE length(V3)
#elif FUNCTION == 2
#define VALUE fast_length(V3)
#elif FUNCTION == 3
#define VALUE SUM3(normalize(V3))
#elif FUNCTION == 4
#define VALUE SUM3(fast_normalize(V3))
#elif FUNCTION == 5
#define VALUE distance(V3, (float3)(a))
#elif FUNCTION == 6
#define VALUE length((float2)(x, y))
#elif FUNCTION == 7
#define VALUE hypot(x, y)
#elif FUNCTION == 8
#define VALUE cos(x)
#elif FUNCTION == 9
#define VALUE tan(x)
#elif FUNCTION == 10
#define VALUE both(x)
#elif FUNCTION == 11
#define VALUE asin(x - 1)
#elif FUNCTION == 12
#define VALUE atan(x)
#elif FUNCTION == 13
#define VALUE atan2(x, y)
#elif FUNCTION == 14
#define VALUE fmod(9 * x, y)
#elif FUNCTION == 15
#define VALUE erf(x)
#elif FUNCTION == 16
#define VALUE erfc(x)
#elif FUNCTION == 17
#define VALUE exp2(x)
#elif FUNCTION == 18
#define VALUE log2(x)
#elif FUNCTION == 19
#define VALUE log10(x)
#elif FUNCTION == 20
#define VALUE pow(x, y)
#elif FUNCTION == 21
#define VALUE pow(x, 2.0f)
#elif FUNCTION == 22
#define VALUE pow(x, 2.2f)
#elif FUNCTION == 23
#define VALUE powr(x, y)
#elif FUNCTION == 24
#define VALUE pown(x, 3)
#elif FUNCTION == 25
#define VALUE tanh(x)
#elif FUNCTION == 26
#define VALUE sinh(x)
#elif FUNCTION == 27
#define VALUE cbrt(x)
#elif FUNCTION == 28
#define VALUE round(x)
#elif FUNCTION == 29
#define VALUE smoothstep(y, z, x)
#elif FUNCTION == 30
#define VALUE x / y
#elif FUNCTION == 31
#define VALUE x / a
#elif FUNCTION == 32
#define VALUE x / 3.0f
#elif FUNCTION == 33
#define VALUE 1 / x
#elif FUNCTION == 34
#define VALUE native_divide(x, y)
#elif FUNCTION == 35
#define VALUE native_sqrt(x)
#elif FUNCTION == 36
#define VALUE native_rsqrt(x)
#elif FUNCTION == 37
#define VALUE native_log(x)
#elif FUNCTION == 38
#define VALUE native_recip(x)
#elif FUNCTION == 39
#define VALUE native_powr(x, y)
#elif FUNCTION == 40
#define VALUE sqrt(x)
#elif FUNCTION == 41
#define VALUE exp(x)
#elif FUNCTION == 42
#define VALUE log(x)
#elif FUNCTION == 43
#define VALUE sin(x)
#elif FUNCTION == 44
#define VALUE as_float((uint)convert_uchar_sat(x))
#elif FUNCTION == 45
#define VALUE as_float(convert_int_rte(x))
#elif FUNCTION == 46
#define VALUE (float)(as_uint(x) & 255)
#elif FUNCTION == 47
#define VALUE as_float(mul24(as_int(x), as_int(y)))
#elif FUNCTION == 48
#define VALUE as_float(as_int(x) / as_int(a))
#elif FUNCTION == 49
#define VALUE as_float(as_uint(x) % as_uint(a))
#elif FUNCTION == 50
#define VALUE as_float(as_int(x) % 1000)
#elif FUNCTION == 51
#define VALUE as_float(as_int(x) / 8)
#elif FUNCTION == 52
#define VALUE pow((double)x, (double)y)
#elif FUNCTION == 53
#define VALUE exp((double)x)
#elif FUNCTION == 54
#define VALUE log((double)x)
#elif FUNCTION == 55
#define VALUE sin((double)x)
#elif FUNCTION == 56
#define VALUE sqrt((double)x)
#elif FUNCTION == 57
#define VALUE (double)x / (y + 0.1)
#elif FUNCTION == 58
#define VALUE log1p(x)
#elif FUNCTION == 59
#define VALUE sign(x)
#endif

__kernel void functions(__global const float *in, __global float *out, int steps, float a) {
    int i = get_global_id(0);
    float x = in[i], y = in[i + 1], z = in[i + 2], sum = 0;
#pragma unroll 1
    for (int k = 0; k < steps; k++, x += a, y += a, z += a)
        sum += VALUE;
    out[i] = sum + x + y + z;
}
