/* Relational functions and shuffles. OpenCL's operators already give 1 for a scalar and -1 for a vector. */

truthN isequal(realN x, realN y) { return x == y; }
truthN isnotequal(realN x, realN y) { return x != y; }
truthN isgreater(realN x, realN y) { return x > y; }
truthN isgreaterequal(realN x, realN y) { return x >= y; }
truthN isless(realN x, realN y) { return x < y; }
truthN islessequal(realN x, realN y) { return x <= y; }
truthN islessgreater(realN x, realN y) { return x < y || x > y; }
truthN isordered(realN x, realN y) { return x == x && y == y; }
truthN isunordered(realN x, realN y) { return x != x || y != y; }
truthN isnan(realN x) { return x != x; }
truthN isinf(realN x) { return __builtin_elementwise_abs(x) == (real)INFINITY; }
truthN isfinite(realN x) { return __builtin_elementwise_abs(x) < (real)INFINITY; }
truthN signbit(realN x) { return AS(sbitsN, x) < (sbits)0; }

truthN isnormal(realN x) {
    real least = sizeof(real) == 2 ? HALF_MIN : sizeof(real) == 4 ? FLT_MIN : DBL_MIN;
    return __builtin_elementwise_abs(x) >= least && __builtin_elementwise_abs(x) < (real)INFINITY;
}

static int count_negative(integerN x) {
    int count = 0;
    for (int i = 0; i < N; i++) count += COMPONENT(sbits, x, i) < 0;
    return count;
}

int any(integerN x) { return count_negative(x) > 0; }
int all(integerN x) { return count_negative(x) == N; }

anyN bitselect(anyN a, anyN b, anyN mask) {
    return AS(anyN, (ubitsN)((AS(ubitsN, a) & ~AS(ubitsN, mask)) | (AS(ubitsN, b) & AS(ubitsN, mask))));
}

/* The operator tests a scalar against zero, and the top bit of each component of a vector. */
anyN select(anyN a, anyN b, otherN choice) { return AS(sbitsN, choice) ? b : a; }

anyM shuffle(anyN x, otherM mask) {
    anyM chosen;
    for (int i = 0; i < M; i++) chosen[i] = x[mask[i] & (N - 1)];
    return chosen;
}

anyM shuffle2(anyN x, anyN y, otherM mask) {
    anyM chosen;
    for (int i = 0; i < M; i++) chosen[i] = (mask[i] & N ? y : x)[mask[i] & (N - 1)];
    return chosen;
}
