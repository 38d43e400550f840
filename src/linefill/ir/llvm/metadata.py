"""A module's metadata: source locations, declared types and the kernels' argument lists."""

import re
from collections.abc import Callable, Iterator, Mapping

from linefill.ir.llvm.tokens import unescape
from linefill.model.kernel import Location

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_ITEM = re.compile(r'!"([^"]*)"|i\d+ (-?\d+)|(![0-9]+)')


def _text(value: str) -> str:
    text = value.strip('"')
    return unescape(text).decode(errors="replace") if "\\" in text else text


class Metadata:
    """`shown_name` turns a file's name as clang has it into the name that the user sees."""

    def __init__(self, nodes: Mapping[str, str], shown_name: Callable[[str], str] = str) -> None:
        self._nodes = nodes
        self._shown_name = shown_name
        self._fields: dict[str, dict[str, str]] = {}
        self._chains: dict[str, tuple[Location, ...]] = {}

    def fields(self, node: str) -> dict[str, str]:
        if node not in self._fields:
            self._fields[node] = {
                key: _text(value) for key, value in _FIELD.findall(self._nodes.get(node, ""))
            }
        return self._fields[node]

    def items(self, node: str) -> list[str]:
        return [_text("".join(groups)) for groups in _ITEM.findall(self._nodes[node])]

    def mentions(self, node: str, word: str) -> bool:
        """Whether any node that this one lists holds the word."""
        return any(
            word in self._nodes.get(item, "") for item in re.findall(r"!\d+", self._nodes.get(node, ""))
        )

    def of_kind(self, kind: str) -> Iterator[dict[str, str]]:
        return (self.fields(node) for node, text in self._nodes.items() if f"!{kind}(" in text[:40])

    def locations(self, node: str) -> tuple[Location, ...]:
        """A !dbg node's place, then the calls that lead to it."""
        unknown, caller = [], node
        while caller and caller not in self._chains:  # calls may nest deeper than Python's stack
            unknown.append(caller)
            caller = self.fields(caller).get("inlinedAt", "")
        for inner in reversed(unknown):
            self._chains[inner] = (self._location(inner), *self._chains.get(caller, ()))
            caller = inner
        return self._chains[node]

    def _location(self, node: str) -> Location:
        fields = self.fields(node)
        scope = node if "name" in fields else fields["scope"]
        file = self._shown_name(self.fields(self.fields(scope)["file"])["filename"])
        while "name" not in self.fields(scope):
            scope = self.fields(scope)["scope"]
        function = self.fields(scope)["name"]
        return Location(file, int(fields.get("line", 0)), int(fields.get("column", 0)), function)

    def size_bytes(self, type_node: str) -> int:
        """0 for void and for a struct that is only declared."""
        fields = self.fields(type_node)
        if "size" in fields:
            return int(fields["size"]) // 8
        return self.size_bytes(fields["baseType"]) if "baseType" in fields else 0

    def pointee(self, type_node: str) -> str:
        fields = self.fields(type_node)
        base = fields.get("baseType", "null")
        return base if fields.get("tag") == "DW_TAG_pointer_type" or not fields else self.pointee(base)

    def element(self, type_node: str) -> tuple[str, int]:
        """The name and size of a variable's type, or of its elements if it is an array."""
        fields = self.fields(type_node)
        if "name" in fields or "baseType" not in fields or fields.get("tag") == "DW_TAG_pointer_type":
            return fields.get("name", "element"), self.size_bytes(type_node)
        return self.element(fields["baseType"])
