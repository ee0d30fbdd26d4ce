"""KZG setups: Ethereum's trusted_setup.txt, snarkjs's .ptau, and plain points."""

import codecs
import re

import numpy as np

from proofmill.formats.container import Container, kind_of, malformed
from proofmill.wire.ids import SETUP_FILE
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding, encoded_size
from proofmill_kernels.ops.kzg import SetupData
from proofmill_kernels.ops.limits import whole_count
from proofmill_kernels.ops.ntt import Domain
from proofmill_kernels.params import CURVES, Group, curve_named

_LABEL = "the setup"
_MAX_TEXT_BYTES = 256 << 20


def read_setup(content: memoryview, layout: str) -> SetupData:
    """`layout` is what follows "kzg_setup" in the line that the id is hashed after."""
    if layout != SETUP_FILE:
        return _read_points(np.frombuffer(content, np.uint8), *layout.split())
    if (kind := kind_of(content)) and bytes(content[:4]) != b"ptau":
        raise malformed(_LABEL, f"this is {kind}, and neither a trusted_setup.txt nor a .ptau file")
    return _read_ptau(content) if kind else _read_text(content)


def _read_points(content: HostArray, curve_name: str, encoding_name: str, basis: str, root: str = "0") -> SetupData:
    curve, encoding = curve_named(curve_name), Encoding(encoding_name)
    g2, g1 = np.split(content, [2 * encoded_size(curve.g2, encoding)])
    if not (count := whole_count(g1.nbytes, encoded_size(curve.g1, encoding), "the setup's G1 part", "points")):
        raise malformed(_LABEL, "it needs two points of G2, and then at least one of G1")
    return SetupData(
        curve, encoding, g1, g2, Domain.of(curve.g1.scalar, count, int(root) or None) if basis == "lagrange" else None
    )


def _read_ptau(content: memoryview) -> SetupData:
    """Section 2 has the 2^(power + 1) - 1 powers in G1, and section 3 the 2^power in G2."""
    file = Container(content, _LABEL, b"ptau", newest_version=1)
    curve, power = CURVES[(header := file.reader(1)).curve("fq")], header.integer()
    if not 1 <= power <= 32:
        raise malformed(_LABEL, f"it claims 2^{power} powers")
    g1, g2 = file.section(2, ((2 << power) - 1) * curve.g1.nbytes), file.section(3, curve.g2.nbytes << power)
    first_two = np.frombuffer(g2[: 2 * curve.g2.nbytes], np.uint8)
    return SetupData(curve, Encoding.MONTGOMERY, np.frombuffer(g1, np.uint8), first_two, None)


def _read_text(content: memoryview) -> SetupData:
    """Two counts, the Lagrange points, the powers in G2 and, except in older files, those in G1."""
    if content.nbytes > _MAX_TEXT_BYTES:
        raise malformed(_LABEL, f"it is no .ptau file, and as text it may have {_MAX_TEXT_BYTES:,} bytes at most")
    is_wide = bytes(content[:2]) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    text = bytes(content).decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    lines = [(number, line.strip()) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    for position in range(2):
        number, line = lines[position] if position < len(lines) else (position + 1, "")
        if not re.fullmatch(r"[0-9]{1,9}", line) or int(line) < 1 + position:
            raise malformed(_LABEL, f"line {number} should be the number of points in G{position + 1}")
    curve, in_g1, in_g2, body = CURVES["bls12-381"], int(lines[0][1]), int(lines[1][1]), lines[2:]
    parts = {curve.g1: body[:in_g1] + body[in_g1 + in_g2 :], curve.g2: body[in_g1 : in_g1 + in_g2]}
    for position, (number, line) in enumerate(body):
        digits = 2 * encoded_size(curve.g2 if in_g1 <= position < in_g1 + in_g2 else curve.g1, Encoding.ZCASH)
        if position >= 2 * in_g1 + in_g2:
            raise malformed(_LABEL, f"line {number} comes after the last point that its counts call for")
        if not re.fullmatch(f"(0x)?[0-9a-fA-F]{{{digits}}}", line):
            raise malformed(_LABEL, f"line {number} should be a compressed point, of {digits} hex digits")
    if len(body) not in (in_g1 + in_g2, 2 * in_g1 + in_g2):
        raise malformed(_LABEL, f"it ends at line {lines[-1][0]}, before all the points that its counts call for")

    def packed(group: Group) -> HostArray:
        return np.frombuffer(bytes.fromhex("".join(line.removeprefix("0x") for _, line in parts[group])), np.uint8)

    def where(group: Group, index: int) -> str:
        return f"{_LABEL}: line {parts[group][index][0]}: "

    return SetupData(
        curve, Encoding.ZCASH, packed(curve.g1), packed(curve.g2), Domain.of(curve.g1.scalar, in_g1), where
    )
