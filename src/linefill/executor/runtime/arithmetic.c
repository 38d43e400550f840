/* What LLVM's code calls for operations that the CPU lacks. A JIT has no libgcc to take them from. */

typedef unsigned __int128 u128;

u128 __udivti3(u128 dividend, u128 divisor) {
    u128 quotient = 0, rest = 0;
    for (int bit = 127; bit >= 0; bit--) {
        int carried = rest >> 127;
        rest = rest << 1 | (dividend >> bit & 1);
        if (carried || rest >= divisor) rest -= divisor, quotient |= (u128)1 << bit;
    }
    return quotient;
}

static u128 magnitude(__int128 value) { return value < 0 ? -(u128)value : (u128)value; }

__int128 __divti3(__int128 dividend, __int128 divisor) {
    u128 quotient = __udivti3(magnitude(dividend), magnitude(divisor));
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}

u128 __umodti3(u128 dividend, u128 divisor) { return dividend - __udivti3(dividend, divisor) * divisor; }

u128 __modti3(__int128 dividend, __int128 divisor) {
    return dividend - (u128)__divti3(dividend, divisor) * divisor;
}
