"""What does not compile, or cannot run, is told why at its own line."""

import re

import executing
import pytest
from msgspec.structs import replace

from linefill import api, devices
from linefill.compilation import compile_kernel
from linefill.launch import Request
from linefill.model.errors import CompileError
from linefill.model.kernel import Source


def kernel(body):
    return f"__kernel void k(__global int *a) {{\n{body}\n}}"


@pytest.fixture
def error(compiled):
    def caught(*arguments, **keywords):
        with pytest.raises(CompileError) as raised:
            compiled(*arguments, **keywords)
        return raised.value

    return caught


def test_clangs_message_is_at_the_users_file_and_line(error):
    found = error(kernel("a[0] = 1;\na[1] = missing;"))
    assert (found.file, found.source_line) == ("k.cl", 3)
    assert str(found).startswith("k.cl:3: use of undeclared identifier 'missing'\n    3 | a[1] = missing;")


def test_an_error_in_a_header_names_the_header(error, tmp_path):
    (tmp_path / "my header.h").write_text("\nint f() { return y; }\n")
    found = error('#include "my header.h"\n' + kernel(""), folder=tmp_path)
    assert (found.file, found.source_line) == ("my header.h", 2)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("__kernel void k(__global const total) {}", "write `const int total`"),
        ("__kernel void k(__global float scale, int n) {}", "write `float scale`"),
        (kernel("__local tile[64];"), "write `__local int tile[64]`"),
        ("__kernel void k(float *a) {}", "put `__global`"),
        ("__kernel void k(size_t n) {}", "`uint`"),
        (kernel("a[threadIdx.x] = 0;"), "`get_local_id(0)`"),
        (kernel("a[0] = sqrtf(2);"), "write `sqrt`"),
        (kernel("a[0] = TILE;"), "-D TILE=VALUE"),
        (kernel("half x = a[0];"), "cl_khr_fp16 : enable"),
        (kernel("uint32_t x;"), "write `uint`"),
        (kernel("int own[a[0]];"), "make the size a macro"),
        (kernel("a[0] = max(a[1], 2.0f);"), "one type"),
        (kernel("__local int x = 0;"), "set it in the kernel's body"),
        ("#include <stdio.h>", "remove this #include"),
        ('#include "absent.h"', "-I FOLDER"),
    ],
)
def test_common_slips_get_a_fix(error, text, fix):
    assert re.search(f"^  fix: .*{re.escape(fix)}", str(error(text, "rk3288")), re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (
            kernel("a[0] = work_group_reduce_add(1);"),
            [],
            "OpenCL C 2.0 code, but mali-t760-mp4 has only OpenCL C 1.2",
        ),
        (kernel("a[0] = 1;"), ["-cl-std=CL2.0"], "mali-t760-mp4 has only OpenCL C 1.2"),
        (kernel("a[0] = sub_group_reduce_add(1);"), [], "needs cl_khr_subgroups"),
        (kernel(""), ["-Xclang", "-load"], "'-Xclang' is not an OpenCL build option"),
        (kernel(""), ["@options.txt"], "is not an OpenCL build option"),
        (kernel(""), ["-cl-fast-relaxed-mat"], "Did you mean -cl-fast-relaxed-math?"),
        (kernel(""), ["-cl-std=CLC++"], "names no version"),
        (kernel(""), ["-D"], "needs NAME or NAME=VALUE"),
        (kernel("a[0] = 1 / 0;"), ["-Werror"], "division by zero"),
    ],
)
def test_versions_extensions_and_options(error, text, options, words):
    assert words in str(error(text, "rk3288", options))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (kernel('__asm__ volatile("mov.u32 %0, %%laneid;" : "=r"(a[0]));'), "inline assembly"),
        ("\n__kernel void k(__read_only pipe int p, __global int *a) { read_pipe(p, a); }", "pipes"),
        (
            kernel("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ a[0] = 1; });"),
            "device-side enqueue",
        ),
        (
            "int g(int x); int f(int x) { return g(x); }\nint g(int x) { return f(x); }" + kernel("f(1);"),
            "f -> g -> f",
        ),
        ("int f(int x);" + kernel("a[0] = f(1);"), "`f` is declared but never defined"),
        ("extern __constant int z[];" + kernel("a[0] = z[0];"), "`z` is declared but never defined"),
    ],
)
@pytest.mark.parametrize("options", [[], ["-cl-std=CL2.0"]])
def test_what_cannot_run_is_refused_by_name_and_line(error, text, words, options):
    found = error(text, None, options)
    assert words in found.message
    assert (found.file, found.source_line) == ("k.cl", 2)


def test_a_built_in_that_does_not_run_is_not_called_undefined():
    device = devices.generic_device()
    device = replace(device, opencl=replace(device.opencl, extensions=("cl_amd_media_ops",)))
    source = Source(kernel("a[0] = amd_bitalign((uint)a[1], 2u, 3u);"), "k.cl")
    with pytest.raises(
        CompileError, match=r"k\.cl:2: this form of the built-in `amd_bitalign` is not supported"
    ):
        compile_kernel(source, "k", device)


def test_only_what_the_kernel_reaches_is_refused(compiled):
    assert compiled("int f(int x) { return f(x); }" + kernel("a[0] = 1;")).sites


def test_a_misspelt_kernel_gets_a_suggestion(error):
    assert "other" in error("__kernel void other() {}").remedy


def test_compile_time_is_limited(error, monkeypatch):
    monkeypatch.setattr("linefill.toolchain.clang.TIME_LIMIT_S", 0.2)
    doublings = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(24))
    assert "limit of 0.2 s" in error(f"#define M0 a[0]++;\n{doublings}" + kernel("M24")).message


def test_a_call_tree_that_would_inline_without_end_is_refused_at_once(error):
    levels = "".join(f"int f{n + 1}(int x) {{ return f{n}(f{n}(x)); }}" for n in range(40))
    assert (
        "too large" in error("int f0(int x) { return x * x; }" + levels + kernel("a[0] = f40(a[0]);")).message
    )


def test_following_the_messages_leads_to_each_fault_of_a_beginners_kernel():
    text = """__kernel void clear(__global float *v, __global const length) {
        if (get_global_id(0) < length) v[get_global_id(0)] = 0;
    }
    __kernel void stage(__global const int *table, __global const first) {
        __local tile[1024];
        for (int at = get_local_id(0) + first; at < 1024 + first; at += get_local_size(0))
            tile[at] = table[at];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }"""
    device = devices.load_device("rk3288")

    def prepare(first):
        request = Request(
            None, text=text, kernel="stage", global_size=64, local_size=64, args={"first": first}
        )
        return api.prepare(request, device)

    with pytest.raises(CompileError) as raised:
        prepare(0)
    fixes = re.findall(r"fix: write `(.*? (\w+)(?:\[\d+\])?)`", str(raised.value))
    assert [name for _, name in fixes] == ["length", "first", "tile"]
    for declaration, name in fixes:
        text = re.sub(rf"__\w+ (const )?{name}(\[\d+\])?", declaration, text, count=1)

    assert [fault.id for fault in executing.checked(prepare(0), device).faults] == ["wrong-fence"]
    overrun, _ = executing.checked(prepare(1), device).faults
    assert (overrun.id, overrun.buffer, overrun.index) == ("out-of-bounds", "tile", 1024)
    removed = compile_kernel(prepare(0).source, "stage", device).removed
    assert {(each.site.buffer, each.how) for each in removed} == {("table", "removed"), ("tile", "removed")}


@pytest.mark.parametrize("directive", ["#line 1", ' # line 200 "made.py" // by a script', '# 7 "k.h" 1 3'])
def test_a_line_directive_does_not_move_what_is_quoted(compiled, error, directive):
    made = compiled(kernel(f"{directive}\na[0] = 1;"))
    [site] = made.sites
    assert made.sources[site.location.file].splitlines()[site.location.source_line - 1] == "a[0] = 1;"
    found = error(kernel(f"{directive}\na[0] = missing;"))
    assert (found.file, found.source_line) == ("k.cl", 3)


@pytest.mark.parametrize(
    "lines",
    [
        "#line 5 __FILE__",
        '#define NAME "made.py"\n#define FIRST 70\n#line FIRST NAME',
        '#line 5 \\\n"made.py"',
        '#line 5 /* of\nthe script */ "made.py"',
        r'#line 5 "a\"/*b"',
        '/*\n# 1 "a */ // "',
        "#define END\n#define QUOTED(line) \\\n#line END\nint size = sizeof(QUOTED(x));",
    ],
)
def test_a_line_directive_goes_whole_and_nothing_else_does(compiled, lines):
    made = compiled(kernel(f"{lines}\na[0] = 1;"))
    [site] = made.sites
    assert made.sources[site.location.file].splitlines()[site.location.source_line - 1] == "a[0] = 1;"


def test_a_continued_string_keeps_what_looks_like_a_line_directive(compiled):
    assert compiled(kernel("if (\"a\\\n#1 b\"[1] == '#') a[0] = 1;")).sites


def test_a_line_directive_still_sets_the_macro(compiled):
    assert compiled(kernel("#line 200\n#if __LINE__ == 200\na[0] = 1;\n#endif")).sites
