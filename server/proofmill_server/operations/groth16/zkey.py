"""Reads and writes snarkjs's .zkey files, which hold a Groth16 proving key."""

import struct

import numpy as np

from proofmill.formats.container import file_head, section_head
from proofmill.formats.zkey import CIRCUIT_HASH_BYTES, RECORD_BYTES, Zkey, section_sizes
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.groth16 import Circuit, KeyData, KeyHeader, KeyParts, Setup, double_domain
from proofmill_kernels.ops.sparse import Terms
from proofmill_kernels.params import CURVES
from proofmill_server.operations.common.key_files import require_below

_RECORD = np.dtype([("matrix", "<u4"), ("row", "<u4"), ("signal", "<u4"), ("coefficient", "u1", 32)])
# So many stay in the cache while their fields are read one by one.
_RECORDS_AT_ONCE = 1 << 14
# That of `snarkjs groth16 setup`, so that a key from powers of tau has the same bytes.
_SECTION_ORDER = 1, 2, 4, 3, 9, 8, 5, 6, 7, 10


def read_key(content: memoryview, label: str) -> KeyData:
    key = Zkey.parse(content, label)
    records = np.frombuffer(key.records, _RECORD)
    places, signals = np.empty((2, len(records)), np.uint32)
    bounds = {"matrix": 2, "row": key.domain_size, "signal": key.signals}
    for first in range(0, len(records), _RECORDS_AT_ONCE):
        block = records[span := slice(first, first + _RECORDS_AT_ONCE)]
        require_below(bounds, [block[name] for name in bounds], label, "coefficient", first)
        places[span], signals[span] = 2 * block["row"] + block["matrix"], block["signal"]
    ic, a, b1, b2, c, h = (np.frombuffer(section, np.uint8) for section in key.point_sections.values())
    alpha1, beta1, beta2, gamma2, delta1, delta2 = key.header_points
    curve = CURVES[key.curve]
    sizes = key.signals, key.public, double_domain(curve, key.domain_size)
    header = KeyHeader(curve, *sizes, alpha1, beta1, beta2, gamma2, delta1, delta2, ic.tobytes())
    terms = Terms((2 * key.domain_size, key.signals), places, signals, records["coefficient"])
    return KeyData(header, terms, a, b1, b2, c, h, double_montgomery=True)


class KeyWriter:
    """The layout of a new key in `nbytes` bytes, which a setup then fills in."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        g1, g2 = circuit.curve.g1, circuit.curve.g2
        counts = circuit.signals, circuit.public, circuit.domain_size
        primes = (struct.pack("<I", f.nbytes) + f.modulus.to_bytes(f.nbytes, "little") for f in (g1.base, g1.scalar))
        self._header = b"".join(primes) + struct.pack("<III", *counts)
        self._records = sum(len(terms.rows) for terms in circuit.matrices[:2])
        sizes = {1: 4, 2: len(self._header) + 3 * (g1.nbytes + g2.nbytes), 4: 4 + RECORD_BYTES * self._records}
        sizes |= {**section_sizes(circuit.curve.name, *counts), 10: CIRCUIT_HASH_BYTES + 4}
        self._sizes = {number: sizes[number] for number in _SECTION_ORDER}
        self.nbytes = len(file_head(b"zkey", 1, 0)) + sum(
            len(section_head(0, 0)) + size for size in self._sizes.values()
        )

    def write(self, setup: Setup, target: HostArray) -> None:
        rest, sections = _put(target, file_head(b"zkey", 1, len(self._sizes))), {}
        for number, size in self._sizes.items():
            sections[number], rest = np.split(_put(rest, section_head(number, size)), [size])
        g1, g2 = self._circuit.curve.g1.nbytes, self._circuit.curve.g2.nbytes
        _put(sections[1], struct.pack("<I", 1))
        header = np.split(_put(sections[2], self._header), [2 * g1, 2 * g1 + 2 * g2, 3 * g1 + 2 * g2])
        self._write_records(setup, _put(sections[4], struct.pack("<I", self._records)))
        circuit_hash, contributions = np.split(sections[10], [CIRCUIT_HASH_BYTES])
        _put(contributions, struct.pack("<I", 0))
        setup.fill(KeyParts._make([*header, *(sections[number] for number in (3, 5, 6, 7, 8, 9)), circuit_hash]))

    def _write_records(self, setup: Setup, target: HostArray) -> None:
        """Writes the coefficients in the order of their rows, in which they load fastest."""
        (a, b, _), records = self._circuit.matrices, target.view(_RECORD)
        places = np.concatenate([2 * a.rows, 2 * b.rows + 1])
        order = np.argsort(places, kind="stable")
        records["row"], records["matrix"] = np.divmod(places[order], 2)
        records["signal"] = np.concatenate([a.columns, b.columns])[order]
        setup.with_two_radices(np.concatenate([a.coefficients, b.coefficients])[order], records["coefficient"])


def _put(target: HostArray, head: bytes) -> HostArray:
    """Writes at the start of the target, and returns the rest of it."""
    target[: len(head)] = np.frombuffer(head, np.uint8)
    return target[len(head) :]
