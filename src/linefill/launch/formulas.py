"""Arithmetic over a launch's parameters."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from simpleeval import InvalidExpression, SimpleEval

from linefill.inputs.sizes import expand_sizes
from linefill.inputs.spelling import did_you_mean, quoted
from linefill.launch.description import Entry
from linefill.model.errors import InputError

MAX_FORMULA_CHARACTERS = 500
MAX_BITS = 128
WARP_WIDTH = "warp_width"  # the device's, unless the launch has a parameter of that name

Number = int | float
Params = Mapping[str, Number]

CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan, "true": 1, "false": 0}
FUNCTIONS = {
    "min": min,
    "max": max,
    "abs": abs,
    "int": int,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "log2": math.log2,
    "ceil_div": lambda size, step: -(-size // step),
    "round_up": lambda size, step: -(-size // step) * step,
}
SYNTAX = f"A formula has numbers, parameters, + - * / // % ** << >>, brackets and {', '.join(FUNCTIONS)}."
ALPHABET = re.compile(r"[\w\s.,()+*/%<>&|-]+")
C_SUFFIX = re.compile(r"(?<![\w.])((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:f|ul?|l)\b", re.IGNORECASE)


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, int) and (abs(base).bit_length() - 1) * exponent > MAX_BITS:
        raise OverflowError
    return base**exponent


def _shift(value: int, bits: int) -> int:
    if bits > MAX_BITS:
        raise OverflowError
    return value << bits


OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.LShift: _shift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
NODES = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, *OPERATORS)


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_FORMULA_CHARACTERS:
        raise InputError(f"a formula has {len(text):,} characters; the limit is {MAX_FORMULA_CHARACTERS}")
    plain = C_SUFFIX.sub(r"\1", expand_sizes(" ".join(text.split())))
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            tree = ast.parse(plain, mode="eval").body if ALPHABET.fullmatch(plain) else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree and all(isinstance(node, NODES) or _is_number(node) for node in ast.walk(tree)):
        return tree
    if "^" in text:
        remedy = "Write a power with **, as in 2 ** 20."
    elif re.fullmatch(r"[-\d\s,.']+", text):
        remedy = "Write a number as 1000 or 1.5: no separators, decimal commas or leading zeros."
    else:
        remedy = SYNTAX
    raise InputError(f"{quoted(text)} is not a number or a formula", remedy)


def _is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


def is_formula(text: str) -> bool:
    try:
        _parse(text)
    except InputError:
        return False
    return True


def names_in(value: Any) -> set[str]:
    """The parameters that a formula reads; none if it is not a formula."""
    try:
        return names_of(_parse(value)) if isinstance(value, str) else set()
    except InputError:
        return set()


def names_of(tree: ast.expr) -> set[str]:
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called}


def number(value: Any, params: Params, what: str) -> Number:
    """A number, or the value of a formula."""
    if isinstance(value, np.generic | np.ndarray) and value.size == 1:
        value = value.item()
    try:
        result = _evaluate(value, params) if isinstance(value, str) else value
    except InputError as error:
        raise InputError(f"{what}: {error.message}", error.remedy) from None
    if not isinstance(result, int | float):
        raise InputError(f"{what} must be a number or a formula, not {quoted(value)}")
    if isinstance(result, int) and result.bit_length() > MAX_BITS:
        raise InputError(f"{what} is too large: the limit is 2 ** {MAX_BITS}")
    return int(result) if isinstance(result, bool) else result


def _evaluate(text: str, params: Params) -> Any:
    tree = _parse(text)
    names = {name: params.get(name, CONSTANTS.get(name)) for name in sorted(names_of(tree))}
    for name, value in names.items():
        if value is None:
            remedy = did_you_mean(name, params) or f"Give it under [params], or with --set {name}=VALUE."
            if name == WARP_WIDTH:
                remedy = f"Name a device with -d, or give --set {name}=VALUE."
            raise InputError(f"there is no parameter {name}", remedy)
    evaluator = SimpleEval(OPERATORS, FUNCTIONS, names)
    try:
        return evaluator.eval(text, previously_parsed=tree)
    except ZeroDivisionError:
        raise InputError(f"{quoted(text)} divides by zero") from None
    except OverflowError:
        raise InputError(f"{quoted(text)} is too large: the limit is 2 ** {MAX_BITS}") from None
    except (InvalidExpression, TypeError, ValueError, RecursionError):
        raise InputError(f"cannot work out {quoted(text)}", SYNTAX) from None


def whole(value: Any, params: Params, what: str, low: int = 0, high: int = 1 << 62) -> int:
    result = number(value, params, what)
    shown = f"{result:,}"
    if names_in(value):
        shown = f"{value} = {shown}"
    if isinstance(result, float) and not result.is_integer():
        remedy = "Use // to divide and round down." if isinstance(value, str) and "/" in value else None
        raise InputError(f"{what} must be a whole number, not {shown}", remedy)
    if result < low:
        raise InputError(f"{what} must be at least {low:,}, not {shown}")
    if result > high:
        raise InputError(f"{what} must be at most {high:,}, not {shown}")
    return int(result)


def resolve_params(entries: Mapping[str, Entry], warp_width: int | None = None) -> dict[str, Number]:
    """All that formulas can read. Parameters may be formulas over each other, in any order."""
    needs = {
        name: [n for n in sorted(names_in(entry.value)) if n in entries] for name, entry in entries.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1]
        with entries[circle[0]].place():
            raise InputError(f"parameters depend on each other: {' needs '.join(circle[::-1][:8])}") from None
    values: dict[str, Number] = dict.fromkeys(entries, 0)
    if warp_width:
        values.setdefault(WARP_WIDTH, warp_width)
    for name in order:
        with entries[name].place():
            values[name] = number(entries[name].value, values, name)
    return values


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside brackets."""
    items, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            items.append(text[start:position])
            start = position + 1
    return [item.strip() for item in (*items, text[start:])]
