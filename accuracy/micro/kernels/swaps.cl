// Compare-and-swap on scattered words: alone, beside other operations, and in the loop that adds floats.

__kernel void swaps(volatile __global uint *words, __global uint *out, int mask, int rounds) {
    uint item = get_global_id(0), total = 0;
    for (int round = 0; round < rounds; round++) {
        uint x = (item + round * 1000003u) * 2654435761u;
        volatile __global uint *word = words + ((x ^ x >> 15) * 2246822519u >> 8 & mask);
#if OP == 0
        total += *word;
#elif OP == 1
        atomic_add(word, item);
#elif OP == 2
        total += atomic_add(word, item);
#elif OP == 3
        total += atomic_cmpxchg(word, round, item);
#elif OP == 4
        total += atomic_cmpxchg(word, *word, item);
#else
        uint seen = *word, expected;
        do {
            expected = seen;
            seen = atomic_cmpxchg(word, expected, as_uint(as_float(expected) + 1));
        } while (seen != expected);
#endif
    }
    out[item] = total;
}
