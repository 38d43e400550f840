"""Loops that count up by one, and what holds still while a loop runs."""

from typing import NamedTuple

from linefill.frontend.syntax import Node
from linefill.rewrite.source.guards import conjuncts
from linefill.rewrite.source.nodes import (
    INDEX_TYPES,
    LOOPS,
    VARIABLES,
    as_written,
    bare,
    body_of,
    jumps_out_of,
)
from linefill.rewrite.source.polynomials import ONE, Algebra, Polynomial
from linefill.rewrite.source.subject import Subject


class Counted(NamedTuple):
    """`for (counter = start; counter < limit && ...; counter++)`, which nothing leaves early."""

    statement: Node
    counter: Node  # its declaration
    start: Node
    tests: tuple[Node, ...]  # each is `counter < limit` or `counter <= limit`, and the limit holds still

    @property
    def initialiser(self) -> Node:
        return self.statement.children[0]

    @property
    def condition(self) -> Node:
        return self.statement.children[2]

    @property
    def body(self) -> Node:
        return self.statement.children[4]

    @property
    def may_start_wrapped(self) -> bool:
        """An unsigned start just below zero means no rounds, though a few steps on it is small again."""
        return self.counter.type.startswith("u") and as_written(self.start).kind != "IntegerLiteral"

    def owns_counter(self, subject: Subject) -> bool:
        """Whether nothing reads the value that it leaves there."""
        return self.initialiser.kind == "DeclStmt" or is_loops_own(subject, self.counter)

    def last(self, algebra: Algebra) -> Polynomial:
        """The counter's greatest value, by the first test."""
        test = self.tests[0]
        return algebra.of(test.children[1]) - Polynomial.of(int(test.operator == "<"))

    def rounds(self, algebra: Algebra) -> Polynomial:
        return self.last(algebra) - algebra.of(self.start) + ONE


def loops_in(node: Node) -> list[Node]:
    return [below for below in node.walk() if below.kind in LOOPS]


def innermost_loops(subject: Subject) -> list[Node]:
    return [loop for loop in loops_in(subject.body) if not loops_in(body_of(loop))]


def counted(subject: Subject, loop: Node, may_jump: bool = False, any_step: bool = False) -> Counted | None:
    if loop.kind != "ForStmt":
        return None
    initialiser, _, condition, step, body = loop.children
    counter, start = _start_of(initialiser)
    if not counter or not start or counter.type not in INDEX_TYPES or not _adds(step, counter, any_step):
        return None
    parts = list(conjuncts(condition, True))
    may_be_negative = not counter.type.startswith("u") and as_written(start).kind != "IntegerLiteral"
    is_bounded = all(
        truth
        and test.operator in ("<", "<=")
        and test.children[0].type in (("int", "long") if may_be_negative else INDEX_TYPES)
        and as_written(test.children[0]).declaration is counter
        and holds_still(subject, test.children[1], loop)
        for test, truth in parts
    )
    if not is_bounded or counter in subject.changed_in(body) or (any(jumps_out_of(body)) and not may_jump):
        return None
    return Counted(loop, counter, start, tuple(test for test, _ in parts)) if subject.is_pure(start) else None


def _start_of(initialiser: Node) -> tuple[Node | None, Node | None]:
    if initialiser.kind == "DeclStmt" and len(initialiser.children) == 1:
        return initialiser.children[0], next(iter(initialiser.children[0].children), None)
    if initialiser.operator == "=":
        return bare(initialiser.children[0]).declaration, initialiser.children[1]
    return None, None


def _adds(step: Node, counter: Node, any_step: bool) -> bool:
    is_sum = step.operator == "+=" and (any_step or as_written(step.children[1]).value == "1")
    return (is_sum or step.operator in ("++", "post++")) and bare(step.children[0]).declaration is counter


def holds_still(subject: Subject, node: Node, loop: Node, but_for: Node | None = None) -> bool:
    """Whether an expression, or a variable, could be evaluated before the loop and would keep that value."""
    if node.kind in VARIABLES:
        named = {node}
    elif subject.is_pure(node) and not subject.loads(node):
        named = {below.declaration for below in node.walk() if below.declaration}
    else:
        return False
    changed = subject.changed_in(loop)
    return not any(v in changed or loop.holds(v) for v in named - {but_for})


def is_loops_own(subject: Subject, variable: Node | None) -> bool:
    """Whether a variable is used only inside `for` loops that start by setting it, as in older C."""
    starts = {loop: _start_of(loop.children[0]) for loop in loops_in(subject.body) if loop.kind == "ForStmt"}
    owners = [
        loop
        for loop, (counter, start) in starts.items()
        if counter is variable and start and all(node.declaration is not variable for node in start.walk())
    ]
    if variable is None or any(one.holds(other) for one in owners for other in owners if one is not other):
        return False
    return all(any(loop.holds(use) for loop in owners) for use in subject.uses_of(variable))
