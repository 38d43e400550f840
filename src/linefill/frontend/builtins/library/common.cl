/* Common functions. */

real min(real x, real y) { return LIBM(fmin, x, y); }
real max(real x, real y) { return LIBM(fmax, x, y); }
real clamp(real x, real low, real high) { return LIBM(fmin, LIBM(fmax, x, low), high); }
real degrees(real angle) { return angle * (180 / M_PI); }
real radians(real angle) { return angle * (M_PI / 180); }
real mix(real x, real y, real share) { return x + (y - x) * share; }
real step(real edge, real x) { return x < edge ? 0 : 1; }
real sign(real x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }

real smoothstep(real from, real to, real x) {
    real t = LIBM(fmin, LIBM(fmax, (x - from) / (to - from), 0), 1);
    return t * t * (3 - 2 * t);
}
