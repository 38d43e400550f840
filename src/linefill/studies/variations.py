"""What `--vary` asks for: values of parameters, defines, device parameters, the kernel or the local size."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import inf, prod

from linefill import devices
from linefill.devices.parameters import known_parameter
from linefill.inputs.sizes import expand_sizes, parse_number
from linefill.inputs.spelling import quoted
from linefill.launch import Request
from linefill.launch.formulas import split_list
from linefill.model.device import Device
from linefill.model.errors import InputError

Value = int | float | str
Values = dict[str, Value]
Variations = Mapping[str, tuple[Value, ...]]

DEVICE_PREFIX = "device."
LOCAL, GLOBAL, KERNEL = "local", "global", "kernel"
MOST_TRIALS = 4096
RANGE = re.compile(r"(?P<first>[^:]+?)\.\.(?P<last>[^:]+)(?::(?P<times>[x*])?(?P<step>.+))?")
FORMS = "Write a list, as in n=1Ki,4Ki, or a range: n=100..500:100 adds 100, and n=1Ki..64Ki:x2 doubles."


@dataclass(frozen=True)
class Variant:
    request: Request
    device: Device
    values: Values
    label: str


def parse_variations(texts: Iterable[str]) -> Variations:
    variations: dict[str, tuple[Value, ...]] = {}
    for text in texts:
        name, _, listed = (part.strip() for part in text.partition("="))
        items = [item for item in split_list(listed) if item]
        if not name or not items:
            raise InputError(f"--vary takes NAME=VALUE,VALUE, not {quoted(text)}", FORMS)
        if name.lower().startswith(DEVICE_PREFIX) or "." in name:
            name = DEVICE_PREFIX + known_parameter(name.lower().removeprefix(DEVICE_PREFIX))
        if name in variations:
            raise InputError(f"--vary names {name} twice", "Put all its values in one list.")
        values = items if name in (LOCAL, KERNEL) else [value for item in items for value in _expand(item)]
        variations[name] = tuple(dict.fromkeys(values))
        if len(variations[name]) > MOST_TRIALS:
            raise InputError(f"--vary gives {name} more than {MOST_TRIALS:,} values", "Vary fewer values.")
    return variations


def check_count(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise InputError(
            f"this study has {trials:,} launches; the limit is {MOST_TRIALS:,}", "Vary fewer values."
        )


def variants(request: Request, device: Device, variations: Variations, label: str) -> list[Variant]:
    """One for each combination; the last name changes fastest."""
    check_count(prod(map(len, variations.values())))
    combinations = (dict(zip(variations, values, strict=True)) for values in product(*variations.values()))
    return [variant_of(request, device, values, label) for values in combinations]


def variant_of(request: Request, device: Device, values: Values, label: str) -> Variant:
    parameters = {n.removeprefix(DEVICE_PREFIX): v for n, v in values.items() if n.startswith(DEVICE_PREFIX)}
    params = {n: v for n, v in values.items() if not n.startswith(DEVICE_PREFIX) and n not in (LOCAL, KERNEL)}
    request = replace(request, params={**request.params, **params})
    if LOCAL in values:
        request = replace(request, local_size=str(values[LOCAL]))
    if KERNEL in values:
        request = replace(request, kernel=str(values[KERNEL]))
    return Variant(
        request, devices.with_parameters(device, parameters) if parameters else device, values, label
    )


def _expand(item: str) -> list[Value]:
    if not (match := RANGE.fullmatch(item)):
        expand_sizes(item)  # refuses 4K, which may be 4,000 or 4,096
        try:
            return [parse_number(item)]
        except InputError:
            return [item]  # a word or a formula, which the launch or the device will judge
    first, last, step = (parse_number(text) for text in (match["first"], match["last"], match["step"] or "1"))
    if not (-inf < first <= last < inf and (first > 0 and step > 1 if match["times"] else step > 0)):
        raise InputError(f"the range {quoted(item)} does not rise from its start to its end", FORMS)
    values: list[Value] = []
    while (
        value := first * step ** len(values) if match["times"] else first + step * len(values)
    ) <= last + abs(last) * 1e-12:
        values.append(value if isinstance(value, int) else float(f"{value:.12g}"))
        if len(values) > MOST_TRIALS:
            raise InputError(f"the range {quoted(item)} has more than {MOST_TRIALS:,} values", FORMS)
    return values
