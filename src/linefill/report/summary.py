"""What the terminal and HTML reports both say about a whole launch, in the device's own terms."""

from collections.abc import Iterator

from linefill.model.finding_ids import POSSIBLE_FAULT
from linefill.model.profile import (
    BufferProfile,
    Finding,
    Misses,
    Profile,
)
from linefill.model.quantities import (
    bytes_text,
    counted,
    factor_text,
    figures,
    percent_text,
    shape_text,
    time_text,
)
from linefill.model.units import PIPE, loads_of

UNIT_NAMES = {
    "dram": "DRAM",
    "l2": "L2",
    "l1": "L1",
    "local": "local memory",
    "texture": "texture",
    "arithmetic": "arithmetic",
    "atomics": "atomics",
    "dispatch": "dispatch",
    "latency": "latency",
}
_LIMITERS = {
    "threads": "the thread limit",
    "groups": "the group limit",
    "registers": "registers",
    "local memory": "local memory",
    "launch size": "the size of the launch",
}
CAUSES = ("compulsory", "capacity", "conflict")


def title(profile: Profile) -> str:
    return f"{profile.launch.kernel} on {profile.device.name}"


def launch_text(profile: Profile) -> str:
    launch = profile.launch
    text = f"{shape_text(launch.global_size)} work-items in groups of {shape_text(launch.local_size)}"
    if any(launch.offset):
        text += f", from offset {','.join(map(str, launch.offset))}"
    settings = ", ".join(f"{name}={value}" for name, value in launch.params.items())
    return f"{text}; {settings}" if settings else text


def time_sentence(profile: Profile) -> str:
    caches = "warm" if profile.launch.warm else "its sequence's" if profile.launch.in_sequence else "cold"
    basis = "extrapolated" if profile.sampled else "simulated"
    text = f"{time_text(profile.time_ns)}, {basis}, from {caches} caches"
    if profile.launch_overhead_ns:
        text += f" (the driver adds {time_text(profile.launch_overhead_ns)})"
    return text


def gain_text(finding: Finding) -> str:
    if finding.id == POSSIBLE_FAULT:
        return "on made-up data"
    if finding.hidden_by:
        return f"hidden by {finding.hidden_by}"
    if finding.expected_speedup < 1.005:
        return "no gain in time"
    gain = factor_text(finding.speedup)
    text = f"{gain} faster, simulated" if finding.speedup_kind == "simulated" else f"at most {gain}, a bound"
    if finding.estimated_speedup:
        likely = factor_text(finding.estimated_speedup)
        text = f"about {likely}, estimated; {'no more' if likely == gain else f'at most {gain}'}"
    if finding.rests_on:
        return f"{text}; rests on a guess at {finding.rests_on}"
    return f"{text}; too close to call" if finding.tie else text


def place_text(file: str, source_line: int | None, column: int | None = None) -> str:
    if not source_line:
        return "the launch" if file else "the sequence"
    return ":".join(str(part) for part in (file, source_line, column) if part)


def miss_counts(misses: Misses) -> dict[str, int]:
    return {cause: getattr(misses, cause) for cause in CAUSES}


def causes_text(misses: Misses) -> str:
    counts = miss_counts(misses)
    total = sum(counts.values())
    shares = [f"{percent_text(count / total)} {cause}" for cause, count in counts.items() if count]
    return ", ".join(shares) or "none"


def busy_units(profile: Profile) -> list[tuple[str, float]]:
    """Each unit that the kernel uses and its share of its limit, the busiest first."""
    loads = loads_of(profile.utilisation)
    ranks = loads | dict.fromkeys(PIPE, max(loads.get(unit, 0) for unit in PIPE))
    used = [(unit, share) for unit, share in profile.utilisation.items() if share]
    return [(unit, share) for unit, share in sorted(used, key=lambda pair: (-ranks[pair[0]], -pair[1]))]


def share_sentences(profile: Profile) -> Iterator[str]:
    """What the units' shares need, to be read rightly."""
    if all(profile.utilisation.get(unit) for unit in PIPE):
        both = percent_text(min(sum(profile.utilisation[unit] for unit in PIPE), 1))
        yield f"The L1 and local memory take turns in the load/store unit, which is {both} busy."
    if profile.is_short:
        yield f"The shares are of {time_text(profile.working_ns)}, the time beyond an empty kernel's."
    if profile.bottleneck == "latency":
        waiting = "threads" if profile.device.warp_width == 1 else "warps"
        yield f"No unit is full: the time goes on {waiting} that wait."


def cost_text(profile: Profile) -> str:
    """What an access's cost is a share of."""
    if profile.bottleneck in ("arithmetic", "dispatch", "latency"):
        return "the waiting for memory"
    if profile.bottleneck in PIPE:
        return "the load/store unit's time"
    return f"the load on {UNIT_NAMES[profile.bottleneck]}"


def arithmetic_text(profile: Profile) -> str:
    """What a line's arithmetic is a share of."""
    return f"the load on the pipes, which are {percent_text(profile.utilisation.get('arithmetic', 0))} busy"


def intensity_sentence(profile: Profile) -> str:
    if not profile.totals.float_operations:
        return "No float arithmetic."
    if profile.operations_per_byte is None:
        return f"{counted(profile.totals.float_operations, 'float operation')}, and no DRAM traffic."
    balance = profile.device.peak_gigaflops / profile.device.dram_gigabytes_per_second
    return (
        f"{counted(profile.operations_per_byte, 'float operation')} per DRAM byte; "
        f"the device's peak rates balance at {figures(balance)}."
    )


def occupancy_sentences(profile: Profile) -> list[str]:
    occupancy = profile.occupancy
    share = percent_text(occupancy.threads_per_core / occupancy.max_threads_per_core)
    needs = counted(occupancy.registers, "register") + (
        " (estimated)" if occupancy.registers_estimated else ""
    )
    if occupancy.private_bytes_per_item:
        needs += f" and {bytes_text(occupancy.private_bytes_per_item)} of private memory"
    needs += " a thread"
    if occupancy.local_bytes_per_group:
        needs += f", {bytes_text(occupancy.local_bytes_per_group)} of __local a group"
    return [
        f"{occupancy.threads_per_core:,} of {occupancy.max_threads_per_core:,} threads a core ({share}) in "
        f"{counted(occupancy.groups_per_core, 'group')}, set by {_LIMITERS[occupancy.limited_by]}.",
        f"{needs}. {counted(profile.launch.groups, 'group')} on {counted(profile.device.cores, 'core')}: "
        f"{counted(occupancy.waves, 'wave')}.",
    ]


BUFFER_HEADINGS = ("buffer", "size", "touched", "used", "from DRAM", "reuse", "address")


def buffer_cells(buffer: BufferProfile) -> tuple[str, ...]:
    used = min(buffer.used_bytes / buffer.footprint_bytes, 1) if buffer.footprint_bytes else None
    return (
        buffer.name if buffer.space == "global" else f"{buffer.name} ({buffer.space})",
        bytes_text(buffer.size_bytes) + ("?" if buffer.size_assumed else ""),
        bytes_text(buffer.footprint_bytes),
        "-" if used is None else percent_text(used),
        bytes_text(buffer.fetched_bytes),
        f"{figures(buffer.group_reuse)}x" if buffer.group_footprint_bytes else "-",
        f"{buffer.address:#x}",
    )


def staging_sentences(profile: Profile) -> list[str]:
    """Each remark on __local once, with the buffers that it is true of."""
    names: dict[str, list[str]] = {}
    for buffer in profile.buffers:
        if buffer.staging:
            names.setdefault(buffer.staging, []).append(buffer.name)
    return [f"{', '.join(buffers)}: {remark}" for remark, buffers in names.items()]


def removed_sentences(profile: Profile) -> list[str]:
    """A place in the kernel's own file goes without its name."""
    sentences = []
    for access in profile.removed:
        how = "removed" if access.how == "removed" else "moved out of its loop"
        place = place_text(access.file, access.source_line, access.column)
        if access.file == profile.launch.file and access.source_line:
            place = f"Line {access.source_line}, column {access.column}"
        sentences.append(f"{place}: the {access.kind} of {access.buffer} was {how}")
    return list(dict.fromkeys(sentences))
