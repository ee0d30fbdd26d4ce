"""Imports that wait for their first use, so that a short program pays only for what it calls."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from proofmill._core import forks

T = TypeVar("T")


class Module:
    """A stand-in for a module, which imports it when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # which inspect and copy probe for
            raise AttributeError(attribute)
        return vars(self).setdefault(attribute, getattr(_load(self.__name), attribute))


class attribute(Generic[T]):  # noqa: N801, since it is a decorator
    """An attribute that a method computes when it is first read.

    It is `functools.cached_property` without the lock that Python 3.11 gives that, which a fork may find taken.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return cast(T, self)
        return cast(T, vars(instance).setdefault(self._compute.__name__, self._compute(instance)))

    if TYPE_CHECKING:  # which would otherwise take the attribute to be read-only

        def __set__(self, instance: object, value: T) -> None: ...


def exports(package: str, names: Mapping[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Returns `__getattr__` and `__dir__` for a package. `names` says which names each of its modules provides."""
    namespace = vars(sys.modules[package])
    modules = {name: f"{package}.{module}" for module, provided in names.items() for name in provided.split()}

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}", name=name, obj=sys.modules[package])
        return namespace.setdefault(name, getattr(_load(modules[name]), name))

    return find, lambda: sorted(namespace.keys() | modules.keys())


def _load(name: str) -> ModuleType:
    with forks.importing():
        return import_module(name)
