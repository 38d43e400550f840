"""What limits the launch, in a sentence or two."""

from linefill.model.profile import Bottleneck, Profile, Unit
from linefill.model.quantities import bytes_text, counted, percent_text, rate_text, time_text

BUSY = 0.6  # with no unit this near its limit, the time goes on waiting
MAIN_SHARE = 0.4  # an access with this much of the time is named
KIND_NOUNS = {"load": "load of", "store": "store to", "atomic": "atomic on"}


def bottleneck_of(utilisation: dict[Unit, float]) -> Bottleneck:
    shares = dict(utilisation)
    # The L1 and dedicated local memory take turns in one pipe.
    shares[max(("l1", "local"), key=shares.__getitem__)] = shares["l1"] + shares["local"]  # type: ignore[index, arg-type]
    unit = max(shares, key=shares.__getitem__)
    return unit if shares[unit] >= BUSY else "latency"


def verdict(profile: Profile) -> str:
    if profile.faults:
        return f"The kernel has {counted(len(profile.faults), 'fault')}, so its output and these figures cannot be trusted."
    opening = f"{profile.launch.kernel} takes about {time_text(profile.time_ns)}"
    sentences = [f"{opening}, limited by {_limit(profile)}."]
    costliest = max(profile.sites, key=lambda site: site.time_share, default=None)
    if (
        costliest
        and costliest.time_share >= MAIN_SHARE
        and profile.bottleneck not in ("arithmetic", "dispatch")
    ):
        access = f"{KIND_NOUNS[costliest.kind]} {costliest.buffer} on line {costliest.source_line}"
        sentences.append(f"The {access} accounts for {percent_text(costliest.time_share)} of that.")
    if profile.launch_overhead_ns > profile.time_ns:
        sentences.append(
            f"Launching it costs the driver more than that: about {time_text(profile.launch_overhead_ns)}."
        )
    return " ".join(sentences)


def _limit(profile: Profile) -> str:
    totals, occupancy, shares = profile.totals, profile.occupancy, profile.utilisation
    if profile.bottleneck == "latency":
        idle_cores = profile.device.cores - profile.launch.groups
        if idle_cores > 0:
            return f"waiting: its {counted(profile.launch.groups, 'work-group')} leave {counted(idle_cores, 'core')} idle"
        busiest = percent_text(max(shares.values()))
        return f"waiting: with {occupancy.threads_per_core:,} threads on a core, no unit is more than {busiest} busy"
    busy = percent_text(shares[profile.bottleneck])
    pipe_busy = percent_text(min(shares["l1"] + shares["local"], 1))
    dram_bytes, l2_bytes = (
        totals.dram_read_bytes + totals.dram_write_bytes,
        totals.l2_read_bytes + totals.l2_write_bytes,
    )
    limits = {
        "dram": f"DRAM, which is {busy} busy moving {bytes_text(dram_bytes)} ({rate_text(dram_bytes, profile.time_ns)})",
        "l2": f"the L2 cache, which is {busy} busy exchanging {bytes_text(l2_bytes)} with the L1s",
        "l1": f"the load/store unit and its L1, which are {pipe_busy} busy",
        "local": f"local memory, whose banks are {pipe_busy} busy",
        "texture": f"the texture unit, which is {busy} busy",
        "arithmetic": f"arithmetic, not memory: the pipes are {busy} busy",
        "atomics": "atomics, which queue for the same few cache lines",
        "dispatch": f"how fast work can be started: its {counted(profile.launch.groups, 'work-group')} each do little",
    }
    return limits[profile.bottleneck]
