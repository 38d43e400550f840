"""A function's annotated parameters as those of a Click command.

Typer does the same, but loading it and Pydantic takes an eighth of a short analysis.
"""

import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click


class Option:
    """`min` and `max` bound an integer."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        max: int | None = None,
    ) -> None:
        self.names, self.help, self.metavar, self.min, self.max = names, help, metavar, min, max


@dataclass(frozen=True)
class Argument:
    metavar: str
    help: str


class Command(click.Command):
    def __init__(self, function: Callable[..., Any], context_settings: dict[str, Any] | None) -> None:
        parameters, text = inspect.signature(function).parameters.values(), inspect.getdoc(function) or ""
        super().__init__(
            function.__name__,
            context_settings,
            function,
            [_declared(parameter) for parameter in parameters],
            help=text,
            short_help=text.partition("\n")[0],  # in full, where Click would cut it short
        )
        marks = (typing.get_args(parameter.annotation)[1] for parameter in parameters)
        self._arguments = [(mark.metavar, mark.help) for mark in marks if isinstance(mark, Argument)]

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        if self._arguments:
            with formatter.section("Arguments"):
                formatter.write_dl(self._arguments)
        super().format_options(context, formatter)


class _Bounded(click.IntRange):
    name = "integer"  # as in "'x' is not a valid integer"


def _declared(parameter: inspect.Parameter) -> click.Parameter:
    """Its type is a truth, a text, a number, a path or a list of texts, and may allow None."""
    annotated, mark = typing.get_args(parameter.annotation)
    kind = typing.get_args(annotated)[0] if type(None) in typing.get_args(annotated) else annotated
    if kind is bool:  # with no type: given one, some versions of Click never set a flag
        return click.Option([*mark.names, parameter.name], help=mark.help, is_flag=True)
    repeats, is_required = typing.get_origin(kind) is list, parameter.default is parameter.empty
    shared: dict[str, Any] = {
        "type": str if repeats else click.Path(path_type=Path, readable=False) if kind is Path else kind,
        "metavar": mark.metavar,
        "required": is_required,
        "callback": (lambda context, option, given: list(given) or None) if repeats else None,
    }
    if not is_required and parameter.default is not None:
        shared["default"] = parameter.default
    if isinstance(mark, Argument):
        return click.Argument([parameter.name], nargs=-1 if repeats else 1, **shared)
    if (mark.min, mark.max) != (None, None):
        shared["type"] = _Bounded(mark.min, mark.max)
    return click.Option(
        [*mark.names, parameter.name], help=mark.help, multiple=repeats, show_default=True, **shared
    )
