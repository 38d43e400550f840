/* Image reads, writes and queries. Only the texel accesses reach the kernel: a GPU's texture unit does the
   addressing and the conversions, so those stay in the helpers of texture_*.cl. */

#define IMAGE_PRIMITIVES(image_type) \
    __attribute__((overloadable, const)) int __linefill_image_info(image_type, int field); \
    __attribute__((overloadable)) uint4 __linefill_texel_read(image_type, long index); \
    __attribute__((overloadable)) void __linefill_texel_write(image_type, long index, uint4 raw)

__attribute__((overloadable, const)) uint __linefill_sampler_bits(sampler_t);

#define WIDTH(image) __linefill_image_info(image, 0)
#define HEIGHT(image) __linefill_image_info(image, 1)
#define DEPTH(image) __linefill_image_info(image, 2)
#define LAYERS(image) __linefill_image_info(image, 3)
#define ORDER(image) __linefill_image_info(image, 4)
#define DATA_TYPE(image) __linefill_image_info(image, 5)
#define FORMAT(image) ORDER(image), DATA_TYPE(image)

/* Asks only for the sizes that the image type has. */
#define EXTENT(image, dimensions, is_array) \
    WIDTH(image), dimensions > 1 ? HEIGHT(image) : 1, \
    dimensions > 2 ? DEPTH(image) : is_array ? LAYERS(image) : 1

static uint4 fetch(IMAGE image, uint sampler, otherM at, int corner) {
    IMAGE_PRIMITIVES(IMAGE);
    long index = __linefill_texture_index(at, sampler, corner, EXTENT(image, DIMENSIONS, IS_ARRAY));
    return __linefill_texel_read(image, index);
}

static resultN read_nearest(IMAGE image, uint sampler, otherM at) {
    IMAGE_PRIMITIVES(IMAGE);
    return __linefill_texture_decode(fetch(image, sampler & ~CLK_FILTER_LINEAR, at, 0), FORMAT(image));
}

static resultN read_linear(IMAGE image, uint sampler, otherM at) {
    IMAGE_PRIMITIVES(IMAGE);
    uint4 a = fetch(image, sampler, at, 0), b = fetch(image, sampler, at, 1);
    uint4 c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
    if (DIMENSIONS > 1) c = fetch(image, sampler, at, 2), d = fetch(image, sampler, at, 3);
    if (DIMENSIONS > 2) e = fetch(image, sampler, at, 4), f = fetch(image, sampler, at, 5);
    if (DIMENSIONS > 2) g = fetch(image, sampler, at, 6), h = fetch(image, sampler, at, 7);
    return __linefill_texture_filter(a, b, c, d, e, f, g, h, at, sampler,
                                     EXTENT(image, DIMENSIONS, IS_ARRAY), FORMAT(image));
}

static resultN __linefill_texture_filter(uint4 a, uint4 b, uint4 c, uint4 d, uint4 e, uint4 f, uint4 g,
                                         uint4 h, otherM at, uint sampler, int width, int height, int depth,
                                         int order, int data_type) {
    uint4 corners[] = {a, b, c, d, e, f, g, h};
    int sizes[] = {width, height, depth};
    float4 sum = 0;
    for (int corner = 0; corner < 1 << DIMENSIONS; corner++) {
        float weight = 1;
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            float position = texel_position(COMPONENT(other, at, axis), sampler, sizes[axis]);
            float past = position - __builtin_floorf(position);
            weight *= corner >> axis & 1 ? past : 1 - past;
        }
        sum += weight * decode_real(corners[corner], order, data_type);
    }
    result4 colour = CAST(result4, sum);
    return COMPONENT(resultN, colour, 0);
}

/* Only floating-point colours at floating-point coordinates can be filtered. */
resultN read_image(IMAGE image, sampler_t sampler, otherM at) {
    uint bits = __linefill_sampler_bits(sampler);
    if (IS_REAL(result) && IS_REAL(other)) {
        if (bits & CLK_FILTER_LINEAR) return read_linear(image, bits, at);
    }
    return read_nearest(image, bits, at);
}

resultN read_image(IMAGE image, otherM at) { return read_nearest(image, CLK_ADDRESS_NONE, at); }

void write_image(IMAGE image, otherM at, anyN colour) {
    IMAGE_PRIMITIVES(IMAGE);
    long index = __linefill_texture_index(at, CLK_ADDRESS_NONE, 0, EXTENT(image, DIMENSIONS, IS_ARRAY));
    __linefill_texel_write(image, index, __linefill_texture_encode(colour, FORMAT(image)));
}

int get_image_width(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return WIDTH(image); }
int get_image_height(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return HEIGHT(image); }
int get_image_depth(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return DEPTH(image); }
size_t get_image_array_size(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return LAYERS(image); }
int get_image_channel_order(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return ORDER(image); }
int get_image_channel_data_type(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return DATA_TYPE(image); }

int4 get_image_dim(VOLUME image) {
    IMAGE_PRIMITIVES(IMAGE);
    return (int4)(WIDTH(image), HEIGHT(image), DEPTH(image), 0);
}
int2 get_image_dim(IMAGE image) { IMAGE_PRIMITIVES(IMAGE); return (int2)(WIDTH(image), HEIGHT(image)); }
