"""Makes each buffer's contents no more often than the simulations of one launch need."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from linefill.model.ir import Kernel
from linefill.model.launch import Alias, Buffer, Launch


def with_thrifty_contents(launch: Launch, kernel: Kernel) -> Launch:
    """A buffer that is only read is made once. One that is never read holds zeros, which take no memory."""
    accesses = [i.access for block in kernel.function.blocks for i in block.instructions if i.access]
    if not all(access.roots for access in accesses) or any(
        isinstance(a, Alias) for a in launch.arguments.values()
    ):
        return launch
    arguments = dict(launch.arguments)
    for operand, parameter in zip(kernel.function.arguments, kernel.signature.parameters, strict=True):
        buffer = arguments[parameter.name]
        kinds = {access.kind for access in accesses if operand.name in access.roots}
        if isinstance(buffer, Buffer) and kinds == {"load"}:
            arguments[parameter.name] = replace(
                buffer, contents=lru_cache(1)(buffer.contents), owns_contents=False
            )
        elif isinstance(buffer, Buffer) and kinds == {"store"}:
            arguments[parameter.name] = replace(
                buffer, contents=partial(np.zeros, dtype=np.uint8), owns_contents=True
            )
    return replace(launch, arguments=arguments)
