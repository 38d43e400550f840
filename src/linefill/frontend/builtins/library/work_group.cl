/* Work-group functions, done as drivers do them: within each sub-group, then through local memory. */

__attribute__((overloadable)) local ulong *__linefill_group_scratch(void);

static any across_group(any x) {
    local any *totals = (local any *)__linefill_group_scratch();
    uint lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    any own = scan_lanes(x);
    if (lane == lanes - 1) totals[get_sub_group_id()] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    any others = identity();
    for (uint i = lane; i < (KIND == reduce ? get_num_sub_groups() : get_sub_group_id()); i += lanes)
        others = combine(others, totals[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    others = from_lane(scan_lanes(others), lanes - 1);
    return KIND == reduce ? others : combine(others, KIND == scan_exclusive ? exclusive_of(own) : own);
}

any work_group_collective(any x) { return across_group(x); }
int work_group_vote(integer predicate) { return across_group(predicate); }

static any from_work_item(any x, size_t id0, size_t id1, size_t id2) {
    local any *shared = (local any *)__linefill_group_scratch();
    if (get_local_id(0) == id0 && get_local_id(1) == id1 && get_local_id(2) == id2) *shared = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = *shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

any work_group_broadcast(any x, size_t id0) { return from_work_item(x, id0, 0, 0); }
any work_group_broadcast(any x, size_t id0, size_t id1) { return from_work_item(x, id0, id1, 0); }
any work_group_broadcast(any x, size_t id0, size_t id1, size_t id2) {
    return from_work_item(x, id0, id1, id2);
}
