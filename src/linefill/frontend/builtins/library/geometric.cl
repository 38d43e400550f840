/* Geometric functions. */

real dot(realN a, realN b) {
    real sum = COMPONENT(real, a, 0) * COMPONENT(real, b, 0);
    for (int i = 1; i < N; i++) sum += COMPONENT(real, a, i) * COMPONENT(real, b, i);
    return sum;
}

real3 cross(real3 a, real3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
real4 cross(real4 a, real4 b) { return (real4)(a.yzx * b.zxy - a.zxy * b.yzx, 0); }

static double sum_of_squares(realN v, double scale) {
    double sum = 0;
    for (int i = 0; i < N; i++) {
        double x = COMPONENT(real, v, i) * scale;
        sum += x * x;
    }
    return sum;
}

/* A power of two that keeps the squares in range. Those of float and half always are. */
static double safe_scale(realN v) {
    if (sizeof(real) < 8) return 1;
    double sum = sum_of_squares(v, 1);
    return sum > 0x1p900 ? 0x1p-600 : sum < 0x1p-900 ? 0x1p600 : 1;
}

static real norm(realN v) {
    double scale = safe_scale(v);
    return __builtin_sqrt(sum_of_squares(v, scale)) / scale;
}

real length(realN v) { return norm(v); }
real distance(realN a, realN b) { return norm(a - b); }

realN normalize(realN v) {
    double scale = safe_scale(v), sum = sum_of_squares(v, scale);
    if (sum == 0) return v;
    if (__builtin_isinf(sum)) {
        for (int i = 0; i < N; i++) {
            real x = COMPONENT(real, v, i);
            COMPONENT(real, v, i) = LIBM(copysign, (real)(__builtin_isinf(x) != 0), x);
        }
        sum = sum_of_squares(v, scale = 1);
    }
    /* Scaling up comes before the division and scaling down after it, so that small components survive. */
    for (int i = 0; i < N; i++)
        COMPONENT(real, v, i) = COMPONENT(real, v, i) * MAX(scale, 1) / __builtin_sqrt(sum) * MIN(scale, 1);
    return v;
}
