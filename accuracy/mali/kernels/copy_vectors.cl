// A copy by vector width, written from a description of the published benchmark. Only the element's size matters.
#if ELEMENT_BYTES == 2
#define element short
#elif ELEMENT_BYTES == 4
#define element int
#else
#define element long
#endif

#define JOINED(type, width) type##width
#define VECTOR_OF(type, width) JOINED(type, width)
#if WIDTH == 1
#define vector element
#else
#define vector VECTOR_OF(element, WIDTH)
#endif

__kernel void copy_vectors(__global const vector *in, __global vector *out) {
    int i = get_global_id(0);
    out[i] = in[i];
}
