"""Two rules about imports that the layers cannot state."""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

import linefill
from linefill.ir import reader
from linefill.ir.analyses.def_use import reached

PACKAGE = Path(linefill.__file__).parent
TEXTS = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")
}

# They see the IR, and match something else.
PATTERNS_FOR = {
    "analysis/findings/aliasing_reload.py": "the user's source",
    "analysis/findings/cheaper_forms.py": "the user's source",
    "executor/printing.py": "printf's formats",
    "frontend/builtins/generate.py": "the library's source",
    "frontend/program.py": "clang's messages",
    "frontend/refusals.py": "the user's source",
    "frontend/signature.py": "the names of OpenCL's types",
    "optimization/optimizing.py": "the user's source",
    "studies/sequence/variants.py": "the user's source",
}

# No stored result depends on them: they word errors, start children, keep the store, or go into its keys.
DECIDE_NOTHING = (
    *("inputs", "toolchain/children.py", "toolchain/store.py"),
    *("model/device.py", "model/errors.py", "model/launch.py", "model/progress.py"),
)
NOT_READ_BY = {
    "frontend": ("model/alignment.py",),  # it lays out no type
    "backend": reader.STORE.reads,  # that store's version is in its key
    # The kernel's digest is in its key, and the runtime is linked only when the code is loaded.
    "executor": (*reader.STORE.reads, "executor/native.py"),
    # It cuts a module into pieces of text, and reads no instruction or type.
    "runtime": ("ir/function.py", "ir/intrinsics.py", "ir/types.py", "model/alignment.py"),
}


@cache
def imports(file):
    """The files of this package, and the names of other modules."""

    def file_of(module):
        stem = module.removeprefix("linefill.").replace(".", "/")
        return next((name for name in (f"{stem}.py", f"{stem}/__init__.py") if name in TEXTS), None)

    found = set()
    for node in ast.walk(ast.parse(TEXTS[file])):
        if isinstance(node, ast.Import):
            found |= {file_of(a.name) if a.name.startswith("linefill.") else a.name for a in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("linefill"):
            found |= {file_of(f"{node.module}.{a.name}") or file_of(node.module) for a in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add(node.module)
    return found - {None}


def is_in(file, places):
    return any(Path(file).is_relative_to(place) for place in places)


def test_no_regular_expression_outside_the_ir_meets_the_ir():
    with_patterns = {file for file in TEXTS if "import re" in TEXTS[file] or "from re " in TEXTS[file]}
    suspects = {
        file
        for file in with_patterns
        if "re" in imports(file) and any(is_in(each, ["ir", "toolchain/llvm.py"]) for each in imports(file))
    }
    assert "ir/llvm/edits.py" in suspects
    assert {file for file in suspects if not is_in(file, ["ir"])} <= set(PATTERNS_FOR)


@pytest.mark.parametrize("file", sorted(file for file, text in TEXTS.items() if "STORE.get(" in text))
def test_a_store_reads_the_modules_that_decide_its_results(file):
    store = import_module(
        "linefill." + file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    ).STORE
    exempt = (*DECIDE_NOTHING, *NOT_READ_BY.get(store.stage, ()))
    used = reached([file], lambda each: (i for i in imports(each) if i in TEXTS and not is_in(i, exempt)))
    assert [each for each in sorted(used) if not is_in(each, store.reads)] == []
    assert all((PACKAGE / place).exists() for place in store.reads)
