"""Programs and kernels. A build checks the source; each kernel is compiled when it is first needed."""

import os
import re
from itertools import chain, islice
from pathlib import Path

from msgspec import structs

from linefill import frontend
from linefill.driver.binaries import MAIN_NAME, Binary, Unit
from linefill.driver.constants import BinaryType, BuildStatus
from linefill.driver.errors import Error, Refusal
from linefill.driver.gpu import Compiled
from linefill.driver.memory import Memory, Sampler
from linefill.driver.objects import Context, Owned
from linefill.frontend.options import build_options
from linefill.frontend.reflection import Declaration, reflect
from linefill.launch.build_options import driver_words, option_words
from linefill.model.errors import InputError
from linefill.model.kernel import Signature, Source
from linefill.model.launch import Bytes, LocalMemory, NullPointer, Value

_MOST_FILES_COMPARED = 200
_PROLOGUE = re.compile(r"(?:#define [A-Za-z_]\w* [^\n\\]{0,100}\n){1,100}#line 1\n")

Given = tuple[Memory, int] | Sampler | Value | LocalMemory | NullPointer  # memory comes with an offset


class Program(Owned):
    invalid = Error.INVALID_PROGRAM

    def __init__(self, context: Context, text: bytes | None = None, binary: Binary | None = None) -> None:
        super().__init__(context)
        self.text, self.binary = text, binary
        self.status, self.options, self.log = BuildStatus.NONE, "", ""
        self.signatures: dict[str, Signature] = {}
        self.declarations: dict[str, Declaration] = {}
        self.kernel_count = 0
        self.variables: dict[str, Bytes] = {}  # those of program scope, as the last launch left them
        self._compiled: dict[str, tuple[Source, Compiled]] = {}

    @property
    def is_executable(self) -> bool:
        built = self.binary if self.status is BuildStatus.SUCCESS else None
        return built is not None and built.type is BinaryType.EXECUTABLE

    def unit(self, headers: dict[str, str], error: Error) -> Unit:
        """Its source, under its options."""
        text, folder = source_text(self.text or b""), self.host.connection.working_folder()
        defines, text = _split_defines(text)
        try:
            words = (*option_words(driver_words(self.options), folder), *defines)
            build_options(Source(text, MAIN_NAME, folder, words))
        except InputError as refusal:
            self.status, self.log = BuildStatus.ERROR, f"{refusal}\n"
            raise Refusal(error, refusal.message) from None
        return Unit(text, _name_of(text, folder), str(folder), words, headers)

    def build(self, binary: Binary, error: Error) -> None:
        gpu, is_whole = self.host.gpu, binary.type is BinaryType.EXECUTABLE
        self._compiled.clear()
        self.variables.clear()
        try:
            source = binary.source(gpu.folder)
            found = reflect(source, gpu.device, is_whole)
            signatures = frontend.signatures(source, gpu.device) if is_whole else ()
        except InputError as refusal:
            self.status, self.log = BuildStatus.ERROR, f"{refusal}\n"
            self.binary = self.binary if self.text is None else None
            raise Refusal(
                error, "\n".join(filter(None, [self.log.partition("\n")[0], refusal.remedy]))
            ) from None
        files = {
            str(path): text for path, text in found.headers.items() if not path.is_relative_to(gpu.folder)
        }
        self.binary = structs.replace(binary, files=files | binary.files)
        self.status, self.log = BuildStatus.SUCCESS, found.warnings
        self.signatures = {signature.name: signature for signature in signatures}
        self.declarations = dict(found.declarations)

    def compiled(self, name: str) -> tuple[Source, Compiled]:
        """For a launch."""
        try:
            return self._compile(name)
        except InputError as refusal:
            self.host.gpu.failures[f"{name}: {refusal}"] += 1
            raise Refusal(Error.INVALID_PROGRAM_EXECUTABLE) from None

    def described(self, name: str) -> Compiled:
        """For a query, whose failure must not fail the run: the kernel may never be launched."""
        try:
            return self._compile(name)[1]
        except InputError as refusal:
            raise Refusal(Error.INVALID_PROGRAM_EXECUTABLE, f"{name}: {refusal}") from None

    def _compile(self, name: str) -> tuple[Source, Compiled]:
        if name not in self._compiled:
            assert self.binary
            source = self.binary.source(self.host.gpu.folder)
            self._compiled[name] = source, self.host.gpu.compile(source, name)
        return self._compiled[name]


class Kernel(Owned):
    invalid = Error.INVALID_KERNEL

    def __init__(self, program: Program, name: str) -> None:
        super().__init__(program.context, program)
        self.program, self.name = program, name
        self.signature, self.declaration = program.signatures[name], program.declarations[name]
        self.arguments: list[Given | None] = [None] * len(self.signature.parameters)
        program.kernel_count += 1

    def free(self) -> None:
        self.program.kernel_count -= 1


def source_text(data: bytes) -> str:
    """Programs often count a string's closing NUL in its length."""
    return data.replace(b"\0", b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _split_defines(text: str) -> tuple[list[str], str]:
    """A tuner puts defines and `#line 1` above a file's text. As options, they leave the file as it is."""
    if not (prologue := _PROLOGUE.match(text)) or "/*" in prologue[0]:
        return [], text
    defines = (line.split(" ", 2)[1:] for line in prologue[0].split("\n")[:-2])
    return [f"-D{name}={value}" for name, value in defines], text[prologue.end() :]


def _name_of(text: str, folder: Path) -> str:
    """If a file near the working directory holds just this source, reports name that file."""
    lengths = range(len(text), 2 * len(text.encode()) + 4)  # with a BOM and CRLF
    try:
        for path in islice(chain(folder.glob("*.cl"), folder.glob("*/*.cl")), _MOST_FILES_COMPARED):
            if path.is_file() and path.stat().st_size in lengths and source_text(path.read_bytes()) == text:
                return os.path.relpath(path)
    except OSError:
        pass
    return MAIN_NAME
