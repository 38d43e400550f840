"""The twin of stages.run_kernel, on a real OpenCL driver."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyopencl as cl

from conformance.stages import Texels
from linefill.model.kernel import Source
from linefill.model.launch import LocalMemory, Sampler

_COPIED = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR


def run_on_driver(
    queue: cl.CommandQueue,
    source: Source,
    name: str,
    sizes: tuple[tuple[int, ...], tuple[int, ...]],
    arguments: Sequence[object],
) -> list[np.ndarray | None]:
    kernel = cl.Kernel(_program(queue.context, source), name)
    types = [kernel.get_arg_info(i, cl.kernel_arg_info.TYPE_NAME) for i in range(kernel.num_args)]
    passed = [_argument(queue.context, *pair) for pair in zip(types, arguments, strict=True)]
    kernel(queue, *sizes, *passed)
    return [_afterwards(queue, *pair) for pair in zip(passed, arguments, strict=True)]


@cache
def _program(context: cl.Context, source: Source) -> cl.Program:
    return cl.Program(context, source.text).build([*source.options, "-w", "-cl-kernel-arg-info"])


def _argument(context: cl.Context, type_name: str, value: object) -> object:
    if isinstance(value, Texels):
        return _image(context, type_name, value)
    if isinstance(value, Sampler):
        addressing = getattr(cl.addressing_mode, value.addressing.upper())
        return cl.Sampler(
            context, value.normalized, addressing, getattr(cl.filter_mode, value.filter.upper())
        )
    if isinstance(value, LocalMemory):
        return cl.LocalMemory(value.size_bytes)
    return cl.Buffer(context, _COPIED, hostbuf=value) if "*" in type_name else value


def _image(context: cl.Context, type_name: str, texels: Texels) -> cl.Image:
    slices, height, width, _ = texels.array.shape
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, type_name.removesuffix("_t").upper())
    description.shape = (width, height, slices)
    description.array_size = slices
    description.pitches = (0, 0)
    description.num_mip_levels = description.num_samples = 0
    description.buffer = None
    order, data_type = texels.order.upper(), texels.data_type.upper()
    image_format = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, data_type))
    return cl.Image(context, _COPIED, image_format, desc=description, hostbuf=texels.array)


def _afterwards(queue: cl.CommandQueue, passed: object, value: object) -> np.ndarray | None:
    if isinstance(passed, cl.Buffer):
        contents = np.empty_like(value)
        cl.enqueue_copy(queue, contents, passed)
        return contents
    if isinstance(passed, cl.Image):
        contents = np.empty_like(value.array)
        slices, height, width, _ = contents.shape
        in_rows = passed.type == cl.mem_object_type.IMAGE1D_ARRAY
        region = (width, slices, 1) if in_rows else (width, height, slices)
        cl.enqueue_copy(queue, contents, passed, origin=(0, 0, 0), region=region)
        return contents
    return None
