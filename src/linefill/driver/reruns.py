"""Spares the execution of a launch that could only store again what its last run stored."""

from collections.abc import Callable, Hashable, Mapping

from linefill.driver.heap import Block
from linefill.executor.in_place import Outcome
from linefill.ir.kernel import Kernel
from linefill.model.launch import Launch, owner_of
from linefill.rewrite.traits import Traits, traits_of


class Reruns:
    """Of one kernel. Tuners and benchmarks launch it many times over with nothing changed."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        # Other kernels of its program may change these, and they lie in no block.
        self._has_variables = any(variable.space == "global" for variable in kernel.variables)
        self._traits: dict[tuple[str, ...], Traits] = {}  # by the owner of each argument's memory
        self._last: tuple[Hashable, Outcome] | None = None
        self._has_faulted = False  # then its code may not say all that it touches

    def run(
        self, launch: Launch, given: Hashable, blocks: Mapping[str, Block], execute: Callable[[], Outcome]
    ) -> Outcome:
        """`given` are the arguments as the program set them, and `blocks` their memory, by name."""

        def state() -> Hashable:
            versions = tuple((block.version, block.is_shown) for block in blocks.values())
            return launch.global_size, launch.local_size, launch.offset, given, versions

        if self._last and self._last[0] == state():
            return self._last[1]
        read, written = self._touched(launch, blocks)
        self._last, outcome = None, None
        try:
            outcome = execute()
        finally:
            self._has_faulted |= not outcome or bool(outcome.faults) or not outcome.finished
            for block in blocks.values() if self._has_faulted else written:
                block.version += 1
        is_unseen = self._has_variables or any(block.is_shown for block in blocks.values())
        if read.isdisjoint(written) and not (is_unseen or self._has_faulted):
            self._last = state(), outcome
        return outcome

    def _touched(self, launch: Launch, blocks: Mapping[str, Block]) -> tuple[set[Block], set[Block]]:
        """Those that it may read, and those that it may write."""
        owners = tuple(owner_of(launch, name) for name in blocks)
        if owners not in self._traits:
            self._traits[owners] = traits_of(self._kernel, launch)
        traits = self._traits[owners]
        read, written = ({blocks[n] for n in names if n in blocks} for names in (traits.read, traits.written))
        return read, written
