"""Launch files and flags, to a launch."""
