import handmade
import pytest
from msgspec.structs import replace

from linefill import report
from linefill.model.errors import InputError
from linefill.model.sequence import Flow, Span

LONG = "a_kernel_whose_name_is_far_too_long_for_the_width_of_any_phone_r_64_8_2_16_8_4_4_16_3_3"
MARKUP = "<b>a|b</b> *c* [d](http://e) @f #1"


def sequence(name=LONG):
    plain = handmade.ranking()
    spans = [
        Span(name=name, kind="launch", start_ns=n * 4e3, end_ns=n * 4e3 + 1e3, time_ns=1e3, count=1)
        for n in range(30)
    ]
    spans.append(Span(name="read", kind="read", start_ns=12e4, end_ns=14e4, time_ns=2e4, count=1))
    flow = Flow(
        producer=name,
        written_as="out",
        consumer=name,
        read_as="in",
        count=3,
        size_bytes=4096,
        cached_bytes=1024,
    )
    kernels = (replace(plain.kernels[0], kernel=name), *plain.kernels[1:])
    return replace(plain, kernels=kernels, timeline=tuple(spans), flows=(flow,))


def test_the_page_is_legible_on_a_phone(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(report.to_html(sequence()))
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".timeline svg").first.bounding_box()["width"] > 300
    assert page.locator(".timeline .kernel rect").count() >= 30
    cached, far = (page.locator(f".flow .{part}").bounding_box()["width"] for part in ("cached", "far"))
    assert far == pytest.approx(3 * cached, rel=0.02)
    page.close()


def test_the_terminal_shows_the_timeline_and_the_flow():
    text = report.to_text(sequence("blur"))
    assert max(map(len, text.splitlines())) <= 80
    assert "blur.out blur.in 3 4 KiB 25%" in " ".join(text.split())
    assert "device to host  " + "·" * 44 + "•" + "█" * 7 in text


def test_users_text_stays_text():
    assert "<b>a" not in report.to_html(sequence(MARKUP))
    shown = r"\<b\>a\|b\</b\> \*c\* \[d\](http:&#8203;//e) @&#8203;f #&#8203;1"
    assert f"| {shown} |" in report.to_markdown(sequence(MARKUP))


@pytest.mark.parametrize("show", [report.to_text, report.to_html, report.to_markdown])
def test_every_format_explains_a_tuners_table_and_gives_no_time_for_the_whole(show):
    text = " ".join(show(handmade.tuner()).split())
    assert "tie 0.99x" in text and "tie: the difference is within" in text
    assert "Times are extrapolated from samples." in text
    assert "launch cost" in show(sequence()).lower() and "launch cost" not in text.lower()


def test_the_page_says_which_variant_a_launch_is():
    assert '<span>d</span> <span class="muted">N=8, local=256x1x1<' in report.to_html(handmade.tuner("N"))


def test_a_defines_name_stays_text_in_a_heading():
    assert r"| \_\_N\_\_ |" in report.to_markdown(handmade.tuner("__N__"))


def test_it_is_saved_and_read_back(tmp_path):
    path = tmp_path / "s.json"
    path.write_text(text := report.to_json(sequence()))
    assert report.load_result(path) == sequence()
    path.write_text(text.replace('"profile": 1', '"profile": 7'))
    with pytest.raises(InputError, match="profile 7"):
        report.load_result(path)
