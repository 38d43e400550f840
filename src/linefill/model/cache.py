"""Where compiled code is kept between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder may not exist yet, and anything in it may be deleted at any time."""
    return Path(os.environ.get("LINEFILL_CACHE_DIR") or platformdirs.user_cache_dir("linefill"))
