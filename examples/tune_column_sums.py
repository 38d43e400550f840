"""An ordinary Kernel Tuner script. Run:  linefill exec -d rk3588 -- python examples/tune_column_sums.py"""

from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel

width, height = 1024, 512
image = np.random.default_rng(0).random((height, width), np.float32)
expected = image.reshape(-1, 16, width).sum(axis=1)

tune_kernel(
    "column_sums",
    Path(__file__).with_name("column_sums.cl").read_text(),
    (width, height // 16),
    [np.zeros_like(expected), image, np.int32(width)],
    {"block_size_x": [4, 32], "block_size_y": [1, 8], "columns": [1, 4, 16]},
    grid_div_x=["block_size_x", "columns"],
    answer=[expected, None, None],
    atol=1e-4,
)
