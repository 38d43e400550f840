__kernel void binary_search(__global const int *sorted, __global const int *keys, __global int *out, int n) {
    int i = get_global_id(0), key = keys[i], low = 0, high = n;
    while (low < high) {
        int mid = (low + high) / 2;
        if (sorted[mid] < key)
            low = mid + 1;
        else
            high = mid;
    }
    out[i] = low;
}

// Linear probing over one-byte tags; 0 marks an empty slot.
__kernel void hash_probe(__global const uchar *tags, __global const uint *payloads, __global const uint *keys,
                         __global uint *out, int mask) {
    int i = get_global_id(0);
    uint hash = keys[i] * 2654435761u, slot = (hash >> 6) & mask, tag = 1 + keys[i] % 7, found = 0;
    for (int tries = 0; tries < 64 && tags[slot]; tries++, slot = (slot + 1) & mask)
        if (tags[slot] == tag) {
            found = payloads[slot];
            break;
        }
    out[i] = found;
}

__kernel void find_pattern(__global const uchar *text, __constant uchar *pattern, __global uint *matches,
                           int length) {
    int i = get_global_id(0), k = 0;
    while (k < length && text[i + k] == pattern[k])
        k++;
    if (k == length)
        atomic_inc(matches);
}

__kernel void select_global(__global const float *in, __global float *kept, __global uint *count, float least,
                            uint room) {
    float v = in[get_global_id(0)];
    if (v > least) {
        uint at = atomic_inc(count);
        if (at < room)
            kept[at] = v;
    }
}

__kernel void select_local(__global const float *in, __global float *kept, __global uint *count, float least,
                           uint room) {
    __local uint ours, base;
    float v = in[get_global_id(0)];
    if (get_local_id(0) == 0)
        ours = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = v > least ? atomic_inc(&ours) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        base = atomic_add(count, ours);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (v > least && base + at < room)
        kept[base + at] = v;
}
