"""Compares the speed of `linefill analyze --exact` and of Oclgrind, on one matrix product."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

KERNELS = Path(__file__).resolve().parents[1] / "accuracy" / "corpus" / "kernels"
GROUP_SIDE = 16
OCLGRIND_THREADS = 2


def wall_seconds(command: list[str], folder: Path | None = None, statuses: tuple[int, ...] = (0,)) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    # Oclgrind reports a kernel's faults on stderr, and still exits with 0.
    if result.returncode not in statuses or (folder and result.stderr):
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr or result.stdout}")
    return seconds


def time_linefill(n: int) -> float:
    analyze = [sys.executable, "-m", "linefill", "analyze", str(KERNELS / "matmul_direct.toml")]
    return wall_seconds([*analyze, "-d", "h100", "--exact", "--no-findings", "--set", f"n={n}"])


def oclgrind_program() -> str:
    return shutil.which("oclgrind-kernel") or sys.exit("oclgrind-kernel is missing: apt install oclgrind")


def time_oclgrind(program: str, n: int) -> float:
    matrix = f"<size={4 * n * n} float fill=1>"
    launch = ["matmul.cl", "matmul_direct", f"{n} {n} 1", f"{GROUP_SIDE} {GROUP_SIDE} 1"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(KERNELS / "matmul.cl", folder)
        (folder / "matmul.sim").write_text("\n".join([*launch, *[matrix] * 3, f"<size=4 int> {n}", ""]))
        return wall_seconds([program, "--num-threads", str(OCLGRIND_THREADS), "matmul.sim"], folder)


def side(text: str) -> int:
    if int(text) <= 0 or int(text) % GROUP_SIDE:
        raise argparse.ArgumentTypeError(f"must be a positive multiple of {GROUP_SIDE}")
    return int(text)


def report(name: str, n: int, seconds: float) -> float:
    rate = n**3 / seconds
    print(f"{name:9} n = {n:<5} {seconds:7.2f} s {rate / 1e6:9.2f} million multiply-adds a second")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=side, default=1024, help="the matrices' side for linefill (1024)")
    parser.add_argument("--oclgrind-n", type=side, default=128, help="and for Oclgrind (128)")
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 100), default=3, metavar="N", help="of both (3)"
    )
    options = parser.parse_args()
    program = oclgrind_program()
    time_linefill(2 * GROUP_SIDE)  # so that the simulator and the kernel are compiled and on disk
    ratios = []
    for _ in range(options.rounds):
        ours = report("linefill", options.n, time_linefill(options.n))
        theirs = report("Oclgrind", options.oclgrind_n, time_oclgrind(program, options.oclgrind_n))
        ratios.append(ours / theirs)
    print(f"Rounds: {', '.join(f'{ratio:.1f}' for ratio in ratios)}")
    print(f"Ratio: {median(ratios):.1f}")


if __name__ == "__main__":
    main()
