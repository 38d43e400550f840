"""One kernel's text and syntax tree, and what holds for the whole of it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from linefill.frontend.syntax import Node
from linefill.model.device import Device
from linefill.model.kernel import SCALARS
from linefill.model.launch import Launch, Value
from linefill.rewrite.source.editing import CannotRewriteError, Change, Editor, require, tidied
from linefill.rewrite.source.names import names_in_sight
from linefill.rewrite.source.nodes import (
    INDEX_TYPES,
    VARIABLES,
    assigned_by,
    callee,
    dimension_of,
    is_lent,
    is_private,
    may_fail,
    role_of,
    variable_of,
)

QUERY = re.compile(r"get_((global|local|group|num|enqueued|work|sub_group|max_sub_group)_\w+)|arm_get_\w+")
SHAPELESS_QUERIES = ("get_global_id", "get_global_size")
TOGETHER = re.compile(r"barrier|\w*_fence|async_\w+|wait_group_events|\w*(sub_group|work_group)_\w+")
ATOMIC = re.compile(r"atom(?:ic)?_(\w+)")
COMMUTING = ("add", "sub", "inc", "dec", "min", "max", "and", "or", "xor")
_EFFECT = re.compile(r"write_image\w+|printf|__builtin_(trap|unreachable)")
# All that the analyses understand. A kernel with anything else, such as a goto, keeps its structure.
_KNOWN = re.compile(
    r"(Compound|Decl|Expr|If|For|While|Do|Switch|Case|Default|Break|Continue|Return|Null|Attributed)Stmt"
    r"|(Binary|Unary|CompoundAssign|Conditional)Operator|(Integer|Floating|Character|String)Literal"
    r"|(ImplicitCast|CStyleCast|Paren|DeclRef|Call|ArraySubscript|Member|ExtVectorElement|InitList|AsType"
    r"|CompoundLiteral|ImplicitValueInit|UnaryExprOrTypeTrait|Constant|CXXBoolLiteral)Expr"
    r"|(Var|ParmVar|Function)Decl|Absent"
)
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?![ \t]*pragma[ \t]+(no)?unroll)")


class Subject:
    def __init__(self, launch: Launch, device: Device, tree: Node) -> None:
        self.launch, self.device, self.text = launch, device, launch.source.text
        self._functions: dict[str, list[Node]] = defaultdict(list)
        for node in tree.children:
            if node.kind == "FunctionDecl" and node.children and node.children[-1].kind == "CompoundStmt":
                self._functions[node.name].append(node)
        require(launch.signature.name in self._functions)
        self.tree, self.function = tree, self._functions[launch.signature.name][0]
        *self.parameters, self.body = self.function.children
        self.editor = Editor(self.text, self.body)
        # Rewrites ask these of each part of an expression in turn.
        self.changed_in, self.has_effect = cache(self._changed_in), cache(self._has_effect)
        self._uses: dict[Node, list[Node]] = defaultdict(list)
        for node in self.body.walk():
            if node.declaration:
                self._uses[node.declaration].append(node)

    def rewritten(self, change: Change, before: str = "") -> str:
        """The whole source. `before` goes above the kernel and the comment that leads it."""
        require(self.is_editable)
        start, kernel = self.function.start, tidied(self.editor.of(self.function, change))
        if not before:
            return self.text[:start] + kernel + self.text[self.function.end :]
        comment = r"[ \t]*(?://.*|/\*(?:(?!\*/)(?s:.))*\*/[ \t]*)\n"
        if not (lead := re.search(rf"(?m)^(?:{comment})*[ \t]*\Z", self.text[:start])):
            raise CannotRewriteError
        return self.text[: lead.start()] + before + lead[0] + kernel + self.text[self.function.end :]

    def fresh(self, wanted: str, taken: set[str]) -> str:
        """A name that the kernel cannot see, and that no function it calls uses. It joins `taken`."""
        numbered = (wanted, *(f"{wanted}_{n}" for n in range(2, len(self._names) + len(taken) + 3)))
        taken.add(name := next(n for n in numbered if n not in self._names and n not in taken))
        return name

    @cached_property
    def _names(self) -> set[str]:
        return names_in_sight(self.tree, self.reached, self.launch.source)

    @cached_property
    def is_editable(self) -> bool:
        """It lies in the user's own file, and nothing else calls it."""
        is_called = any(callee(node) == self.function.name for node in self.tree.walk())
        return self.function.is_whole and not is_called

    @cached_property
    def is_plain(self) -> bool:
        """All that it runs is in sight and understood, and no pointer to a variable outlives a call."""
        has_state = any(
            node.declaration and node.declaration.kind == "VarDecl" and _is_shared_state(node.declaration)
            for node in self.reached
        )
        # New code names the arguments, in places where a variable of the same name would hide one.
        arguments = {parameter.name for parameter in self.parameters}
        private_uses = (use for v in self._uses if is_private(v) for use in self._uses[v])
        return (
            all(_KNOWN.fullmatch(node.kind) for node in self.reached)
            and not (has_state or self.launch.source.linked or self.launch.holds_pointers)
            and not any(n.operator == "LValueToRValue" and _is_volatile(n.children[0]) for n in self.reached)
            and all(role_of(use) != "escape" or is_lent(use) for use in private_uses)
            and not any(node.kind == "VarDecl" and node.name in arguments for node in self.body.walk())
            and not _DIRECTIVE.search(self.text[self.body.start : self.body.end])
        )

    @cached_property
    def reached(self) -> list[Node]:
        """The nodes of the kernel, and of all the functions that it calls."""
        return list(self._reach(self.function, set()))

    def _reach(self, node: Node, seen: set[str]) -> Iterator[Node]:
        for below in node.walk():
            yield below
            if (name := callee(below)) in self._functions and name not in seen:
                seen.add(name)
                for function in self._functions[name]:
                    yield from self._reach(function, seen)

    def is_built_in(self, name: str) -> bool:
        return name not in self._functions

    def definition_called(self, call: Node) -> Node | None:
        """The user's function, unless it is overloaded."""
        found = self._functions.get(callee(call), [])
        return found[0] if len(found) == 1 else None

    def calls(self, pattern: re.Pattern[str]) -> list[Node]:
        """Of built-ins, here or in a function that it calls."""
        return [n for n in self.reached if pattern.fullmatch(callee(n)) and callee(n) not in self._functions]

    @cached_property
    def depends_on_order(self) -> bool:
        """Whether an atomic lets a work-item tell which others came first."""
        return any(
            callee(call).partition("_")[2] not in COMMUTING or call.parent.kind != "ExprStmt"
            for call in self.calls(ATOMIC)
        ) or any(callee(node) == "printf" for node in self.reached)

    @cached_property
    def ignores_groups(self) -> bool:
        """Whether it computes the same in groups of any shape."""
        return (
            not self.launch.source.linked
            and all(callee(call) in SHAPELESS_QUERIES for call in self.calls(QUERY))
            and not (self.calls(TOGETHER) or self.depends_on_order)
            and not any(node.kind in ("GCCAsmStmt", "AtomicExpr") for node in self.reached)
            and not any(
                "__local" in n.full_type for n in self.reached if n.kind in ("VarDecl", "DeclRefExpr")
            )
            and not self.launch.signature.required_local_size
        )

    @cached_property
    def owns_its_ids(self) -> bool:
        """Whether editing the kernel's own calls is enough to give its work to other work-items."""
        dimensions = range(len(self.launch.global_size))
        return (
            self.is_plain
            and not (any(self.launch.offset) or self.depends_on_order)
            and all(self.body.holds(call) and dimension_of(call) in dimensions for call in self.calls(QUERY))
        )

    @cached_property
    def integers(self) -> dict[str, int]:
        return integer_arguments(self.launch)

    def is_integer_argument(self, node: Node) -> bool:
        return node in self.parameters and node.name in self.integers and not self.changes_to(node)

    def uses_of(self, variable: Node) -> list[Node]:
        return self._uses.get(variable, [])

    def changes_to(self, variable: Node) -> list[Node]:
        return [use for use in self.uses_of(variable) if role_of(use) != "read"]

    def _changed_in(self, node: Node) -> frozenset[Node]:
        """The private variables that it assigns, or takes the address of."""
        used = (n for n in node.walk() if is_private(n.declaration) and role_of(n) != "read")
        return frozenset(use.declaration for use in used if use.declaration)

    def definition_of(self, variable: Node, ignored: Collection[Node] = ()) -> Node | None:
        """The one value that a private variable is given before any use of it, but for `ignored` changes."""
        changes = [use for use in self.changes_to(variable) if use not in ignored]
        if variable.kind != "VarDecl" or not is_private(variable) or variable.type == "array":
            return None
        if variable.children or len(changes) != 1:
            return variable.children[0] if variable.children and not changes else None
        assignment, (first, *others) = changes[0].parent, self.uses_of(variable)
        block = assignment.parent.parent
        is_statement = assignment.parent.kind == "ExprStmt" and block.kind == "CompoundStmt"
        comes_first = first is changes[0] and all(block.holds(n) and not assignment.holds(n) for n in others)
        return assignment.children[1] if assignment.operator == "=" and is_statement and comes_first else None

    def _has_effect(self, node: Node) -> bool:
        """Whether it may change anything but the kernel's private variables."""
        return any(
            ((place := assigned_by(below)) and not is_private(variable_of(place))) or self._acts(below)
            for below in self._reach(node, set())
        )

    def _acts(self, call: Node) -> bool:
        if not (name := callee(call)) or name in self._functions:
            return False
        takes_pointer = any(argument.type == "pointer" for argument in call.children[1:])
        is_named = _EFFECT.fullmatch(name) or TOGETHER.fullmatch(name)
        return bool(is_named) or (takes_pointer and not name.startswith("vload"))

    def is_pure(self, node: Node) -> bool:
        return not (self.has_effect(node) or self.changed_in(node))

    def is_harmless(self, node: Node) -> bool:
        """Whether it could run where the kernel skips it: it touches no memory, and cannot fail."""
        return not (self.has_effect(node) or self.loads(node) or any(map(may_fail, self._reach(node, set()))))

    def loads(self, node: Node) -> bool:
        """Whether it may read any memory but private variables."""
        return any(
            (n.operator == "LValueToRValue" and _reads_memory(n.children[0]))
            or callee(n).startswith(("vload", "read_image"))
            for n in self._reach(node, set())
        )

    def variables_behind(self, node: Node) -> set[Node]:
        """Those that it names, and those that their definitions name in turn."""
        found: set[Node] = set()
        pending = [node]
        while pending:
            for below in pending.pop().walk():
                variable = below if below.kind in VARIABLES else below.declaration
                if variable and variable not in found:
                    found.add(variable)
                    pending += filter(None, [self.definition_of(variable)])
        return found


def integer_arguments(launch: Launch) -> dict[str, int]:
    """The by-value ones of 32 or 64 bits."""
    kinds = {SCALARS[name] for name in INDEX_TYPES}
    return {
        p.name: int.from_bytes(value.data, "little", signed=p.type.scalar in ("int32", "int64"))
        for p in launch.signature.parameters
        if isinstance(value := launch.arguments[p.name], Value)
        and p.type.scalar in kinds
        and p.type.width == 1
    }


def _reads_memory(place: Node) -> bool:
    is_literal = any(node.kind == "CompoundLiteralExpr" for node in (place, *place.children))
    return not (is_literal or is_private(variable_of(place)))


def _is_volatile(place: Node) -> bool:
    return "volatile" in place.full_type.rpartition("*")[2]


def _is_shared_state(variable: Node) -> bool:
    return "__global" in variable.full_type.rpartition("*")[2]
