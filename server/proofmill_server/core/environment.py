"""The PROOFMILL_* variables and the .env file as text, which a command can read without loading their schema."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from proofmill._core import lazy

if TYPE_CHECKING:
    import dotenv
    from dotenv import parser, variables
else:  # which only a directory with a .env needs
    dotenv, parser, variables = map(lazy.Module, ["dotenv", "dotenv.parser", "dotenv.variables"])

PREFIX = "PROOFMILL_"
MOST_SECONDS = 1e6

# Kubernetes sets variables like these for every Service whose name starts with "proofmill".
_SERVICE_LINK = re.compile(r"_(SERVICE_HOST|SERVICE_PORT\w*|PORT(_\d+_\w+)?)$")

Backend = Literal["auto", "cuda", "opencl", "cpu"]


def given_settings() -> dict[str, str]:
    """Returns the text of each setting that has some, by a name such as `tls_ca`, whether that is known or not.

    It raises OSError or UnicodeDecodeError if .env cannot be read.
    """
    in_file = dotenv.dotenv_values(".env", encoding="utf-8-sig") if Path(".env").is_file() else {}
    pairs = ((name.upper(), value) for name, value in (*in_file.items(), *os.environ.items()))
    return {name.removeprefix(PREFIX).lower(): value for name, value in pairs if value and _is_ours(name)}


def absolute_path(path: Path) -> Path:
    """Expands `~` and the working directory, or raises a ValueError that says which of them is missing."""
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} stands for no known home directory; write the path in full") from None
    except FileNotFoundError:
        raise ValueError("the working directory is gone; write the path in full") from None


def slips(settings: Iterable[str]) -> list[str]:
    """Returns a warning for each variable or line of .env that looks like one of these settings but has no effect."""
    known = [f"{PREFIX}{name.upper()}" for name in settings]
    lines = _dotenv_lines()
    in_file = [line.key for line in lines if line.key]
    sentences = list(_dotenv_warnings(lines))
    for name in known:
        if len(spellings := sorted(spelling for spelling in os.environ if spelling.upper() == name)) > 1:
            sentences.append(f"{' and '.join(spellings)} are one setting, and only one of them counts")
    for name in sorted({name.upper() for name in (*os.environ, *in_file)} - set(known)):
        if _is_ours(name):
            sentences.append(no_setting(name, known))
    return sentences


def _dotenv_lines() -> "list[parser.Binding]":
    if not Path(".env").is_file():
        return []
    with Path(".env").open(encoding="utf-8-sig") as file:
        return list(parser.parse_stream(file))


def _dotenv_warnings(lines: "list[parser.Binding]") -> Iterator[str]:
    """Yields a warning for each faulty line. None quotes a value or a line, since it may hold a secret."""
    set_on: dict[str, int] = {}
    defined = set(os.environ)
    for line in lines:
        text = line.original.string
        number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")  # it starts at blank lines
        place, name = f"line {number} of .env", (line.key or "").upper()
        if line.error:
            yield f"{place} is ignored, since it is not NAME=VALUE; check its quotes"
        elif name.startswith(PREFIX) and line.value is None:
            yield f"{place} is ignored, since it has no `=`"
        elif name.startswith(PREFIX):
            if name in set_on:
                yield f"{place} sets {name} again, after line {set_on[name]}; only one of them counts"
            set_on[name] = number
            atoms = variables.parse_variables(line.value or "")
            if any(isinstance(a, variables.Variable) and a.name not in defined and a.default is None for a in atoms):
                yield f"{place} has a ${{...}} that names no variable, so that part of {name} is dropped"
        defined.add(line.key or "")


def no_setting(name: str, known: list[str]) -> str:
    """Says that `name` is none of the known settings, and which it may have meant."""
    guesses = difflib.get_close_matches(name, known, 1, 0.8)
    return f"{name} is no setting; " + (f"did you mean {guesses[0]}?" if guesses else "see the project's .env.example")


def _is_ours(name: str) -> bool:
    return name.startswith(PREFIX) and not _SERVICE_LINK.search(name)
