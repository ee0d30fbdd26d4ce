"""Compilation units: one source file, built for one field, group or hash."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from proofmill_kernels.codegen import ptx, x86
from proofmill_kernels.codegen.prelude import prelude
from proofmill_kernels.codegen.signatures import Signature, read_signatures
from proofmill_kernels.params import CURVES, FIELDS, GROUPS, HASHES, Field, Group, Poseidon2

_INCLUDE = re.compile(r'^#include "([\w.]+)"$', re.MULTILINE)
_PTX_HEADER, _X86_HEADER = "arithmetic_ptx.h", "arithmetic_x86.h"


@dataclass(frozen=True)
class Unit:
    file: str
    subject: Field | Group | Poseidon2 | None = None

    def __str__(self) -> str:
        return self.file if self.subject is None else f"{self.file} for {self.subject.name}"

    def signatures(self) -> list[Signature]:
        return read_signatures(_read(self.file))

    def text(self, *, use_ptx: bool) -> str:
        """The whole program, with each header in place once, since not every compiler can read our files."""
        field = self.subject.base if isinstance(self.subject, Group) else self.subject
        field = field.field if isinstance(field, Poseidon2) else field
        use_ptx = use_ptx and field is not None and ptx.suits(field)
        included: set[str] = set()

        def expand(name: str) -> str:
            if name in included:
                return ""
            included.add(name)
            if name == _PTX_HEADER:
                return ptx.header(field) if field is not None and use_ptx else ""
            if name == _X86_HEADER:
                return x86.header(field) if field is not None and not use_ptx and ptx.suits(field) else ""
            return _INCLUDE.sub(lambda match: expand(match[1]), _read(name))

        return ("#define USE_PTX\n" if use_ptx else "") + prelude(self.subject) + expand(self.file)


def all_units() -> Iterator[Unit]:
    """Every program that a worker may come to compile for its device. Others run only on the host."""
    yield Unit("grouping.c")
    for field in FIELDS.values():
        yield Unit("field_vectors.c", field)
        if field.generator:
            yield Unit("ntt.c", field)
    for field in dict.fromkeys(group.scalar for group in GROUPS.values()):
        yield Unit("scalars.c", field)
    for group in GROUPS.values():
        for file in ("point_codec.c", "point_multiples.c", "point_sum.c", "pairs.c", "accumulate.c", "buckets.c"):
            yield Unit(file, group)
    for curve in CURVES.values():
        yield Unit("pairing.c", curve.g2)
        yield from (Unit(file, curve.g1.scalar) for file in ("sparse.c", "groth16.c", "division.c"))
    yield from (Unit("poseidon2.c", permutation) for permutation in HASHES.values())
    for field in dict.fromkeys(permutation.field for permutation in HASHES.values()):
        yield from (Unit(file, field) for file in ("ntt_words.c", "matrices.c"))


@cache
def _read(name: str) -> str:
    return (files("proofmill_kernels") / "source" / name).read_text(encoding="utf-8")
