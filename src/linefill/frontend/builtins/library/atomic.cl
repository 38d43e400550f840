/* Atomics: those of OpenCL 1.1 and its extensions, then C11's, which are all sequentially consistent. */

any atomic_update(SPACE any *p, any value) {
    return JOIN(__atomic_fetch_, OPERATION)(p, value, __ATOMIC_RELAXED);
}
integer atomic_inc(SPACE integer *p) { return __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
integer atomic_dec(SPACE integer *p) { return __atomic_fetch_sub(p, 1, __ATOMIC_RELAXED); }

any atomic_xchg(SPACE any *p, any value) {
    return AS(any, __atomic_exchange_n((SPACE ubits *)p, AS(ubits, value), __ATOMIC_RELAXED));
}

integer atomic_cmpxchg(SPACE integer *p, integer expected, integer value) {
    return __sync_val_compare_and_swap(p, expected, value);
}

void atomic_init(SPACE any *p, any value) { *p = value; }
any atomic_load(SPACE any *p) { return AS(any, __atomic_load_n((SPACE ubits *)p, __ATOMIC_SEQ_CST)); }
void atomic_store(SPACE any *p, any value) {
    __atomic_store_n((SPACE ubits *)p, AS(ubits, value), __ATOMIC_SEQ_CST);
}

any atomic_exchange(SPACE any *p, any value) {
    return AS(any, __atomic_exchange_n((SPACE ubits *)p, AS(ubits, value), __ATOMIC_SEQ_CST));
}

bool atomic_compare_exchange_strong(SPACE any *p, OTHER_SPACE any *expected, any value) {
    ubits wanted = AS(ubits, *expected);
    ubits found = __sync_val_compare_and_swap((SPACE ubits *)p, wanted, AS(ubits, value));
    if (found != wanted) *expected = AS(any, found);
    return found == wanted;
}

/* The operand's type differs when a ptrdiff_t is added to an atomic_uintptr_t. */
any atomic_fetch(SPACE any *p, other value) {
    return JOIN(__atomic_fetch_, OPERATION)(p, value, __ATOMIC_SEQ_CST);
}

bool atomic_flag_test_and_set(SPACE int *flag) { return __atomic_exchange_n(flag, 1, __ATOMIC_SEQ_CST); }
void atomic_flag_clear(SPACE int *flag) { __atomic_store_n(flag, 0, __ATOMIC_SEQ_CST); }
