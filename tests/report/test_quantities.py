import pytest

from linefill.model import quantities as q


@pytest.mark.parametrize(
    ("function", "value", "text"),
    [
        (q.bytes_text, 0, "0 B"),
        (q.bytes_text, 1000, "1,000 B"),
        (q.bytes_text, 1536, "1.5 KiB"),
        (q.bytes_text, (1 << 20) - 1, "1 MiB"),
        (q.time_text, 999.7, "1 µs"),
        (q.time_text, 52_140, "52.1 µs"),
        (q.time_text, 4e12, "4,000 s"),
        (q.count_text, 9999, "9,999"),
        (q.count_text, 1 << 20, "1.05M"),
        (q.percent_text, 0, "0%"),
        (q.percent_text, 0.004, "<1%"),
        (q.percent_text, 0.997, ">99%"),
        (q.percent_text, 1, "100%"),
        (q.factor_text, 1.234, "1.23x"),
        (q.factor_text, 0.00412, "0.0041x"),
        (q.factor_text, 31.6, "32x"),
    ],
)
def test_three_figures_and_a_unit(function, value, text):
    assert function(value) == text


def test_rates_are_decimal():
    assert q.rate_text(3_000_000, 1000) == "3 TB/s"


def test_only_one_is_singular():
    assert [q.counted(n, "pass", "passes") for n in (0, 1, 1.5)] == ["0 passes", "1 pass", "1.5 passes"]
