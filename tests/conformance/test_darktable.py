"""Kernels of darktable give the same images as they do on PoCL."""

import numpy as np
import pytest
from requirements import missing

from conformance.darktable import program_source
from conformance.debian import UnavailableError, darktable_folder
from conformance.stages import Texels, run_kernel
from linefill.model.launch import LocalMemory

WIDTH, HEIGHT = 45, 29  # not multiples of the work-group, so that the kernels' own bounds checks run
SIZE = [np.int32(WIDTH), np.int32(HEIGHT)]
TILES = ((48, 32), (8, 8))
BAYER = np.uint32(0x94949494)
RANDOM = np.random.default_rng(6)


def picture(channels=4, scale=1.0):
    values = RANDOM.random((1, HEIGHT, WIDTH, channels)) * scale
    return Texels(values.astype(np.float32), "rgba" if channels == 4 else "r")


def blank(channels=4):
    return picture(channels, scale=0)


def floats(*values):
    return list(np.float32(values))


def ints(*values):
    return list(np.int32(values))


def weights(count):
    return (RANDOM.random(count) / count).astype(np.float32)


RAW = Texels(RANDOM.integers(0, 16384, (1, HEIGHT, WIDTH, 1)).astype(np.uint16), "r", "unsigned_int16")
GAIN_MAPS = [Texels(RANDOM.random((1, 5, 7, 1), np.float32), "r") for _ in range(4)]
LAB = picture(scale=(100, 40, 40, 1))

# By kernel: its file, its sizes and its arguments.
LAUNCHES = {
    "rawprepare_1f_gainmap": (
        "basic.cl",
        TILES,
        [
            *(RAW, blank(1), *SIZE, *ints(0, 0), weights(4), np.full(4, 16384, np.float32), *ints(0, 0)),
            *(*GAIN_MAPS, np.int32([7, 5]), *np.float32([[1 / WIDTH, 1 / HEIGHT], [6, 4], [0, 0]])),
        ],
    ),
    "highlights_1f_lch_bayer": (
        "basic.cl",
        TILES,
        [picture(1), blank(1), *SIZE, *floats(0.8), *ints(0, 0), BAYER],
    ),
    "flip": ("basic.cl", TILES, [picture(), blank(), *SIZE, *ints(3)]),
    "monochrome_filter": ("basic.cl", TILES, [LAB, blank(), *SIZE, *floats(10, 20, 2000)]),
    "ppg_demosaic_redblue": (
        "demosaic_ppg.cl",
        TILES,
        [picture(), blank(), *SIZE, BAYER, LocalMemory(10 * 10 * 16)],
    ),
    "color_smoothing": ("demosaic_ppg.cl", TILES, [picture(), blank(), *SIZE, LocalMemory(10 * 10 * 16)]),
    "sharpen_hblur": (
        "sharpen.cl",
        ((48, HEIGHT), (16, 1)),
        [picture(), blank(), weights(7), *ints(3), *SIZE, *ints(16), LocalMemory(22 * 4)],
    ),
    "eaw_decompose": (
        "atrous.cl",
        TILES,
        [picture(), blank(), blank(), *SIZE, *ints(1), *floats(0.5), weights(25)],
    ),
    "splittoning": ("extended.cl", TILES, [picture(), blank(), *SIZE, *floats(0.1, 0.5, 0.1, 0.6, 0.7, 0.4)]),
    "pixelmax_first": (
        "extended.cl",
        TILES,
        [picture(), *SIZE, np.zeros(24, np.float32), LocalMemory(64 * 4)],
    ),
    "splat": (
        "bilateral.cl",
        TILES,
        [
            LAB,
            np.zeros(7 * 5 * 6, np.float32),
            *SIZE,
            *ints(7, 5, 6),
            *floats(8, 20),
            LocalMemory(256),
            LocalMemory(2048),
        ],
    ),
}


@pytest.fixture(scope="session")
def kernels():
    try:
        return darktable_folder()
    except UnavailableError:
        missing("Debian's darktable package, through apt-get download")


@pytest.mark.parametrize("name", LAUNCHES)
def test_kernel_agrees_with_pocl(pocl, kernels, name):
    from conformance.pocl import run_on_driver

    file, sizes, arguments = LAUNCHES[name]
    launch = (program_source(kernels, file), name, sizes, arguments)
    written = 0
    for before, ours, theirs in zip(
        arguments, run_kernel(*launch), run_on_driver(pocl, *launch), strict=True
    ):
        if ours is not None:
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, equal_nan=False)
            written += not np.array_equal(ours, getattr(before, "array", before))
    assert written
