"""Times the waits that a user meets, as multiples of Oclgrind's time for one small matrix product."""

import argparse
import compileall
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from oclgrind import KERNELS, oclgrind_program, time_oclgrind, wall_seconds

import linefill

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
UNIT_SIDE = 128
SITES = (200, 660, 2200)
TWO_SHAPES = "local=32x8,64x4"

Report = Callable[[str, float], None]


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "linefill", *map(str, words)]


def first_run(report: Report, options: argparse.Namespace) -> None:
    """With nothing compiled. It leaves the simulator compiled, for the other parts."""
    report("The very first run", wall_seconds(command("analyze", EXAMPLES / "transpose.toml", "-d", "h100")))


def unseen_launches(report: Report, options: argparse.Namespace) -> None:
    waits, cache = {}, Path(os.environ["LINEFILL_CACHE_DIR"])
    kept = set(cache.glob("*/*"))
    for launch in options.launches:
        waits[launch] = wall_seconds(command("analyze", launch, "-d", options.device), statuses=(0, 1))
        for entry in set(cache.glob("*/*")) - kept:  # the next may share its source
            entry.unlink()
        report(f"  {launch.parent.name}/{launch.name}", waits[launch])
    if waits:
        report("A launch seen for the first time: median", median(waits.values()))
        report("A launch seen for the first time: longest", max(waits.values()))


def further_variant(report: Report, options: argparse.Namespace) -> None:
    """What a whole search takes beyond one of two shapes, for each shape that it adds."""
    runs = []
    for limits in ((), ("--vary", TWO_SHAPES)):
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "study.json")
            tune = command("tune", KERNELS / "stencil5.toml", "-d", "h100", "--json", saved, *limits)
            runs.append((wall_seconds(tune), len(json.loads(saved.read_text())["rows"])))
    (many_s, many), (few_s, few) = runs
    report(f"tune on stencil5, {many} variants", many_s)
    report("Each further variant", (many_s - few_s) / (many - few))


def growing_kernel(report: Report, options: argparse.Namespace) -> None:
    for sites in SITES:
        terms = "".join(f"    sum = sum * 0.5f + in[i + {site} * n];\n" for site in range(sites))
        head = "__kernel void sums(__global const float *in, __global float *out, int n) {\n"
        body = f"    int i = get_global_id(0);\n    float sum = 0;\n{terms}    out[i] = sum;\n}}\n"
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "sums.cl")
            source.write_text(head + body)
            launch = ["--global", 16384, "--local", 64, "--arg", "n=16384", "-d", options.device]
            report(f"A kernel of {sites} loads", wall_seconds(command("analyze", source, *launch)))


PARTS = {"launches": unseen_launches, "tune": further_variant, "sizes": growing_kernel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launches", nargs="*", type=Path, help="launch files, each analysed once")
    parser.add_argument("-d", "--device", default="h100", help="for those, and for the growing kernel (h100)")
    parser.add_argument("--only", choices=["first", *PARTS], help="one part, after the first run")
    options = parser.parse_args()
    oclgrind = oclgrind_program()
    compileall.compile_dir(Path(linefill.__file__).parent, quiet=1)  # as pip does when it installs
    waits: list[tuple[str, float]] = []
    units = [time_oclgrind(oclgrind, UNIT_SIDE)]
    cache = os.environ["LINEFILL_CACHE_DIR"] = tempfile.mkdtemp()
    try:
        for part in (first_run, *(part for name, part in PARTS.items() if options.only in (None, name))):
            part(lambda name, seconds: waits.append((name, seconds)), options)
            units.append(time_oclgrind(oclgrind, UNIT_SIDE))
    finally:
        shutil.rmtree(cache)
    print(f"A unit is {median(units):.2f} s, the median of {', '.join(f'{unit:.2f}' for unit in units)}")
    for name, seconds in waits:
        print(f"{name:64} {seconds:6.2f} s {seconds / median(units):6.2f} units")


if __name__ == "__main__":
    main()
