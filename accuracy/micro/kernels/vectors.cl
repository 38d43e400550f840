// The requests that a vector takes, by its type, by how it is reached and by the components that are used.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if BYTES == 1
#define scalar uchar
#elif BYTES == 2
#define scalar short
#elif BYTES == 4
#define scalar float
#else
#define scalar double
#endif
#define vector JOIN(scalar, WIDTH)

#if FORM == 1
#define pointee scalar
#else
#define pointee vector
#endif

// FORM 0 copies through a pointer to vectors, 1 by vload and vstore, and 2 adds up the components in USED.
__kernel void vectors(__global const pointee *in, __global pointee *out) {
    int i = get_global_id(0);
#if FORM == 0
    out[i] = in[i] + (scalar)1;
#elif FORM == 1
    JOIN(vstore, WIDTH)(JOIN(vload, WIDTH)(i, in) + (scalar)1, i, out);
#else
    vector v = in[i];
    float sum = 0;
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
        if (USED >> k & 1)
            sum += v[k];
    ((__global float *)out)[i] = sum;
#endif
}
