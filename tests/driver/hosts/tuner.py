"""Tunes a kernel with Kernel Tuner, then offers it a wrong variant. Prints what came of both, as JSON."""

import json
import sys
from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel

WIDTH, HEIGHT = 256, 128
image = np.random.default_rng(0).random((HEIGHT, WIDTH), np.float32)
expected = image.reshape(-1, 16, WIDTH).sum(axis=1)


def tuned(source, **space):
    arguments = [np.zeros_like(expected), image, np.int32(WIDTH)]
    options = {"grid_div_x": ["block_size_x", "columns"], "answer": [expected, None, None], "atol": 1e-4}
    return tune_kernel("column_sums", source, expected.shape[::-1], arguments, space, quiet=True, **options)[
        0
    ]


source = Path(sys.argv[1]).read_text()
results = tuned(source, block_size_x=[2, 16], columns=[1, 4, 16])
try:
    tuned(source.replace("y < 16 * band + 16", "y < 16 * band + 15"), block_size_x=[16], columns=[1])
    refusal = None
except RuntimeError as error:
    refusal = str(error)
rows = [
    {key: each[key] for key in ("block_size_x", "columns", "time", "verification_time")} for each in results
]
Path("tuned.json").write_text(json.dumps({"rows": rows, "refusal": refusal}))
