"""Cachegrind's file format, for KCachegrind and cg_annotate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from linefill.model.profile import Profile, SiteProfile
from linefill.report import basis, summary
from linefill.report.plain import one_line

# Viewers sort by the first. Names are letters and digits alone, which is all that the format promises.
EVENTS = (
    "CostNs",
    "Requests",
    "Sectors",
    "Wavefronts",
    "L1Misses",
    "L2Misses",
    "L2ReadBytes",
    "L2WriteBytes",
    "DramReadBytes",
    "DramWriteBytes",
    "Instructions",
    "ArithmeticNs",
)


def to_cachegrind(profile: Profile) -> str:
    functions: dict[tuple[str, str], dict[int, list[list[int]]]] = defaultdict(lambda: defaultdict(list))
    for site in profile.sites:
        functions[site.file, site.function][site.source_line].append(_counts(site, profile.time_ns))
    busy_ns = profile.working_ns * profile.utilisation.get("arithmetic", 0)
    for row in profile.arithmetic:
        own = [row.instructions, round(row.share * busy_ns)]
        functions[row.file, row.function][row.source_line].append([0] * (len(EVENTS) - len(own)) + own)
    lines = [
        f"desc: Device: {profile.device.name}",
        f"desc: Launch: {summary.launch_text(profile)}",
        f"desc: Figures: {basis.sampling_sentence(profile)}",
        f"cmd: {profile.launch.kernel}",
        f"events: {' '.join(EVENTS)}",
    ]
    for (file, function), counts_by_line in sorted(functions.items()):
        lines += [f"fl={file}", f"fn={function}"]
        lines += [f"{number} {_summed(counts)}" for number, counts in sorted(counts_by_line.items())]
    everything = (row for by_line in functions.values() for rows in by_line.values() for row in rows)
    lines.append(f"summary: {_summed(everything)}")
    return "".join(one_line(line) + "\n" for line in lines)


def _counts(site: SiteProfile, time_ns: float) -> list[int]:
    return [
        round(site.time_share * time_ns),
        site.requests,
        site.sectors,
        site.wavefronts,
        sum(summary.miss_counts(site.l1_misses).values()),
        sum(summary.miss_counts(site.l2_misses).values()),
        site.l2_read_bytes,
        site.l2_write_bytes,
        site.dram_read_bytes,
        site.dram_write_bytes,
        0,
        0,
    ]


def _summed(rows: Iterable[Sequence[int]]) -> str:
    return " ".join(str(sum(column)) for column in zip([0] * len(EVENTS), *rows, strict=True))
