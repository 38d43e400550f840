/* vload and vstore. Each is one access of exactly the vector's bytes. */

/* The a of vloada_half: aligned to the whole vector, with three components taking the room of four. */
#define STRIDE_packed(width) (width)
#define STRIDE_a(width) ((width) == 3 ? 4 : (width))
#define ALIGNMENT_packed(width) 2
#define ALIGNMENT_a(width) (2 * STRIDE_a(width))

/* Clang widens an access of a three-component vector to four, but never that of a matrix. */
#define EXACTLY(type, width, alignment) \
    typedef type __attribute__((matrix_type(width, 1))) column; \
    typedef column __attribute__((aligned(alignment))) in_memory; \
    union { column in_column; type __attribute__((ext_vector_type(width))) vector; } held

anyN vload(size_t offset, const SPACE any *p) {
    EXACTLY(any, N, sizeof(any));
    held.in_column = *(const SPACE in_memory *)(p + offset * N);
    return held.vector;
}

void vstore(anyN data, size_t offset, SPACE any *p) {
    EXACTLY(any, N, sizeof(any));
    held.vector = data;
    *(SPACE in_memory *)(p + offset * N) = held.in_column;
}

float vload_half(size_t offset, const SPACE half *p) { return p[offset]; }

floatN vload_halves(size_t offset, const SPACE half *p) {
    EXACTLY(half, N, JOIN(ALIGNMENT_, LAYOUT)(N));
    held.in_column = *(const SPACE in_memory *)(p + offset * JOIN(STRIDE_, LAYOUT)(N));
    return CAST(floatN, held.vector);
}

componentwise half __linefill_convert_half(real x) { return to_real(x); }

void vstore_half(real data, size_t offset, SPACE half *p) { p[offset] = __linefill_convert_half(data); }

void vstore_halves(realN data, size_t offset, SPACE half *p) {
    EXACTLY(half, N, JOIN(ALIGNMENT_, LAYOUT)(N));
    held.vector = __linefill_convert_half(data);
    *(SPACE in_memory *)(p + offset * JOIN(STRIDE_, LAYOUT)(N)) = held.in_column;
}
