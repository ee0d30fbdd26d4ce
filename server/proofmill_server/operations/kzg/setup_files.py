"""Reads a KZG setup's points from snarkjs's .ptau, Ethereum's setup in text, or plain points."""

import numpy as np

from proofmill.formats.identify import Kind, malformed
from proofmill.formats.ptau import Ptau
from proofmill.formats.setups import setup_kind
from proofmill.wire.ids import SETUP_FILE
from proofmill_kernels.devices import HostArray
from proofmill_kernels.ops.encodings import Encoding, encoded_size
from proofmill_kernels.ops.kzg import SetupData
from proofmill_kernels.ops.limits import whole_count
from proofmill_kernels.ops.ntt import Domain
from proofmill_kernels.params import CURVES, Group, curve_named
from proofmill_server.operations.kzg.setup_text import LABEL, TextSetup, read_text_setup


def read_setup(content: memoryview, layout: str) -> SetupData:
    """Finds a setup's points. `layout` is what follows "kzg_setup" in the line that the id is hashed after."""
    if layout != SETUP_FILE:
        return _read_points(np.frombuffer(content, np.uint8), *layout.split())
    if setup_kind(content, LABEL) is not Kind.PTAU:
        return points_of(read_text_setup(content))
    ptau = Ptau(content, LABEL)
    g1, g2 = np.frombuffer(ptau.g1, np.uint8), np.frombuffer(ptau.g2, np.uint8)
    return SetupData(CURVES[ptau.curve], Encoding.MONTGOMERY, g1, g2, None)


def points_of(text: TextSetup) -> SetupData:
    curve = CURVES["bls12-381"]

    def where(group: Group, index: int) -> str:
        return f"{LABEL}: {text.where(index, in_g2=group == curve.g2)}: "

    g1, g2 = np.frombuffer(text.g1, np.uint8), np.frombuffer(text.g2, np.uint8)
    return SetupData(curve, Encoding.ZCASH, g1, g2, Domain.of(curve.g1.scalar, text.lagrange_count), where)


def _read_points(content: HostArray, curve_name: str, encoding_name: str, basis: str, root: str = "0") -> SetupData:
    curve, encoding = curve_named(curve_name), Encoding(encoding_name)
    g2, g1 = np.split(content, [2 * encoded_size(curve.g2, encoding)])
    if not (count := whole_count(g1.nbytes, encoded_size(curve.g1, encoding), "the setup's G1 part", "points")):
        raise malformed(LABEL, "it needs two points of G2, and then at least one of G1")
    return SetupData(
        curve, encoding, g1, g2, Domain.of(curve.g1.scalar, count, int(root) or None) if basis == "lagrange" else None
    )
