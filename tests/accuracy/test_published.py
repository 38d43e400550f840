"""Behaviour that others have measured on GPUs which we lack."""

from functools import cache
from statistics import mean

from gate import predict_here
from score import hit_percent
from sets import SETS


def predict(set_name, row):
    return predict_here(row, SETS[set_name].folder, SETS[set_name].device)


@cache
def multiply_add_ns(kernel, n):
    row = {"launch": f"kernels/{kernel}.toml", "set": f"n={n};wx=8;wy=8"}
    return predict("mali-t628", row)["time_ns"] / n**3


def test_fermi_row_copies_miss_within_ten_points():
    rows = SETS["fermi"].rows()
    gaps = [abs(100 - hit_percent(predict("fermi", row)) - row["miss_percent"]) for row in rows]
    assert mean(gaps) <= 10, gaps


def test_t628_sgemm_collapses_at_a_multiple_of_256():
    assert multiply_add_ns("sgemm_nt_4x1", 512) > 2.5 * multiply_add_ns("sgemm_nt_4x1", 384)


def test_a_barrier_cures_the_collapse():
    cured = multiply_add_ns("sgemm_nt_4x1_barrier", 512)
    assert cured < multiply_add_ns("sgemm_nt_4x1", 512) / 2
    assert cured < 1.75 * multiply_add_ns("sgemm_nt_4x1", 384)
