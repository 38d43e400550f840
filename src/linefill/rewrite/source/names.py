"""The names that new code in a kernel must keep clear of."""

import re
from collections.abc import Iterable

from linefill.frontend.syntax import Node
from linefill.model.kernel import Source
from linefill.rewrite.source.editing import COMMENT

_DIRECTIVE = re.compile(r"#(?![ \t]*pragma\b)")


def names_in_sight(tree: Node, reached: Iterable[Node], source: Source) -> set[str]:
    """Every word of code, but for the bodies of unreached functions that define no macro."""
    used, text, names = set(reached), source.text, set[str]()
    for node in tree.children:
        body = node.children[-1] if node.kind == "FunctionDecl" and node.children else node
        is_apart = body.kind == "CompoundStmt" and body.is_whole and body not in used
        if is_apart and not _DIRECTIVE.search(source.text, body.start, body.end):
            text = text[: body.start] + " " * (body.end - body.start) + text[body.end :]
            names.add(node.name)
        else:
            names |= {below.name for below in node.walk()}
    code = COMMENT.sub(lambda found: " " if found[1] else found[0], text)
    return names | set(re.findall(r"\w+", " ".join((code, *source.options))))
