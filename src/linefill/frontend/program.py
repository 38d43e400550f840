"""A source file to clang's unoptimised IR, in the version of OpenCL C that the device would use."""

import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from linefill.frontend import builtins
from linefill.frontend.diagnostics import compile_error, errors_in
from linefill.frontend.lacking import what_the_device_lacks
from linefill.frontend.options import BuildOptions, build_options
from linefill.frontend.store import STORE
from linefill.inputs.guard import note_input
from linefill.model.device import Device, OpenCL
from linefill.model.errors import CompileError
from linefill.model.kernel import Source, WaveSize
from linefill.toolchain import llvm
from linefill.toolchain.clang import SPIR, Output, run_clang
from linefill.toolchain.store import digest

_OPTIONS = (
    *("-x", "cl", *SPIR, "-O2", "-Xclang", "-disable-llvm-passes", "-cl-kernel-arg-info", "-nostdinc"),
    *("-g", "-fdebug-compilation-dir=.", "-fno-finite-loops", "-fno-delete-null-pointer-checks"),
    *("-ferror-limit=12", "-fmacro-backtrace-limit=3", "-fno-diagnostics-show-option"),
    # Drivers are built on older clangs, where these were warnings.
    *("-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types"),
)
_MAIN = "<source>"
_FIRST_LINE = f'#line 1 "{_MAIN}"\n'
_PROSE = r"""//(?:\\\n|.)*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
# Comments and literals are matched too, so that nothing inside one is taken for a directive.
_LINE_DIRECTIVE = re.compile(
    rf"(?P<directive>(?<!\\\n)^[ \t]*#[ \t]*(?:line[ \t]+\w|\d)(?:{_PROSE}|\\\n|.)*)|{_PROSE}", re.MULTILINE
)
_FILE_NAME = re.compile(r"^(In file included from )?(\S.*?)(?=:\d+:)", re.MULTILINE)


@dataclass(frozen=True)
class Program:
    ir: str
    headers: Mapping[Path, str | None]  # the text of each; None where a header would hide one that was used
    missing_option: str | None  # the -cl-std that it needed, and was not given
    wave_size: WaveSize | None  # as the options ask, for kernels that do not say
    warnings: str


@dataclass(frozen=True)
class _Dump:
    compressed: bytes  # clang's JSON is mostly indentation
    headers: Mapping[Path, str | None]


def compile_program(source: Source, device: Device) -> Program:
    program = _compile_part(source, device)
    if not source.linked:
        return program
    parts = [program, *(_compile_part(_as_header(part, source), device) for part in source.linked)]
    texts = [part.ir for part in parts]
    try:
        ir = STORE.get(("linked", texts), lambda: llvm.linked(*texts))
    except RuntimeError as error:
        raise CompileError(f"its parts do not link: {str(error).strip()}", file=source.name) from None
    return replace(program, ir=ir, headers={path: text for p in parts for path, text in p.headers.items()})


def _as_header(part: Source, main: Source) -> Source:
    """Compiled through an #include, a linked part is named and shown in reports as a header is."""
    path = Path(part.folder or "", Path(part.name).name)
    return replace(main, text=f'#include "{path}"', options=part.options, linked=())


def _compile_part(source: Source, device: Device) -> Program:
    options = build_options(source)
    program = STORE.get(_key(source, options, device), lambda: _compile(source, options, device), _is_current)
    for header in program.headers:
        note_input(header, "header")
    return program


def syntax_dump(source: Source, device: Device) -> tuple[bytes, int] | None:
    """Clang's syntax tree as JSON, and the offset at which the text starts. None if it does not compile."""
    options = build_options(source)
    options = replace(options, words=(*options.words, "-Xclang", "-ast-dump=json"))
    dump = STORE.get(
        _key(source, options, device),
        lambda: _dump(source, options, device),
        lambda old: old is not None and headers_are_current(old.headers),
    )
    return (zlib.decompress(dump.compressed), len(_FIRST_LINE)) if dump else None


def _dump(source: Source, options: BuildOptions, device: Device) -> _Dump | None:
    extensions = dict.fromkeys(((), device.opencl.unlisted_extensions))
    for version, unlisted in product(_versions(source, options, device), extensions):
        if (output := _attempt(source, options, device.opencl, version, unlisted)).ir is not None:
            return _Dump(zlib.compress(output.ir.encode(), 1), _headers(output.included, options.folders))
    return None


def _key(source: Source, options: BuildOptions, device: Device) -> object:
    opencl = device.opencl
    return source.text, options, opencl.version, opencl.extensions, opencl.unlisted_extensions


def program_digest(source: Source, program: Program) -> str:
    return digest(source.name, source.folder, source.text, program)


def shown_name(source: Source, name: str) -> str:
    """A header beside the source is named as the source is."""
    if name in (_MAIN, "<stdin>"):
        return source.name
    if source.folder is None or (
        Path(name).is_absolute() and not Path(name).is_relative_to(source.folder.absolute())
    ):
        return name
    relative = os.path.relpath(source.folder.absolute() / name, source.folder)
    return os.path.normpath(Path(source.name).parent / relative)


def _is_current(program: Program) -> bool:
    return headers_are_current(program.headers)


def headers_are_current(headers: Mapping[Path, str | None]) -> bool:
    return all(_text_of(path) == text for path, text in headers.items())


def _text_of(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None


def _compile(source: Source, options: BuildOptions, device: Device) -> Program:
    failures, opencl, versions = [], device.opencl, _versions(source, options, device)
    # Unlisted extensions come second, so that code which tests their macros takes the driver's branch.
    for version, unlisted in product(versions, dict.fromkeys(((), opencl.unlisted_extensions))):
        output = _attempt(source, options, opencl, version, unlisted)
        if output.ir is not None:
            missing_option = None if version == versions[0] else f"-cl-std=CL{version}"
            headers = _headers(output.included, options.folders)
            warnings = _with_shown_names(output.messages, source)
            return Program(output.ir, headers, missing_option, _wave_size(options, opencl), warnings)
        failures.append(output.messages)
        for header in output.included:  # a study goes on, and writes its reports
            note_input(header, "header")
    messages = _with_shown_names(min(failures, key=lambda text: len(errors_in(text))), source)

    def compiles(driver: OpenCL, version: str) -> bool:
        return _attempt(source, options, driver, version, driver.unlisted_extensions).ir is not None

    raise compile_error(messages, source, what_the_device_lacks(device, versions, options.version, compiles))


def _with_shown_names(messages: str, source: Source) -> str:
    return _FILE_NAME.sub(lambda found: (found[1] or "") + shown_name(source, found[2]), messages)


def _wave_size(options: BuildOptions, opencl: OpenCL) -> WaveSize | None:
    is_qualcomms = any(name.startswith("cl_qcom_") for name in opencl.extensions)
    return "full" if options.full_waves and is_qualcomms else None


def _versions(source: Source, options: BuildOptions, device: Device) -> list[str]:
    """Without -cl-std a driver takes 1.2. Code that needs the device's newer version gets that instead."""
    newest = device.opencl.version
    if options.version is None:
        return list(dict.fromkeys((min(newest, "1.2"), newest)))
    if options.version > newest:
        raise CompileError(
            f"-cl-std=CL{options.version} is too new: {device.id} has only OpenCL C {newest}",
            "Leave the option out, or choose a newer device.",
            source.name,
        )
    return [options.version]


def _attempt(
    source: Source, options: BuildOptions, opencl: OpenCL, version: str, unlisted: Sequence[str]
) -> Output:
    predefined = builtins.header_options(opencl, version, unlisted)
    words = (*_OPTIONS, f"-cl-std=CL{version}", *predefined, *options.words)
    return run_clang(
        f"{_FIRST_LINE}{_with_own_line_numbers(source.text)}\n", words, source.name, source.folder
    )


def _with_own_line_numbers(text: str) -> str:
    """Reports quote the text by line, so #line is blanked out, unless that could change what it computes."""
    return text if "__LINE__" in text else _LINE_DIRECTIVE.sub(_blanked, text)


def _blanked(found: re.Match[str]) -> str:
    """Every offset and line stays as it is."""
    return re.sub(".", " ", found[0]) if found["directive"] else found[0]


def _headers(included: Sequence[Path], folders: Sequence[Path]) -> dict[Path, str | None]:
    spellings = [
        path.relative_to(folder) for path in included for folder in folders if path.is_relative_to(folder)
    ]
    paths = [*included, *(folder / spelling for folder in folders for spelling in spellings)]
    return {path: _text_of(path) for path in paths}
