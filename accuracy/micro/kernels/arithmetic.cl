// One chain of dependent operations a work-item: one warp shows the latency, 32 show the rate.
// A step is one operation, or two where y takes part, which stops the compiler from folding the chain.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if OP < 20
typedef float number;
#elif OP < 30
typedef uint number;
#elif OP < 40
typedef ulong number;
#else
typedef double number;
#endif

#define BOTH(operation) x = operation(x, y), y = operation(y, x)
#define ADD(p, q) (p + q)
#define MULTIPLY_ADD(p, q) (p * q + a)
#define SHIFT_XOR(p, q) (p ^ (q >> 3))

#if OP == 0 || OP == 40
#define STEP x = fma(x, a, a)
#elif OP == 1 || OP == 41
#define STEP x = a / x
#elif OP == 2 || OP == 42
#define STEP x = sqrt(x)
#elif OP == 3 || OP == 43
#define STEP x = exp(-x)
#elif OP == 4 || OP == 44
#define STEP x = sin(x)
#elif OP == 5 || OP == 45
#define STEP x = log(x + 2)
#elif OP == 6
#define STEP x = rsqrt(x)
#elif OP == 7
#define STEP x = pow(a, x)
#elif OP == 8
#define STEP x = native_exp(-x)
#elif OP == 9
#define STEP x = native_sin(x)
#elif OP == 10
#define STEP x = as_float((int)x + 0x40000000)
#elif OP == 11
#define STEP x = (float)as_int(x)
#elif OP == 12
#define STEP x = floor(x) + a
#elif OP == 13
#define STEP x = fmin(x + a, y)
#elif OP == 14
#define STEP x = tanh(x)
#elif OP == 15
#define STEP x = x * 0.999 + 0.1 // double constants: two conversions and a double operation
#elif OP == 16
#define STEP x = atan2(a, x)
#elif OP == 20 || OP == 30
#define STEP BOTH(ADD)
#elif OP == 21 || OP == 31
#define STEP BOTH(MULTIPLY_ADD)
#elif OP == 22 || OP == 32
#define STEP x = ~y / x + a
#elif OP == 23
#define STEP x = ~x / a
#elif OP == 24
#define STEP x = ~x / 7
#elif OP == 25
#define STEP BOTH(SHIFT_XOR)
#elif OP == 26
#define STEP x = popcount(x) + y
#elif OP == 27
#define STEP x = mul_hi(x, y) + a
#elif OP == 28
#define STEP x = (int)(x + y) % (int)a
#endif

__kernel void chain(__global float *out, int steps, float seed) {
    number a = (number)seed == 0 ? 14 * seed : seed; // 0.5, or 7 for integers
    number x = 1 + get_local_id(0) % 4, y = 3 + get_local_id(0);
#pragma unroll 1
    for (int i = 0; i < steps; i += UNROLL) {
#pragma unroll
        for (int k = 0; k < UNROLL; k++)
            STEP;
    }
    out[get_global_id(0)] = x + y;
}
