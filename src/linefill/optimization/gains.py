"""What a profile says of whether a step is worth taking, or any step can be."""

from linefill.model.profile import Profile

SATURATED = 0.92  # of DRAM's rate
LEAST_RELIEF = 1.2  # less is within the error of the best-known device
SAME_LOAD = 1.05  # a sample's noise


def only_streams(profile: Profile) -> bool:
    """DRAM is at its limit and moves nothing twice, so no rewrite can help."""
    totals, touched = profile.totals, sum(buffer.footprint_bytes for buffer in profile.buffers)
    moved = totals.dram_read_bytes + totals.dram_write_bytes
    return profile.utilisation.get("dram", 0) >= SATURATED and moved * SATURATED <= touched


def asks_less_of_every_unit(new: Profile, old: Profile) -> bool:
    """Then a wrong rate may shrink the gain, but hardly turn it into a loss. Latency is not such a unit."""
    return (
        old.time_ns >= LEAST_RELIEF * new.time_ns
        and new.bottleneck != "latency"
        and all(
            busy * new.working_ns <= SAME_LOAD * old.utilisation.get(unit, 0) * old.working_ns
            for unit, busy in new.utilisation.items()
        )
    )
