"""What a sequence's page needs. Its charts hold no text, so their labels keep their size on a phone."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil
from typing import Any

from linefill.model.sequence import SequenceProfile
from linefill.report.html.listing import brief_listings
from linefill.report.sequence import advice, sentences, tables, variants

STRETCHES, MOST_LANES, MOST_FLOWS, SHADES = 300, 24, 30, 4


def page_values(sequence: SequenceProfile) -> dict[str, Any]:
    limits = {"stretches": STRETCHES, "most_lanes": MOST_LANES, "most_flows": MOST_FLOWS}
    modules = {"advice": advice, "sentences": sentences, "tables": tables, "variants": variants}
    return {"sequence": sequence, "shaded": _shaded, "brief_listings": brief_listings, **limits, **modules}


def _shaded(busy: list[float]) -> Iterator[tuple[int, int, float]]:
    """Runs of one shade, each with its start and length."""
    start = 0
    for shade, run in groupby(min(ceil(share * SHADES - 1e-9), SHADES) for share in busy):
        length = len(list(run))
        if shade:
            yield start, length, round(0.2 + 0.8 * shade / SHADES, 2)
        start += length
