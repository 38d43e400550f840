"""The functions that have no definition in OpenCL C, because the executor itself provides them."""

from linefill.frontend.llvm_text.tokens import base_name

# The same for every lane of a warp.
WARP_QUERIES = frozenset(
    (
        "get_work_dim",
        "get_global_size",
        "get_global_offset",
        "get_local_size",
        "get_enqueued_local_size",
        "get_num_groups",
        "get_group_id",
        "get_sub_group_id",
        "get_sub_group_size",
        "get_max_sub_group_size",
        "get_num_sub_groups",
        "get_enqueued_num_sub_groups",
    )
)
LANE_QUERIES = frozenset(
    ("get_global_id", "get_local_id", "get_global_linear_id", "get_local_linear_id", "get_sub_group_local_id")
)
BARRIERS = frozenset(("barrier", "work_group_barrier"))
SUB_GROUP_BARRIER = "sub_group_barrier"
FENCES = frozenset(("mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence"))
SPACE_CASTS = {"__to_global": "global", "__to_local": "local", "__to_private": "private"}

TEXEL_READ = "__linefill_texel_read"
TEXEL_WRITE = "__linefill_texel_write"
IMAGE_INFO = "__linefill_image_info"
LANE_READ = "__linefill_lane_read"
ACTIVE_LANES = "__linefill_active_lanes"
SPACE_OF = "__linefill_space_of"
GROUP_SCRATCH = "__linefill_group_scratch"
SAMPLER_BITS = "__linefill_sampler_bits"
SAMPLER_LITERAL = "__translate_sampler_initializer"

SCRATCH_SYMBOL = "@linefill.scratch"  # the variable that GROUP_SCRATCH points to

PURE = frozenset((*WARP_QUERIES, *LANE_QUERIES, *SPACE_CASTS, IMAGE_INFO, SPACE_OF))
SYNCHRONISING = frozenset((*BARRIERS, SUB_GROUP_BARRIER, *FENCES))
_OTHERS = (
    TEXEL_READ,
    TEXEL_WRITE,
    LANE_READ,
    ACTIVE_LANES,
    GROUP_SCRATCH,
    SAMPLER_BITS,
    SAMPLER_LITERAL,
    "printf",
)


def is_primitive(symbol: str) -> bool:
    name = base_name(symbol)
    return name in PURE or name in SYNCHRONISING or name in _OTHERS or name.startswith("llvm.")
