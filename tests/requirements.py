import os

import pytest


def missing(what):
    """Skips a test for want of an outside tool. CI installs them all, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")
