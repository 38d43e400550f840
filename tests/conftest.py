"""Fixtures for what a fresh machine may lack. Each skips with a reason there, and fails in CI."""

from pathlib import Path

import pytest
from requirements import missing

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        missing("the folder ../shared")
    return folder


@pytest.fixture(scope="session")
def pocl():
    """A command queue on PoCL."""
    try:
        import pyopencl as cl
    except ImportError:
        missing("PyOpenCL")
    try:
        platforms = [p for p in cl.get_platforms() if "Portable" in p.name]
    except cl.LogicError:
        platforms = []
    if not platforms:
        missing("PoCL (Debian's pocl-opencl-icd)")
    return cl.CommandQueue(cl.Context(platforms[0].get_devices()[:1]))
