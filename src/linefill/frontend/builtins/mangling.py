"""Reads a built-in's name and parameter types from its Itanium-mangled symbol."""

import re
from dataclasses import dataclass, replace

_SCALARS = {
    "v": "void",
    "b": "bool",
    "c": "char",
    "a": "char",
    "h": "uchar",
    "s": "short",
    "t": "ushort",
    "i": "int",
    "j": "uint",
    "l": "long",
    "m": "ulong",
    "Dh": "half",
    "f": "float",
    "d": "double",
}
_SPACES = ("private", "global", "constant", "local", "generic")  # by SPIR's address space number

_NAME = re.compile(r"_Z(\d+)")
_TOKEN = re.compile(
    r"(?P<pointer>P(?:U3AS(?P<space>[0-4]))?r?V?K?)|(?P<atomic>U7_Atomic)|Dv(?P<width>\d+)_"
    r"|(?P<repeat>S(?P<index>[0-9A-Z]*)_)|(?P<length>\d+)|(?P<scalar>Dh|[vbcahstijlmfd])"
)


@dataclass(frozen=True)
class Type:
    element: str  # "float", or a named type such as "ocl_image2d_ro"
    width: int = 1
    space: str | None = None  # for a pointer, where it points


@dataclass(frozen=True)
class Call:
    name: str
    parameters: tuple[Type, ...] | None  # None if the symbol does not say


def demangle(symbol: str) -> Call:
    start = _NAME.match(symbol)
    if not start:
        return Call(symbol, None)
    end = start.end() + int(start[1])
    name = symbol[start.end() : end]
    try:
        return Call(name, _Reader(symbol[end:]).parameters())
    except (ValueError, IndexError):  # a user's overloaded function, on types that no built-in takes
        return Call(name, None)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.seen: list[Type] = []  # what S_, S0_, S1_... stand for

    def parameters(self) -> tuple[Type, ...]:
        found = []
        while self.text not in ("", "v"):
            found.append(self._type())
        return tuple(found)

    def _type(self) -> Type:
        token = _TOKEN.match(self.text)
        if not token:
            raise ValueError(self.text)
        self.text = self.text[token.end() :]
        if token["scalar"]:
            return Type(_SCALARS[token["scalar"]])
        if token["repeat"]:
            return self.seen[int(token["index"], 36) + 1 if token["index"] else 0]
        if token["pointer"]:
            found = replace(self._type(), space=_SPACES[int(token["space"] or 0)])
            self.seen.append(found)  # the pointee with its address space counts too
        elif token["width"]:
            found = replace(self._type(), width=int(token["width"]))
        elif token["atomic"]:
            found = self._type()
        else:
            length = int(token["length"])
            found, self.text = Type(self.text[:length]), self.text[length:]
        self.seen.append(found)
        return found
