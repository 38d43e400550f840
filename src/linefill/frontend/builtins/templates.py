"""Splits library/*.cl into its functions, which are templates over the names in generics.py.

A function starts at the left margin. A `static` one is a helper, which
takes its caller's types; a `componentwise` one is a scalar helper that is widened to its caller's N.
Everything else is a declaration or a macro, and is copied as it stands.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("library")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_FUNCTION = re.compile(
    r"^(?P<kind>static |componentwise )?(?P<result>\w[\w ]*[ *])(?P<name>\w+)\((?P<parameters>[^()]*)\) "
    r"(?P<body>\{[^\n]*\}$|\{$.*?^\}$)",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Template:
    family: str  # its file's stem
    result: str
    name: str
    parameters: tuple[str, ...]
    body: str
    componentwise: bool

    def declaration(self, name: str) -> str:
        return f"{self.result} {name}({', '.join(self.parameters) or 'void'})"


@dataclass(frozen=True)
class Library:
    functions: dict[str, list[Template]]  # by name; the first that fits is taken
    helpers: dict[str, list[Template]]
    preambles: dict[str, str]  # by family: its macros and declarations


@cache
def library() -> Library:
    functions: dict[str, list[Template]] = defaultdict(list)
    helpers: dict[str, list[Template]] = defaultdict(list)
    preambles = {}
    for path in sorted(_FOLDER.glob("*.cl")):
        text = _COMMENT.sub("", path.read_text(encoding="utf-8"))
        preambles[path.stem] = re.sub(r"\n\s*\n", "\n", _FUNCTION.sub("", text))
        for found in _FUNCTION.finditer(text):
            parameters = tuple(part.strip() for part in found["parameters"].split(",") if part != "void")
            result, componentwise = found["result"].strip(), found["kind"] == "componentwise "
            template = Template(path.stem, result, found["name"], parameters, found["body"], componentwise)
            (helpers if found["kind"] else functions)[template.name].append(template)
    return Library(dict(functions), dict(helpers), preambles)
