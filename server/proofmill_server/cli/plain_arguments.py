"""Reads a plain command line without Typer's parser, which imports pydantic and so takes longer than a small proof.

Only what can mean one thing is read here. Typer reads all else, and gives the help and the errors.
"""

from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any, Literal, get_args, get_origin

from typer.models import OptionInfo, ParameterInfo, ParamMeta
from typer.utils import get_params_from_function


def plain_arguments(command: Callable[..., None], words: Sequence[str]) -> dict[str, Any] | None:
    """Returns the arguments that Typer would pass to the command, or None unless the words are plain and complete.

    Plain words are files, switches such as `--json`, and options whose value is text or one of a few choices.
    """
    parameters = get_params_from_function(command).values()
    options = {flag: each for each in parameters if isinstance(each.default, OptionInfo) for flag in _flags(each)}
    arguments = {each.name: _default(each) for each in parameters}
    files, rest = [], iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        if word == "-" or not word.startswith("-"):
            files.append(word)
        elif (option := options.get(flag)) is None:
            return None
        elif option.annotation is bool and not has_value:
            arguments[option.name] = True
        elif _takes(option.annotation, value := value if has_value else next(rest, "")):
            arguments[option.name] = value
        else:
            return None
    for each in (each for each in parameters if not isinstance(each.default, OptionInfo)):
        if files and each.annotation is str:
            arguments[each.name] = files.pop(0)
        elif files and each.annotation == list[str]:
            arguments[each.name], files = files, []
    is_complete = not any(value in (..., Parameter.empty) for value in arguments.values())
    is_text = all(word.isprintable() for word in words)
    return arguments if is_complete and is_text and not files else None


def _flags(option: ParamMeta) -> list[str]:
    return [flag for flag in option.default.param_decls or [f"--{option.name.replace('_', '-')}"] if flag[:2] == "--"]


def _default(parameter: ParamMeta) -> Any:
    return parameter.default.default if isinstance(parameter.default, ParameterInfo) else parameter.default


def _takes(annotation: Any, value: str) -> bool:
    """Returns whether an option of this type takes the value as it is."""
    if get_origin(annotation) is Literal:
        return value in get_args(annotation)
    if type(None) in (alternatives := get_args(annotation)):
        return _takes(alternatives[0], value)
    return annotation is str and bool(value)
