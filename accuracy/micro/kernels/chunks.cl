// Traffic to L2 and DRAM. A buffer is 2^bits chunks, `pitch` words apart; `lanes` neighbouring work-items
// touch the start of one chunk, `gap` words apart. Each has BATCH accesses in flight.
#if BYTES == 4
#define word float
#define TOTAL(v) (v)
#elif BYTES == 8
#define word float2
#define TOTAL(v) (v.x + v.y)
#else
#define word float4
#define TOTAL(v) (v.x + v.y + v.z + v.w)
#endif

#define READ 0
#define WRITE 1
#define COPY 2
#define UPDATE 3

// Each lap visits every chunk once, in an order of its own.
uint shuffled(uint visit, int bits) {
    uint mask = (1u << bits) - 1;
    uint x = visit * 2654435761u & mask;
    x ^= x >> (bits / 2);
    return (x * 2246822519u + (visit >> bits) * 40503u) & mask;
}

__kernel void chunks(__global const word *in, __global word *out, int bits, int pitch, int lanes, int gap,
                     int rounds) {
    uint visit = get_global_id(0) / lanes, visitors = get_global_size(0) / lanes;
    uint within = get_global_id(0) % lanes * gap;
    word sum = 0;
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        uint at[BATCH];
        word value[BATCH];
#pragma unroll
        for (int k = 0; k < BATCH; k++, visit += visitors) {
            at[k] = (RANDOM ? shuffled(visit, bits) : visit & ((1u << bits) - 1)) * pitch + within;
            value[k] = MODE == WRITE ? (word)(1.0f) : MODE == UPDATE ? out[at[k]] + 1 : in[at[k]];
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (MODE == READ)
                sum += value[k];
            else
                out[at[k]] = value[k];
        }
    }
    if (TOTAL(sum) < 0)
        out[0] = sum;
}

// Every group reads the same words in the same order.
__kernel void in_step(__global const word *in, __global word *out, int count) {
    word sum = 0;
#pragma unroll 4
    for (int i = get_local_id(0); i < count; i += 1024)
        sum += in[i];
    if (TOTAL(sum) < 0)
        out[0] = sum;
}
