"""The names of a graph's input signals, and where the values of each belong."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

_STEP = re.compile(r"([^.\[]+)((?:\[(?:0|[1-9][0-9]{0,9})])*)")


class Member(NamedTuple):
    """An input of the circuit, or a field of a bus."""

    offset: int
    """The place of its first value, among the inputs or within its bus."""
    dimensions: Sequence[int]
    element_size: int
    bus: int | None
    """The number of its elements' bus type, if they are buses."""

    @property
    def size(self) -> int:
        return math.prod(self.dimensions) * self.element_size


class InputLayout(NamedTuple):
    """A circuit's inputs by name, and the fields of each of its bus types. Place 0 is the constant 1's."""

    inputs: Mapping[str, Member]
    buses: Sequence[Mapping[str, Member]]

    def span(self, name: str) -> slice:
        """Returns the places of an input, or of a field such as `q[1].y`. For an unknown name there are none."""
        members, start, (*outer, last) = self.inputs, 0, [name] if name in self.inputs else name.split(".")
        for step in outer:
            if not (match := _STEP.fullmatch(step)) or (member := members.get(match[1])) is None or member.bus is None:
                return slice(0, 0)
            indices = [int(index) for index in re.findall("[0-9]+", match[2])]
            try:
                start += member.offset + member.element_size * int(np.ravel_multi_index(indices, member.dimensions))
            except ValueError:
                return slice(0, 0)
            members = self.buses[member.bus]
        found = members.get(last)
        return slice(start + found.offset, start + found.offset + found.size) if found else slice(0, 0)

    def name_at(self, place: int) -> str:
        """Returns the name of the input, or of the innermost field, that has this place."""
        members, path = self.inputs, ""
        while True:
            name, member = next((n, m) for n, m in members.items() if 0 <= place - m.offset < m.size)
            if member.bus is None:
                return path + name
            element, place = divmod(place - member.offset, member.element_size)
            indices = np.unravel_index(element, member.dimensions)
            members, path = self.buses[member.bus], f"{path}{name}{''.join(f'[{i}]' for i in indices)}."
