"""Keeps LLVM from unrolling the loops that GPU compilers leave alone: those with another loop inside."""

import re
from dataclasses import replace

from linefill.frontend.linking import ENTRY
from linefill.frontend.llvm_text.module import Module

_LABEL = re.compile(r"^([-\w.$]+):", re.MULTILINE)
_LATCH = re.compile(r"^  br (.*), !llvm\.loop (!\d+)", re.MULTILINE)
_TARGET = re.compile(r"label %([-\w.$]+)")
_NO_RUN_TIME_UNROLLING = '!{!"llvm.loop.unroll.runtime.disable"}'


def with_outer_loops_kept(module: Module) -> Module:
    """Blocks stand in the source's order, so a loop holds whatever lies between its header and its latch."""
    body = module.routines[ENTRY].body or ""
    labels = {match[1]: match.start() for match in _LABEL.finditer(body)}
    metadata, previous_latch = dict(module.metadata), -1
    for latch in _LATCH.finditer(body):
        header = min(labels.get(target, latch.start()) for target in _TARGET.findall(latch[1]))
        if header < previous_latch:
            metadata[latch[2]] = f"{metadata[latch[2]].removesuffix('}')}, {_NO_RUN_TIME_UNROLLING}}}"
        previous_latch = latch.start()
    return replace(module, metadata=metadata)
