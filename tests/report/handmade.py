"""Small profiles with round numbers, so that no report test needs the simulator."""

from msgspec.structs import asdict, replace

from linefill.devices import load_device
from linefill.model.fault import Fault
from linefill.model.profile import (
    BufferProfile,
    DeviceSummary,
    DramTime,
    Eviction,
    Finding,
    Fix,
    LargerCache,
    LaunchSummary,
    MissCurve,
    Misses,
    OccupancySummary,
    Profile,
    RemovedAccess,
    Sample,
    SiteProfile,
    Totals,
)
from linefill.model.sequence import Variant, Variants
from linefill.model.study import Comparison, RankedTrial, Split, SplitPart, Sweep, Trial, Tuning
from linefill.studies.sequence.totals import summed

MIB = 1 << 20
SOURCE = """\
// Turns a square matrix over, a tile at a time.
__kernel void turn(__global const float *in, __global float *out, int n) {
    __local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1);
    tile[x][y] = in[get_global_id(0) * n + get_global_id(1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(1) * n + get_global_id(0)] = tile[x][y];
}
"""
WITH_WARPS = DeviceSummary(
    id="wide", name="Wide GPU", checked=True, checked_how="Against 10 timings.", cores=8, warp_width=32,
    sector_bytes=32, cache_line_bytes=128, l1_bytes=65536, l2_bytes=2 * MIB, local_dedicated=True,
    local_banks=32, local_bank_bytes=4, max_access_bytes=16, dram_gigabytes_per_second=100,
    peak_gigaflops=2000,
)  # fmt: skip
WITHOUT_WARPS = replace(
    WITH_WARPS, id="narrow", name="Narrow GPU", checked=False, checked_how="No board was at hand.",
    warp_width=1, sector_bytes=64, cache_line_bytes=64, local_dedicated=False, local_banks=1,
)  # fmt: skip
FINDING = Finding(
    id="uncoalesced", file="turn.cl", source_line=5, column=18, buffer="in", speedup=2.5,
    speedup_kind="bound", message="Neighbouring work-items read in 4096 B apart.", remedy="Swap the ids.",
)  # fmt: skip
FIX = Fix(
    rewrite="swap-dimensions", message="Swapped dimensions 0 and 1.",
    global_size=(64, 32), local_size=(32, 4),
    diff="--- a/turn.cl\n+++ b/turn.cl\n@@ -1,2 +1,2 @@\n \ufeff// turn\r\n-x = id(0);\r\n+x = id(1);\r\n",
    host=("Use a local size of 32x4.",), assumes=("There is no global offset.",),
)  # fmt: skip
LAUNCH_FINDING = replace(
    FINDING, id="local-size", source_line=None, column=None, buffer=None, speedup=1.2,
    speedup_kind="simulated", message="Only one group fits a core.", remedy="Use groups of 32x8.",
)  # fmt: skip
FAULT = Fault(
    id="out-of-bounds", file="turn.cl", source_line=7, column=50, buffer="out", index=99, work_item=(3, 4),
    message="Work-item (3, 4) writes out[99], past its end.", remedy="Guard the store.",
)  # fmt: skip
LARGER_L2 = LargerCache(
    level="l2", helps=True, enough_bytes=8 * MIB, message="Yes. Try `linefill sweep`.",
    simulated_read_bytes=4 * MIB, simulated_written_bytes=3 * MIB, size_bytes=(MIB // 4, 2 * MIB, 8 * MIB),
    read_bytes=(5 * MIB, 4 * MIB, 4 * MIB), written_bytes=(4 * MIB, 3 * MIB, 0),
)  # fmt: skip
DRAM_TIME = DramTime(
    moving_ns=50_000, opening_pages_ns=20_000, turnaround_ns=3500, partial_writes_ns=0, system_cache_ns=0,
    deferred_ns=10_500,
)  # fmt: skip


def site(**changes):
    load = SiteProfile(
        file="turn.cl", source_line=5, column=18, function="turn", inlined_at=(), buffer="in", space="global",
        kind="load", access_bytes=4, accesses=MIB, requests=32768, requested_bytes=4 * MIB,
        distinct_bytes=4 * MIB, sectors=MIB, ideal_sectors=131072, cache_lines=MIB, sector_hits=786432,
        wavefronts=0, ideal_wavefronts=0, atomic_collisions=0, l2_read_bytes=8 * MIB, l2_write_bytes=0,
        dram_read_bytes=4 * MIB, dram_write_bytes=0, l1_misses=Misses(compulsory=131072, conflict=131072),
        l2_misses=Misses(compulsory=131072), time_share=0.6, data_dependent=False,
        example_addresses=tuple(0x10000 + 4096 * lane for lane in range(32)),
    )  # fmt: skip
    return replace(load, **changes)


def quiet_site(**changes):
    quiet = site(sector_hits=0, l2_read_bytes=0, dram_read_bytes=0, l1_misses=Misses(), l2_misses=Misses())
    return replace(quiet, **changes)


def buffer(**changes):
    read = BufferProfile(
        name="in", space="global", element="float", element_bytes=4, size_bytes=4 * MIB, address=0x10000,
        origin="random in [0.5, 1.5)", size_assumed=False, footprint_bytes=4 * MIB, used_bytes=4 * MIB,
        fetched_bytes=4 * MIB, group_reuse=1, group_footprint_bytes=4096,
    )  # fmt: skip
    return replace(read, **changes)


SITES = (
    site(),
    quiet_site(
        column=16, buffer="tile", space="local", kind="store", sectors=0, ideal_sectors=0, cache_lines=0,
        wavefronts=MIB, ideal_wavefronts=32768, time_share=0.3,
        example_addresses=tuple(128 * lane for lane in range(32)),
    ),
    quiet_site(
        source_line=7, column=50, buffer="out", kind="store", sectors=131072, cache_lines=32768,
        l2_write_bytes=4 * MIB, dram_write_bytes=4 * MIB, time_share=0.1,
        example_addresses=tuple(0x410000 + 4 * lane for lane in range(32)),
    ),
)  # fmt: skip
TOTALS = Totals(
    load_requests=32768, load_sectors=MIB, load_sector_hits=786432, store_requests=32768,
    store_sectors=131072, atomic_requests=0, atomic_sectors=0, local_load_wavefronts=0,
    local_store_wavefronts=MIB, requested_read_bytes=4 * MIB, requested_write_bytes=4 * MIB,
    local_bytes=4 * MIB, texture_bytes=0, l2_read_bytes=8 * MIB, l2_write_bytes=4 * MIB,
    dram_read_bytes=4 * MIB, dram_write_bytes=3 * MIB, dirty_bytes_left=MIB,
    l1_misses=Misses(compulsory=131072, conflict=131072), l2_misses=Misses(compulsory=131072),
    warp_instructions=500_000, float_operations=14 * MIB,
)  # fmt: skip


def profile(**changes):
    whole = Profile(
        device=WITH_WARPS,
        launch=LaunchSummary(
            name="turn.toml", file="turn.cl", kernel="turn", global_size=(1024, 1024), local_size=(32, 32),
            offset=(0, 0), params={"n": 1024}, groups=1024, warm=False,
        ),
        verdict="It takes 150 µs, and the L1 sets the pace.", sampled=True,
        sample=Sample(groups=128, cores=8, share=0.125), time_ns=150_000, launch_overhead_ns=5000,
        bottleneck="l1", utilisation={"dram": 0.49, "l2": 0.2, "l1": 0.9, "texture": 0, "arithmetic": 0.05},
        operations_per_byte=2.0, dram_time=DRAM_TIME, larger_caches=(LARGER_L2,),
        occupancy=OccupancySummary(
            threads_per_core=1024, groups_per_core=1, limited_by="registers", max_threads_per_core=2048,
            registers=40, registers_estimated=True, local_bytes_per_group=4096, private_bytes_per_item=0,
            waves=128,
        ),
        totals=TOTALS, sites=SITES,
        buffers=(
            buffer(staging="No group reads it twice."),
            buffer(name="out", address=0x410000, fetched_bytes=0, group_reuse=0, group_footprint_bytes=0),
        ),
        evictions=(Eviction(level="l1", victim="in", evictor="in", misses=131072),),
        miss_curves=(MissCurve(level="l1", size_bytes=(4096, 65536, MIB), miss_ratio=(1, 0.13, 0.12)),),
        removed=(
            RemovedAccess(
                file="turn.cl", source_line=7, column=52, buffer="tile", space="local", kind="load",
                how="removed",
            ),
        ),
        assumptions=("The register count is an estimate.",), findings=(FINDING, LAUNCH_FINDING), faults=(),
        sources={"turn.cl": SOURCE},
    )  # fmt: skip
    return replace(whole, **changes)


def warpless_profile():
    sites = tuple(
        replace(s, requests=MIB, sectors=MIB, wavefronts=0, example_addresses=s.example_addresses[:1])
        for s in SITES
    )
    return profile(device=WITHOUT_WARPS, sites=sites, findings=(), bottleneck="latency")


def trial(time_ns, label="turn.toml", device="wide", **values):
    return Trial(label=label, device=device, values=values, profile=profile(time_ns=time_ns))


def comparison():
    refused = Trial(label="turn.toml", device="tiny", refusal="A group may have 256 work-items, not 1024.")
    narrow = replace(trial(0, device="narrow"), profile=warpless_profile())
    return Comparison(trials=(trial(300_000), refused, narrow))


def sweep():
    sizes = (32768, 65536, 131072, 262144)
    return Sweep(
        trials=tuple(
            trial(n * 4e7 / size, **{"device.l2.size_bytes": size, "n": n})
            for n in (256, 512)
            for size in sizes
        )
    )


def tuning():
    trials = tuple(trial(100_000 + 10_000 * rank, local=f"{rank + 1}x8") for rank in range(21))
    best = replace(trials[0], measured_ns=111_000)
    return Tuning(trials=(best, *trials[1:]), baseline=trials[-1], measured_on="A real GPU")


def ranking():
    rows = [replace(trial(1000, "blur.toml"), launches=30), trial(10_000, "scan.toml")]
    return summed([RankedTrial(**asdict(row), kernel=row.label) for row in rows], load_device("h100"))


def tuner(define="block_size_x"):
    """A program that timed four variants."""
    times = {"a": 1000, "b": 1010, "c": 2000, "d": 4000}
    rows = [replace(trial(time_ns, label), launches=7) for label, time_ns in times.items()]
    ranked = tuple(
        Variant(row=label, values={define: 4 << at % 2, "local": f"{32 << at}x1x1"}, launches=7)
        for at, label in enumerate(times)
    )
    whole = summed([RankedTrial(**asdict(row), kernel="turn") for row in rows], load_device("h100"))
    return replace(whole, variants=(Variants(kernel="turn", ranked=ranked),))


def split():
    parts = (
        SplitPart(device="chip", offset=(0, 0), global_size=(1024, 672), time_ns=200_000, profile=profile()),
        SplitPart(device="chip:1", offset=(0, 672), global_size=(1024, 352), time_ns=190_000),
    )
    return Split(
        kernel="turn",
        local_size=(32, 32),
        time_ns=200_000,
        unsplit_time_ns=300_000,
        sampled=False,
        parts=parts,
    )


def awkward_profile(text):
    """A profile with `text` wherever a user's own words can end up."""
    plain = profile()
    return profile(
        device=replace(WITH_WARPS, id=text, name=text, checked_how=text, overrides={text: text}),
        launch=replace(plain.launch, name=text, file=text, kernel=text, params={text: 1}),
        verdict=text,
        sites=tuple(replace(s, file=text, function=text, buffer=text) for s in SITES),
        buffers=(buffer(name=text, origin=text, element=text, staging=text),),
        evictions=(Eviction(level="l1", victim=text, evictor=f"{text}2", misses=5),),
        removed=(replace(plain.removed[0], file=text, buffer=text),),
        assumptions=(text,),
        findings=(replace(FINDING, file=text, buffer=text, message=text, remedy=text),),
        faults=(replace(FAULT, file=text, message=text, remedy=text),),
        sources={text: f"// {text}\n" * 8},
    )


def awkward_sweep(text):
    trials = [trial(1000 * n, f"{text}{n % 2}", text, **{text: f"{text}{n}"}) for n in (1, 2, 3, 4)]
    return Sweep(trials=(*trials, Trial(label=text, device=text, refusal=text)), notes=(text,))
