from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from linefill import api, devices
from linefill.launch import Request
from linefill.model.launch import Buffer, LocalMemory


@pytest.fixture(scope="session")
def gpu():
    """A permissive device of any warp width."""
    return cache(lambda warp_width=32: replace(devices.generic_device(), warp_width=warp_width))


@pytest.fixture(scope="session")
def launch_of(gpu):
    def make(text, global_size=1, local_size=None, args=None, **more):
        request = Request(
            None, text=text, global_size=global_size, local_size=local_size, args=args or {}, **more
        )
        return api.prepare(request, gpu())

    return make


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
