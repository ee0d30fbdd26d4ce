"""The outline of an .r1cs file: enough to refuse a wrong one before it is sent, and to tell what its setup needs."""

from dataclasses import dataclass

from proofmill._errors import InvalidInput
from proofmill.formats.container import Container
from proofmill.formats.zkey import require_counts

_CUSTOM_GATES = 4


@dataclass(frozen=True)
class R1cs:
    """The header of an .r1cs file, with a view of its constraints."""

    curve: str
    signals: int
    public: int
    constraints: int
    domain_size: int
    """The power of two that holds a row for each constraint, each public signal and the constant."""
    body: memoryview

    @classmethod
    def parse(cls, content: memoryview, label: str) -> "R1cs":
        """Checks an .r1cs file's header, without reading its constraints."""
        file = Container(content, label, b"r1cs", newest_version=1)
        header = file.reader(1)
        curve, signals, outputs, inputs = header.curve("fr"), header.integer(), header.integer(), header.integer()
        header.take(12)  # the numbers of private inputs and of labels
        constraints, public = header.integer(), outputs + inputs
        domain_size = max(2, 1 << (constraints + public).bit_length())
        require_counts(label, signals, public, domain_size)
        if _CUSTOM_GATES in file.sections and file.reader(_CUSTOM_GATES).integer():
            raise InvalidInput("has custom gates, which only PLONK can prove", "UNSUPPORTED_PROTOCOL", label=label)
        return cls(curve, signals, public, constraints, domain_size, file.section(2))
