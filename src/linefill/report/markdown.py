"""A summary short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator

from linefill.model.change import Compared
from linefill.model.fault import Fault
from linefill.model.profile import Finding, Profile
from linefill.model.quantities import percent_text, time_text
from linefill.model.sequence import SequenceProfile
from linefill.report import summary
from linefill.report.baseline import wording
from linefill.report.plain import one_line
from linefill.report.sequence import advice, sentences, tables, variants
from linefill.report.study.tables import Row, Table

MOST_ROWS, MOST_PROBLEMS, LONGEST_TEXT = 10, 5, 600
# What would start markup, a link, a formula, a mention or a reference. An underscore inside a word does not.
_SPECIAL = re.compile(r"[\\`*\[\]<|~&$!]|(?<![^\W_])_|_(?![^\W_])|(?<!-)>")
_NOTIFIES = re.compile(r"[@#](?=\w)|:(?=//)|(?<=www)\.")


def to_markdown(result: Profile | SequenceProfile | Compared) -> str:
    return "\n\n".join(filter(None, _blocks(result))) + "\n"


def _blocks(shown: Profile | SequenceProfile | Compared) -> Iterator[str]:
    result = shown.result if isinstance(shown, Compared) else shown
    yield f"### {_text(summary.title(result) if isinstance(result, Profile) else sentences.title(result))}"
    if isinstance(shown, Compared):
        yield f"**{_text(wording.headline(shown))}**"
        yield from (f"> {_text(warning)}" for warning in shown.change.warnings)
        yield _table(wording.kernels(shown))
        for heading, lines in wording.details(shown):
            yield from (f"**{_text(heading)}**", _list(map(_text, lines)))
    yield _text(result.verdict if isinstance(result, Profile) else sentences.headline(result))
    if isinstance(result, SequenceProfile):
        for each in result.variants:
            yield f"**{_text(variants.title(each))}.** {_text(variants.headline(result, each))}"
            yield _table(variants.table(result, each))
            yield " ".join(map(_text, variants.notes(result, each)))
    if isinstance(result, SequenceProfile) and not result.is_tuning:
        parts = [
            Row([p.name], [time_text(p.time_ns), percent_text(p.share)], "") for p in tables.parts(result)
        ]
        yield _table(Table(["part"], ["time", "share"], parts))
        yield _table(tables.kernels(result))
    findings = result.findings if isinstance(result, Profile) else advice.findings(result)
    problems: list[Fault | Finding] = [*result.faults, *findings]
    yield _list(map(_problem, problems[:MOST_PROBLEMS]))
    yield f"<sub>Predicted by linefill {_text(result.version or '')}; nothing was run on the device.</sub>"


def _problem(problem: Fault | Finding) -> str:
    gain = summary.gain_text(problem) if isinstance(problem, Finding) else "a fault"
    place = summary.place_text(problem.file, problem.source_line)
    return f"**{_text(problem.id)}** {_text(f'({gain}), {place}: {problem.message}')}"


def _text(text: str) -> str:
    """A zero-width space stops a mention or a link, which a backslash does not."""
    line = one_line(text)
    line = line if len(line) <= LONGEST_TEXT else f"{line[:LONGEST_TEXT]}…"
    return _NOTIFIES.sub(r"\g<0>&#8203;", _SPECIAL.sub(r"\\\g<0>", line))


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    rule = ["---"] * len(table.name_headings) + ["--:"] * len(table.metric_headings)
    rows = [[*map(_text, (*row.names, *row.metrics))] for row in table.rows[:MOST_ROWS]]
    if len(table.rows) > MOST_ROWS:
        rows.append([f"and {len(table.rows) - MOST_ROWS} more"])
    lines = [[*map(_text, table.name_headings), *table.metric_headings], rule, *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
