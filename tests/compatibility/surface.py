"""Every name that users' programs may depend on, a line each. `make pin` records them in surface.txt."""

import ast
import dataclasses
import inspect
import re
import typing
from functools import cache
from pathlib import Path

import typer
from prometheus_client.metrics import MetricWrapperBase
from prometheus_client.parser import text_string_to_metric_families

import proofmill
from proofmill._async import twins
from proofmill._core import lazy
from proofmill_server.cli import app
from proofmill_server.core.config import Settings
from proofmill_server.telemetry import metrics
from tests.processes import free_address, scrape

RECORD = Path(__file__).with_name("surface.txt")
ROOT = RECORD.parent.parent.parent

_PROTOCOLS = {"__init__", "__enter__", "__aenter__", "__len__", "__getitem__"}
_BUILT_BY_USERS = {"Client", "AsyncClient", "Error", "Matrix", "Opening", "Proof", "VerifyingKey"}
_IN_CAPITALS = re.compile(r'"([A-Z]{2,}(?:_[A-Z]+)+|OVERLOADED)"')
_EXPORTS = re.compile(r"__all__ = \[[^]]*]")
_VARIABLES = ("PROOFMILL_", "XDG_", "USE_", "SC_", "POCL_", "PYOPENCL_", "GRPC_", "TCP_", "LD_", "OPENBLAS_")


@cache
def surface():
    reason_lines = (f"reason {each}" for each in reasons())
    return [*python_lines(), *command_lines(), *setting_lines(), *reason_lines, *metric_lines()]


def python_lines():
    """A line for each argument too, so that one more changes no other line."""
    hidden = {name: kind for name, kind in vars(twins).items() if re.fullmatch("Async[A-Z].*", name)}
    for name, value in sorted({name: getattr(proofmill, name) for name in proofmill.__all__}.items() | hidden.items()):
        if inspect.isclass(value):
            yield from _class_lines(name, value)
        else:
            yield from _function_lines(name, value)


def _class_lines(name, kind):
    yield f"python {name}"
    yield from (f"python {name} is {base.__name__}" for base in kind.__mro__[1:] if base.__name__ in proofmill.__all__)
    own = [base for base in kind.__mro__ if base.__module__.startswith("proofmill")]
    fields = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    assigned = {name for base in own for name in _assigned(base)}
    inherited = {member for base in own[1:] if base.__name__ in proofmill.__all__ for member in dir(base)}
    for member in sorted({member for base in own for member in vars(base)} - inherited | fields | assigned):
        if (member.startswith("_") and member not in _PROTOCOLS) or (
            member == "__init__" and name not in _BUILT_BY_USERS
        ):
            continue
        value = getattr(kind, member, None)
        is_twin = name.startswith("Async") and name != "AsyncClient"  # whose arguments are the blocking method's
        if callable(value) and not is_twin:
            yield from _function_lines(f"{name}.{member}", value)
        else:
            yield f"python {name}.{member}"


def _assigned(kind):
    nodes = ast.walk(ast.parse(inspect.getsource(kind)))
    stored = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    names = {node.attr for node in stored if ast.unparse(node.value) == "self" and not node.attr.startswith("_")}
    return names | {name for name, value in vars(kind).items() if isinstance(value, lazy.attribute)}


def _function_lines(name, function):
    yield f"python {name}()"
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, parameter in enumerate(parameters):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            (options,) = typing.get_args(parameter.annotation)
            yield from (f"python {name}({option}=)" for option in sorted(options.__optional_keys__))
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"python {name}({position}: {parameter.name}{default})"
        else:
            yield f"python {name}({parameter.replace(annotation=parameter.empty)})"


def commands(name="proofmill", command=None):
    yield name, (command := command or typer.main.get_command(app))
    for word, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(f"{name} {word}", inner)


def command_lines():
    for name, command in commands():
        yield f"command {name}"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield from (f"command {name} {i}: {each.metavar or each.name.upper()}" for i, each in enumerate(arguments))
        for option in (each for each in command.params if each not in arguments):
            value = "required" if option.required else option.default
            yield from (f"command {name} {flag} ({value})" for flag in option.opts)


def setting_lines():
    for name, field in sorted(Settings.model_fields.items()):
        yield f"setting PROOFMILL_{name.upper()} ({'by the user' if field.default_factory else field.default})"


def reasons():
    """Those that the source spells out. The UNKNOWN_ ones are named after what is unknown."""
    client = ROOT / "client/python/proofmill"
    files = [*(ROOT / "server").rglob("*.py"), *(ROOT / "kernels").rglob("*.py")]
    files = [path for path in files if path.name not in ("credentials.py", "prelude.py")]
    files += [*client.glob("_*.py"), *client.glob("_*/**/*.py"), *client.glob("formats/*.py")]
    texts = (_EXPORTS.sub("", path.read_text()) for path in files)
    return sorted({word for text in texts for word in _IN_CAPITALS.findall(text) if not word.startswith(_VARIABLES)})


def metric_lines():
    """As a service exports them. Those that have no sample yet show their labels only in their declarations."""
    address = free_address()
    with proofmill.local("cpu", workers=1, metrics=address):
        families = [each for each in text_string_to_metric_families(scrape(address)) if "proofmill_" in each.name]
    declared = {each._name: each._labelnames for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)}
    for family in sorted(families, key=lambda family: family.name):
        labels = set(declared.get(family.name, ())).union(*(sample.labels for sample in family.samples))
        yield f"metric {family.name} ({family.type})"
        yield from (f"metric {family.name} by {label}" for label in sorted(labels - {"le"}))


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in surface()))
