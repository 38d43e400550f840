/* Integer functions, with those of cl_khr_extended_bit_ops. */

/* Holds any product of two 64-bit integers, plus a third. */
typedef _BitInt(128) signed_product;
typedef unsigned _BitInt(128) unsigned_product;
#define WIDEN(x) \
    __builtin_choose_expr(sizeof(x) == 8, \
        __builtin_choose_expr(IS_SIGNED(__typeof__(x)), (signed_product)(x), (unsigned_product)(x)), \
        __builtin_choose_expr(IS_SIGNED(__typeof__(x)), (long)(x), (ulong)(x)))

static integer saturated(signed_product x) {
    return x > GREATEST(integer) ? GREATEST(integer) : x < LEAST(integer) ? LEAST(integer) : (integer)x;
}

ubits abs(integer x) { return x < 0 ? -(ubits)x : x; }
ubits abs_diff(integer x, integer y) { return x > y ? (ubits)x - (ubits)y : (ubits)y - (ubits)x; }
integer add_sat(integer x, integer y) { return saturated((signed_product)x + y); }
integer sub_sat(integer x, integer y) { return saturated((signed_product)x - y); }
integer hadd(integer x, integer y) { return (x >> 1) + (y >> 1) + (x & y & 1); }
integer rhadd(integer x, integer y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }
integer min(integer x, integer y) { return MIN(x, y); }
integer max(integer x, integer y) { return MAX(x, y); }
integer clamp(integer x, integer low, integer high) { return MIN(MAX(x, low), high); }

integer clz(integer x) { return __builtin_clzg((ubits)x, BITS(integer)); }
integer ctz(integer x) { return __builtin_ctzg((ubits)x, BITS(integer)); }
integer popcount(integer x) { return __builtin_popcountg((ubits)x); }

integer mul_hi(integer x, integer y) { return WIDEN(x) * WIDEN(y) >> BITS(integer); }
integer mad_hi(integer x, integer y, integer z) {
    return (integer)(WIDEN(x) * WIDEN(y) >> BITS(integer)) + z;
}

integer mad_sat(integer x, integer y, integer z) {
    __auto_type exact = WIDEN(x) * WIDEN(y) + WIDEN(z);
    return exact > GREATEST(integer) ? GREATEST(integer) : saturated(exact);
}

/* Operands past 24 bits give an implementation-defined result. GPUs differ; this is the full product. */
integer mul24(integer x, integer y) { return x * y; }
integer mad24(integer x, integer y, integer z) { return x * y + z; }

integer rotate(integer x, integer by) {
    int mask = BITS(integer) - 1;
    return (ubits)x << (by & mask) | (ubits)x >> (-by & mask);
}

short upsample(char high, uchar low) { return (uint)high << 8 | low; }
ushort upsample(uchar high, uchar low) { return (uint)high << 8 | low; }
int upsample(short high, ushort low) { return (uint)high << 16 | low; }
uint upsample(ushort high, ushort low) { return (uint)high << 16 | low; }
long upsample(int high, uint low) { return (ulong)high << 32 | low; }
ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }

integer bit_reverse(integer x) { return __builtin_bitreverse64(x) >> (64 - BITS(integer)); }

integer bitfield_insert(integer base, integer insert, uint offset, uint count) {
    ulong mask = count ? ~0UL >> (64 - count) << offset : 0;
    return (base & ~mask) | ((ulong)insert << offset & mask);
}

sbits bitfield_extract_signed(integer base, uint offset, uint count) {
    return count ? (long)((ulong)base << (64 - offset - count)) >> (64 - count) : 0;
}

ubits bitfield_extract_unsigned(integer base, uint offset, uint count) {
    return count ? (ulong)base << (64 - offset - count) >> (64 - count) : 0;
}
