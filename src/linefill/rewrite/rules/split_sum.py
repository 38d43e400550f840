"""Shares a long sum among several work-items, and adds up their parts. That changes a float's rounding."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from linefill.frontend.syntax import Node
from linefill.rewrite.source.accesses import buffers_of, is_only_read
from linefill.rewrite.source.editing import CannotRewriteError, require
from linefill.rewrite.source.loops import Counted, counted, innermost_loops, is_loops_own
from linefill.rewrite.source.nodes import ELEMENT_BYTES, declarations_in, type_name
from linefill.rewrite.source.teamwork import BARRIER, Teamwork
from linefill.rewrite.variant import NO_OVERLAP, REORDERED, Proposal, Variant

SHAPES = ((1, 128), (1, 32), (8, 32), (32, 8))  # the old work-items of a group, and the helpers of each


def propose(variant: Variant) -> Iterator[Proposal]:
    subject = variant.subject
    require(len(variant.axes) == 1 and not variant.edge_function)
    for loop in filter(None, (counted(subject, statement) for statement in innermost_loops(subject))):
        for shape in SHAPES:
            with suppress(CannotRewriteError):
                message = f"Shared the sum over {loop.counter.name} among {shape[1]} work-items."
                yield Proposal(_shared(variant, loop, shape), message, (NO_OVERLAP, REORDERED))


def _sums(variant: Variant, loop: Counted) -> list[Node]:
    """The loop may do nothing to the world outside it but add to them."""
    subject = variant.subject
    changed = subject.changed_in(loop.body)
    sums = [v for v in changed if not loop.body.holds(v) and not is_loops_own(subject, v)]
    require(sums and not subject.has_effect(loop.body))
    for use in (use for variable in sums for use in subject.uses_of(variable) if loop.body.holds(use)):
        require(use.parent.operator in ("+=", "-=") and use.parent.parent.kind == "ExprStmt")
        require(use.type in ELEMENT_BYTES and use.type == use.parent.computed_type)
    return sorted(sums, key=lambda variable: variable.start)


def _shared(variant: Variant, loop: Counted, shape: tuple[int, int]) -> Variant:
    subject, editor, taken = variant.subject, variant.subject.editor, set[str]()
    (rows, helpers), helper, own = shape, "get_local_id(1)", "[get_local_id(0)]"
    team, sums = Teamwork(subject, variant.algebra, loop, taken, helper), _sums(variant, loop)
    # Helpers skip some statements, so the terms may not depend on those.
    spoilt = set(team.skipped).union(*map(subject.changed_in, team.skipped))
    while more := {v for s in team.kept if spoilt & _named(s) for v in _set_by(variant, s)} - spoilt:
        spoilt |= more
    require(spoilt.isdisjoint(_named(loop.body) - set(sums)) and not variant.may_overlap)
    require(
        all(is_only_read(subject, b) for b in buffers_of(subject) if b in subject.variables_behind(loop.body))
    )
    parts = {variable: subject.fresh(f"{variable.name}_parts", taken) for variable in sums}
    half, name = subject.fresh("apart", taken), loop.counter.name
    start = "" if team.start == "0" else f"{team.start} + "
    first = f"{type_name(loop.counter)} {name} = {start}{helper}"
    head = f"for ({first}; {name} < {team.end}; {name} += {helpers})"
    summing = editor.block(head, [editor.contents(loop.body)])
    adding = [f"{part}[{helper}]{own} += {part}[{helper} + {half}]{own};" for part in parts.values()]
    lines = [
        *(f"if ({helper}) {variable.name} = 0;" for variable in sums),
        editor.block(f"if ({' && '.join(team.range_tests)})", [summing]) if team.range_tests else summing,
        *(f"{part}[{helper}]{own} = {variable.name};" for variable, part in parts.items()),
        BARRIER,
        editor.block(
            f"for (int {half} = {helpers // 2}; {half} > 0; {half} /= 2)",
            [editor.block(f"if ({helper} < {half})", adding), BARRIER],
        ),
        *(f"{variable.name} = {part}[0]{own};" for variable, part in parts.items()),
    ]
    declarations = [f"__local {type_name(v)} {part}[{helpers}][{rows}];" for v, part in parts.items()]
    return replace(variant.in_teams(team.body(declarations, lines, shape), shape), reorders=True)


def _named(node: Node) -> set[Node]:
    return {below.declaration for below in node.walk() if below.declaration}


def _set_by(variant: Variant, statement: Node) -> set[Node]:
    return {*variant.subject.changed_in(statement), *declarations_in(statement)}
