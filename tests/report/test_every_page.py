"""Each kind of page, on a phone and a desktop, light and dark, in Chromium and Firefox."""

import shutil
from functools import cache
from importlib.util import find_spec

import firefox
import handmade
import pytest
from handmade import FAULT, FINDING, FIX, profile
from msgspec.structs import replace
from requirements import missing

from linefill import report
from linefill.model.change import Compared
from linefill.model.optimization import Optimization, Step
from linefill.model.profile import Doubt
from linefill.model.sequence import Checks, SequenceComparison, SequenceTrial, Span
from linefill.report.baseline.changes import change_of

LEAST_TEXT_PIXELS, LEAST_TAP_PIXELS = 10.5, {390: 36, 1400: 24}
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# The audit is slow, so the two browsers share its four pairs of theme and width.
AUDITED_WIDTHS = {
    ("chromium", "light"): 1400,
    ("chromium", "dark"): 390,
    ("firefox", "light"): 390,
    ("firefox", "dark"): 1400,
}
AUDIT = """async (tags) => (await axe.run({runOnly: tags, resultTypes: ["violations"]})).violations.map(
  (each) => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`)"""
# Open all that opens, and measure what a reader then sees.
LOOK = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("details").forEach((each) => (each.open = true));
  all(".opener[aria-expanded=false]").slice(0, 1).forEach((each) => each.click());
  const shown = (selector) => all(selector).filter((each) => each.getClientRects().length);
  const hasText = (each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const scale = (each) => (each.getScreenCTM ? Math.hypot(each.getScreenCTM().a, each.getScreenCTM().b) : 1);
  const texts = shown("main *").filter(hasText);
  const width = document.documentElement.clientWidth;
  const isOutside = (each) =>
    each.getBoundingClientRect().right > width + 1 || each.getBoundingClientRect().left < -1;
  return {
    smallest: Math.min(...texts.map((each) => parseFloat(getComputedStyle(each).fontSize) * scale(each))),
    outside: texts.filter((each) => !each.closest("pre") && isOutside(each)).map((each) => each.textContent),
    overflow: document.documentElement.scrollWidth - width,
    tap: Math.min(99, ...shown("button, summary, a").map((each) => each.getBoundingClientRect().height)),
    background: getComputedStyle(document.body).backgroundColor,
    text: document.body.innerText,
  };
}"""


def _launch():
    doubt = Doubt(parameter="clock_mhz", message="The clock is assumed. `linefill probe` measures it.")
    return profile(findings=(replace(FINDING, fix=FIX),), doubts=(doubt,), time_range_ns=(1e5, 2e5))


def _sequence():
    spans = tuple(
        Span(name="blur", kind="launch", start_ns=n * 4e3, end_ns=n * 4e3 + 1e3, time_ns=1e3, count=1)
        for n in range(3)
    )
    return replace(handmade.ranking(), timeline=spans)


def _sequences():
    entries = tuple(SequenceTrial(label=name, device="h100", sequence=_sequence()) for name in ("old", "new"))
    return SequenceComparison(trials=(), sequences=entries)


def _comparison():
    wrong = replace(handmade.trial(1, "a_long_name_" * 6), profile=profile(faults=(FAULT,)))
    trials = (replace(handmade.trial(1), profile=_launch()), *handmade.comparison().trials[1:], wrong)
    return replace(handmade.comparison(), trials=trials)


def _optimization():
    step = Step(id="swap-dimensions", message=FIX.message, speedup=2, assumes=FIX.assumes)
    return Optimization(
        speedup=2, before=profile(), after=profile(time_ns=75_000), steps=(step,), source="", diff=FIX.diff,
        host=FIX.host, checks=(), notes=("`linefill measure` times it.",),
    )  # fmt: skip


RESULTS = {
    "launch": _launch,
    "sequence-and-baseline": lambda: Compared(
        result=_sequence(), change=change_of(handmade.ranking(), _sequence(), "a.json")
    ),
    "compare": _comparison,
    "sweep": handmade.sweep,
    "tune": lambda: replace(handmade.tuning(), trials=handmade.tuning().trials[::10]),
    "split": lambda: replace(handmade.split(), notes=(f"#define get_group_id(d) ({'d + ' * 30}0)",)),
    "sequences": _sequences,
    "tuner": handmade.tuner,
    "checks": lambda: Checks(trials=(replace(handmade.trial(1), profile=profile(faults=(FAULT,))),)),
    "optimize": _optimization,
}


@cache
def html_of(kind):
    return report.to_html(RESULTS[kind]())


@pytest.fixture(scope="module")
def axe():
    try:
        from axe_playwright_python.sync_playwright import Axe
    except ImportError:
        missing("axe-playwright-python")
    return Axe()


@pytest.fixture(scope="module", params=AUDITED_WIDTHS, ids="-".join)
def tab(request, tmp_path_factory):
    name, theme = request.param
    if name == "firefox":
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        if not (program and find_spec("websockets")):
            missing("Firefox (Debian's firefox-esr) and websockets")
        with firefox.open_tab(program, tmp_path_factory.mktemp("firefox"), theme) as page:
            yield page, theme, AUDITED_WIDTHS[request.param]
    else:
        page = request.getfixturevalue("browser").new_page(color_scheme=theme)
        yield page, theme, AUDITED_WIDTHS[request.param]
        page.close()


def _is_dark(colour):
    return sum(map(int, colour.partition("(")[2].rstrip(")").split(",")[:3])) < 3 * 128


@pytest.mark.parametrize("kind", RESULTS)
def test_it_is_legible_and_accessible(tab, axe, kind, tmp_path):
    page, theme, audited_width = tab
    (tmp_path / "page.html").write_text(html_of(kind), "utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    for width, least_tap in LEAST_TAP_PIXELS.items():
        page.set_viewport_size({"width": width, "height": 900})
        seen = page.evaluate(LOOK)
        assert seen["smallest"] >= LEAST_TEXT_PIXELS and seen["tap"] >= least_tap - 0.5, width
        assert (seen["outside"], seen["overflow"]) == ([], 0), width
        assert _is_dark(seen["background"]) == (theme == "dark") and "`" not in seen["text"]
        if width == audited_width:
            page.evaluate(f"() => {{ {axe.axe_script}\n}}")
            assert page.evaluate(AUDIT, WCAG) == [], width
