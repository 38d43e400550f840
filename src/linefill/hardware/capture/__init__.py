"""Records the launches of an unmodified program."""
