"""Reruns the commands in the docs that use these examples, and writes their real output under them.

    python examples/refresh.py [PAGE.md ...]

A ```console block holds one command and its output. `<!-- show: Bytes, Findings -->` on the line above it
keeps only the sections that start with those words; "top" is the first section.
`Findings until Host:` ends a section before its first line that starts with "Host:".
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = (
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/examples/*.md")),
    *(ROOT / f"docs/{name}.md" for name in ("findings", "kernel-tuner", "optimize", "reports")),
    *(ROOT / f"docs/{name}.md" for name in ("sequences", "studies")),
)
BLOCK = re.compile(
    r"(?P<head>(?:<!-- show: (?P<show>.*?) -->\n)?```console\n"
    r"\$ (?P<command>linefill (?:.*\\\n)*.*)\n)(?s:.*?)```"
)
SECTION_START = re.compile(r"(?<=\n\n)(?=\S)")
KERNEL_FAULT = 1
# A command's `python` is the one that has linefill's test packages.
ENVIRONMENT = {
    "COLUMNS": "90",
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
}


def words_of(block: re.Match[str]) -> list[str]:
    """The command's arguments."""
    return shlex.split(block["command"].replace("\\\n", " "))[1:]


def printed(words: list[str], out: str, err: str) -> str:
    """The report of `exec` is on standard error, after the program's own output."""
    return out + err * (words[0] == "exec")


def shown(output: str, wanted: str | None) -> Iterator[str]:
    sections = SECTION_START.split(output)
    if not wanted:
        yield from sections
        return
    for choice in wanted.split(", "):
        name, _, end = choice.partition(" until ")
        found = sections[0] if name == "top" else next((s for s in sections if s.startswith(name)), None)
        if found is None:
            raise SystemExit(f"no section starts with {name!r} in:\n{output}")
        yield re.sub(rf"(?ms)^( *){re.escape(end)}.*", r"\1...\n\n", found) if end else found


def rerun(block: re.Match[str]) -> str:
    print(block["command"], file=sys.stderr, flush=True)
    command = [sys.executable, "-m", "linefill", *words_of(block)]
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | ENVIRONMENT, capture_output=True, encoding="utf-8"
    )
    if result.returncode not in (0, KERNEL_FAULT):
        raise SystemExit(result.stderr)
    output = printed(words_of(block), result.stdout, result.stderr)
    return f"{block['head']}{''.join(shown(output, block['show'])).rstrip()}\n```"


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        page.write_text(BLOCK.sub(rerun, page.read_text("utf-8")), "utf-8")
