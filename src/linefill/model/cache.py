"""Where compiled code is kept between runs."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs


def cache_folder() -> Path:
    """The folder may not exist yet, and anything in it may be deleted at any time."""
    try:
        return Path(os.environ.get("LINEFILL_CACHE_DIR") or platformdirs.user_cache_dir("linefill"))
    except RuntimeError:  # the user has no home, as in some containers and services
        return Path(_until_exit().name)


@cache
def _until_exit() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="linefill-", ignore_cleanup_errors=True)
