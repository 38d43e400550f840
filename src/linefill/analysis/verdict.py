"""What limits the launch, in a sentence or two."""

from collections import defaultdict
from pathlib import PurePath

from linefill.model.profile import Profile
from linefill.model.quantities import bytes_text, counted, percent_text, rate_text, time_range_text, time_text
from linefill.model.units import PIPE, Bottleneck, Unit, loads_of

BUSY = 0.6  # with no unit this near its limit, the time goes on waiting
MAIN_SHARE = 0.4  # an access with this much of the time is named
MUCH_LOST = 0.15  # of DRAM's busy time, for its cause to be named
NOTICEABLE = 0.01
CLOSE = 0.85  # of the bottleneck's load, for a second unit to be named
UNIT_NOUNS = {
    "dram": "DRAM",
    "l2": "The L2",
    "l1": "The L1",
    "local": "Local memory",
    "texture": "The texture unit",
    "arithmetic": "Arithmetic",
    "atomics": "The atomic unit",
    "dispatch": "Dispatch",
}
KIND_NOUNS = {"load": "load of", "store": "store to", "atomic": "atomic on"}


def bottleneck_of(utilisation: dict[Unit, float]) -> Bottleneck:
    shares = loads_of(utilisation)
    unit = max(shares, key=shares.__getitem__)
    return unit if shares[unit] >= BUSY else "latency"


def verdict(profile: Profile) -> str:
    if not profile.is_sound:
        return _fault_verdict(profile)
    likely = f" ({time_range_text(profile.time_range_ns)})" if profile.time_range_ns else ""
    takes = f"{profile.launch.kernel} takes about {time_text(profile.time_ns)}{likely},"
    if profile.is_short:
        takes += f" of which an empty kernel would take {time_text(profile.kernel_overhead_ns)}. The rest is"
    sentences = [f"{takes} limited by {_limit(profile)}."]
    costliest = max(profile.sites, key=lambda site: site.time_share, default=None)
    if (
        costliest
        and costliest.time_share >= MAIN_SHARE
        and profile.bottleneck not in ("arithmetic", "dispatch")
    ):
        access = f"{KIND_NOUNS[costliest.kind]} {costliest.buffer} on line {costliest.source_line}"
        sentences.append(f"The {access} accounts for {percent_text(costliest.time_share)} of that.")
    if profile.bottleneck == "dram" and (time := profile.dram_time) and time.busy_ns:
        lost = 1 - time.moving_ns / time.busy_ns
        if lost >= MUCH_LOST:
            cause = next(iter(time.losses))
            sentences.append(f"DRAM loses {percent_text(lost)} of its time, most of all to {cause}.")
    line, share = _costliest_line(profile)
    if profile.bottleneck == "arithmetic" and share >= MAIN_SHARE:
        sentences.append(f"Line {line} makes {percent_text(share)} of it.")
    if second := _close_second(profile):
        noun = "The load/store unit" if _shares_pipe(profile, second) else UNIT_NOUNS[second]
        share = min(loads_of(profile.utilisation)[second], 1)
        sentences.append(f"{noun} is close behind, at {percent_text(share)}.")
    if profile.launch_overhead_ns > profile.time_ns:
        sentences.append(
            f"Launching it costs the driver more: about {time_text(profile.launch_overhead_ns)}."
        )
    return " ".join(sentences)


def _fault_verdict(profile: Profile) -> str:
    if profile.faults:
        cause = f"The kernel has {counted(len(profile.faults), 'fault')}"
        doubted, remedy = "its output and these figures", ""
    else:
        cause, doubted, remedy = "The made-up data leads to a fault", "these figures", " Give real contents."
    outcome = f". {profile.untimed}" if profile.untimed else f", so {doubted} cannot be trusted."
    return cause + outcome + remedy


def _costliest_line(profile: Profile) -> tuple[str, float]:
    shares: defaultdict[str, float] = defaultdict(float)
    for row in profile.arithmetic:
        shares[
            f"{row.source_line}{f' of {PurePath(row.file).name}' * (row.file != profile.launch.file)}"
        ] += row.share
    line = max(shares, key=shares.__getitem__, default="")
    return line, min(shares[line], 1)


def _close_second(profile: Profile) -> Unit | None:
    if profile.bottleneck == "latency":
        return None
    loads = loads_of(profile.utilisation)
    same = PIPE if profile.bottleneck in PIPE else (profile.bottleneck,)
    second = max((unit for unit in loads if unit not in same), key=loads.__getitem__)
    return second if loads[second] >= max(CLOSE * loads[profile.bottleneck], BUSY) else None


def _shares_pipe(profile: Profile, unit: Unit) -> bool:
    return unit in PIPE and min(profile.utilisation[each] for each in PIPE) >= NOTICEABLE


def _limit(profile: Profile) -> str:
    if profile.bottleneck == "latency":
        return f"waiting: {_why_it_waits(profile)}"
    totals, busy = profile.totals, percent_text(min(loads_of(profile.utilisation)[profile.bottleneck], 1))
    if _shares_pipe(profile, profile.bottleneck):
        l1, local = (percent_text(profile.utilisation[unit]) for unit in PIPE)
        cached = "the L1" if profile.device.has_l1 else "buffers"
        return f"the load/store unit, which is {busy} busy: {local} with local memory and {l1} with {cached}"
    dram_bytes = totals.dram_read_bytes + totals.dram_write_bytes
    dram_rate = "" if profile.is_short else f" ({rate_text(dram_bytes, profile.time_ns)})"
    l2_bytes = bytes_text(totals.l2_read_bytes + totals.l2_write_bytes)
    above, cause = (
        ("L1s", "the L1, which keeps") if profile.device.has_l1 else ("cores", "requests, which keep")
    )
    limits = {
        "dram": f"DRAM, which is {busy} busy moving {bytes_text(dram_bytes)}{dram_rate}",
        "l2": f"the L2 cache, which is {busy} busy exchanging {l2_bytes} with the {above}",
        "l1": f"{cause} the load/store unit {busy} busy",
        "local": f"local memory, which keeps the load/store unit {busy} busy",
        "texture": f"the texture unit, which is {busy} busy",
        "arithmetic": f"arithmetic, not memory: the pipes are {busy} busy",
        "atomics": "atomics, which queue for the same few cache lines",
        "dispatch": f"how fast {counted(profile.launch.groups, 'short work-group')} can be started",
    }
    return limits[profile.bottleneck]


def _why_it_waits(profile: Profile) -> str:
    groups, cores = profile.launch.groups, profile.device.cores
    if groups < cores:
        return f"with {counted(groups, 'work-group')}, it leaves {counted(cores - groups, 'core')} idle"
    threads, busiest = (
        counted(profile.occupancy.threads_per_core, "thread"),
        max(loads_of(profile.utilisation).values()),
    )
    return f"with {threads} on a core, no unit is more than {percent_text(busiest)} busy"
