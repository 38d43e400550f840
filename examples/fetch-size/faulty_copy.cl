// A first try at staging, with three mistakes for `linefill check` to find.
__kernel void faulty_copy(__global const int *table, int from) {
    __local int near[1024];
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0))
        near[from + i] = table[from + i];
    barrier(CLK_GLOBAL_MEM_FENCE);
}
