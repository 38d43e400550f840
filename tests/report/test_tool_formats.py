import re
import shutil
import subprocess

from handmade import FAULT, SOURCE, awkward_profile, profile
from requirements import missing

from linefill import report
from linefill.model.profile import ArithmeticProfile


def test_editor_lines_look_like_a_compilers():
    assert report.to_editor_lines(profile(faults=(FAULT,))).splitlines() == [
        "turn.cl:7:50: error: Work-item (3, 4) writes out[99], past its end. Guard the store. "
        "[out-of-bounds]",
        "turn.cl:5:18: warning: Neighbouring work-items read in 4096 B apart. Swap the ids. "
        "(at most 2.5x, a bound) [uncoalesced]",
        "turn.cl:1:1: warning: Only one group fits a core. Use groups of 32x8. "
        "(1.20x faster, simulated) [local-size]",
    ]


def test_a_good_kernel_gives_no_editor_lines():
    assert report.to_editor_lines(profile(findings=())) == ""


def test_a_line_break_in_a_name_starts_no_new_record():
    awkward = awkward_profile("a\nfl=b\r")
    assert len(report.to_editor_lines(awkward).splitlines()) == 2
    assert len(re.findall("^fl=", report.to_cachegrind(awkward), re.MULTILINE)) == 1


def test_cachegrind_sums_the_accesses_of_a_line():
    lines = report.to_cachegrind(profile()).splitlines()
    events = lines[4].split()[1:]
    assert lines[5:7] == ["fl=turn.cl", "fn=turn"]
    fifth = dict(zip(events, map(int, lines[7].split()[1:]), strict=True))
    assert (fifth["CostNs"], fifth["Requests"], fifth["L1Misses"]) == (135_000, 65536, 262144)
    assert lines[-1].startswith("summary: 150000 98304 ")


def test_arithmetic_takes_no_part_of_an_empty_kernels_time():
    row = ArithmeticProfile(
        file="turn.cl", source_line=4, function="turn", kind="float", instructions=9, active_lanes=1, share=1
    )  # fmt: skip
    text = report.to_cachegrind(profile(arithmetic=(row,), kernel_overhead_ns=50_000))
    assert text.split()[-1] == "5000"  # the pipes are 5% busy for 100 µs


def test_cg_annotate_reads_it(tmp_path):
    if not shutil.which("cg_annotate"):
        missing("cg_annotate (Debian's valgrind)")
    (tmp_path / "turn.cl").write_text(SOURCE)
    (tmp_path / "out").write_text(report.to_cachegrind(profile()))
    command = ["cg_annotate", "--auto=yes", "--show=CostNs,DramReadBytes", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert re.search(r"135,000 .*4,194,304 .*tile\[x\]\[y\] = in", done.stdout)
    assert done.stderr == ""
