"""A device's card, and the table of the catalogue."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from linefill.devices import figures_of
from linefill.inputs.sizes import size_text
from linefill.model.device import Cache, Device
from linefill.model.quantities import counted, figures
from linefill.report.terminal.layout import bullets, hanging, section, words, write

KEY_FIGURES = (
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
SHOWN_STEPS = 4


def show_card(device: Device, variants: Sequence[Device] = (), every_figure: bool = False) -> None:
    names = ", ".join((device.id, *device.aliases))
    verdict = "Checked against hardware." if device.checked else "Not checked against hardware."
    content: list[RenderableType] = [
        words(device.name, "bold"),
        words(f"{device.architecture}; -d {names}"),
        words(""),
        hanging(_answers(device, variants), gap=2),
        words(""),
        words(f"{verdict} {device.checked_how}", "green" if device.checked else "yellow"),
    ]
    if device.notes:
        content.append(section("Good to know", bullets(device.notes)))
    write(Group(*content, *_evidence(device, every_figure)), sys.stdout)


def _answers(device: Device, variants: Sequence[Device]) -> Iterator[tuple[str, RenderableType]]:
    warps = f"warps of {device.warp_width} work-items" if device.warp_width > 1 else "no warps"
    opencl, dram = device.opencl, device.dram
    precisions = [
        name
        for name, word in (("half", "cl_khr_fp16"), ("double", "cl_khr_fp64"))
        if word in opencl.extensions
    ]
    rows = {
        "Cores": f"{device.cores} at {figures(device.clock_mhz)} MHz, with {warps}",
        "Threads": _threads(device),
        "L1": _cache(device, "l1", "a core")
        + (", shared with __local" if device.local.carve_outs_bytes else ""),
        "Texture L1": _cache(device, "texture", "a core") + ", for images"
        if device.texture
        else "none: images use the L1",
        "L2": _cache(device, "l2", f"for {'the core' if device.cores == 1 else f'all {device.cores} cores'}"),
        "__local": _local(device),
        "DRAM": f"{figures(dram.gigabytes_per_second)} GB/s sustained{_doubt(device, 'dram.gigabytes_per_second')}, read {dram.burst_bytes} B at a time",
        "OpenCL C": f"{opencl.version}{' with ' * bool(precisions)}{' and '.join(precisions)}; work-groups of up to {opencl.max_work_group_size:,}",
        "Variants": "; ".join(
            f"{other.id} is the {other.name.rpartition(', ')[2]}"
            for other in variants
            if other.id != device.id
        ),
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
    return f"{text}. Fewer with more than {steps[0][0]} registers of {8 * device.occupancy.register_bytes} bits each: {listed}"


def _cache(device: Device, name: str, whose: str) -> str:
    cache: Cache = getattr(device, name)
    sectors = f" of {cache.sector_bytes} B sectors" if cache.sector_bytes < cache.line_bytes else ""
    return f"{size_text(cache.size_bytes)} {whose}{_doubt(device, f'{name}.size_bytes')}, in {cache.line_bytes} B lines{sectors}"


def _local(device: Device) -> str:
    local, limit = device.local, f"Up to {size_text(device.opencl.local_memory_bytes)} a work-group"
    if not local.dedicated:
        return (
            f"ordinary memory behind the L1 and L2, like __global: no RAM of its own, and no banks. {limit}"
        )
    return f"RAM of its own: up to {size_text(local.size_bytes)} a core, in {local.banks} banks of {local.bank_bytes} B. {limit}"


def _evidence(device: Device, every_figure: bool) -> Iterator[RenderableType]:
    sources: dict[str, int] = {}
    table = Table(box=None, pad_edge=False, show_header=False, padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold", max_width=30 if every_figure else 16)
    table.add_column(overflow="fold")
    for name, value in figures_of(device).items():
        origin = device.provenance.get(name)
        if origin and (every_figure or name in KEY_FIGURES or origin.kind == "given"):
            detail = SOURCE.sub(
                lambda found: f"[{sources.setdefault(found[1], len(sources) + 1)}]", origin.detail
            )
            sure = "" if origin.confidence is None else f" ({origin.confidence:.0%} sure)"
            text = f"{origin.kind}{sure}{' ' if detail.startswith('[') else ': '}{detail}"
            table.add_row(
                words(name),
                words(_value(name, value)),
                words(text, "yellow" if origin.kind == "assumed" else ""),
            )
    kinds = Counter(origin.kind for origin in device.provenance.values())
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    more = "" if every_figure else " Add --all to list them."
    yield section(
        "Where the figures come from",
        table,
        words(""),
        words(f"Of {counted(kinds.total(), 'figure')}: {tally}.{more}"),
    )
    if sources:
        yield section("Sources", hanging((f"[{number}]", words(text)) for text, number in sources.items()))


def _value(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        items = [_value(name, item) for item in value]
        if value and isinstance(value[0], tuple):
            items = [(":" if "registers" in name else "^").join(map(str, item)) for item in value]
        return ", ".join(items) or "none"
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
    ordered = sorted(devices, key=lambda device: (device.architecture.split()[0], device.warp_width))
    for architecture, members in groupby(
        sorted(ordered, key=lambda d: [o.architecture for o in ordered].index(d.architecture)),
        key=lambda device: device.architecture,
    ):
        table.add_row(words(architecture, "bold"))
        for device in members:
            sizes = (size_text(device.l1.size_bytes), size_text(device.l2.size_bytes))
            numbers = (
                str(device.cores),
                str(device.warp_width),
                *sizes,
                figures(device.dram.gigabytes_per_second),
            )
            table.add_row(
                *map(
                    words,
                    (
                        f"  {device.id}",
                        "".join(device.aliases[:1]),
                        *numbers,
                        "yes" if device.checked else "no",
                    ),
                )
            )
    footer = (
        "`linefill devices DEVICE` shows one with its sources. A checked device's predictions were compared "
        "with hardware. For any other GPU, `linefill probe` writes a device file."
    )
    write(Group(table, words(""), words(footer)), sys.stdout)
