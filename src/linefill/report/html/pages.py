"""Fills the templates. Jinja escapes every value; only our own charts and assets go in as markup."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from linefill.model import quantities
from linefill.model.change import Compared
from linefill.model.optimization import Optimization, Optimizations
from linefill.model.profile import Profile, Result
from linefill.model.sequence import Checks, SequenceComparison, SequenceProfile
from linefill.model.study import Split, Study
from linefill.report import accesses, arithmetic, basis, fixes, optimization, summary, traffic
from linefill.report.baseline import wording
from linefill.report.html import bars, hierarchy, lanes, listing, profile_charts, prose, sequence, study
from linefill.report.sequence import checks

_FRAME_HEIGHT_PIXELS = 760


def page(result: Result) -> str:
    compared = result if isinstance(result, Compared) else None
    template, values = _filling(compared.result if compared else result)
    return _environment().get_template(template).render(values, compared=compared, changes=wording)


def _filling(result: Result) -> tuple[str, dict[str, Any]]:
    match result:
        case Profile():
            return "profile.html", {"profile": result, "listing": listing.Listing(result)}
        case SequenceProfile():
            return "sequence.html", sequence.page_values(result)
        case Checks():
            return "checks.html", {"result": result, "checks": checks}
        case SequenceComparison():
            return "study.html", study.sequences_values(result)
        case Optimization():
            return "optimization.html", {"results": [result], "skipped": []}
        case Optimizations():
            return "optimization.html", {"results": result.kernels, "skipped": optimization.skipped(result)}
        case Study():
            return "study.html", study.study_values(result)
        case Split():
            return "study.html", study.split_values(result)
    raise TypeError(f"there is no report for a {type(result).__name__}")


def framed(result: Result) -> str:
    """The page in a frame, so that its styles and the notebook's leave each other alone."""
    frame = Markup(
        '<iframe title="linefill report" sandbox="allow-scripts" srcdoc="{}" '
        'style="width: 100%; height: {}px; border: 0; resize: vertical"></iframe>'
    )
    return str(frame.format(page(result), _FRAME_HEIGHT_PIXELS))


@cache
def _environment() -> Environment:
    loader = PackageLoader(__package__, "templates")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=prose.finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    style, script = (loader.get_source(environment, name)[0] for name in ("report.css", "select.js"))
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        accesses=accesses,
        arithmetic=arithmetic,
        bars=bars,
        basis=basis,
        hierarchy=hierarchy,
        lanes=lanes,
        optimization=optimization,
        profile_charts=profile_charts,
        prose=prose,
        summary=summary,
        traffic=traffic,
        fixes=fixes,
    )
    environment.filters.update(
        bytes=quantities.bytes_text,
        count=quantities.count_text,
        counted=quantities.counted,
        percent=quantities.percent_text,
        time=quantities.time_text,
        time_range=quantities.time_range_text,
        verbatim=prose.verbatim,
    )
    return environment
