// The brightest value in each work-group's pixels, by a function that came with OpenCL C 2.0.
__kernel void brightest(__global const float *in, __global float *out) {
    float most = work_group_reduce_max(in[get_global_id(0)]);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = most;
}
