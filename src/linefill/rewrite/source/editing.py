"""Edits of the user's own text. What no edit touches keeps its spelling, comments and macros."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from linefill.frontend.syntax import Node
from linefill.rewrite.source.nodes import INDEX_TYPES, as_written, assigned_by, callee, type_name, with_pragma

Change = Callable[[Node], str | None]  # a node's new text, or None to look inside it

_PULL_UP, REMOVED = "\x01", "\x02"  # marks in edited text, which `tidied` resolves
REMOVED_WITH_COMMENTS = "\x03"  # those on the lines just above it, and the one beside it
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_INTEGER_SUFFIXES = {"int": "", "uint": "u", "long": "L", "ulong": "UL"}
_FLOAT_SUFFIXES = {"float": "f", "double": ""}
COMMENT = re.compile(r""""(?:\\.|[^"])*"|'(?:\\.|[^'])*'|(//.*|/\*(?s:.*?)\*/)""")
_COMMENT_LINES = r"^(?:[ \t]*//.*\n)*[ \t]*"
_LINE_END = re.compile(r"[ \t]*(\n|//)")


class CannotRewriteError(Exception):
    """The rewrite does not fit this kernel. It never reaches the user."""


def require(condition: object) -> None:
    if not condition:
        raise CannotRewriteError


class Editor:
    def __init__(self, text: str, body: Node) -> None:
        self.text = text
        first = self.indent_of(body.children[0]) if body.children else ""
        self.step = first.removeprefix(self.indent_of(body)) or "    "  # one level of indentation

    def of(self, node: Node, change: Change = lambda _: None) -> str:
        """Its text. A macro is spelt out only where a change lies inside it."""
        if (edited := self._edited(node, change)) is not None:
            return edited
        return self.text[node.start : node.end] if node.is_whole else self._spelt_out(node, {})

    def inside(self, node: Node, change: Change) -> str:
        """The same, for a `change` that is itself making this node's text."""
        return self.of(node, lambda below: None if below is node else change(below))

    def _edited(self, node: Node, change: Change) -> str | None:
        if (new := change(node)) is not None:
            return new
        parts = {child: new for child in node.children if (new := self._edited(child, change)) is not None}
        if not parts:
            return None
        if not (node.is_whole and all(child.is_whole for child in parts)):
            return self._spelt_out(node, parts)
        pieces, at = [], node.start
        for child, new in parts.items():
            require(at <= child.start and child.end <= node.end)
            pieces += [self.text[at : child.start], new]
            at = child.end
        return "".join(pieces) + self.text[at : node.end]

    def _spelt_out(self, node: Node, parts: Mapping[Node, str]) -> str:
        """The tree holds every bracket that the expansion has, so none is added."""
        arguments = node.children[1:] if node.kind == "CallExpr" else node.children
        texts = [parts[child] if child in parts else self.of(child) for child in arguments]
        match node.kind, texts:
            case "ImplicitCastExpr", [operand]:
                return operand
            case "CStyleCastExpr", [operand] if node.type != "pointer":
                return f"({type_name(node)}){tight(operand)}"
            case "ParenExpr", [operand]:
                return f"({operand})"
            case "BinaryOperator" | "CompoundAssignOperator", [left, right]:
                return f"{left} {node.operator} {right}"
            case "UnaryOperator", [operand] if node.operator.startswith("post"):
                return operand + node.operator.removeprefix("post")
            case "UnaryOperator", [operand]:
                return node.operator + " " * operand.startswith(("+", "-", "&")) + operand
            case "ConditionalOperator", [condition, first, second]:
                return f"{condition} ? {first} : {second}"
            case "ArraySubscriptExpr", [base, index]:
                return f"{base}[{index}]"
            case "MemberExpr", [base]:
                return f"{base}{node.operator or '.'}{node.name}"
            case "CallExpr", _:
                return f"{callee(node)}({', '.join(texts)})"
            case "DeclRefExpr", _:
                return node.name
            case "IntegerLiteral", _ if node.type in _INTEGER_SUFFIXES:
                return node.value + _INTEGER_SUFFIXES[node.type]
            case "FloatingLiteral", _ if node.type in _FLOAT_SUFFIXES:
                return repr(float(node.value)) + _FLOAT_SUFFIXES[node.type]
        raise CannotRewriteError

    def indent_of(self, node: Node) -> str:
        """A block's is that of its closing brace."""
        at = (
            node.end
            if node.kind == "CompoundStmt" and "\n" in self.text[node.start : node.end]
            else node.start
        )
        line = self.text[self.text.rfind("\n", 0, max(at, 0)) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def deeper(self, text: str) -> str:
        """All lines but the first, which its place indents."""
        return re.sub(r"\n(?=.)", "\n" + self.step, text)

    def flush(self, node: Node, text: str) -> str:
        """A statement's text, as if it stood at the margin."""
        return text.replace("\n" + self.indent_of(node), "\n")

    def block(self, head: str, statements: Iterable[str]) -> str:
        """At the margin, as its statements must be."""
        return self.deeper("\n".join([f"{head} {{".lstrip(), *statements])) + "\n}"

    def placed(self, node: Node, statements: Sequence[str]) -> str:
        """Statements at the margin, to stand where one statement did."""
        require(node.is_whole)
        outer = with_pragma(node)
        may_take_else = any(re.search(r"\bif\b", text) and not text.startswith("{") for text in statements)
        if outer.parent.kind == "CompoundStmt" or (len(statements) == 1 and not may_take_else):
            return self.at(node, "\n".join(statements))
        return _PULL_UP + self.at(outer.parent, self.block("", statements))

    def at(self, node: Node, text: str) -> str:
        indent = "\n" + self.indent_of(node)
        # A comment at its end must not swallow what follows the node on its line.
        is_open = "//" in text.rpartition("\n")[2] and not _LINE_END.match(self.text, node.end)
        return re.sub(r"\n(?=.)", indent, text) + indent * is_open

    def lost_comments(self, node: Node, text: str) -> list[str]:
        """Those in a node that its new text lacks, at the margin."""
        found = filter(None, COMMENT.findall(self.text, node.start, node.end))
        return [self.flush(node, comment) for comment in found if comment.partition("\n")[0] not in text]

    def comments_around(self, statement: Node) -> list[str]:
        """Those that go with it if it is REMOVED_WITH_COMMENTS, and those inside it."""
        above = re.search(rf"(?m){_COMMENT_LINES}\Z", self.text[: statement.start])
        beside = re.compile(r"[ \t]*(//.*)?\n").match(self.text, statement.end)
        outside = f"{above[0]}{beside[0]}".splitlines() if above and beside else []
        return [*filter(None, map(str.strip, outside)), *self.lost_comments(statement, "")]

    def remarks_after(self, statement: Node) -> str:
        """The comments and empty lines between it and the next one in its block, at the margin."""
        block = statement.parent
        end = next((s.start for s in block.children if s.start > statement.start), block.end - 1)
        return self.flush(statement, self.text[statement.end : end].rstrip(" \t").removesuffix("\n"))

    def contents(self, body: Node, change: Change = lambda _: None) -> str:
        """A body's statements and comments at the margin, without its braces."""
        text = self.inside(body, change) if body.kind == "CompoundStmt" else self.of(body, change)
        if text.startswith(_PULL_UP):
            return self.flush(body.parent, text[2:-1].strip()).replace("\n" + self.step, "\n")
        if body.kind != "CompoundStmt":
            return self.flush(body, text)
        require(text.startswith("{") and text.endswith("}"))
        return self.flush(body.children[0], text[1:-1].strip()) if body.children else ""


def tidied(text: str) -> str:
    text = re.sub(rf"(?m){_COMMENT_LINES}{REMOVED_WITH_COMMENTS}[ \t]*(?://.*)?\n", "", text)
    text = text.replace(REMOVED_WITH_COMMENTS, REMOVED)
    text = re.sub(rf"(?m)^[ \t]*{REMOVED}[ \t{REMOVED}]*\n", "", text)
    text = re.sub(rf"(?m)^((?:(?!//|#).)*?\S)\s*{_PULL_UP}", r"\1 ", text)
    return re.sub(rf"{REMOVED}[ \t]*|{_PULL_UP}", "", text)


def tight(text: str) -> str:
    """In brackets, unless it binds as a name does."""
    flat = text
    while flat != (flat := re.sub(r"\([^()]*\)|\[[^][]*\]", "@", flat)):
        pass
    return text if re.fullmatch(r"(\w+|@(?![\w@]))(@|\.\w*)*", flat) else f"({text})"


def fitted(text: str, node: Node) -> str:
    """An integer sum or product that takes a node's place, with only the brackets that it needs there."""
    while node.parent.kind == "ImplicitCastExpr" and node.parent.operator == "LValueToRValue":
        node = node.parent
    outer = node
    while outer.parent.kind == "ImplicitCastExpr":
        outer = outer.parent
    above = outer.parent
    is_first = above.children[0] is outer
    if above.kind == "BinaryOperator" and above.operator in ("+", "-"):
        keeps_type = above.operator == "+" and outer is node and above.type in INDEX_TYPES
        return text if is_first or keeps_type else tight(text)
    stands_alone = above.kind in ("ParenExpr", "VarDecl", "CallExpr", "ArraySubscriptExpr")
    return text if stands_alone or above.operator in COMPARISONS or assigned_by(above) else tight(text)


def plus(text: str, amount: int) -> str:
    return text if not amount else f"{text} {'+' if amount > 0 else '-'} {abs(amount)}"


def literal(value: int, type_: str) -> str:
    text = f"{value}{_INTEGER_SUFFIXES[type_]}"
    return f"({text})" if value < 0 else text


def converted(editor: Editor, node: Node, change: Change = lambda _: None) -> str:
    """An expression's text with its implicit conversion spelt out, fit to stand beside any operator."""
    text = operand(editor, node, change)
    return text if as_written(node).type == node.type else f"(({node.type}){text})"


def renaming(editor: Editor, names: Mapping[Node, str], more: Change = lambda _: None) -> Change:
    """Gives variables other names, or puts expressions in their place."""

    def change(node: Node) -> str | None:
        if node.kind == "VarDecl" and node in names:
            require(node.is_whole and not node.in_macro)
            return names[node] + editor.inside(node, change).removeprefix(node.name)
        return names[node.declaration] if node.declaration and node.declaration in names else more(node)

    return change


def operand(editor: Editor, node: Node, change: Change = lambda _: None) -> str:
    """An expression's text, fit to stand beside any operator."""
    return tight(editor.of(as_written(node) if as_written(node).is_whole else node, change))
