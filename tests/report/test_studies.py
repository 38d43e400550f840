import csv
import io
import json

import handmade
import pytest
from handmade import FAULT, profile, trial
from msgspec.structs import replace

from linefill import report
from linefill.devices import load_device
from linefill.model.errors import InputError
from linefill.model.sequence import SequenceProfile
from linefill.model.study import Comparison, Sweep, Trial, Tuning
from linefill.report import axes
from linefill.studies.sequence.unordered import ranked


def flowed(result):
    return " ".join(report.to_text(result).split())


def test_an_illegal_launch_is_a_row_that_says_why():
    text = flowed(handmade.comparison())
    assert "wide 300 µs 1.00x L1 8 MiB 2 tiny cannot run: A group may have 256 work-items" in text
    assert "narrow 150 µs 2.0x latency" in text and "1 of the 3 cannot run." in text
    assert "Not checked against hardware: narrow." in text


def test_variants_on_several_devices_are_compared_device_by_device():
    times = {("old", "big"): 100, ("old", "small"): 8000, ("new", "big"): 50, ("new", "small"): 9000}
    text = flowed(Comparison(trials=tuple(trial(ns, *names) for names, ns in times.items())))
    assert "The fastest is new on big; old on small." in text
    assert "new big 50 ns 2.0x" in text and "new small 9 µs 0.89x" in text


def test_a_study_in_which_nothing_runs():
    study = Sweep(trials=(Trial(label="a", device="b", values={"n": 1}, refusal="Too large."),))
    assert "None of these launches runs." in flowed(study)
    assert "Too large." in report.to_html(study)


def test_a_faulty_variant_does_not_win():
    faulty = Trial(label="wrong", device="wide", profile=profile(time_ns=1, faults=(FAULT,)))
    text = flowed(Comparison(trials=(trial(2000, "slow"), faulty, trial(1000, "fast"))))
    assert "from 1 µs (fast) to 2 µs (slow)" in text and "out-of-bounds at turn.cl:7" in text


def test_a_faulty_variant_has_no_speed_and_sets_none_in_any_format():
    faulty = Trial(label="wrong", device="wide", profile=profile(time_ns=2000, faults=(FAULT,)))
    study = Comparison(trials=(faulty, trial(2000, "slow"), trial(1000, "fast")))
    assert [row["speed"] for row in json.loads(report.to_json(study))["rows"]] == [None, 1, 2]
    assert [row["speed"] for row in rows_of(study)] == ["", "1.0", "2.0"]
    assert "wrong 2 µs ?" in flowed(study) and "tie" not in flowed(study)


@pytest.mark.parametrize(
    ("time_ns", "faults", "is_left_out"), [(1, (FAULT,), False), (9000, (), False), (1, (), True)]
)
def test_other_outputs_are_said_to_be_left_out_only_where_one_would_have_won(time_ns, faults, is_left_out):
    other = replace(trial(1, "new"), profile=profile(time_ns=time_ns, faults=faults), same_output=False)
    trials = [replace(each, device=name) for name in "ab" for each in (trial(1000, "old"), other)]
    text = flowed(Comparison(trials=tuple(trials)))
    assert "fastest is old on a, b." in text and ("Leaving out other outputs" in text) == is_left_out


@pytest.mark.parametrize("kind", [Comparison, Sweep, SequenceProfile])
def test_a_study_shows_no_time_for_an_untimed_launch(kind):
    stopped = profile(time_ns=777, faults=(FAULT,), untimed="It has no time.")
    trials = [
        replace(trial(1, "wrong", n=1), profile=stopped),
        trial(2000, "slow", n=2),
        trial(1000, "fast", n=3),
    ]
    study = ranked(trials, [], load_device("h100")) if kind is SequenceProfile else kind(trials=tuple(trials))
    for shown in (flowed(study), report.to_html(study)):
        assert "777 ns" not in shown and "3.78 µs" not in shown and "2 µs" in shown


def test_long_names_are_never_cut():
    names = [f"some/long/folder/{'x' * 50}{n}.toml" for n in (1, 2)]
    text = flowed(Comparison(trials=tuple(trial(1000, name) for name in names)))
    assert f"{names[1]} 1 µs tie 1.00x" in text


def test_only_a_name_that_does_not_fit_stands_above_its_figures():
    names = ["short.toml", f"{'long/' * 8}launch.toml"]
    lines = report.to_text(Comparison(trials=tuple(trial(1000, name) for name in names)), 80).splitlines()
    heading, short, long, figures = lines[3:7]
    assert short.startswith(names[0]) and long == names[1]
    assert heading.index("time") + 4 == short.index("1 µs") + 4 == figures.index("1 µs") + 4


def test_a_first_name_heads_its_rows_where_both_names_do_not_fit():
    names, devices = [f"{'long/' * 5}{n}.toml" for n in (1, 2)], ["mali-t760-mp4", "h100"]
    trials = tuple(trial(1000, name, device) for name in names for device in devices)
    lines = report.to_text(Comparison(trials=trials), 80).splitlines()
    at = lines.index(names[0])
    assert [line.split()[0] for line in lines[at : at + 6]] == [names[0], *devices, names[1], *devices]


def test_many_parameters_close_up_to_fit_a_line():
    values = {f"SIZE{letter}": 1 for letter in "ABCDEFGHIJKL"}
    rows = (dict.fromkeys(values, n) for n in (1, 2))
    trials = tuple(Trial(label="a", device="b", values=row, profile=profile(time_ns=9)) for row in rows)
    assert " ".join(values) in report.to_text(Comparison(trials=trials), 80).splitlines()


def test_a_sweep_plots_a_curve_for_each_other_value():
    lines = report.to_text(handmade.sweep()).splitlines()
    assert "Time (log scale) against device.l2.size_bytes" in lines
    assert any(line.startswith(" 625 µs┤x") for line in lines)
    assert any(line.startswith("39.1 µs┤") and line.endswith("o│") for line in lines)
    assert "o n=256" in lines and "x n=512" in lines


def test_a_sweep_plots_the_metric_asked_for():
    text = flowed(replace(handmade.sweep(), plotted=report.plottable("l1_miss_ratio")))
    assert "L1 miss ratio of __global loads against" in text and "8 MiB 75% 25%" in text
    with pytest.raises(InputError, match="Did you mean l1_miss_ratio"):
        report.plottable("l1_miss_rate")


def test_doublings_are_spread_evenly_and_so_are_equal_steps():
    assert list(axes.positions([4, 1, 2, 8]).values()) == [0, 1, 2, 3]
    assert list(axes.positions([1, 2, 4]).values()) == [0, 1, 2]
    assert list(axes.positions([10, 20, 30, 40]).values()) == [10, 20, 30, 40]
    assert axes.positions(["float", "float4"]) == {"float": 0, "float4": 1}


def test_tuning_shows_the_best_few_and_the_launch_as_given():
    text = flowed(handmade.tuning())
    assert "15x8 240 µs" in text and "16x8" not in text and "21x8 300 µs 1.00x" in text


def test_a_measured_tuning_leads_with_the_times_that_it_ranks_by():
    given = replace(trial(90_000, local="2x8"), measured_ns=222_000)
    study = replace(handmade.tuning(), trials=(handmade.tuning().trials[0], given), baseline=given)
    headline = "local=1x8: 111 µs measured, 2.0x the speed of local=2x8, as given. The prediction was 100 µs."
    assert headline in flowed(study) and headline in report.to_html(study)
    assert "111 µs measured. The prediction" in flowed(handmade.tuning())


@pytest.mark.parametrize(
    ("exact", "screened", "sentence"),
    [
        (1, 2, "2 of these 3 times are extrapolated from samples smaller than analyze takes. The leaders"),
        (0, 2, "Times are extrapolated from samples, 2 of them from ones smaller than analyze takes."),
        (1, 0, "2 of these 3 times are extrapolated from samples. Checked"),
    ],
)
def test_a_tuning_tells_of_its_samples_once(exact, screened, sentence):
    trials = tuple(replace(trial(1, n=n), profile=profile(sampled=n >= exact)) for n in range(3))
    study = Tuning(trials=trials, screened=screened)
    assert sentence in flowed(study).replace("`", "") and flowed(study).count("sample") == 1
    assert json.loads(report.to_json(study))["screened"] == screened


def test_a_ranking_keeps_each_row_on_one_line_and_is_never_grouped_by_a_value():
    def lines(width, name):
        trials = tuple(trial(1000 * n, **{name: n % 2, "local": f"{n}x128"}) for n in range(1, 5))
        return report.to_text(Tuning(trials=trials), width).splitlines()

    assert any(line.split()[:3] == ["1", "3x128", "3"] for line in lines(52, "columns"))
    assert "threads" in "".join(lines(80, "columns")) and "threads" not in "".join(lines(52, "columns"))
    assert any(line.split() == ["1", "3x128"] for line in lines(60, "c" * 30))


def test_a_ranking_counts_repeated_launches():
    assert "run for 40 µs. blur.toml, with 30 launches, takes 75% of that" in flowed(handmade.ranking())


def test_a_split_says_what_to_enqueue():
    assert "chip:1 0,672 1024x352 32x32 190 µs" in flowed(handmade.split())
    saved = json.loads(report.to_json(handmade.split()))
    assert (saved["schema"], saved["time_ns"]) == (1, 200_000)
    assert saved["parts"][1] == {
        "device": "chip:1",
        "offset": [0, 672],
        "global": [1024, 352],
        "time_ns": 190_000,
        "time_range_ns": None,
        "profile": None,
    }


def test_json_keeps_refusals_out_of_the_profiles():
    saved = json.loads(report.to_json(handmade.comparison()))
    assert saved["schema"] == 1
    assert [each["device"]["id"] for each in saved["profiles"]] == ["wide", "narrow"]
    assert [row["profile"] for row in saved["rows"]] == [0, None, 1]
    assert saved["rows"][1]["refusal"].startswith("A group")


def rows_of(study):
    return list(csv.DictReader(io.StringIO(report.to_csv(study))))


def test_csv_has_plain_numbers():
    first = rows_of(handmade.sweep())[0]
    assert (first["device.l2.size_bytes"], first["n"], first["time_ns"]) == ("32768", "256", "312500.0")
    assert first["l1_misses.conflict"] == "131072"
    refused = rows_of(handmade.comparison())[1]
    assert refused["time_ns"] == "" and refused["refusal"].startswith("A group")
    assert rows_of(handmade.split())[1]["global"] == "1024 352"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-a", "@SUM(1)", "\t=1", "\n=1"])
def test_csv_holds_no_formula(text):
    cells = [
        cell for row in csv.reader(io.StringIO(report.to_csv(handmade.awkward_sweep(text)))) for cell in row
    ]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert any(cell.startswith("'") for cell in cells)


def test_csv_keeps_negative_numbers_and_parameters_named_like_columns():
    (row,) = rows_of(Sweep(trials=(trial(5, shift=-1, launches=7),)))
    assert (row["shift"], row["params.launches"], row["launches"]) == ("-1", "7", "1")
