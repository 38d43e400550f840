"""Many analyses: compare, sweep, tune, split and sequences."""
