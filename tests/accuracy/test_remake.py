"""The page is made from made-up predictions, whose errors are known."""

import re
import shutil
from pathlib import Path

import comparisons
import library_tables
import published
import pytest
import ranges
import remake
import sets
import tables
from predict import FIGURES, KEYS, predict_rows, read_predictions, write_predictions
from score import ranked_right


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(sets, "PREDICTED", tmp_path)
    monkeypatch.setattr(published, "MEASUREMENTS", tmp_path / "published")
    monkeypatch.setattr(remake, "PICTURE", tmp_path / "accuracy.png")
    monkeypatch.setattr(remake, "PAGES", [Path(shutil.copy(page, tmp_path)) for page in remake.PAGES])


def as_measured(name, time_factor=1.0, **columns):
    return [
        {figure: float(row.get(figure) or 0) for figure in FIGURES}
        | {key: row[key] for key in KEYS if key in row}
        | {"time_ns": float(row["time_ns"]) * time_factor, "sampled": False, "wall_s": 3, "jobs": 1}
        | columns
        for row in sets.SETS[name].rows()
    ]


def save(name, predictions):
    write_predictions(sets.predicted_file(name), predictions)


def save_fitted(device, time_factor=1.0, **columns):
    (subject,) = [one for one in comparisons.SUBJECTS if one.label == f"{device}, fitted"]
    for selection in subject.selections:
        save(selection.set_name, as_measured(selection.set_name, time_factor, **columns))


def blocks():
    return tables.blocks(comparisons.available_comparisons())


def test_the_pages_get_the_errors_and_a_missed_target_is_bold():
    save_fitted("H100", 1.1)
    save_fitted("H200", 0.8)
    save("unseen-f", as_measured("unseen-f", 1.3))
    remake.report()
    page, readme = (path.read_text("utf-8") for path in remake.PAGES)
    assert "| H100, fitted | 234 | 10.0% | 100.0% | 0.0 | 0.0% | 0.0% | 100.0% of" in page
    assert "| H200, fitted | 124 | **20.0%** |" in page
    assert "| H200 | New kernels | 32 | 30% |" in readme
    assert remake.PICTURE.read_bytes().startswith(b"\x89PNG")
    remake.report()
    assert remake.PAGES[0].read_text("utf-8") == page


def test_each_launch_weighs_the_same_in_a_pool():
    save_fitted("H200")
    save("unseen-b", as_measured("unseen-b", 2.24))  # 25 launches of the 124
    assert "| H200, fitted | 124 | **25.0%** |" in blocks()["hopper"]


def test_the_headline_spans_a_gpus_sets_that_were_not_fitted_on():
    def scored(label, kind, time_factor):
        predictions = as_measured("unseen-f", time_factor)
        subject = comparisons.Subject(label, kind, ())
        return comparisons.Comparison(subject, list(sets.SETS["unseen-f"].rows()), predictions)

    table = tables.headline_table(
        [
            scored("Mali-T628, clpeak", "held back", 1.5),
            scored("Mali-T628, clpeak", "fitted half", 1.9),
            scored("Mali-T628, fitted", "mali", 1.01),
            scored("Mali-T628, other sizes", "mali", 0.9),
        ]
    )
    assert table.splitlines()[2:] == ["| Mali-T628 | SGEMM, and clpeak | 64 | 10 to 50% |"]


def test_pairs_are_ranked_within_their_own_set():
    for name in ("h100", "h200"):  # the same jobs, under the same names
        save(name, as_measured(name))
    both = (comparisons.Selection("h100"), comparisons.Selection("h200"))
    pool = comparisons.compare(comparisons.Subject("Both", "fitted", both))
    assert len(ranked_right(pool.rows, pool.predictions)) == 20 + 21


def test_a_pool_that_lacks_a_set_is_left_out(capsys):
    save("h200", as_measured("h200"))
    assert "H200" not in blocks()["hopper"]
    assert "H200, fitted: left out" in capsys.readouterr().err


def test_a_count_that_is_one_percent_out_is_named():
    save_fitted("H100")
    predictions = as_measured("h100")
    predictions[0]["store_sectors"] *= 1.01
    save("h100", predictions)
    assert re.search(r"\| H100, fitted \| \d+ of \d+ \| `copy n=1048576` \|", blocks()["counts"])


def test_waits_are_given_only_for_one_job():
    save_fitted("H100", jobs=2, wall_s=9)
    save_fitted("H200", jobs=2)
    save("h100", as_measured("h100"))
    waits = blocks()["waits"]
    assert "| H100, fitted | 57 | 3.0 s | 3.0 s |" in waits
    assert "H200" not in waits


def test_sampling_is_judged_on_the_sampled_rows_alone():
    predictions = as_measured("h100")
    for predicted, factor in zip(predictions, (1.02, 0.9), strict=False):
        predicted.update(sampled=True, time_ns=predicted["time_ns"] * factor)
    save("h100", predictions)
    save("h100-exact", as_measured("h100"))
    assert len(sets.SETS["h100-exact"].rows()) == 2
    assert "| Time | 6.0% | 10.0% | `copy` |" in blocks()["sampling"]


def test_a_row_without_a_prediction_is_refused():
    save("h100", as_measured("h100")[1:])
    with pytest.raises(SystemExit, match=r"no prediction for kernels/copy\.toml n=1048576"):
        blocks()


def test_absent_measurements_are_skipped_with_a_message(capsys):
    sets.predict_set("mali-t628", jobs=1)
    assert "mali-t628: skipped" in capsys.readouterr().err
    assert not sets.predicted_file("mali-t628").exists()


def test_only_the_t860_copies_include_the_launch():
    folder = published.MEASUREMENTS / "devices"
    folder.mkdir(parents=True)
    (folder / "t860_copy_by_width.csv").write_text(
        "type,element_bytes,vector_width,seconds\nfloat,4,1,0.005\n"
    )
    rates = ",".join(f"gbps_float{width}" for width in published.WIDTHS)
    (folder / "clpeak_by_width.csv").write_text(
        f"device,compute_units,{rates}\nMali-T628,4,1,2,3,4,5\nMali-T860,4,2,3,4,5,6\n"
    )
    save("mali-widths", as_measured("mali-widths", launch_overhead_ns=1e6))
    found = {c.subject.label: c.summary["time_ns"] for c in comparisons.available_comparisons()}
    assert found["Mali-T860, clpeak"] == 0
    assert found["Mali-T860, copy of float"] == pytest.approx(20)


def test_a_set_is_predicted_through_the_command_line(monkeypatch):
    monkeypatch.setattr(published, "ROW_COPY_MISSES", {32: 3.13})
    sets.predict_set("fermi", jobs=1)
    (predicted,) = read_predictions(sets.predicted_file("fermi")).values()
    assert (predicted["set"], predicted["load_requests"]) == ("threads=32", 1024)


def write_table(name, device, job, times_ns):
    path = published.MEASUREMENTS / "published" / name
    path.parent.mkdir(parents=True)
    lines = (f"k.toml,n={number},{job},{time_ns},{device}\n" for number, time_ns in enumerate(times_ns))
    path.write_text("launch,set,same_job,time_ns,device\n" + "".join(lines))


def test_the_halves_of_a_table_are_scored_apart():
    write_table("clpeak/measured.csv", "mali-g610-g24p0", "sp", [100] * 20)
    predictions = as_measured("clpeak-g610")
    for row, predicted in zip(sets.SETS["clpeak-g610"].rows(), predictions, strict=True):
        predicted["time_ns"] *= 1.3 if row["half"] == "held back" else 0.9
    save("clpeak-g610", predictions)
    table = library_tables.halves_table(comparisons.available_comparisons())
    held_back, fitted = re.search(r"clpeak \| (\d+) \| 30% \| 30% \| (\d+) \| 10% \|", table).groups()
    assert int(held_back) + int(fitted) == 20


def test_a_tuning_space_that_is_ranked_backwards_shows_it():
    write_table("clblast/adreno.csv", "adreno-730", "xgemm-32", range(100, 300))
    predictions = as_measured("xgemm-730")
    times = [predicted["time_ns"] for predicted in predictions]
    save("xgemm-730", [predicted | {"time_ns": 400 - predicted["time_ns"]} for predicted in predictions])
    table = library_tables.tuning_table(comparisons.available_comparisons())
    assert table.endswith(f"| -1.00 | {max(times) / min(times):.2f} |")
    assert {row["half"] for row in sets.SETS["xgemm-730"].rows()} == {"held back"}


def test_launches_add_up_with_a_plus_and_the_quickest_counts_with_a_bar(monkeypatch):
    def timed(row, *_):
        return dict.fromkeys(FIGURES, len(row["launch"])) | {"sampled": False}

    monkeypatch.setattr("predict.predict", timed)
    rows = [{"launch": launch, "set": ""} for launch in ("aaa+bb", "aaa|bb", "aaa")]
    assert [predicted["time_ns"] for predicted in predict_rows(rows, Path(), "h100")] == [5, 2, 3]


def test_coverage_is_the_share_of_measured_times_inside_their_ranges():
    predictions = as_measured("unseen-f")
    for row, predicted in zip(sets.SETS["unseen-f"].rows(), predictions, strict=True):
        low = predicted["time_ns"] * (1.1 if ranges.is_held_back(row) else 0.9)
        predicted.update(time_low_ns=low, time_high_ns=1.5 * low)
    save("unseen-f", predictions)
    assert "| H200, unseen | 16 | 0% | 1.50 |" in blocks()["ranges"]
    save(
        "unseen-f", [predicted | {"time_low_ns": predicted["time_low_ns"] / 1.2} for predicted in predictions]
    )
    assert "| H200, unseen | 16 | 100% | 1.80 |" in blocks()["ranges"]
