from types import SimpleNamespace

import pytest

from linefill.optimization.gains import asks_less_of_every_unit

OVERHEAD_NS = 100


def timed(working_ns, bottleneck, busy):
    return SimpleNamespace(
        time_ns=working_ns + OVERHEAD_NS, working_ns=working_ns, bottleneck=bottleneck, utilisation=busy
    )


OLD = timed(600, "l2", {"l2": 1, "dram": 0.66, "arithmetic": 0.2})


@pytest.mark.parametrize(
    ("working_ns", "bottleneck", "busy", "expected"),
    [
        (400, "dram", {"l2": 0.5, "dram": 1, "arithmetic": 0.25}, True),
        (400, "dram", {"l2": 0.5, "dram": 1, "arithmetic": 0.5}, False),
        (400, "latency", {"l2": 0.5, "dram": 0.5, "arithmetic": 0.25}, False),
        (550, "l2", {"l2": 1, "dram": 0.7, "arithmetic": 0.2}, False),
    ],
    ids=["less of all", "more arithmetic", "waits", "too little"],
)
def test_a_step_is_safe_from_doubt_only_if_no_unit_has_more_to_do(working_ns, bottleneck, busy, expected):
    assert asks_less_of_every_unit(timed(working_ns, bottleneck, busy), OLD) is expected
