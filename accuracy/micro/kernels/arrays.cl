// Whether a private array stays in registers, which takes its loops unrolled whole.
// FORM 0 has plain loops of OPERATIONS each, 1 has a nest, and 2 has them inside a loop of unknown length.
__kernel void unrolled_array(__global const float *in, __global float *out, int rounds) {
    int i = get_global_id(0), n = get_global_size(0);
    float own[WORDS], sum = 0;
    for (int k = 0; k < WORDS; k++)
        own[k] = in[k * n + i];
#if FORM == 1
    for (int k = 0; k < WORDS; k++)
        for (int j = 0; j < WORDS; j++)
            own[k] = fma(own[k], own[j], 0.5f);
#endif
    for (int round = 0; round < (FORM == 2 ? rounds : 1); round++)
        for (int k = 0; k < WORDS; k++) {
#pragma unroll
            for (int j = 0; j < OPERATIONS; j++)
                sum = fma(sum, own[k], own[WORDS - 1 - k]);
        }
    out[i] = sum;
}
