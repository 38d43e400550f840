"""Exchanges two nested loops, so that the inner one walks along its rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from linefill.frontend.syntax import Node
from linefill.rewrite.source.editing import CannotRewriteError, require
from linefill.rewrite.source.independence import require_independence
from linefill.rewrite.source.loops import Counted, counted, holds_still, loops_in
from linefill.rewrite.source.nodes import statements_of
from linefill.rewrite.source.subject import TOGETHER
from linefill.rewrite.variant import NO_OVERLAP, Proposal, Variant


def propose(variant: Variant) -> Iterator[Proposal]:
    subject = variant.subject
    require(subject.is_plain and not (variant.may_overlap or subject.depends_on_order))
    require(not subject.calls(TOGETHER))
    for outer in filter(None, (counted(subject, loop) for loop in loops_in(subject.body))):
        statements = statements_of(outer.body)
        inner = counted(subject, statements[0]) if len(statements) == 1 else None
        if inner and _steps_along(variant, outer) > _steps_along(variant, inner):
            with suppress(CannotRewriteError):
                yield _exchanged(variant, outer, inner)


def _steps_along(variant: Variant, loop: Counted) -> int:
    """The accesses that go on to a neighbouring element in its next round."""
    elements = (n for n in loop.body.walk() if n.kind == "ArraySubscriptExpr" and "__global" in n.full_type)
    return sum(
        bool(variant.algebra.of(e.children[1]).over(loop.counter)[0].constant in (1, -1)) for e in elements
    )


def _exchanged(variant: Variant, outer: Counted, inner: Counted) -> Proposal:
    """If the rounds of either loop keep apart, each element still meets its own rounds in the old order."""
    subject, editor, sizes = variant.subject, variant.subject.editor, set[str]()
    for loop in (outer, inner):
        require(loop.owns_counter(subject))
        limits = [loop.start, *(test.children[1] for test in loop.tests)]
        require(all(holds_still(subject, limit, outer.statement) for limit in limits))
    try:
        require_independence(subject, variant.algebra, inner, sizes, outer.statement)
    except CannotRewriteError:
        require_independence(subject, variant.algebra, outer, sizes := set(), outer.statement)
    edits: dict[Node, str] = {}
    for ours, theirs in zip(outer.statement.children[:4], inner.statement.children[:4], strict=True):
        if ours.kind != "Absent":
            require((ours.kind == "DeclStmt") == (theirs.kind == "DeclStmt"))
            edits |= {ours: editor.of(theirs), theirs: editor.of(ours)}
    # The inner counter would hide a namesake from the head that moves inside it.
    require(all(n.name != inner.counter.name for part in outer.statement.children[:4] for n in part.walk()))
    changed = replace(variant.with_text(subject.rewritten(edits.get)), positive=variant.positive | sizes)
    message = f"Exchanged the loops over {outer.counter.name} and {inner.counter.name}."
    return Proposal(changed, message, (NO_OVERLAP, *(f"{size} is above zero." for size in sorted(sizes))))
