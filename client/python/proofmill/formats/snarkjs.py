"""The JSON in which snarkjs spells numbers, points and curves."""

import json
import re
from collections.abc import Mapping
from typing import Any

from proofmill._errors import InvalidInput
from proofmill._point import Coordinates
from proofmill.formats.container import FileLike, kind_of, malformed, open_file

JsonLike = FileLike | Mapping[str, Any] | list[Any] | None
"""A path, JSON's bytes, or what they parse to."""

CURVE_NAMES = {"bn254": "bn128", "bls12-381": "bls12381"}

_CURVES = {"bn128": "bn254", "bn254": "bn254", "altbn128": "bn254", "bls12381": "bls12-381"}
_NUMBER = re.compile(r"\s*(?:0[xX]([0-9a-fA-F]{1,200})|([0-9]{1,200}))\s*")


def load(source: JsonLike, label: str) -> tuple[Any, str]:
    if source is None or isinstance(source, Mapping | list):
        return source, label
    content, label = open_file(source, label)
    if (kind := kind_of(content)) not in (None, "JSON"):
        raise malformed(label, f"this is not JSON: it is {kind}; are the arguments in order?")
    try:
        return json.loads(bytes(content)), label
    except (ValueError, RecursionError) as error:
        raise malformed(label, f"this is not JSON: {error}") from None


def number(value: Any, label: str, name: str) -> int:
    """An integer, or a string in decimal or with 0x."""
    if type(value) is int and value >= 0:
        return value
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value)):
        return int(match[1], 16) if match[1] else int(match[2])
    raise malformed(label, f"{name} holds something other than a whole number")


class Document:
    """A proof or a verification key, which `what` says."""

    def __init__(self, source: JsonLike, what: str, telling_key: str) -> None:
        self._fields, self.label = load(source, f"the {what}")
        if not isinstance(self._fields, Mapping):
            raise malformed(self.label, f"this is not a {what}: it is no JSON object; are the arguments in order?")
        if str(protocol := self._fields.get("protocol", "groth16")).lower() not in ("groth16", "groth"):
            raise InvalidInput(f"{self.label} is for {protocol!s:.20}, not Groth16", "UNSUPPORTED_PROTOCOL")
        if telling_key not in self._fields:
            raise malformed(self.label, f"this is not a {what}: it has no {telling_key}; are the arguments in order?")

    def __getitem__(self, key: str) -> Any:
        return self._fields.get(key)

    def curve(self) -> str | None:
        if (name := self["curve"]) is None:
            return None
        if (curve := _CURVES.get(re.sub(r"[^a-z0-9]", "", str(name).lower()))) is None:
            raise InvalidInput(f"{self.label} is on the curve {name!s:.20}, not bn128 or bls12381", "UNKNOWN_CURVE")
        return curve

    def point(self, value: Any, degree: int, name: str) -> Coordinates:
        """[x, y] or [x, y, z], where z is 1, or 0 for infinity."""

        def coordinate(item: Any) -> Any:
            if degree == 1:
                return number(item, self.label, name)
            if not isinstance(item, list) or len(item) != degree:
                raise malformed(self.label, f"{name} is not a point of G2")
            return tuple(number(part, self.label, name) for part in item)

        if not isinstance(value, list) or len(value) not in (2, 3):
            raise malformed(self.label, f"{name} is missing, or is not a point")
        x, y, *z = map(coordinate, value)
        if z in ([0], [(0, 0)]):
            return None
        if z not in ([], [1], [(1, 0)]):
            raise malformed(self.label, f"{name} is not affine: its third coordinate is neither 1 nor 0")
        return x, y


def spell_point(point: Coordinates, degree: int) -> list[Any]:
    zero, one = (0, 1) if degree == 1 else ((0, 0), (1, 0))
    projective = (zero, one, zero) if point is None else (*point, one)
    return [[str(part) for part in c] if isinstance(c, tuple) else str(c) for c in projective]
