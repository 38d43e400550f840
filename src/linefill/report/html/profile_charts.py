"""The charts of one launch: miss causes, each cache at other sizes, and the roofline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from linefill.model.levels import CACHE_NAMES, LargerCache, MissCurve
from linefill.model.profile import Profile
from linefill.model.quantities import bytes_text, figures, percent_text
from linefill.report import summary, traffic
from linefill.report.html.drawing import COLOURS, Chart, Key, byte_ticks, chart, word_ticks

_MOST_BUFFERS = 5
_LEVEL_COLOURS = {"l1": "blue", "texture": "green", "l2": "purple"}


def charts(profile: Profile) -> Iterator[Chart]:
    if profile.untimed:
        return
    device = profile.device
    sizes = {"l1": device.l1_bytes, "texture": device.texture_cache_bytes, "l2": device.l2_bytes}
    for cache in profile.larger_caches:
        legend = [Key("blue", "read")] * any(cache.read_bytes) + [Key("orange", "written")] * any(
            cache.written_bytes
        )
        legend.append(Key("ink", f"as simulated, at {bytes_text(sizes[cache.level])}", "◆"))
        caption = "The curves are estimates, for a cache without conflicts, while the kernel runs."
        yield Chart(
            traffic.question(cache),
            caption,
            _traffic(cache, max(sizes[cache.level], 1)),
            legend,
            cache.message,
        )
    real = (curve for curve in profile.miss_curves if curve.level != "l1" or device.has_l1)
    if curves := [curve for curve in real if any(curve.miss_ratio)]:
        rates = {curve.level: traffic.hit_rate(profile, curve.level) for curve in curves}
        points = {level: (sizes[level], 1 - rate) for level, rate in rates.items() if rate is not None}
        legend = [Key(_LEVEL_COLOURS[curve.level], CACHE_NAMES[curve.level]) for curve in curves]
        legend += [
            Key(_LEVEL_COLOURS[level], f"{CACHE_NAMES[level]} as simulated: {percent_text(ratio)}", "◆")
            for level, (_, ratio) in points.items()
        ]
        caption = (
            "Of the loads that reach a fully associative cache. The working set fits where a curve drops."
        )
        yield Chart(
            "Miss ratio against cache size", caption, _miss_ratios(curves, dict(points.items())), legend
        )
    if profile.operations_per_byte and profile.time_ns:
        reached = profile.totals.float_operations / profile.time_ns
        roof = f"{figures(device.dram_gigabytes_per_second)} GB/s, {figures(device.peak_gigaflops)} GFLOP/s"
        legend = [Key("blue", roof), Key("red", f"this launch: {figures(reached)} GFLOP/s", "●")]
        svg = _roofline(profile, profile.operations_per_byte, reached)
        yield Chart("Roofline", summary.intensity_sentence(profile), svg, legend)


def misses_by_buffer(profile: Profile) -> dict[str, list[tuple[str, Counter[str]]]]:
    """For each cache, the buffers with the most."""
    bars = {}
    for level in ("l1", "l2") if profile.device.has_l1 else ("l2",):
        misses: dict[str, Counter[str]] = defaultdict(Counter)
        for site in profile.sites:
            misses[site.buffer].update(summary.miss_counts(getattr(site, f"{level}_misses")))
        worst = sorted(
            (pair for pair in misses.items() if pair[1].total()), key=lambda pair: -pair[1].total()
        )
        if worst:
            bars[level.upper()] = worst[:_MOST_BUFFERS]
    return bars


def _against_size(axes: Axes, name: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xlabel(f"size of the {name} (log scale)")
    byte_ticks(axes.xaxis)


@chart
def _traffic(axes: Axes, cache: LargerCache, size_bytes: int) -> None:
    for colour, curve, simulated in (
        ("blue", cache.read_bytes, cache.simulated_read_bytes),
        ("orange", cache.written_bytes, cache.simulated_written_bytes),
    ):
        if any(curve):
            axes.plot(cache.size_bytes, curve, color=COLOURS[colour], marker="o")
            axes.plot(
                size_bytes,
                simulated,
                "D",
                color=COLOURS[colour],
                markeredgecolor=COLOURS["ink"],
                markersize=6,
            )
    axes.axvline(size_bytes, color=COLOURS["grey"], linestyle="--", linewidth=1, zorder=1)
    # What a far smaller cache would move must not flatten the part that answers the question.
    top = max(*cache.read_bytes, *cache.written_bytes, 1)
    now = max(cache.simulated_read_bytes, cache.simulated_written_bytes)
    axes.set_ylim(0, 1.1 * max(min(top, 3 * now or top), now))
    axes.set_ylabel(f"bytes to and from {'DRAM' if cache.level == 'l2' else 'the L2'}")
    byte_ticks(axes.yaxis)
    _against_size(axes, CACHE_NAMES[cache.level])


@chart
def _miss_ratios(axes: Axes, curves: Sequence[MissCurve], points: dict[str, tuple[int, float]]) -> None:
    for curve in curves:
        colour = COLOURS[_LEVEL_COLOURS[curve.level]]
        axes.plot([max(size, 1) for size in curve.size_bytes], curve.miss_ratio, color=colour, marker="o")
        if curve.level in points:
            axes.plot(*points[curve.level], "D", color=colour, markeredgecolor=COLOURS["ink"], markersize=6)
    axes.set_ylim(0, min(max(axes.get_ylim()[1], 0.04) * 1.15, 1.05))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
    axes.set_ylabel("loads that miss")
    word_ticks(axes.yaxis, percent_text)
    _against_size(axes, "cache")


@chart
def _roofline(axes: Axes, profile: Profile, intensity: float, reached: float) -> None:
    bandwidth, peak = profile.device.dram_gigabytes_per_second, profile.device.peak_gigaflops
    ridge = peak / bandwidth
    left, right = min(intensity, ridge) / 8, max(intensity, ridge) * 8
    axes.loglog([left, ridge, right], [left * bandwidth, peak, peak], color=COLOURS["blue"])
    axes.plot(
        [intensity] * 2, [reached, min(intensity * bandwidth, peak)], color=COLOURS["grey"], linestyle=":"
    )
    axes.plot(intensity, reached, "o", color=COLOURS["red"], markersize=6)
    axes.set_xlim(left, right)
    axes.margins(y=0.15)
    axes.set_xlabel("operations per DRAM byte (log scale)")
    axes.set_ylabel("GFLOP/s (log scale)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(numticks=6))
        word_ticks(axis, figures)
