__constant uchar ALPHABET[64] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

__kernel void base64_table(__global const uchar *in, __global uchar4 *out) {
    int i = get_global_id(0);
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    out[i] = (uchar4)(ALPHABET[bits >> 18], ALPHABET[bits >> 12 & 63], ALPHABET[bits >> 6 & 63], ALPHABET[bits & 63]);
}

uchar letter(uint v) { return v < 26 ? v + 65 : v < 52 ? v + 71 : v < 62 ? v - 4 : v == 62 ? 43 : 47; }

__kernel void base64_computed(__global const uchar *in, __global uchar4 *out) {
    int i = get_global_id(0);
    uint bits = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
    out[i] = (uchar4)(letter(bits >> 18), letter(bits >> 12 & 63), letter(bits >> 6 & 63), letter(bits & 63));
}

// Eighty rounds of mixing over a block of 16 words, in the manner of SHA-1.
__kernel void digest_blocks(__global const uint *blocks, __global uint *out) {
    int i = get_global_id(0);
    uint w[80], a = 1, b = 2, c = 3, d = 4, e = 5;
    for (int t = 0; t < 16; t++)
        w[t] = blocks[16 * i + t];
    for (int t = 16; t < 80; t++)
        w[t] = rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1u);
    for (int t = 0; t < 80; t++) {
        uint next = rotate(a, 5u) + (t < 40 ? bitselect(d, c, b) : b ^ c ^ d) + e + w[t] + 0x5A827999;
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    out[i] = a ^ b ^ c ^ d ^ e;
}

__kernel void blend_bytes(__global const uchar *a, __global const uchar *b, __global uchar *out) {
    int i = get_global_id(0);
    out[i] = hadd(a[i], b[i]);
}

__kernel void blend_sixteen(__global const uchar16 *a, __global const uchar16 *b, __global uchar16 *out) {
    int i = get_global_id(0);
    out[i] = hadd(a[i], b[i]);
}

// Marks where a run of equal keys starts.
__kernel void run_starts(__global const int *keys, __global int *starts) {
    int i = get_global_id(0);
    if (i == 0 || keys[i] / 1000 != keys[i - 1] / 1000)
        starts[keys[i] / 1000] = i;
}

__kernel void sieve(__global uchar *composite, int n) {
    int factor = get_global_id(1) + 2;
    for (int k = factor * (factor + (int)get_global_id(0)); k < n; k += factor * (int)get_global_size(0))
        composite[k] = 1;
}

// One item of the knapsack problem.
__kernel void knapsack_row(__global const int *before, __global int *after, int weight, int worth) {
    int room = get_global_id(0);
    after[room] = room < weight ? before[room] : max(before[room], before[room - weight] + worth);
}

// Each work-item sorts 24 values of its own.
__kernel void insertion_sort(__global const float *in, __global float *out) {
    int i = get_global_id(0), n = get_global_size(0);
    float own[24];
    for (int k = 0; k < 24; k++) {
        float value = in[k * n + i];
        int j = k;
        for (; j > 0 && own[j - 1] > value; j--)
            own[j] = own[j - 1];
        own[j] = value;
    }
    for (int k = 0; k < 24; k++)
        out[k * n + i] = own[k];
}

__kernel void pointer_jump(__global const int2 *links, __global int2 *out) {
    int2 own = links[get_global_id(0)], next = links[own.x];
    out[get_global_id(0)] = (int2)(next.x, own.y + next.y);
}
