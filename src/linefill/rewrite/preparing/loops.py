"""Counts a loop from zero where its start moves with the work-item, and spells out short loops."""

from collections.abc import Iterator

from linefill.frontend.syntax import Node
from linefill.rewrite.source.editing import literal, renaming, require
from linefill.rewrite.source.guards import calls
from linefill.rewrite.source.loops import counted, holds_still, innermost_loops
from linefill.rewrite.source.nodes import bare, callee, declarations_in, type_name, with_pragma
from linefill.rewrite.variant import Proposal, Variant

MOST_ROUNDS = 9


def rebase(variant: Variant) -> Iterator[Proposal]:
    """`for (j = y - r; j <= y + r; j++)` then makes the same rounds in every work-item."""
    subject, editor, algebra, taken = variant.subject, variant.subject.editor, variant.algebra, set[str]()
    require(subject.is_plain)

    def change(statement: Node) -> str | None:
        loop = counted(subject, statement, may_jump=True)
        if not loop or len(loop.tests) > 1 or not loop.owns_counter(subject) or not statement.is_whole:
            return None
        start, rounds = algebra.of(loop.start), algebra.code(loop.rounds(algebra))
        may_wrap = loop.may_start_wrapped and min(start.terms.values(), default=0) < 0
        if not rounds or may_wrap or not any(callee(atom).endswith("_id") for atom in start.atoms):
            return None
        if not holds_still(subject, loop.start, statement):
            return None
        name, step = loop.counter.name, subject.fresh(f"{loop.counter.name}_step", taken)
        declaration = f"{type_name(loop.counter)} " * (loop.initialiser.kind == "DeclStmt")
        first = editor.of(loop.start)
        is_sum = (
            bare(loop.start).operator in ("", "+", "-", "*")
            and bare(loop.start).kind != "ConditionalOperator"
        )
        lines = [
            f"{declaration}{name} = {first if is_sum else f'({first})'} + {step};",
            editor.contents(loop.body, change),
        ]
        return editor.at(statement, editor.block(f"for (int {step} = 0; {step} < {rounds}; {step}++)", lines))

    yield Proposal(variant.with_text(subject.rewritten(change)), "Counted loops from zero.")


def expand(variant: Variant) -> Iterator[Proposal]:
    """The accesses of its rounds then stand side by side, where they can be merged."""
    subject, editor, algebra, taken = variant.subject, variant.subject.editor, variant.algebra, set[str]()
    require(subject.is_plain)
    edits = {}
    for statement in innermost_loops(subject):
        loop = counted(subject, statement)
        if not loop or len(loop.tests) > 1 or not loop.owns_counter(subject):
            continue
        start, rounds = algebra.of(loop.start).constant, loop.rounds(algebra).constant or 0
        elements = (node for node in loop.body.walk() if node.kind == "ArraySubscriptExpr")
        walks = any(
            algebra.of(e.children[1]).over(loop.counter)[0].constant
            for e in elements
            if "__global" in e.full_type
        )
        if (
            start is None
            or (start < 0 and loop.may_start_wrapped)
            or not 1 < rounds <= MOST_ROUNDS
            or not walks
            or calls(statement, variant.edge_function)
        ):
            continue
        lines = []
        for value in range(start, start + rounds):
            names = {v: subject.fresh(v.name, taken) for v in declarations_in(loop.body)}
            names[loop.counter] = literal(value, loop.counter.type)
            lines.append(editor.contents(loop.body, renaming(editor, names)))
        edits[with_pragma(statement)] = editor.placed(statement, lines)
    yield Proposal(variant.with_text(subject.rewritten(edits.get)), "Spelt out the rounds of short loops.")
