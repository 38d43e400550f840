// Loops over a private array whose bounds depend on an outer loop's counter.
// FORM 0 is a Cholesky factorisation, 1 an LU factorisation, 2 a bubble sort and 3 a forward substitution.
__kernel void triangles(__global const float *in, __global float *out) {
    int id = get_global_id(0), count = get_global_size(0);
    float m[WORDS];
#pragma unroll
    for (int i = 0; i < WORDS; i++)
        m[i] = in[i * count + id];
    for (int j = 0; j < N; j++) {
#if FORM == 0
        for (int k = 0; k < j; k++)
            m[j * N + j] -= m[j * N + k] * m[j * N + k];
        m[j * N + j] = sqrt(fabs(m[j * N + j]));
        for (int i = j + 1; i < N; i++) {
            for (int k = 0; k < j; k++)
                m[i * N + j] -= m[i * N + k] * m[j * N + k];
            m[i * N + j] /= m[j * N + j];
        }
#elif FORM == 1
        for (int i = j + 1; i < N; i++) {
            m[i * N + j] /= m[j * N + j];
            for (int k = j + 1; k < N; k++)
                m[i * N + k] -= m[i * N + j] * m[j * N + k];
        }
#elif FORM == 2
        for (int k = 0; k < N - 1 - j; k++) {
            float least = fmin(m[k], m[k + 1]);
            m[k + 1] = fmax(m[k], m[k + 1]);
            m[k] = least;
        }
#else
        for (int k = 0; k < j; k++)
            m[j] -= m[k] * in[j * N + k];
#endif
    }
#pragma unroll
    for (int i = 0; i < WORDS; i++)
        out[i * count + id] = m[i];
}
