"""A launch that checks itself as it runs."""

import ctypes
from collections.abc import Iterator, Mapping

import numpy as np

from linefill.executor.assertions import Claim
from linefill.executor.checking.instrumenting import instrumented
from linefill.executor.checking.scope import Coverage, Scope
from linefill.executor.checking.shadows import Shadows
from linefill.executor.memory import Unseen
from linefill.executor.placement import Placement
from linefill.executor.runner import Runner
from linefill.executor.watch_state import COPY_SLOTS, Copy, GroupHistory, ItemHistory, Watch
from linefill.ir.kernel import Kernel
from linefill.model.device import Device
from linefill.model.launch import Bytes, Launch

_WIDEST_ACCESS_BYTES = 128


class Checker(Runner):
    """With `Scope.EVERYTHING`, groups must run in order, and the kernel be compiled for checking."""

    def __init__(
        self,
        kernel: Kernel,
        launch: Launch,
        device: Device,
        runaway_limit: int | None,
        scope: Scope,
        unseen: Unseen = Unseen.CONTENTS,
        passes: float = 1,
    ) -> None:
        coverage = Coverage(kernel, launch, Placement(kernel, launch, device), scope)
        checked, assertions = instrumented(kernel, coverage)
        super().__init__(checked, launch, device, runaway_limit, unseen, assertions, passes)
        self._shadows = Shadows(coverage, launch.group_size)
        self._watch = self._make_watch()
        self.fields.watch = ctypes.addressof(self._watch)
        self._start_run(0)

    def restart(self, launch: Launch, variables: Mapping[int, Bytes]) -> None:
        super().restart(launch, variables)
        self._start_run(0)

    def execute_all(self) -> Iterator[float]:
        runs = self._shadows.runs
        for run in range(runs):
            if run:
                if self.stopped[0] or self.wanted_sizes():
                    return
                self.reset()
                self._start_run(run)
            yield from ((run + done) / runs for done in super().execute_all())

    def _start_run(self, run: int) -> None:
        """The first run sees every access if there are async copies, which keep no cells."""
        self._shadows.start_run(run)
        self._watch.clock = 0
        sees_all = not run and any(assertion.claim is Claim.AWAITED for assertion in self.assertions)
        for shadow, memory in zip(self._shadows.records, self.memories, strict=True):
            first = (shadow.first_cell << shadow.shift) - shadow.start_bytes - _WIDEST_ACCESS_BYTES
            size_bytes = (shadow.cell_count << shadow.shift) + _WIDEST_ACCESS_BYTES
            memory.watched_from, memory.watched_bytes = (
                (0, memory.size_bytes) if sees_all else (first, size_bytes)
            )

    def _make_watch(self) -> Watch:
        shadows, group_size = self._shadows, self.launch.group_size
        return Watch(
            shadows=shadows.address,
            items=self._zeros(ItemHistory, group_size),
            groups=self._zeros(GroupHistory, self.launch.groups) if shadows.watches_global_memory else None,
            group_size=group_size,
            sub_group_barriers=self._zeros(ctypes.c_int64, self.warps_per_group),
            marks=self._zeros(ctypes.c_int64, len(self.accesses) * group_size),
            access_count=len(self.accesses),
            assertion_faults=ctypes.addressof(self.assertion_faults),
            copies=self._zeros(Copy, COPY_SLOTS),
            copy_slots=COPY_SLOTS,
        )

    def _zeros(self, record: type[ctypes.Structure | ctypes.c_int64], count: int) -> int:
        return self.keep(np.zeros(ctypes.sizeof(record) * count // 8, np.int64))
