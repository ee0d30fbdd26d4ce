"""The outline of a .zkey file: enough to refuse a wrong or damaged one before it is sent."""

from dataclasses import dataclass

from proofmill._core.catalog import GROUPS
from proofmill._errors import InvalidInput
from proofmill.formats.container import Container
from proofmill.formats.identify import malformed

MAX_DOMAIN = 1 << 26
MAX_PUBLIC_SIGNALS = 1 << 15
RECORD_BYTES = 44
CIRCUIT_HASH_BYTES = 64

_GROTH16 = 1
_OTHER_PROTOCOLS = {2: "PLONK", 10: "FFLONK"}


def section_sizes(curve: str, signals: int, public: int, domain_size: int) -> dict[int, int]:
    """Returns the size in bytes of each section that holds only points: IC, A, B1, B2, C and H."""
    g1, g2 = GROUPS[f"{curve}.g1"].nbytes, GROUPS[f"{curve}.g2"].nbytes
    counts = {3: public + 1, 5: signals, 6: signals, 7: signals, 8: signals - public - 1, 9: domain_size}
    return {number: count * (g2 if number == 7 else g1) for number, count in counts.items()}


def require_counts(label: str, signals: int, public: int, domain_size: int) -> None:
    """Raises an error if a circuit's counts contradict each other or exceed the limits."""
    if public >= signals:
        raise malformed(label, f"it has {public:,} public signals among only {signals:,}")
    if domain_size < 1 or domain_size & (domain_size - 1):
        raise malformed(label, f"its domain's size, {domain_size:,}, is no power of two")
    if max(domain_size, signals) > MAX_DOMAIN or public > MAX_PUBLIC_SIGNALS:
        limits = f"{MAX_DOMAIN:,} rows, as many signals and {MAX_PUBLIC_SIGNALS:,} public ones"
        raise InvalidInput(
            f"{label} has {domain_size:,}, {signals:,} and {public:,} of the {limits} allowed", "LIMIT_EXCEEDED"
        )


@dataclass(frozen=True)
class Zkey:
    """The header of a Groth16 .zkey file, with views of its sections."""

    curve: str
    signals: int
    public: int
    domain_size: int
    header_points: list[bytes]
    """The points alpha1, beta1, beta2, gamma2, delta1 and delta2, in that order."""
    records: memoryview
    """The entries of the matrices A and B. Each has a matrix, a row, a signal and a coefficient."""
    point_sections: dict[int, memoryview]

    @classmethod
    def parse(cls, content: memoryview, label: str) -> "Zkey":
        """Checks a .zkey file's header and section sizes, without reading its points."""
        file = Container(content, label, b"zkey", newest_version=2)
        if (protocol := file.reader(1).integer()) != _GROTH16:
            name = _OTHER_PROTOCOLS.get(protocol, f"protocol {protocol}")
            raise InvalidInput(
                f"{label} is a key for {name}, and Proofmill proves with Groth16", "UNSUPPORTED_PROTOCOL"
            )
        header = file.reader(2)
        if (curve := header.curve("fq")) != header.curve("fr"):
            raise malformed(label, "its two primes are of different curves")
        counts = header.integer(), header.integer(), header.integer()
        require_counts(label, *counts)
        points = [bytes(header.take(GROUPS[f"{curve}.g{degree}"].nbytes)) for degree in (1, 1, 2, 2, 1, 2)]
        records = file.section(4, 4 + RECORD_BYTES * file.reader(4).integer())[4:]
        sections = {number: file.section(number, size) for number, size in section_sizes(curve, *counts).items()}
        return cls(curve, *counts, points, records, sections)
