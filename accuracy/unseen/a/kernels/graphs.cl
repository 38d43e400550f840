// Vertex v has degrees[v] edges, from edges[v * pitch].

__kernel void bfs_level(__global const int *degrees, __global const int *edges, __global const int *levels,
                        __global uchar *reached, int pitch, int level) {
    int v = get_global_id(0);
    if (levels[v] != level)
        return;
    for (int k = 0; k < degrees[v]; k++) {
        int to = edges[v * pitch + k];
        if (levels[to] > level)
            reached[to] = 1;
    }
}

// Ranks are fixed-point, so that they can be added atomically.
__kernel void pagerank_push(__global const int *degrees, __global const int *edges, __global const uint *ranks,
                            __global uint *next, int pitch) {
    int v = get_global_id(0), degree = degrees[v];
    uint share = ranks[v] / max(degree, 1);
    for (int k = 0; k < degree; k++)
        atomic_add(&next[edges[v * pitch + k]], share);
}
