#if WIDTH == 4
typedef float4 T;
#else
typedef float T;
#endif

// Each work-item adds a block of its own.
__kernel void blocked(__global const T *a, __global const T *b, __global T *sum, int each) {
    int first = get_global_id(0) * each;
    for (int i = first; i < first + each; i++)
        sum[i] = a[i] + b[i];
}

// On each trip, neighbouring work-items add neighbouring elements.
__kernel void interleaved(__global const T *a, __global const T *b, __global T *sum, int each) {
    int i = get_global_id(0), all = get_global_size(0);
    for (int trip = 0; trip < each; trip++, i += all)
        sum[i] = a[i] + b[i];
}
