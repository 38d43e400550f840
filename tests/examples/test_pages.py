"""The docs' links lead somewhere, and a page can show part of a command's output."""

import re

from examples import refresh

LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)")
FENCED = re.compile(r"(?ms)^```.*?^```")


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_its_file_and_heading():
    broken = []
    for page in (*refresh.ROOT.glob("*.md"), *refresh.ROOT.glob("docs/**/*.md")):
        for name, anchor in LINK.findall(prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_a_section_ends_where_the_page_says():
    output = "Slow.\n\nFindings\n  Fix: widen.\n  Host: halve.\n  Assumes: even.\n\nTime\n  Host: 1 ms\n"
    shown = refresh.shown(output, "Findings until Host:, Time until Absent")
    assert "".join(shown) == "Findings\n  Fix: widen.\n  ...\n\nTime\n  Host: 1 ms\n"
