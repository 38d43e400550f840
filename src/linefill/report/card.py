"""A device's card, and the table of the catalogue."""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from linefill.devices import parameters_of
from linefill.inputs.sizes import size_text
from linefill.model.device import Cache, Device, Provenance
from linefill.model.quantities import counted, figures
from linefill.report.terminal.layout import bullets, hanging, section, words, write

KEY_PARAMETERS = (
    "cores",
    "clock_mhz",
    "warp_width",
    "occupancy.max_threads",
    "occupancy.threads_by_registers",
    "l1.size_bytes",
    "l1.line_bytes",
    "l1.ways",
    "texture.size_bytes",
    "local.dedicated",
    "local.size_bytes",
    "l2.size_bytes",
    "l2.line_bytes",
    "l2.ways",
    "dram.gigabytes_per_second",
    "dram.latency_cycles",
)
SOURCE = re.compile(r"\[([^\[\]]{12,})\]")  # the loader spells out each source in square brackets
NOTABLE_EXTENSIONS = {"cl_khr_fp16": "half", "cl_khr_fp64": "double", "cl_khr_subgroups": "sub-groups"}
SHOWN_STEPS = 4


def show_card(device: Device, variants: Mapping[str, Device], every_parameter: bool = False) -> None:
    """`variants` holds the device and its variants, by the names that load them."""
    own_name = next(name for name, variant in variants.items() if variant.id == device.id)
    names = " or ".join((own_name, *device.aliases[:2])) if own_name == device.id else shlex.quote(own_name)
    verdict = "Checked against hardware." if device.checked else "Not checked against hardware."
    content: list[RenderableType] = [
        words(device.name, "bold"),
        words(f"{device.architecture}. Use it with -d {names}"),
        words(""),
        hanging(_answers(device, variants), gap=2),
        words(""),
        words(f"{verdict} {device.checked_how}", "green" if device.checked else "yellow"),
    ]
    if device.notes:
        content.append(section("Good to know", bullets(device.notes)))
    write(Group(*content, *_evidence(device, every_parameter)), sys.stdout)


def _answers(device: Device, variants: Mapping[str, Device]) -> Iterator[tuple[str, RenderableType]]:
    warps = f"warps of {device.warp_width} work-items" if device.warp_width > 1 else "no warps"
    clock = f"{figures(device.clock_mhz)} MHz{_doubt(device, 'clock_mhz')}"
    shared = ", shared with __local" if device.local.carve_outs_bytes else ""
    others = [f"{name} ({v.name.rpartition(', ')[2]})" for name, v in variants.items() if v.id != device.id]
    rows = {
        "Cores": f"{device.cores} at {clock}, with {warps}",
        "Threads": _threads(device),
        "L1": _cache(device, "l1", "a core") + shared if device.has_l1 else "none for buffers",
        "Texture L1": _cache(device, "texture", "a core") if device.texture else "none: images use the L1",
        "L2": _cache(device, "l2", f"for all {device.cores} cores" if device.cores > 1 else "for the core"),
        "__local": _local(device),
        "DRAM": _dram(device),
        "OpenCL C": _language(device),
        "See also": ", ".join(others),
    }
    return ((label, words(text)) for label, text in rows.items() if text)


def _doubt(device: Device, name: str) -> str:
    origin = device.provenance.get(name)
    return " (assumed)" if origin and origin.kind == "assumed" else ""


def _threads(device: Device) -> str:
    most, steps = device.occupancy.max_threads, device.occupancy.threads_by_registers
    text = (
        f"up to {most:,} a core{_doubt(device, 'occupancy.max_threads')}, so {most * device.cores:,} at once"
    )
    fewer = [(registers, threads) for registers, threads in steps if threads < most]
    if not fewer:
        return text
    if len(fewer) > SHOWN_STEPS:
        fewer = [fewer[0], fewer[len(fewer) // 2], fewer[-1]]
    listed = ", ".join(f"{threads:,} a core with {registers}" for registers, threads in fewer)
    bits = 8 * device.occupancy.register_bytes
    return f"{text}. Fewer when each takes more than {steps[0][0]} registers of {bits} bits: {listed}"


def _cache(device: Device, name: str, whose: str) -> str:
    cache: Cache = getattr(device, name)
    sectors = f" of {cache.sector_bytes} B sectors" if cache.sector_bytes < cache.line_bytes else ""
    size = f"{size_text(cache.size_bytes)} {whose}{_doubt(device, f'{name}.size_bytes')}"
    return f"{size}, in {cache.line_bytes} B lines{sectors}"


def _local(device: Device) -> str:
    local = device.local
    if local.dedicated:
        banks = f"{local.banks} banks of {local.bank_bytes} B"
        banks += f", read a row at a time for every {local.row_lanes} lanes" if local.row_lanes else ""
        where = f"RAM of its own: up to {size_text(local.size_bytes)} a core, in {banks}"
    else:
        where = "ordinary memory behind the L1 and L2, like __global: no RAM of its own, and no banks"
    return f"{where}. Up to {size_text(device.opencl.local_memory_bytes)} a work-group"


def _dram(device: Device) -> str:
    rate = f"{figures(device.dram.gigabytes_per_second)} GB/s sustained"
    return f"{rate}{_doubt(device, 'dram.gigabytes_per_second')}, read {device.dram.burst_bytes} B at a time"


def _language(device: Device) -> str:
    opencl = device.opencl
    extras = [word for extension, word in NOTABLE_EXTENSIONS.items() if extension in opencl.extensions]
    language = f"{opencl.version} with {', '.join(extras)}" if extras else opencl.version
    return f"{language}; work-groups of up to {opencl.max_work_group_size:,}"


def _evidence(device: Device, every_parameter: bool) -> Iterator[RenderableType]:
    sources: dict[str, int] = {}
    rows = []
    for name, value in parameters_of(device).items():
        origin = device.provenance.get(name)
        if origin and (every_parameter or name in KEY_PARAMETERS or origin.kind == "given"):
            text = words(f"{_value(name, value)}, ")
            text.append_text(words(_origin(origin, sources), "yellow" if origin.kind == "assumed" else "dim"))
            rows.append((name, text))
    kinds = Counter(origin.kind for origin in device.provenance.values())
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    total = (
        f"Of {counted(kinds.total(), 'parameter')}: {tally}.{'' if every_parameter else ' --all lists them.'}"
    )
    yield section("Where the parameters come from", hanging(rows, gap=2), words(" "), words(total))
    if sources:
        yield section("Sources", hanging((f"[{number}]", words(text)) for text, number in sources.items()))


def _origin(origin: Provenance, sources: dict[str, int]) -> str:
    """Each source that it cites gets a number in `sources`."""
    detail = SOURCE.sub(lambda found: f"[{sources.setdefault(found[1], len(sources) + 1)}]", origin.detail)
    sure = "" if origin.confidence is None else f" (confidence {origin.confidence:.2g})"
    return f"{origin.kind}{sure}{' ' if detail.startswith('[') else ': '}{detail}"


def _value(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        items = [_value(name, item) for item in value]
        if value and isinstance(value[0], tuple):
            items = [(":" if "registers" in name else "^").join(map(str, item)) for item in value]
        return " ".join(item.replace(" ", "") for item in items) or "none"
    if isinstance(value, bool | str):
        return str(value).lower() if isinstance(value, bool) else value
    return size_text(int(value)) if name.endswith("_bytes") and value % 1 == 0 else f"{value:,.10g}"


def show_catalogue(devices: Sequence[Device]) -> None:
    table = Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1, 0, 0))
    table.add_column("device", no_wrap=True)
    table.add_column("also", overflow="fold")
    for heading in ("cores", "warp", "L1", "L2", "GB/s"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("checked", no_wrap=True)
    for architecture in sorted({device.architecture for device in devices}):
        table.add_row(words(architecture, "bold"))
        for device in devices:
            if device.architecture == architecture:
                table.add_row(*map(words, _row(device)))
    footer = (
        "`linefill devices DEVICE` shows one with its sources. A checked device's predictions were compared "
        "with hardware. For any other GPU, `linefill probe` writes a device file."
    )
    write(Group(table, words(""), words(footer)), sys.stdout)


def _row(device: Device) -> list[str]:
    return [
        f"  {device.id}",
        "".join(device.aliases[:1]),
        str(device.cores),
        str(device.warp_width),
        size_text(device.l1.size_bytes) if device.has_l1 else "none",
        size_text(device.l2.size_bytes),
        figures(device.dram.gigabytes_per_second),
        "yes" if device.checked else "no",
    ]
