import ctypes
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from linefill import api, devices
from linefill.executor.state import Status
from linefill.launch import Request
from linefill.model.launch import Buffer, LocalMemory

BEGIN = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)
ADVANCE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 5)


@pytest.fixture(scope="session")
def gpu():
    """A permissive device of any warp width."""
    return cache(lambda warp_width=32: replace(devices.generic_device(), warp_width=warp_width))


@pytest.fixture
def use_drafts(monkeypatch):
    """Chooses the kind of machine code, which small launches would otherwise all take alike."""
    return lambda is_draft: monkeypatch.setattr("linefill.executor.runner.draft_pays", lambda *_: is_draft)


@pytest.fixture(scope="session")
def launch_of(gpu):
    def make(text, global_size=1, local_size=None, args=None, **more):
        request = Request(
            None, text=text, global_size=global_size, local_size=local_size, args=args or {}, **more
        )
        return api.prepare(request, gpu())

    return make


@pytest.fixture(scope="session")
def begin_group():
    """Gives a function that advances a warp, and returns each access's line and offsets, and the status."""

    def begin(runner, group):
        state = np.full(runner.group_state_bytes + 64, 0xA5, np.uint8)
        address, width = -(-state.ctypes.data // 64) * 64, runner.device.warp_width
        BEGIN(runner.begin)(runner.context, address, group)

        def advance(warp, capacity, kept=state):
            queue, found = np.zeros(4096, np.uint64), []
            result = ADVANCE(runner.advance)(runner.context, address, warp, queue.ctypes.data, capacity)
            words = iter(queue[: result >> 2].tolist())
            for segment in words:
                mask = sum(next(words) << first for first in range(0, width, 64))
                for instruction in runner.segments[segment].accesses:
                    row = [next(words) for _ in range(width)]
                    offsets = [word % 2**48 if mask >> lane & 1 else None for lane, word in enumerate(row)]
                    found.append((runner.kernel.sites[instruction.access.site].location.source_line, offsets))
            return found, result & 3

        return advance

    return begin


@pytest.fixture(scope="session")
def group_requests(begin_group):
    """Those of the first group, whose warps run in turn from one barrier to the next."""

    def run(runner):
        advance, found, statuses = begin_group(runner, 0), [], [Status.AT_BARRIER] * runner.warps_per_group
        while Status.AT_BARRIER in statuses:
            for warp in range(runner.warps_per_group):
                statuses[warp] = Status.QUEUE_FULL
                while statuses[warp] == Status.QUEUE_FULL:
                    more, statuses[warp] = advance(warp, 1000)
                    found += more
        return found

    return run


@pytest.fixture(scope="session")
def on_pocl(pocl):
    """Runs a launch on PoCL, and returns its buffers."""
    import pyopencl as cl

    @cache
    def program(text, options):
        return cl.Program(pocl.context, text).build(["-w", *options])

    def run(launch):
        hosts, arguments = {}, {}
        for name, argument in launch.arguments.items():
            if isinstance(argument, Buffer):
                hosts[name] = argument.contents(argument.size_bytes).copy()
                arguments[name] = cl.Buffer(pocl.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=hosts[name])
            elif isinstance(argument, LocalMemory):
                arguments[name] = cl.LocalMemory(argument.size_bytes)
            else:
                arguments[name] = np.frombuffer(argument.data, np.uint8)
        kernel = cl.Kernel(program(launch.source.text, launch.source.options), launch.signature.name)
        kernel.set_args(*arguments.values())
        cl.enqueue_nd_range_kernel(pocl, kernel, launch.global_size, launch.local_size, launch.offset)
        for name, host in hosts.items():
            cl.enqueue_copy(pocl, host, arguments[name])
        return hosts

    return run
