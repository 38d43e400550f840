"""Scripted warps on the toy GPU, to the cycle."""

import pytest
from scripted import ATOMIC, BARRIER, LOAD, LOCAL, PAUSE, STORE, WAIT, A, B, ScriptedSetup, row, run
from toy_gpu import DRAM_LATENCY, L1_LATENCY, L2_LATENCY, held, toy

from linefill.simulator.gpu import program
from linefill.simulator.gpu.core import Core
from linefill.simulator.gpu.memory.footprint import measure_lines
from linefill.simulator.gpu.pacing import IN_STEP
from linefill.simulator.plan import Plan, whole_launch
from linefill.simulator.timing import assembly, main_loop
from linefill.simulator.timing.chip import Gpu, Warp
from linefill.simulator.timing.requests import enter_pipe
from linefill.toolchain.numba.checked import checked

pytestmark = pytest.mark.usefixtures("interpreted")

BANKED_LOAD = LOAD | {"route": program.BANKED}


def launch(steps, script, groups=1, warps=1, width=32, **parameters):
    """`script` may be the list of actions that every warp has."""
    actions = script if callable(script) else lambda group, warp: script
    return ScriptedSetup(toy(**parameters), steps, actions, groups, warps, width)


def cycles(*arguments, **parameters):
    return run(launch(*arguments, **parameters)).time


def test_a_warp_waits_for_a_load_only_where_it_uses_it():
    steps, read = [LOAD, WAIT, {"latency": 30}], (0, row(A))
    assert cycles(steps, [read, (2,)]) == 30
    assert cycles(steps, [read, (2,), (1,)]) == DRAM_LATENCY
    assert cycles(steps, [read, (1,), (2,)]) == DRAM_LATENCY + 30
    assert cycles(steps, [read, (1,), read, (1,)]) == DRAM_LATENCY + L1_LATENCY
    assert cycles(steps, [read, (0, row(B)), (1,)]) == DRAM_LATENCY + 8  # behind the first on the link


def test_a_bypassing_load_never_hits():
    read = (0, row(A))
    assert cycles([LOAD | {"bypasses": True}, WAIT], [read, (1,), read, (1,)]) == DRAM_LATENCY + L2_LATENCY


@pytest.mark.parametrize(("stride", "each", "time"), [(4, 0, 30), (16, 0, 33), (16, 2, 39)])
def test_local_memory_has_its_latency_and_conflicts_add_to_it(stride, each, time):
    script = [(0, row(LOCAL, stride=stride)), (1,)]
    assert cycles([BANKED_LOAD, WAIT], script, l1__conflict_latency_cycles=each) == time


@pytest.mark.parametrize(("waits", "time"), [(program.LOCAL_LOADS, 31), (program.CACHE_LOADS, DRAM_LATENCY)])
def test_a_step_waits_for_one_kind_of_load(waits, time):
    assert cycles([LOAD, BANKED_LOAD, {"waits": waits}], [(0, row(A)), (1, row(LOCAL)), (2,)]) == time


def test_a_warp_ends_before_its_stores_have_arrived():
    gpu = run(launch([STORE], [(0, row(B))]))
    assert (gpu.time, gpu.l1.link.last_write, gpu.ledger.traffic["l2_write_bytes"][0]) == (0, 8, 128)


def test_a_warp_runs_only_so_far_ahead_of_the_pipe():
    gpu = run(launch([BANKED_LOAD | {"returns_data": False}], [(0, row(LOCAL, stride=128))]))
    assert (gpu.time, gpu.cores["pipe_cycles"][0], gpu.work) == (32 - 1 - L1_LATENCY, 32, 32)
    assert gpu.ledger.traffic[["waiting_cycles", "timed_lines"]][0].item() == (gpu.time, 1)


@pytest.mark.parametrize(("returns", "time"), [(False, 0), (True, 2 + DRAM_LATENCY)])
def test_a_warp_waits_for_an_atomic_only_if_it_uses_the_old_value(returns, time):
    gpu = run(launch([ATOMIC | {"returns_data": returns}, WAIT], [(0, [A]), (1,)]))
    assert (gpu.time, gpu.ledger.traffic["atomic_cycles"][0]) == (time, 6)
    assert gpu.ledger.traffic["waiting_cycles"][0] == time


@pytest.mark.parametrize("pipe", ["issue_cycles", "slow_cycles"])
@pytest.mark.parametrize(("warps", "time"), [(1, 3 * 10), (2, 3 * 10), (4, 4 * 3 * 4)])
def test_arithmetic_takes_its_latency_until_the_warps_fill_the_pipe(pipe, warps, time):
    gpu = run(launch([{pipe: 4, "latency": 10}], [(0,)] * 3, warps=warps))
    assert (gpu.time, gpu.cores[pipe][0]) == (time, warps * 12)
    assert gpu.work == (warps * 12 if pipe == "issue_cycles" else 0)


def test_a_predicated_request_pays_its_first_cycle_once_whether_it_runs_or_not():
    steps = [{"idle_requests": 2}, BANKED_LOAD | {"prepaid": True}]
    gpu = run(launch(steps, [(0,), (0,), (1, row(LOCAL, stride=8))], l1__requests_per_cycle=0.5))
    assert gpu.cores["pipe_cycles"][0] == 2 * 2 * 2 + (4 - 2)


@pytest.mark.parametrize(("unrolled", "waits"), [(1, 4), (2, 2), (4, 1)])
def test_an_unrolled_loop_waits_once_in_several_iterations(unrolled, waits):
    steps = [LOAD | WAIT | {"unrolled": True, "unroll_factor": unrolled}]
    time = cycles(steps, [(0, [A + 128 * turn]) for turn in range(4)])
    assert time == waits * (DRAM_LATENCY + 2 * (unrolled - 1))


@pytest.mark.parametrize(("takes_turn", "last"), [(True, 0), (False, 1)])
def test_a_step_that_takes_its_turn_lets_earlier_warps_go_first(takes_turn, last):
    steps = [LOAD | {"takes_turn": takes_turn}, {"latency": 50}]
    gpu = run(
        launch(steps, lambda _, warp: [(1,)] * (1 - warp) + [(0, [A + 512 * warp])], warps=2, l1__ways=1)
    )
    assert set(held(checked(gpu.l1.cache))) == {4 * last}


@pytest.mark.parametrize(("replays", "time"), [(False, DRAM_LATENCY + 30), (True, 31)])
def test_a_replayed_load_holds_up_no_other_warp(replays, time):
    def script(group, warp):
        return [(1, row(LOCAL))] if warp == 2 else [(0, [A + 128 * warp]), (2,)]

    setup = launch([LOAD, BANKED_LOAD, WAIT], script, warps=3, l1__outstanding_misses=1, l1__replays=replays)
    gpu = run(setup)
    assert (gpu.warps["local_loads_done"][2], gpu.time) == (time, 2 * DRAM_LATENCY + replays)


@pytest.mark.parametrize(
    ("parameters", "time"),
    [
        ({}, 90 + 90),
        ({"dispatch__barrier_cycles": 7}, 187),
        ({"dispatch__barrier_warp_cycles": 5}, 185),
        ({"dispatch__barrier_warp_cycles": 50}, 150 + 90),
    ],
)
def test_a_barrier_holds_a_group_for_its_slowest_warp(parameters, time):
    def script(group, warp):
        return [(0,)] * (warp + 1) + [BARRIER] + [(0,)] * (3 - warp)

    assert cycles([{"latency": 30}], script, warps=3, **parameters) == time


def test_a_warp_that_ends_releases_those_at_a_barrier():
    def script(group, warp):
        return [(0,), PAUSE, (0,)] if warp else [BARRIER, (0,), BARRIER, (0,)]

    assert cycles([{"latency": 30}], script, warps=2) == 60


@pytest.mark.parametrize(
    ("parameters", "time"),
    [
        ({}, 3 * 200),
        ({"cores": 3}, 200),
        ({"occupancy__max_groups": 3}, 2 * 200),
        ({"dispatch__group_latency_cycles": 9}, 3 * 200 + 2 * 9),
        ({"dispatch__warp_interval_cycles": 5}, 3 * 205 + 10),
        ({"dispatch__group_interval_cycles": 30, "cores": 3}, 5 * 30 + 200),
        ({"dispatch__group_interval_cycles": 1000, "cores": 3}, 6 * 1000 - 100 + 200),
    ],
)
def test_groups_run_in_waves(parameters, time):
    setup = launch([{"latency": 200}], [(0,)], groups=6, warps=2, **parameters)
    assert run(setup).time == time
    assert sorted(setup.machine.begun) == list(range(6))


@pytest.mark.parametrize(("whole", "time"), [(True, 2 * 300), (False, 100 + 300)])
def test_warps_may_start_one_by_one_as_places_free_up(whole, time):
    limits = {"occupancy__max_threads": 64, "occupancy__max_groups": 8, "occupancy__whole_groups": whole}
    assert cycles([{"latency": 100}], lambda _, warp: [(0,)] * (3 - 2 * warp), 2, 2, **limits) == time


def groups_by_core(groups, plan=None, slow=(), **parameters):
    def script(group, warp):
        return [(0, [A + 128 * group])] + [(1,)] * (100 if group in slow else 1)

    setup = launch([LOAD, {"latency": 50}], script, groups, l1__size_bytes=8192, **parameters)
    gpu = run(setup, plan)
    return [sorted(held(checked(gpu.l1.cache), core)) for core in range(gpu.core_count)]


def test_groups_go_to_the_cores_in_turn_or_in_batches():
    assert groups_by_core(6, cores=2, occupancy__max_groups=3) == [[0, 2, 4], [1, 3, 5]]
    assert groups_by_core(10, cores=2, occupancy__max_groups=5, dispatch__batch_groups=2) == [
        [0, 1, 4, 5, 8],
        [2, 3, 6, 7, 9],
    ]


def test_a_core_that_is_far_ahead_takes_the_groups_of_a_slow_one():
    assert groups_by_core(12, slow=[0], cores=2, occupancy__max_groups=1) == [[0], list(range(1, 12))]


def test_a_sample_is_some_rows_of_the_first_columns():
    plan = Plan(2, (range(1, 3), range(5, 6)), groups=6, core_groups=12, weights=(1, 1))
    assert groups_by_core(24, plan, cores=4, occupancy__max_groups=3) == [[4, 8, 20], [5, 9, 21]]


@pytest.mark.parametrize(("queued", "shares"), [(0, [6, 4]), (4, [5, 5])])
def test_cores_that_serve_their_oldest_group_share_the_last_wave(queued, shares):
    found = groups_by_core(10, cores=2, occupancy__max_groups=4, dispatch__queued_requests=queued)
    assert sorted(map(len, found), reverse=True) == shares


def test_a_busy_core_serves_its_oldest_group_first():
    def ends(queued):
        script = [(0, row(LOCAL, stride=16)), (1,)] * 8
        steps = [BANKED_LOAD | {"returns_data": False}, {"latency": 1}]
        return sorted(run(launch(steps, script, 2, 2, dispatch__queued_requests=queued)).groups["end_time"])

    assert ends(0)[0] > 0.85 * ends(0)[1]
    assert ends(1) == pytest.approx([64, 128], abs=8)


@pytest.mark.parametrize(("pacing", "time"), [({}, 0), ({"pacing": IN_STEP}, DRAM_LATENCY)])
def test_a_warp_in_step_is_not_executed_until_its_loads_are_back(pacing, time):
    script = [(0, row(A)), PAUSE, (0, row(B))]
    assert run(ScriptedSetup(toy(), [LOAD], lambda *_: script, **pacing)).time == time


def test_the_steady_rate_is_measured_until_a_place_stays_empty():
    gpu = run(launch([{"latency": 200, "issue_cycles": 1}], [(0,)], groups=5))
    assert (gpu.dispatcher.full_time, gpu.dispatcher.full_work, gpu.work) == (400, 5, 5)


def test_a_run_pauses_when_its_effort_is_spent_and_stops_for_a_runaway():
    setup = launch([LOAD, WAIT], [(0, row(A)), (1,)] * 3, groups=9)
    gpu, calls = assembly.build_gpu(setup, whole_launch(setup)), 0
    while not main_loop.simulate(gpu, main_loop.spent(gpu) + 500):
        calls += 1
    assert calls > 1
    assert (gpu.time, gpu.packing_effort) == (run(setup).time, gpu.packer.effort)
    setup.machine.stopped[0] = True
    assert run(setup).dispatcher.ended_groups == 0


def test_a_busy_dram_makes_later_loads_wait():
    script = [action for line in range(6) for action in ((0, row(A + 128 * line)), (1,))]
    assert cycles([LOAD, WAIT], script) == 6 * DRAM_LATENCY
    assert (
        6 * DRAM_LATENCY + 10 < cycles([LOAD, WAIT], script, dram__queue_cycles=100) < 6 * DRAM_LATENCY + 30
    )


def test_the_footprint_has_what_each_core_used():
    gpu = run(launch([LOAD], lambda group, _: [(0, row(A + 256 * group, 3, 64))], groups=2, cores=2))
    assert measure_lines(gpu.ledger.footprint, gpu.l2.cache.sector, 0, 9, 1) == (6 * 4, 6 * 32, 2)
    assert measure_lines(gpu.ledger.footprint, gpu.l2.cache.sector, 1, 3, 2) == (3 * 4, 3 * 32, 2)


def test_a_warp_of_128_lanes():
    gpu = run(launch([LOAD, WAIT], [(0, row(A, 128)), (1,)], width=128, l2__size_bytes=2048))
    assert gpu.ledger.traffic[["timed_lines", "dram_read_bytes"]][0].item() == (4, 512)
    assert gpu.time == 4 * 32 - L2_LATENCY + DRAM_LATENCY


def test_prefetching_changes_nothing(monkeypatch):
    def script(group, warp):
        return [(0, row(A + 4 * group, stride=128)), (1, row(B + 256 * warp, 4, 64)), (2,)]

    def outcome():
        gpu = run(launch([LOAD, STORE, WAIT], script, 4, 2, cores=2, l2__partitions=2))
        return gpu.prefetches, gpu.time, gpu.ledger.traffic.tolist()

    plain = outcome()
    monkeypatch.setattr(assembly, "HOST_CACHE_BYTES", 0)
    assert outcome() == (True, *plain[1:])


@pytest.mark.parametrize(
    ("route", "unit"), [(program.CACHED, "pipe_until"), (program.TEXTURE, "texture_until")]
)
def test_a_late_request_takes_its_cycles_without_idling_the_unit(route, unit):
    core = Core(now=100)
    assert [enter_pipe(Gpu(), core, route, 30, time) for time in (150, 110)] == [180, 160]
    assert getattr(core, unit) == 160


@pytest.mark.parametrize(("unrolled", "last"), [(False, 0), (True, 1)])
def test_an_unrolled_loop_keeps_its_turn_until_it_has_waited(unrolled, last):
    steps = [LOAD | {"unrolled": unrolled}, {"latency": 50}, WAIT]

    def holds(delay):
        gpu = run(
            launch(steps, lambda _, warp: delay * (1 - warp) + [(0, [A + 512 * warp])], warps=2, l1__ways=1)
        )
        return set(held(checked(gpu.l1.cache)))

    assert (holds([(1,)]), holds([(1,), (2,)])) == ({4 * last}, {0})


@pytest.mark.parametrize("pipe", ["issue", "slow"])
def test_short_arithmetic_shares_the_pipe_with_a_long_backlog(pipe):
    gpu, core = Gpu(group_slots=2, group_warps=3), Core(**{f"{pipe}_until": 1000})
    assert main_loop.compute(gpu, core, Warp(), program.Step(**{f"{pipe}_cycles": 4}), 1, 10) == 10 + 6 * 4
