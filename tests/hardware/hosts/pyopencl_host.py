"""An ordinary PyOpenCL program: reductions and scans, checked against NumPy."""

import numpy as np
import pyopencl as cl
import pyopencl.array as device_array
from pyopencl.scan import InclusiveScanKernel

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
random = np.random.default_rng(0)
integers = random.integers(-100, 100, 50_000, dtype=np.int32)
reals = random.random(50_000, dtype=np.float32)
on_device = device_array.to_device(queue, integers)

assert device_array.sum(on_device).get() == integers.sum()
assert device_array.max(device_array.to_device(queue, reals)).get() == reals.max()
InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")(on_device)
assert (on_device.get() == integers.cumsum()).all()
print("all correct")
