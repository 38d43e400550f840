"""A name or a path, with any overrides, to a `Device`."""

import os
import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from linefill.devices.backends import with_backend, with_host_link
from linefill.devices.geometry import fit_caches
from linefill.devices.parameters import (
    DESCRIPTION,
    Parameter,
    device_fields,
    known_parameter,
    overlaid,
    parameter_fields,
    parameters_of,
    parts,
    typed,
    without_edits,
)
from linefill.devices.reader import CATALOGUE, DeviceFile, Layer
from linefill.devices.validation import validate
from linefill.inputs.files import path_beside
from linefill.inputs.spelling import did_you_mean, quoted, suggest
from linefill.inputs.toml import read_toml
from linefill.model.device import Device, Provenance
from linefill.model.errors import InputError
from linefill.toolchain.store import Store

# Reading the whole catalogue takes half a second.
STORE = Store("devices", reads=("devices", "inputs", "model"), tools=("msgspec",))

MAX_EXTENDS = 16
OVERRIDE = Provenance("given", "--device-set")
UNSTATED = Provenance("given", "set in Python")
CHANGED = " That was without the parameters that you changed."
NOT_CHECKED = "No timings from it were at hand."
# These describe one device, and would be false of another that extends it.
NOT_INHERITED = ("id", "name", "aliases", "driver_names", "checked", "checked_how")
# Mechanisms that no single default suits: the parameter that turns each on, and all that belong with it.
BY_ARCHITECTURE = {
    "texture_unit.samples_per_cycle": ("texture_unit.",),
    "compiler.table_cache_bytes": ("compiler.table_cache_", "compiler.table_miss_", "compiler.table_supply_"),
    "arithmetic.multiply_lanes": ("arithmetic.multiply_lanes",),
    "l1.store_hold_cycles": ("l1.store_hold_cycles", "l1.queued_stores", "l1.burst_stores"),
}


def load_device(name: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Device:
    """A catalogue id, an alias or a device file, each with an optional `:variant`."""
    path, variant = _find(os.fspath(name), Path())
    device = _catalogue_device(path, variant) if _in_catalogue(path) else _read_device(path, variant)
    return with_parameters(device, overrides) if overrides else device


def catalogue() -> tuple[Device, ...]:
    """Every device of the catalogue, without its variants."""
    return tuple(_catalogue_device(path, "") for path in _catalogue_files())


def generic_device() -> Device:
    """Accepts nearly any launch. It serves to execute a kernel when no GPU is named."""
    return _catalogue_device(CATALOGUE / "families" / "generic.toml", "")


def variants_of(name: str | os.PathLike[str]) -> dict[str, Device]:
    """The device that `name` is a variant of, then all its variants, by the names that load them."""
    path, _ = _find(os.fspath(name), Path())
    names = [_full_name(f":{variant}", path) for variant in ("0", *_read_layers(path)[1])]
    return {name: load_device(name) for name in names}


def match_driver_name(reported: str, cores: int | None = None) -> Device | None:
    """Of the catalogue's devices that a driver's text could name, the one with the nearest count of cores.

    Pass CL_DEVICE_VERSION after CL_DEVICE_NAME: Qualcomm's older drivers give the model only there.
    """
    named = [
        device
        for device in catalogue()
        if any(re.search(rf"{re.escape(name)}(?!\d)", reported, re.I) for name in device.driver_names)
    ]
    return min(named, key=lambda device: abs(device.cores - cores) if cores else 0, default=None)


def with_parameters(
    device: Device, values: Mapping[str, Any], provenance: Mapping[str, Provenance] | None = None
) -> Device:
    """`device` with some parameters changed, by dotted name. Values may be text, such as "512KiB"."""
    parameters = {
        name: Parameter(value, device.provenance.get(name, UNSTATED))
        for name, value in parameters_of(device).items()
        if name in device.provenance or value != parameter_fields()[name].default
    }
    for spelt, value in values.items():
        name = known_parameter(spelt)
        origin = (provenance or {}).get(name, OVERRIDE)
        parameters = overlaid(
            parameters, {name: Parameter(typed(name, value, parameter_fields()[name].type), origin, 1)}
        )
    description = {key: getattr(device, key) for key in DESCRIPTION}
    if device.checked and values and not device.checked_how.endswith(CHANGED):
        description["checked_how"] += CHANGED
    return _build(description, parameters)


def _in_catalogue(path: Path) -> bool:
    return path.is_relative_to(CATALOGUE)


@cache
def _catalogue_files() -> list[Path]:
    return sorted(CATALOGUE.glob("*.toml"), key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(5), p.stem))


@cache
def _aliases() -> dict[str, Path]:
    def read() -> dict[str, str]:
        tables = {path.name: read_toml(path, "device file").table for path in _catalogue_files()}
        return {alias: name for name, table in tables.items() for alias in table.get("aliases", ())}

    return {alias: CATALOGUE / name for alias, name in STORE.get("aliases", read).items()}


def _find(name: str, folder: Path, families: bool = False) -> tuple[Path, str]:
    base, variant = name.strip(), ""
    if suffix := re.fullmatch(r"(.{2,}):\s*([\w-]+)", base):
        base, variant = suffix[1].strip(), "" if suffix[2] == "0" else suffix[2].lower()
    ids = {path.stem: path for path in _catalogue_files()}
    if families:
        ids |= {path.stem: path for path in (CATALOGUE / "families").glob("*.toml")}
    bare = partial(re.sub, r"[\s_-]", "")
    for names in (lambda: ids, _aliases):
        if path := {bare(known): path for known, path in names().items()}.get(bare(base.lower())):
            return path, variant
    path = path_beside(folder, base)
    if base.lower().endswith(".toml") or "/" in base or os.path.isfile(path):  # noqa: PTH113 (never raises)
        return path, variant
    guess = did_you_mean(base, ids | _aliases())
    listing = "`linefill devices` lists the catalogue; a device file's name ends in .toml."
    raise InputError(f"there is no device {quoted(name)}", f"{guess} {listing}" if guess else listing)


def _read_layers(path: Path, depth: int = 0) -> tuple[Layer, dict[str, Layer]]:
    """The file's parameters over those that it extends, and its variants."""
    file = _catalogue_file(path) if _in_catalogue(path) else DeviceFile(path)
    base, variants = Layer(), dict[str, Layer]()
    if file.extends is not None:
        with file.document.at("extends"):
            if depth >= MAX_EXTENDS:
                raise InputError(f"extends leads in a circle, or through more than {MAX_EXTENDS} files")
            parent, variant = _find(file.extends, path.parent, families=True)
            base, variants = _read_layers(parent, depth + 1)
            if variant:
                base.update(_variant(variants, variant, file.extends))
                base.description.pop("core_groups", None)
                variants = {}
        for key in NOT_INHERITED:
            base.description.pop(key, None)
    base.update(file.base(layer=-2 * depth - 2))
    for name, layer in file.variants(layer=-2 * depth - 1).items():
        variants.setdefault(name, Layer()).update(layer)
    return base, variants


def _variant(variants: dict[str, Layer], variant: str, name: str) -> Layer:
    if variant not in variants:
        raise InputError(f"{name} has no variant {quoted(variant)}", suggest(variant, variants, "variants"))
    return variants[variant]


def _read_device(path: Path, variant: str) -> Device:
    layer, variants = _read_layers(path)
    base_id = layer.description.get("id") or path.stem
    if variant:
        layer.description.pop("aliases", None)
        layer.update(_variant(variants, variant, base_id))
    description: dict[str, Any] = {"architecture": "unknown", "checked": False} | layer.description
    description["name"] = description.get("name") or base_id
    description["id"] = f"{base_id}:{variant}" if variant else base_id
    description.setdefault(
        "checked_how", "Its file does not say how." if description["checked"] else NOT_CHECKED
    )
    if label := description.pop("label", ""):
        description["name"] = f"{description['name']}, {label}"
    description["core_groups"] = tuple(_full_name(g, path) for g in description.get("core_groups", ()))
    if not _in_catalogue(path):
        layer.parameters = _usual_parameters(description, layer.parameters) | layer.parameters
    try:
        return _build(description, layer.parameters)
    except InputError as error:
        raise InputError(error.message, error.remedy, error.file or str(path), error.source_line) from None


@cache
def _catalogue_device(path: Path, variant: str) -> Device:
    return STORE.get((path.relative_to(CATALOGUE), variant), partial(_read_device, path, variant))


_catalogue_file = cache(DeviceFile)


def _usual_parameters(description: dict[str, Any], given: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """Those `BY_ARCHITECTURE` that a file leaves out, from the nearest catalogue device of its kind."""
    lacking = tuple(name for key, names in BY_ARCHITECTURE.items() if key not in given for name in names)
    names = set(description.get("driver_names", ()))
    relatives = [device for device in catalogue() if device.architecture == description["architecture"]]
    if not (
        nearest := min(relatives, key=lambda device: names.isdisjoint(device.driver_names), default=None)
    ):
        return {}
    origin = Provenance("assumed", f"as the catalogue's {nearest.id}")
    return {
        name: Parameter(value, origin)
        for name, value in parameters_of(nearest).items()
        if name.startswith(lacking) and name in nearest.provenance
    }


def _full_name(entry: str, path: Path) -> str:
    """A name that `load_device` takes, for ":1" (a variant of this file), a path or an id."""
    if entry.startswith(":"):
        return (path.stem if _in_catalogue(path) else str(path)) + ("" if entry == ":0" else entry)
    return str(path_beside(path.parent, entry)) if ".toml" in entry else entry


def _build(description: dict[str, Any], parameters: dict[str, Parameter]) -> Device:
    parameters = with_host_link(with_backend(without_edits(parameters), description["architecture"]))
    present = {name.partition(".")[0] for name in parameters}
    tables = [table for table in parts() if table in present or device_fields()[table].required]
    missing = [
        name
        for name, field in parameter_fields().items()
        if field.required and name not in parameters and name.rpartition(".")[0] in ("", *tables)
    ]
    if missing and all(name.startswith("texture.") for name in missing):
        raise InputError(
            "the device has no texture cache to change", f"To add one, also give {', '.join(missing)}."
        )
    if missing:
        more = f" and {len(missing) - 6} more" if len(missing) > 6 else ""
        raise InputError(
            f"the device lacks {', '.join(missing[:6])}{more}",
            'Give each, or take them from a similar device with a first line like extends = "rk3288".',
        )
    parameters = fit_caches(parameters)
    values: dict[str, dict[str, Any]] = {table: {} for table in ("", *tables)}
    for name, parameter in parameters.items():
        table, _, key = name.rpartition(".")
        values[table][key] = parameter.value
    device = Device(
        **description,
        **values[""],
        **{table: parts()[table](**values[table]) for table in tables},  # type: ignore[arg-type]
        provenance={name: parameters[name].provenance for name in parameter_fields() if name in parameters},
    )
    validate(device, parameters)
    return device
