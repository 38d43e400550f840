"""A kernel as machine code for one warp width. It suits every launch of the kernel."""

from dataclasses import dataclass
from functools import lru_cache

from linefill.executor import native
from linefill.executor.codegen.control import RESUME
from linefill.executor.codegen.functions import write_module
from linefill.executor.codegen.plan import Plan, slow_weight
from linefill.ir.kernel import Kernel
from linefill.toolchain import llvm
from linefill.toolchain.store import Store

STORE = Store(
    "executor", reads=("executor", "ir", "model/alignment.py", "toolchain/llvm.py"), tools=("llvmlite",)
)


@dataclass(frozen=True)
class Code:
    machine_code: bytes
    warp_bytes: int
    waiting_bytes: int  # of the masks of lanes that wait at a segment
    lane_instructions: tuple[int, ...]  # of the kernel's own, in each segment, without the accesses


def compile_code(kernel: Kernel, moves_data: bool = True, is_draft: bool = False) -> Code:
    """Without `moves_data`, it computes only what reaches an address or a branch.

    A draft does the same as the usual code. It is made five times as fast, and runs a quarter as fast.
    """

    def make() -> Code:
        plan = Plan(kernel, moves_data)
        work = tuple(len(s.instructions) - len(s.accesses) + slow_weight(s) for s in plan.segments)
        waiting_bytes = len(plan.masks) * plan.mask_type.stored_bytes
        machine_code = llvm.compile_object(write_module(plan, in_vectors=not is_draft), is_draft)
        return Code(machine_code, plan.warp_bytes, waiting_bytes, work)

    return STORE.get((kernel.digest, kernel.warp_width, moves_data, is_draft, llvm.host()), make)


@lru_cache(maxsize=32)
def load(code: Code) -> tuple[llvm.Loaded, int]:
    """The loaded code, and the address at which it resumes a warp."""
    native.runtime()
    loaded = llvm.Loaded(code.machine_code)
    return loaded, loaded.address(RESUME)
