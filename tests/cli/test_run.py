import re
import shlex
import shutil
import subprocess

import numpy as np
from requirements import missing


def test_run_saves_each_buffer(linefill):
    assert linefill("run", "scale.toml", "--set", "n=128", "--save", "new/out").status == 0
    out = np.load("new/out/out.npy")
    assert out.dtype == np.float32
    assert out.tolist() == [2 * (i + 2) for i in range(128)]


def test_a_saved_buffer_feeds_the_next_launch(linefill):
    linefill("run", "scale.toml", "--save", "first")
    linefill("run", "scale.toml", "--set", "n=64", "--arg", "in=first/out.npy", "--save", "second")
    assert np.load("second/out.npy")[0] == 16


def test_the_offered_command_works(linefill):
    refused = linefill("run", "scale.cl")
    assert refused.status == 2
    outcome = linefill(*shlex.split(refused.err.splitlines()[-1])[1:])
    assert outcome.status == 0
    assert "float32[1048578]" in outcome.err and "Sizes were assumed for in, out" in outcome.err


def test_a_fault_gives_status_1(linefill):
    outcome = linefill("run", "scale.toml", "--arg", "in=n")
    assert outcome.status == 1
    assert "out-of-bounds at scale.cl:3" in outcome.err


def test_standard_output_holds_only_what_the_kernel_prints(linefill, tmp_path):
    (tmp_path / "inc é").mkdir()
    (tmp_path / "inc é" / "h.h").write_text("#define B 2")
    (tmp_path / "p q.cl").write_text('#include "h.h"\nkernel void k() { printf("%d\\n", A + B); }')
    assert linefill("run", "p q.cl", "--global", "1", "-DA=40", "-I", "inc é")[:2] == (0, "42\n")


def test_a_sim_file_runs(linefill, tmp_path):
    sim = "scale.cl scale 2 1 1 2 1 1\n<size=16> 0 0 3 4\n<size=8 fill=0 dump>\n<size=4> 1.5\n<size=4> 2\n"
    (tmp_path / "a.sim").write_text(sim)
    linefill("run", "a.sim", "--save", "out")
    assert np.load("out/out.npy").tolist() == [4.5, 6]


def test_a_sim_file_gives_what_oclgrind_gives(linefill, tmp_path):
    if not shutil.which("oclgrind-kernel"):
        missing("Oclgrind")
    (tmp_path / "mix.cl").write_text("""kernel void mix(global const uchar *a, global const short2 *b,
            global int *out, int2 by, local int *scratch) {
        int i = get_global_id(0) + 2 * get_global_id(1);
        scratch[get_local_id(0)] = a[i] * by.x + b[i].y * by.y;
        out[i] += scratch[get_local_id(0)] + get_work_dim();
    }""")
    (tmp_path / "mix.sim").write_text("""mix.cl mix  # a comment
        2 2 1  2 1 1
        <size=4 hex ro> 0a ff
        10 7
        <size=16 range=7:-3:-14>
        <size=16 fill=100 dump>
        <size=8> 2 -5
        <size=8>
    """)
    dumped = subprocess.run(["oclgrind-kernel", "mix.sim"], capture_output=True, text=True, check=True).stdout
    linefill("run", "mix.sim", "--save", "out")
    assert np.load("out/out.npy").tolist() == [int(value) for value in re.findall(r"= (-?\d+)", dumped)]
