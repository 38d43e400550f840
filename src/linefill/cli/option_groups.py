"""Options that several commands share are declared once, as the parameters of a function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

Result = TypeVar("Result")


def takes(**groups: Callable[..., Any]) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """With `@takes(study=f)`, a command has the parameters of `f` in place of `study`, which gets f's result.

    A group may itself take groups.
    """

    def decorate(command: Callable[..., Result]) -> Callable[..., Result]:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @wraps(command)
        def wrapper(**given: Any) -> Result:
            results = {
                name: group(**{option: given.pop(option) for option in members[name]})
                for name, group in groups.items()
            }
            return command(**results, **given)

        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in (members[name].values() if name in members else [own])
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate
