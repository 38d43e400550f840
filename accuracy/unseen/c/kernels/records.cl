#ifndef BY_DAY
#define BY_DAY 0
#endif

__kernel void hamming_match(__global const uint *queries, __global const uint *known, __global int *out, int count) {
    int i = get_global_id(0), best = 257, found = 0;
    uint own[8];
    for (int w = 0; w < 8; w++)
        own[w] = queries[8 * i + w];
    for (int k = 0; k < count; k++) {
        int distance = 0;
        for (int w = 0; w < 8; w++)
            distance += popcount(own[w] ^ known[8 * k + w]);
        if (distance < best) {
            best = distance;
            found = k;
        }
    }
    out[i] = found;
}

__kernel void bloom_insert(__global const uint *keys, __global uint *bits, uint mask) {
    ulong hash = keys[get_global_id(0)] * 0x9E3779B97F4A7C15ul;
    for (int k = 0; k < 3; k++) {
        hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9ul;
        uint bit = hash >> 32 & mask;
        atomic_or(&bits[bit / 32], 1u << bit % 32);
    }
}

// Each work-item runs an automaton over its own piece of text, read by bytes or by vectors.
__kernel void automaton_bytes(__global const uchar *text, __global const uchar *next, __global int *out, int piece) {
    int i = get_global_id(0), state = 0, matches = 0;
    for (int k = 0; k < piece; k++) {
        state = next[state * 32 + text[i * piece + k]];
        matches += state == 1;
    }
    out[i] = matches;
}

__kernel void automaton_vectors(__global const uint4 *text, __global const uchar *next, __global int *out,
                                int piece) {
    int i = get_global_id(0), state = 0, matches = 0;
    for (int k = 0; k < piece / 16; k++) {
        uint4 loaded = text[i * (piece / 16) + k];
        uint words[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
        for (int b = 0; b < 16; b++) {
            state = next[state * 32 + (words[b / 4] >> 8 * (b % 4) & 255)];
            matches += state == 1;
        }
    }
    out[i] = matches;
}

__kernel void collatz(__global uint *out) {
    ulong value = get_global_id(0) + 1;
    uint steps = 0;
    while (value != 1) {
        value = value & 1 ? 3 * value + 1 : value / 2;
        steps++;
    }
    out[get_global_id(0)] = steps;
}

// A group sorts its keys by counting the smaller ones.
__kernel void rank_sort(__global const uint *in, __global uint *out) {
    __local uint keys[192];
    int me = get_local_id(0), rank = 0;
    uint own = keys[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < get_local_size(0); k++)
        rank += keys[k] < own || (keys[k] == own && k < me);
    out[get_group_id(0) * get_local_size(0) + rank] = own;
}

// The largest key, with an atomic from every work-item or from every group.
__kernel void largest_global(__global const int *keys, __global int *out) {
    atomic_max(out, keys[get_global_id(0)]);
}

__kernel void largest_local(__global const int *keys, __global int *out) {
    __local int most;
    if (get_local_id(0) == 0)
        most = INT_MIN;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(&most, keys[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_max(out, most);
}

// Random walks over a graph whose nodes have one to eight neighbours.
__kernel void random_walks(__global const uchar *degrees, __global const int *neighbours, __global int *out,
                           int steps) {
    uint node = get_global_id(0), seed = node * 747796405u + 1;
    for (int s = 0; s < steps; s++) {
        seed = seed * 1664525u + 1013904223u;
        node = neighbours[node * 8 + (seed >> 16) % (degrees[node] + 1)];
    }
    out[get_global_id(0)] = node;
}

// An exponential moving average of each series, stored by series or by day.
__kernel void moving_average(__global const float *prices, __global float *out, int days, float weight) {
    int series = get_global_id(0), count = get_global_size(0);
    float average = 0;
    for (int day = 0; day < days; day++) {
        int i = BY_DAY ? day * count + series : series * days + day;
        average += weight * (prices[i] - average);
        out[i] = average;
    }
}

// A bond's yield by Newton's method.
__kernel void bond_yield(__global const double *prices, __global const int *years, __global double *out) {
    int i = get_global_id(0), last = years[i] + 1;
    double rate = 0.05;
    for (int round = 0; round < 20; round++) {
        double value = 0, slope = 0;
        for (int t = 1; t <= last; t++) {
            double paid = (t == last ? 1.04 : 0.04) * exp(-rate * t);
            value += paid;
            slope -= t * paid;
        }
        double step = (value - prices[i]) / slope;
        rate -= step;
        if (fabs(step) < 1e-9)
            break;
    }
    out[i] = rate;
}

// One level of a Haar transform.
__kernel void haar_step(__global const float *in, __global float *out, int pairs) {
    int i = get_global_id(0);
    float a = in[2 * i], b = in[2 * i + 1];
    out[i] = (a + b) * M_SQRT1_2_F;
    out[pairs + i] = (a - b) * M_SQRT1_2_F;
}

// Delay and sum over an array of microphones.
__kernel void beamform(__global const short *samples, __global const int *delays, __global float *out, int channels,
                       int length) {
    int t = get_global_id(0), beam = get_global_id(1);
    float sum = 0;
    for (int c = 0; c < channels; c++)
        sum += samples[c * length + t + delays[beam * channels + c]];
    out[beam * get_global_size(0) + t] = sum;
}
