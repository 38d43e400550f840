/* From coordinates to a texel's index, by the sampler's rules. */

/* The indices that __linefill_texel_read takes for the border colour, and for a fault. */
enum { border = -1, outside = -2 };

#define ADDRESSING(sampler) ((sampler) & 0xe)

/* In texels; with a linear filter, measured from the first texel's centre. */
static float texel_position(float at, uint sampler, int size) {
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) at -= __builtin_floorf(at);
        if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
            at = __builtin_fabsf(at - 2 * __builtin_rintf(at / 2));
        at *= size;
    }
    return sampler & CLK_FILTER_LINEAR ? at - 0.5f : at;
}

static int whole_texels(float position) {
    return position > 0x1p30f ? 1 << 30 : position > -0x1p30f ? (int)__builtin_floorf(position) : -(1 << 30);
}

static int addressed(int i, uint sampler, int size) {
    if ((uint)i < size) return i;
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) return border;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) return (i % size + size) % size;
    /* A filter reaches one texel past the edge even from coordinates inside the image. */
    bool reached = sampler & CLK_FILTER_LINEAR && (i == -1 || i == size);
    return ADDRESSING(sampler) == CLK_ADDRESS_NONE && !reached ? outside : i < 0 ? 0 : size - 1;
}

/* Bit k of `corner` asks for the next texel along axis k. For an array, `depth` counts its layers. */
static long __linefill_texture_index(otherM at, uint sampler, int corner, int width, int height, int depth) {
    int sizes[] = {width, height, depth}, place[] = {0, 0, 0};
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        other coordinate = COMPONENT(other, at, axis);
        int i = IS_REAL(other) ? whole_texels(texel_position(coordinate, sampler, sizes[axis]))
                               : (int)coordinate;
        place[axis] = addressed(i + (corner >> axis & 1), sampler, sizes[axis]);
        if (place[axis] < 0) return place[axis];
    }
    if (IS_ARRAY) {
        int layer = whole_texels(__builtin_rintf(COMPONENT(other, at, DIMENSIONS)));
        place[2] = addressed(layer, sampler == CLK_ADDRESS_NONE ? sampler : CLK_ADDRESS_CLAMP_TO_EDGE, depth);
        if (place[2] < 0) return place[2];
    }
    return place[0] + width * (place[1] + height * (long)place[2]);
}
