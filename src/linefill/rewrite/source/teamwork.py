"""A kernel's body with one loop that a whole group runs together, so that it may hold barriers."""

from collections.abc import Sequence

from linefill.frontend.syntax import Node
from linefill.rewrite.source.editing import REMOVED_WITH_COMMENTS, operand, require, tight
from linefill.rewrite.source.guards import Guard, below_zero, conjuncts, opening_of
from linefill.rewrite.source.items import uses_global_size
from linefill.rewrite.source.loops import Counted, holds_still
from linefill.rewrite.source.nodes import (
    ELEMENT_BYTES,
    callee,
    dimension_of,
    jumps_out_of,
    with_pragma,
)
from linefill.rewrite.source.polynomials import ONE, Algebra, Polynomial
from linefill.rewrite.source.subject import Subject

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


class Teamwork:
    """Work-items that the guards would turn away stay on as helpers, and skip all else that they would do."""

    def __init__(
        self, subject: Subject, algebra: Algebra, loop: Counted, taken: set[str], helps: str
    ) -> None:
        """Work-items for which `helps` holds do nothing but help."""
        require(subject.ignores_groups and subject.owns_its_ids and not uses_global_size(subject))
        require(len(loop.tests) == 1 and not loop.may_start_wrapped)
        require(loop.owns_counter(subject))
        require(holds_still(subject, loop.start, loop.statement))
        self._subject, self._algebra, self._loop = subject, algebra, with_pragma(loop.statement)
        self.start, self.end = self.code(algebra.of(loop.start)), self.code(loop.last(algebra) + ONE)
        self.limits: dict[int, str] = {}  # by dimension, the first id that is turned away
        self._edits: dict[Node, str] = {}
        self._guards = {guard.statement: guard for guard in opening_of(subject).guards}
        self._guards = {
            s: guard for s, guard in self._guards.items() if not self._is_uniform(guard.condition)
        }
        for guard in self._guards.values():
            self._note_limits(guard)
        self._tests = [*self.range_tests, *[f"!{tight(helps)}"] * bool(helps)]
        self.active = subject.fresh("active", taken) if self._tests else ""  # with no helpers, all are
        self.skipped: list[Node] = []  # the statements that helpers leave out
        self.kept: list[Node] = []
        self._visit(subject.body)

    def code(self, polynomial: Polynomial) -> str:
        text = self._algebra.code(polynomial)
        require(text)
        return text or ""

    def body(self, declarations: Sequence[str], loop: Sequence[str], sides: Sequence[int]) -> str:
        """`sides` are the group's."""
        subject, editor = self._subject, self._subject.editor
        beyond = [
            f"(int)get_group_id({n}){f' * {sides[n]}' * (sides[n] > 1)} >= {limit}"
            for n, limit in sorted(self.limits.items())
        ]
        edits = (self._edits if self.active else {}) | {self._loop: editor.placed(self._loop, loop)}

        def change(node: Node) -> str | None:
            if (guard := self._guards.get(node)) and guard.main:
                return editor.at(node, editor.contents(guard.main, change))
            return REMOVED_WITH_COMMENTS if guard else edits.get(node)

        lines = [
            *declarations,
            *(
                line
                for s, guard in self._guards.items()
                if not guard.main
                for line in editor.comments_around(s)
            ),
            *[f"if ({' || '.join(beyond)}) return;"] * bool(beyond),
            *[f"const bool {self.active} = {' && '.join(self._tests)};"] * bool(self.active),
            editor.contents(subject.body, change),
        ]
        return editor.at(subject.body, editor.block("", lines))

    @property
    def range_tests(self) -> list[str]:
        return [f"(int)get_global_id({axis}) < {limit}" for axis, limit in sorted(self.limits.items())]

    def _note_limits(self, guard: Guard) -> None:
        require(not guard.other or self._subject.is_pure(guard.other))
        require(
            guard.statement.start < self._loop.start and (guard.main or self._subject.body).holds(self._loop)
        )
        for part, truth in conjuncts(guard.condition, guard.passes):
            margin = below_zero(self._algebra, part, truth) or Polynomial()
            axis = next((dimension_of(atom) or 0 for atom in margin.atoms if callee(atom)), 0)
            slope, rest = margin.along(axis)
            require(slope.constant == 1 and axis not in self.limits)
            self.limits[axis] = self.code(Polynomial() - rest)

    def _is_uniform(self, condition: Node) -> bool:
        parts = [(part, truth) for truth in (True, False) for part, truth in conjuncts(condition, truth)]
        leaves = [part for part, _ in parts if part.operator not in ("&&", "||")]
        sides = (
            side for leaf in leaves for side in (leaf.children if leaf.kind == "BinaryOperator" else [leaf])
        )
        return bool(leaves) and all(self._algebra.code(self._algebra.of(side)) for side in sides)

    def _visit(self, statement: Node) -> None:
        subject, editor = self._subject, self._subject.editor
        if statement is self._loop:
            return
        if guard := self._guards.get(statement):
            if guard.main:
                self._visit(guard.main)
        elif statement.holds(self._loop):
            is_branch = statement.kind == "IfStmt" and self._is_uniform(statement.children[0])
            require(statement.kind == "CompoundStmt" or is_branch)
            for child in statement.children[is_branch:]:
                self._visit(child)
        elif any(jumps_out_of(statement)):
            require(statement.kind == "IfStmt" and self._is_uniform(statement.children[0]))
            require(subject.is_harmless(statement))
        elif subject.is_harmless(statement):
            self.kept.append(statement)
        elif statement.kind == "DeclStmt":
            for variable in statement.children:
                if subject.is_harmless(variable):
                    self.kept.append(variable)
                else:
                    require(variable.type in ELEMENT_BYTES)
                    value = variable.children[0]
                    self._edits[value] = f"{self.active} ? {operand(editor, value)} : 0"
                    self.skipped.append(variable)
        else:
            self.skipped.append(statement)
            text = editor.flush(statement, editor.of(statement))
            is_short = statement.kind == "ExprStmt" and statement.parent.kind == "CompoundStmt"
            head = f"if ({self.active})"
            guarded = f"{head} {text}" if is_short else editor.block(head, [text])
            is_alone = statement.parent.kind != "CompoundStmt"
            self._edits[statement] = editor.at(
                statement, editor.block("", [guarded]) if is_alone else guarded
            )
