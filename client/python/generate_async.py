"""Prints proofmill/_async/twins.py, which has an async twin of `Client` and of each API class that it leads to.

A method that takes a `timeout`, directly or among its `**options`, calls the service and becomes a coroutine. Any other
stays a plain method, but one marked `lazy.attribute` is an attribute. The source is parsed and not imported, so this
works even when the last output no longer imports.
"""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_HEADER = '''"""The async twin of each API class. `make stubs` generates this file; do not edit it."""

from proofmill._async import adapters, bases
'''


class Definition(NamedTuple):
    """A class as it is written, with the name of its module."""

    module: str
    node: ast.ClassDef


class Generator:
    """Writes the twins for the source of the package in the directory `package`."""

    def __init__(self, package: Path) -> None:
        self._classes = _definitions(package, [package / "_client.py", *sorted(package.glob("_api/**/*.py"))])
        self._bases = _definitions(package, [package / "_async/bases.py"])
        self._twins: dict[str, str] = {}

    def source(self) -> str:
        """Returns the module's text, whose imports are left for ruff to sort."""
        self._twin_of("Client")
        imports = "".join(f"from {self._classes[name].module} import {name}\n" for name in self._twins)
        return "\n\n".join([_HEADER + imports, *self._twins.values()])

    def _twin_of(self, name: str) -> str:
        """Returns the name of a class's twin, which is written after those that it refers to."""
        if name not in self._twins:
            self._twins[name] = self._class_source(self._classes[name].node)
        return f"Async{name}"

    def _class_source(self, node: ast.ClassDef) -> str:
        if base := self._bases.get(f"{node.name}Base"):
            parent, summary = f"bases.{base.node.name}", ast.get_docstring(base.node)
        elif node.bases:
            raise SystemExit(f"{node.name} inherits methods, so _async/bases.py needs a {node.name}Base that has them")
        else:
            parent, summary = f"adapters.Twin[{node.name}]", f"`{node.name}` for asyncio."
        by_hand = {method.name for method in _public_methods(base.node)} if base else set()
        lines = [f'"""{summary}"""', ""]
        lines += [self._method(node.name, method) for method in _public_methods(node) if method.name not in by_hand]
        if attributes := [f"    {line}" for line in self._attributes(node)]:
            lines += ["", "def _copy_attributes(self) -> None:", *attributes]
        return f"class Async{node.name}({parent}):\n" + "".join(f"    {line}".rstrip() + "\n" for line in lines)

    def _method(self, owner: str, method: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
        original, arguments = f"{owner}.{method.name}", method.args
        if method.decorator_list:
            raise SystemExit(f"{original} has a decorator, so write its twin in {owner}Base, in _async/bases.py")
        if arguments.kwarg or "timeout" in {each.arg for each in (*arguments.args, *arguments.kwonlyargs)}:
            return f"{method.name} = adapters.awaitable({original})"
        if (returned := _class_name(method.returns)) in self._classes:
            return f"{method.name} = adapters.factory({original}, {self._twin_of(returned)})"
        return f"{method.name} = adapters.immediate({original})"

    def _attributes(self, node: ast.ClassDef) -> Iterator[str]:
        for name, made in _public_attributes(node).items():
            copy = f"self._blocking.{name}"
            if made in self._classes:
                copy = f"{self._twin_of(made)}({copy}, self._executor)"
            yield f"self.{name} = {copy}"


def _definitions(package: Path, paths: Iterable[Path]) -> dict[str, Definition]:
    return {
        node.name: Definition(".".join(path.relative_to(package.parent).with_suffix("").parts), node)
        for path in paths
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    }


def _public_methods(node: ast.ClassDef) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    methods = (each for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef))
    return [method for method in methods if not method.name.startswith("_") and not _is_attribute(method)]


def _is_attribute(method: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return "lazy.attribute" in map(ast.unparse, method.decorator_list)


def _class_name(expression: ast.expr | None) -> str:
    """Returns the last word of an expression that may name a class, in quotes or not."""
    return ast.unparse(expression).strip("'").rpartition(".")[2] if expression else ""


def _public_attributes(node: ast.ClassDef) -> dict[str, str]:
    """Returns each public attribute, with the name of its class where the source shows that."""
    assigned = {
        target.attr: _class_name(statement.value.func) if isinstance(statement.value, ast.Call) else ""
        for statement in ast.walk(node)
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for target in ast.walk(statement)
        if isinstance(target, ast.Attribute) and isinstance(target.ctx, ast.Store)
        if ast.unparse(target.value) == "self" and not target.attr.startswith("_")
    }
    methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
    return assigned | {method.name: _class_name(method.returns) for method in methods if _is_attribute(method)}


if __name__ == "__main__":
    print(Generator(Path(__file__).with_name("proofmill")).source(), end="")
