from dataclasses import dataclass

import handmade
import pytest
from handmade import FAULT, WITH_WARPS, profile, site
from msgspec.structs import replace

from linefill import report
from linefill.model.optimization import Optimization, Step
from linefill.model.sequence import SequenceComparison, SequenceTrial
from linefill.model.study import Comparison
from linefill.report.html import lanes
from linefill.report.html.listing import Listing


@dataclass
class Visit:
    page: object
    requests: list
    errors: list


@pytest.fixture
def visit(browser, tmp_path):
    context = browser.new_context(offline=True)

    def open_page(html):
        (tmp_path / "report.html").write_text(html, "utf-8")
        seen = Visit(context.new_page(), [], [])
        seen.page.on("request", lambda request: seen.requests.append(request.url))
        seen.page.on("console", lambda message: seen.errors.append(message.text))
        seen.page.on("pageerror", seen.errors.append)
        seen.page.goto((tmp_path / "report.html").as_uri())
        return seen

    yield open_page
    context.close()


@pytest.fixture(scope="module")
def html():
    return report.to_html(profile(faults=(FAULT,)))


def test_the_page_needs_nothing_else(visit, html):
    seen = visit(html)
    assert len(seen.requests) == 1 and seen.errors == []
    assert seen.page.inner_text(".verdict") == profile().verdict
    assert "8 MiB read" in seen.page.text_content(".hierarchy")
    assert seen.page.locator(".box.limiting .name").text_content() == "L1"
    titles = ["Would a larger L2 help?", "Miss ratio against cache size", "Roofline"]
    assert seen.page.locator(".chart:has(svg) h2").all_inner_texts() == titles
    assert len(html) < 150_000


def test_selecting_an_access_shows_its_lanes(visit, html):
    page = visit(html).page
    assert page.locator(".panel:visible .cache-line").count() == 32
    page.click(".chip:has-text('store out')")
    assert page.locator(".panel:visible .cache-line").count() == 1
    page.click(".chip:has-text('store tile')")
    assert page.locator(".panel:visible .pass").count() == 32
    page.click(".finding .link")
    assert page.inner_text(".panel:visible h2").startswith("load in")
    assert page.inner_text(".chip[aria-pressed=true]").startswith("load in")


def test_source_is_highlighted_and_shaded_by_cost(visit, html):
    page = visit(html).page
    assert page.locator(".line code").all_text_contents() == handmade.SOURCE.splitlines()[1:]
    assert "__kernel" in page.locator(".k").all_text_contents()
    shades = page.eval_on_selector_all(
        ".line", "lines => lines.map(l => getComputedStyle(l).backgroundColor)"
    )
    opacity = [float(shade.rstrip(")").split()[-1]) for shade in shades]
    assert opacity[3] > opacity[5] > opacity[4] == 0


def test_nothing_spills_out_of_a_narrow_window(visit, html):
    page = visit(html).page
    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 420


def test_a_diff_is_set_as_code_and_stays_text(visit):
    line = "+  if (a<u>b) {{ x }}" + " // long" * 60
    fix = replace(handmade.FIX, diff=f"{handmade.FIX.diff}{line}\n")
    page = visit(report.to_html(profile(findings=(replace(handmade.FINDING, fix=fix),)))).page
    assert page.locator("pre.diff .added").all_text_contents() == ["+x = id(1);\n", f"{line}\n"]
    assert "linefill optimize" in page.inner_text(".fix")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("make", [handmade.awkward_profile, handmade.awkward_sweep])
def test_users_text_stays_text(visit, make):
    text = '"><u>$^$ 漢{{1}}'
    seen = visit(report.to_html(make(text)))
    assert seen.page.locator("u").count() == 0 and seen.errors == []
    assert text in seen.page.inner_text("main")
    assert text in seen.page.locator(".causes, .chart svg").last.text_content()


@pytest.mark.parametrize(
    ("study", "in_chart", "in_table"),
    [
        (handmade.comparison(), "150 µs, latency", "Cannot run: A group may have 256"),
        (handmade.sweep(), "n=512", "39.1 µs"),
        (handmade.tuning(), "measured", "111 µs"),
        (handmade.split(), "all on one core group", "0,672"),
    ],
    ids=["compare", "sweep", "tune", "split"],
)
def test_a_study_has_a_chart_and_a_table(visit, study, in_chart, in_table):
    seen = visit(report.to_html(study))
    assert in_chart in seen.page.locator(".chart, .times").first.text_content()
    assert in_table in seen.page.inner_text(".trials")
    assert len(seen.requests) == 1 and seen.errors == []


def test_in_a_notebook_it_works_and_keeps_its_styles_to_itself(visit):
    page = visit(f"<meta charset=utf-8><h1>Notebook</h1>{profile()._repr_html_()}").page
    frame = page.frame_locator("iframe")
    frame.locator(".chip:has-text('store out')").click()
    assert frame.locator(".panel:visible h2").inner_text().startswith("store out")
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"


def test_a_device_without_warps_hears_nothing_of_banks(visit):
    page = visit(report.to_html(handmade.warpless_profile())).page
    page.click(".chip:has-text('store tile')")
    text = page.inner_text("main")
    assert "uses 4 B of its 64 B" in text
    assert not any(word in text for word in ("bank", "lane", "sector", "request"))


def test_the_address_names_the_access_and_outlasts_an_edit_above_it(visit, html):
    page = visit(html).page
    page.click(".chip:has-text('store out')")
    assert page.url.endswith("#store-out")
    moved = tuple(replace(s, source_line=s.source_line + 1, time_share=0.3) for s in reversed(handmade.SITES))
    remade = visit(report.to_html(profile(sites=moved, sources={"turn.cl": f"\n{handmade.SOURCE}"}))).page
    remade.goto(page.url)
    remade.reload()
    assert remade.inner_text(".panel:visible h2").startswith("store out")


@pytest.mark.parametrize(
    ("study", "address"), [(handmade.tuning(), "1x8"), (handmade.split(), "chip")], ids=["tune", "split"]
)
def test_a_row_opens_to_its_findings_and_source_and_has_an_address(visit, study, address):
    page = visit(report.to_html(study)).page
    page.locator(".opener").first.click()
    assert page.url.endswith(f"#{address}")
    page.reload()
    text = page.inner_text(".opened:visible")
    assert "Swap the ids." in text and "tile[x][y] = in[" in text
    page.locator(".opener").first.click()
    assert page.locator(".opened:visible").count() == 0 and not page.url.endswith(address)


def test_a_launch_of_a_sequence_has_an_address(visit):
    page = visit(report.to_html(handmade.ranking())).page
    page.click("summary:has-text('scan.toml')")
    page.wait_for_url("**#scan.toml")
    again = visit(report.to_html(handmade.ranking())).page
    again.goto(page.url)
    assert again.inner_text("details.launch[open] summary > span") == "scan.toml"
    assert again.locator("details.launch[open] .source .chip").count()


def test_the_fastest_sequence_is_marked_and_one_with_a_fault_is_not_it(visit):
    whole = handmade.ranking()
    faulty = replace(whole.trials[0], profile=profile(faults=(FAULT,)))
    wholes = {
        "old": replace(whole, time_ns=4 * whole.time_ns),
        "new": whole,
        "wrong": replace(whole, time_ns=whole.time_ns / 4, trials=(faulty,)),
    }
    entries = tuple(SequenceTrial(label=name, device="h100", sequence=each) for name, each in wholes.items())
    page = visit(report.to_html(SequenceComparison(trials=(), sequences=entries))).page
    assert page.inner_text(".bar.best").startswith("new fastest")
    assert page.inner_text(".verdict").startswith("wrong on h100 has a fault.")
    assert "(wrong" not in page.inner_text(".verdict")
    assert page.locator("[data-label=speed]").last.inner_text() == "?"


def test_a_picture_of_a_wide_warp_fits_a_screen(visit):
    wide = site(example_addresses=tuple(range(0, 128 * 4096, 4096)))
    panel = visit(report.to_html(profile(sites=(wide,), findings=()))).page.locator(".panel:visible")
    assert panel.locator(".cache-line").count() == 32 and "the first 32 of 128" in panel.inner_text()


def test_an_optimization_shows_the_time_before_and_after(visit):
    step = Step(id="widen", message="Widened.", speedup=2, assumes=())
    result = Optimization(
        speedup=2, before=profile(), after=profile(time_ns=75_000), steps=(step,), source="", diff="",
        host=("Call clEnqueueMapBuffer, or pass --device-set clock_mhz=N.",), checks=(), notes=(),
    )  # fmt: skip
    page = visit(report.to_html(result)).page
    before, after = (bar.bounding_box()["width"] for bar in page.locator(".bar .time").all())
    assert before == pytest.approx(2 * after, abs=1)
    assert page.locator("li code").all_inner_texts() == ["clEnqueueMapBuffer", "--device-set clock_mhz=N"]


def test_each_device_has_its_own_scale_and_winner_and_a_fault_has_no_bar(visit):
    times = {("old", "big"): 100, ("new", "big"): 50, ("old", "small"): 80_000, ("new", "small"): 160_000}
    trials = [handmade.trial(ns, *names) for names, ns in times.items()]
    wrong = replace(handmade.trial(1, "wrong", "big"), profile=profile(time_ns=1, faults=(FAULT,)))
    page = visit(report.to_html(Comparison(trials=(*trials, wrong)))).page
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar .time").all()]
    assert len(widths) == 4 and min(widths) > 200
    assert (widths[0] / widths[1], widths[2] / widths[3]) == pytest.approx((2, 0.5), rel=0.01)
    assert page.locator(".best > :first-child").all_inner_texts() == ["new fastest", "old fastest"]
    assert "wrong fault: out-of-bounds" in page.inner_text(".bar.faulty")


def test_commands_and_macros_are_set_as_code_and_source_keeps_its_backticks(visit):
    notes = ("Run `linefill tune` with --exact:", "#define A(d) (d < 1)", "#define B 2")
    part = replace(handmade.split().parts[0], profile=profile(sources={"turn.cl": "// `a` --b\n" * 8}))
    page = visit(report.to_html(replace(handmade.split(), notes=notes, parts=(part,)))).page
    assert page.locator("p.muted code").all_inner_texts() == ["linefill tune", "--exact"]
    assert page.inner_text("pre.copy") == "\n".join(notes[1:])
    assert page.locator(".line code").first.text_content() == "// `a` --b"


def test_axes_have_labels_and_bytes_are_ticked_at_powers_of_two(visit):
    texts = visit(report.to_html(profile())).page.locator(".chart").first.locator("text").all_text_contents()
    assert {"size of the L2 (log scale)", "bytes to and from DRAM", "256 KiB", "1 MiB", "4 MiB"} <= set(texts)
    assert not any("." in text for text in texts)


def test_a_request_that_is_not_like_the_average_is_not_called_typical():
    caption = lanes.line_picture(site(sectors=4 * 32768), WITH_WARPS).caption
    assert caption.startswith("Requests differ, and take 4 on average. This one touches 32 sectors")


def test_the_same_profile_gives_the_same_page(html):
    assert report.to_html(profile(faults=(FAULT,))) == html


def test_a_kernel_with_no_accesses_still_has_a_page():
    empty = profile(sites=(), buffers=(), miss_curves=(), evictions=(), operations_per_byte=None, time_ns=0)
    assert empty.verdict in report.to_html(empty)
    assert "Accesses" not in report.to_text(empty)


def test_an_access_that_straddles_two_lines():
    picture = lanes.line_picture(site(access_bytes=16, example_addresses=(120, None, 256)), WITH_WARPS)
    assert [(row.offset_bytes, row.sectors, row.lanes) for row in picture.cache_lines] == [
        (0, {3}, "0"),
        (128, {0}, "0"),
        (256, {0}, "2"),
    ]
    assert "3 sectors in 3 cache lines and uses 32 B of their 96 B" in picture.caption


def test_a_shared_word_is_one_pass_and_a_stride_of_two_is_two():
    assert lanes.bank_picture(site(example_addresses=(8,) * 32), WITH_WARPS).passes == [
        ({2: list(range(32))}, "0-31")
    ]
    strided = lanes.bank_picture(site(example_addresses=tuple(range(0, 256, 8))), WITH_WARPS)
    assert [(each.words[2], each.lanes) for each in strided.passes] == [([1], "0-15"), ([17], "16-31")]


def test_lanes_are_named_in_runs():
    assert lanes.lanes_text([3, 0, 1, 2, 7, 9, 10]) == "0-3, 7, 9-10"


def test_the_page_opens_on_the_access_that_the_first_finding_blames():
    assert Listing(profile(findings=(replace(handmade.FINDING, buffer="tile"),))).selected.buffer == "tile"
    assert Listing(profile(findings=())).selected.buffer == "in"


def test_an_excerpt_that_starts_inside_a_comment():
    source = "/*\n" + "int words\n" * 20 + "*/\nint x = in[0];\n"
    ((_, (excerpt,)),) = Listing(profile(sites=(site(source_line=23),), sources={"turn.cl": source})).files()
    assert (excerpt[0].number, excerpt[0].tokens) == (3, [("c", "int words")])
    assert excerpt[-1].tokens[0] == ("t", "int")
