"""A request, through the description in its file, to a `Launch`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from linefill.inputs.files import path_beside, unix_line_ends
from linefill.inputs.spelling import quoted, suggest
from linefill.launch.arguments.context import Context
from linefill.launch.arguments.matching import argument_entries, by_name
from linefill.launch.arguments.missing import missing_error
from linefill.launch.arguments.settling import settle_arguments
from linefill.launch.build_options import define_words, include_words, macros_in, option_words, with_macro
from linefill.launch.description import Description, Entry, read_source
from linefill.launch.formats.folders import is_folder_of_launches, launches_in
from linefill.launch.formats.replay import is_replay, read_replay
from linefill.launch.formats.sequence_file import is_sequence_file
from linefill.launch.formats.sim_file import read_sim_file
from linefill.launch.formats.toml_file import read_launch_file
from linefill.launch.formulas import MAX_BITS, Params, resolve_params, whole
from linefill.launch.legality import check_legal, default_local_size, host_requirements
from linefill.launch.ranges import read_range
from linefill.launch.request import Request
from linefill.model.device import Device
from linefill.model.errors import InputError
from linefill.model.kernel import Signature, Source
from linefill.model.launch import Launch

Signatures = Callable[[Source], Sequence[Signature]]
READERS = {".toml": read_launch_file, ".sim": read_sim_file}
NOT_SOURCE = (".json", ".html", ".npy", ".bin", ".spv", ".bc", ".ptx", ".py", ".cu", ".yaml", ".csv")
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]{1,18})?")  # in C, 010 is octal
TEXT_NAME = "kernel.cl"  # what messages call source that is in no file


def build_launch(
    request: Request,
    device: Device | None,
    signatures: Signatures,
    warp_width: int | None = None,
    must_be_legal: bool = True,
) -> Launch:
    """Without a device, the launch is not checked against any limits, and formulas read `warp_width`."""
    description = describe(request)
    settings = description.settings
    params = resolve_params(readable_entries(description), device.warp_width if device else warp_width)
    global_size = read_range(settings.get("global"), "global", params, None)
    source = built_source(description, params)
    signature = choose_kernel(settings.get("kernel"), signatures(source), source)
    entries = argument_entries(description, request, signature)
    scalars = [p for p in signature.parameters if p.kind == "value" and p.name not in entries]
    if scalars or global_size is None:
        raise missing_error(scalars, global_size, description, request, signature.name)
    registers = _count(description, "registers", params, 4096)
    given_local = read_range(settings.get("local"), "local", params, len(global_size))
    local_size = given_local or default_local_size(global_size, signature, device, registers)
    offset = read_range(settings.get("offset"), "offset", params, len(global_size)) or (0,) * len(global_size)
    context = Context(source, signature, params, global_size, local_size)
    launch = Launch(
        source,
        signature,
        global_size,
        local_size,
        offset,
        settle_arguments(entries, context),
        local_size_assumed=not given_local and not signature.required_local_size,
        registers=registers,
        params={name: params[name] for name in description.params},
        name=description.name,
        assumptions=(
            *host_requirements(signature, device, bool(given_local)),
            *description.assumptions,
            *context.assumptions,
        ),
        holds_pointers=_named_arguments(settings.get("holds_pointers"), signature),
    )
    if device and must_be_legal:
        check_legal(launch, device)
    return launch


def describe(request: Request) -> Description:
    """The request's file, with its flags laid over it. Arguments wait for the kernel's signature."""
    description = _open(request)
    description.declared = tuple(description.params)
    flags = {
        "kernel": request.kernel,
        "global": request.global_size,
        "local": request.local_size,
        "offset": request.offset,
        "registers": request.registers,
    }
    description.settings |= {key: Entry(value) for key, value in flags.items() if value is not None}
    description.defines |= {name: Entry(value) for name, value in request.defines.items()}
    options = description.source.options
    options += option_words(request.options, Path()) + include_words(request.includes, Path())
    for name, value in request.params.items():
        is_define = name in description.defines and name not in description.params
        if is_define or name in description.params or name not in macros_in(options):
            (description.defines if is_define else description.params)[name] = Entry(value)
        else:
            options = with_macro(options, name, value)
    description.source = replace(description.source, options=options)
    return description


def _macros(description: Description) -> dict[str, Entry]:
    """A capture has its macros among the options."""
    in_options = {name: Entry(text) for name, text in macros_in(description.source.options).items()}
    return in_options | description.defines


def readable_entries(description: Description) -> dict[str, Entry]:
    """What formulas can read: the parameters, and the macros that are plain numbers."""
    numbers = {name: entry for name, entry in _macros(description).items() if _is_number(entry.value)}
    return numbers | description.params


def _is_number(value: object) -> bool:
    if isinstance(value, str):
        return PLAIN_NUMBER.fullmatch(value.strip()) is not None
    return isinstance(value, float) or (isinstance(value, int) and value.bit_length() <= MAX_BITS)


def built_source(description: Description, params: Params) -> Source:
    """A define that reads another define is left for C, whose division is not a formula's."""
    macros = _macros(description).keys() - description.params.keys()
    own = {name: value for name, value in params.items() if name not in macros}
    options = description.source.options + define_words(description.defines, own)
    return replace(description.source, options=options)


def _open(request: Request) -> Description:
    if request.path is None:
        text = unix_line_ends((request.text or "").removeprefix("\ufeff"))
        return Description(TEXT_NAME, Source(text, TEXT_NAME, Path.cwd()))
    path = Path(request.path)
    if is_replay(path):
        return read_replay(path)
    if is_folder_of_launches(path):
        found = launches_in(path)
        raise InputError(
            f"{path} is a folder of launches, and one is needed here", f"Name one, such as {found[0]}."
        )
    if is_sequence_file(path):
        raise InputError(f"{path} is a sequence, and one launch is needed here", "Name one of its launches.")
    suffix = Path(path.name.lower().removesuffix(".txt")).suffix  # as Notepad may save it
    if suffix in READERS:
        return READERS[suffix](path)
    if suffix in NOT_SOURCE:
        remedy = "Give OpenCL C source, a launch file (.toml), a .sim file or a replay folder."
        raise InputError(f"a {suffix} file is not a launch", remedy, str(path))
    return Description(str(path), read_source(path))


def named_device(request: Request) -> Entry | None:
    """The device that a launch file names, as `load_device` takes it."""
    if request.path is None or ".toml" not in Path(request.path).name.lower():
        return None
    if (entry := _open(request).settings.get("device")) is None:
        return None
    name = str(entry.value)
    return replace(entry, value=str(path_beside(entry.folder, name)) if ".toml" in name.lower() else name)


def _count(description: Description, key: str, params: Params, most: int) -> int | None:
    if (entry := description.settings.get(key)) is None:
        return None
    with entry.place():
        return whole(entry.value, params, key, 1, most)


def _named_arguments(entry: Entry | None, signature: Signature) -> tuple[str, ...]:
    if entry is None:
        return ()
    names = entry.value if isinstance(entry.value, list) else [entry.value]
    return tuple(by_name({str(name): entry for name in names}, signature))


def choose_kernel(entry: Entry | None, signatures: Sequence[Signature], source: Source) -> Signature:
    kernels = {signature.name: signature for signature in signatures}
    if not kernels:
        raise InputError(f"{source.name} has no kernel", "A kernel is declared as __kernel void name(...).")
    if entry is None:
        if len(kernels) == 1:
            return signatures[0]
        remedy = f'{suggest("", kernels, "kernels")} Choose one with --kernel NAME, or kernel = "NAME".'
        raise InputError(f"{source.name} has {len(kernels)} kernels, and none is chosen", remedy)
    with entry.place():
        if (name := str(entry.value).strip()) not in kernels:
            raise InputError(f"{source.name} has no kernel {quoted(name)}", suggest(name, kernels, "kernels"))
    return kernels[name]
