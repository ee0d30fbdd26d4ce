"""Kernel sources, and the compilation units that are built from them for one field, group or hash each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from dataclasses import field as attribute
from functools import cache
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any, NamedTuple

from proofmill_kernels.codegen import arm64, ptx, x86
from proofmill_kernels.codegen.prelude import prelude
from proofmill_kernels.codegen.signatures import Signature, read_signatures
from proofmill_kernels.params import Field, Group, Poseidon2

Subject = Field | Group | Poseidon2 | None
"""What a program is built for. The prelude defines its constants."""
SelfTest = Callable[[Any], bool]
"""A known-answer test. It takes a `selftest.Case`, runs the program, and returns whether the answer was right."""

_INCLUDE = re.compile(r'^#include "([\w.]+)"$', re.MULTILINE)
_PTX_HEADER = "arithmetic_ptx.h"
_HOST_HEADERS = {"arithmetic_x86.h": x86.header, "arithmetic_arm64.h": arm64.header}


@dataclass(frozen=True)
class Source:
    """The declaration of a kernel source: where its text is, what it is built for, and how it is tested.

    Sources with the same name and text are equal, so generating a program again does not compile it again.
    """

    file: str
    package: str | None
    """The package whose folder holds the file, or the headers of a generated source that has any of its own."""
    generated_text: str | None = attribute(repr=False)
    subjects: tuple[Subject, ...] = attribute(compare=False, repr=False)
    self_test: SelfTest = attribute(compare=False)
    on_host: bool = attribute(compare=False, default=False)
    """Whether its kernels run only on the host, whatever the device is."""

    @classmethod
    def beside(
        cls, module: str, file: str, *, subjects: Iterable[Subject], self_test: str, on_host: bool = False
    ) -> "Source":
        """Declares a file in the folder of `module`. `self_test` names a function of that folder's selftest.py."""
        package = module.rpartition(".")[0]
        test = _NamedSelfTest(f"{package}.selftest:{self_test}")
        return cls(file, package, None, tuple(dict.fromkeys(subjects)), test, on_host)

    @classmethod
    def generated(
        cls, file: str, text: str, *, subjects: Iterable[Subject], self_test: SelfTest, beside: str = ""
    ) -> "Source":
        """Declares text that was made at run time, which errors call `file`.

        It may include the shared headers, and those in the folder of the module `beside`.
        """
        return cls(file, beside.rpartition(".")[0] or None, text, tuple(subjects), self_test)

    def unit(self, subject: Subject = None) -> "Unit":
        return Unit(self, subject)

    def read(self) -> str:
        return _read(self.package, self.file) if self.generated_text is None else self.generated_text


@dataclass(frozen=True)
class _NamedSelfTest:
    """A self-test that is imported when it first runs, because it imports the module that declares its source."""

    name: str

    def __call__(self, case: Any) -> bool:
        return bool(resolve_name(self.name)(case))


class Unit(NamedTuple):
    """A compilation unit: one source, built for one subject."""

    source: Source
    subject: Subject

    @property
    def file(self) -> str:
        return self.source.file

    def __str__(self) -> str:
        return self.file if self.subject is None else f"{self.file} for {self.subject.name}"

    def signatures(self) -> list[Signature]:
        return read_signatures(self.source.read())

    def text(self, *, use_ptx: bool) -> str:
        """Returns the whole program, with each header in place once, since not every compiler can read our files."""
        field = self.subject.base if isinstance(self.subject, Group) else self.subject
        field = field.field if isinstance(field, Poseidon2) else field
        use_ptx = use_ptx and field is not None and ptx.suits(field)
        included: set[str] = set()

        def expand(text: str) -> str:
            return _INCLUDE.sub(lambda match: include(match[1]), text)

        def include(name: str) -> str:
            if name in included:
                return ""
            included.add(name)
            if name == _PTX_HEADER:
                nonresidue = self.subject.nonresidue if isinstance(self.subject, Group) else None
                return ptx.header(field, nonresidue) if field is not None and use_ptx else ""
            if name in _HOST_HEADERS:
                return _HOST_HEADERS[name](field) if field is not None and not use_ptx and ptx.suits(field) else ""
            return expand(_read(self.source.package, name))

        return ("#define USE_PTX\n" if use_ptx else "") + prelude(self.subject) + expand(self.source.read())


@cache
def _read(package: str | None, name: str) -> str:
    """Reads a file from a source's own folder or, if it is not there, from the shared headers."""
    if package is None or not (path := files(package) / name).is_file():
        path = files("proofmill_kernels") / "include" / name
    return path.read_text(encoding="utf-8")
