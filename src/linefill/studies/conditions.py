"""What `--where` asks for: a test on the varied values and the launch's parameters."""

import ast
import operator
import re
import warnings
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from linefill.inputs.sizes import expand_sizes
from linefill.inputs.spelling import quoted
from linefill.launch import formulas
from linefill.model.errors import InputError

COMPARISONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
    ast.Not: operator.not_,
    ast.Invert: lambda value: int(not value),  # stands for C's !, which binds as tightly
}
LOGIC = (ast.Compare, ast.BoolOp, ast.And, ast.Or, ast.IfExp, ast.Tuple, ast.List, ast.Constant)
NODES = (*formulas.NODES, *COMPARISONS, *LOGIC)
C_SPELLINGS = {"&&": " and ", "||": " or ", "!": "~"}
SYNTAX = "A condition compares formulas with == != < <= > >= or in, and joins those with and, or and not."


def _on_numbers(operation: Any, *operands: Any) -> Any:
    """Python would repeat a word or a list that is multiplied."""
    if not all(isinstance(operand, int | float) for operand in operands):
        raise TypeError
    return operation(*operands)


ARITHMETIC = {node: partial(_on_numbers, operation) for node, operation in formulas.OPERATORS.items()}


class Condition:
    def __init__(self, text: str) -> None:
        if len(text) > (most := formulas.MAX_FORMULA_CHARACTERS):
            raise InputError(f"a condition has {len(text):,} characters; the limit is {most}")
        self.text = text
        self._tree = _parse(text)
        self._evaluator = EvalWithCompoundTypes(ARITHMETIC | COMPARISONS, dict(formulas.FUNCTIONS))

    @cached_property
    def names(self) -> list[str]:
        return sorted(formulas.names_of(self._tree))

    @cached_property
    def words(self) -> list[str]:
        constants = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Constant))
        return [value for value in constants if isinstance(value, str)]

    def holds(self, values: Mapping[str, Any]) -> bool:
        """Not where it divides by zero."""
        self._evaluator.names = values
        try:
            return bool(self._evaluator.eval(self.text, previously_parsed=self._tree))
        except ZeroDivisionError:
            return False
        except (InvalidExpression, OverflowError, TypeError, ValueError, RecursionError):
            given = ", ".join(f"{name}={values[name]}" for name in self.names)
            raise InputError(f"cannot work out --where {quoted(self.text)} with {given}", SYNTAX) from None


def _parse(text: str) -> ast.expr:
    plain = re.sub(r"&&|\|\||!(?!=)", lambda found: C_SPELLINGS[found[0]], text)
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            tree = ast.parse(expand_sizes(" ".join(plain.split())), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if tree is None or "~" in text or not all(isinstance(node, NODES) for node in ast.walk(tree)):
        remedy = "Test for equality with ==." if re.search(r"(?<![=!<>])=(?!=)", text) else SYNTAX
        raise InputError(f"--where cannot read {quoted(text)}", remedy)
    return tree
