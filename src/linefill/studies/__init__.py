"""Many analyses: compare, sweep, tune and split."""

from linefill.studies.comparing import compare
from linefill.studies.outputs import OutputRule
from linefill.studies.splitting import split
from linefill.studies.sweeping import sweep
from linefill.studies.tuning import Interrupted, Search, tune
from linefill.studies.variations import parse_variations
from linefill.studies.workers import Workers, start_workers

__all__ = [
    "Interrupted",
    "OutputRule",
    "Search",
    "Workers",
    "compare",
    "parse_variations",
    "split",
    "start_workers",
    "sweep",
    "tune",
]
