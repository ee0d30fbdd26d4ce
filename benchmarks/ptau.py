"""Benchmarks of the Groth16 setup from powers of tau, and a generator of its .ptau files."""

import filecmp
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import proofmill
from benchmarks import circuits
from benchmarks.timing import Row, median_ms
from proofmill.formats.container import file_head, section_head
from proofmill_kernels.devices import host
from proofmill_kernels.ops.groth16.key import double_domain
from proofmill_kernels.params import CURVES

TAU, ALPHA, BETA = 3**150, 5**100, 7**80
"""The secrets of a generated file."""

_SNARKJS = circuits.CIRCOM / "node_modules/snarkjs/build/cli.cjs"
_RUNS = 3


def write_ptau(mill: proofmill.Client, curve: str, power: int, path: Path, tau: int = TAU) -> None:
    """Writes a .ptau file as `snarkjs powersoftau prepare phase2` would, with points that the service computes."""
    field, base, size = mill.field(f"{curve}.fr"), CURVES[curve].g1.base, 1 << power
    domain = double_domain(CURVES[curve], size)
    # The file lacks tau^(2 size - 1), which counts as zero in the Lagrange basis of the double domain.
    powers = field.pad(field.running_product([1] + [tau] * (2 * size - 2)), 2 * size)
    lagrange = [field.ntt(powers[: 1 << k], inverse=True, root=domain.subdomain(k).root) for k in range(power + 2)]

    def points(degree: int, factor: int, vectors: Sequence[proofmill.Vector]) -> bytes:
        group = mill.group(f"{curve}.g{degree}")
        scalars = field.mul(b"".join(vector.to_bytes() for vector in vectors), factor)
        return group.fixed_base(group.generator, scalars, result_encoding="montgomery").to_bytes("montgomery")

    prime = struct.pack("<I", base.nbytes) + base.modulus.to_bytes(base.nbytes, "little")
    sections = {
        1: prime + struct.pack("<II", power, power),
        2: points(1, 1, [powers[:-1]]),
        3: points(2, 1, [powers[:size]]),
        4: points(1, ALPHA, [powers[:size]]),
        5: points(1, BETA, [powers[:size]]),
        6: points(2, BETA, [powers[:1]]),
        7: struct.pack("<I", 0),  # no record of contributions
        12: points(1, 1, lagrange),
        13: points(2, 1, lagrange[:-1]),
        14: points(1, ALPHA, lagrange[:-1]),
        15: points(1, BETA, lagrange[:-1]),
    }
    with path.open("wb") as file:
        file.write(file_head(b"ptau", 1, len(sections)))
        for number, content in sections.items():
            file.writelines([section_head(number, len(content)), content])


def on_a_gpu() -> Iterator[Row]:
    for name, write in ("Squaring chain", circuits.squaring_chain), ("SHA-256", circuits.tiled_sha256):
        with _workplace("cuda", 20) as (mill, folder):
            constraints = write(folder, 20)
            yield {"circuit": name, "constraints": constraints, "seconds": _setup_seconds(mill, folder)}


def beside_snarkjs() -> Iterator[Row]:
    with _workplace("cpu", 12) as (mill, folder):
        constraints = circuits.squaring_chain(folder, 12)
        ours = _setup_seconds(mill, folder)
        command = ["node", str(_SNARKJS), "groth16", "setup", "circuit.r1cs", "powers.ptau", "theirs.zkey"]
        theirs = median_ms(
            lambda: subprocess.run(command, cwd=folder, capture_output=True, check=True),
            lambda _: filecmp.cmp(folder / "theirs.zkey", folder / "circuit.zkey", shallow=False),
            _RUNS,
        )
    yield {"constraints": constraints, "cores": host.cores(), "seconds": ours, "snarkjs": theirs / 1e3}


@contextmanager
def _workplace(backend: str, power: int) -> Iterator[tuple[proofmill.Client, Path]]:
    """Yields a service on TCP, and a folder with a .ptau file."""
    with (
        tempfile.TemporaryDirectory() as directory,
        proofmill.local(backend, listen="127.0.0.1:0", table_share=0) as mill,
    ):
        write_ptau(mill, "bn254", power, Path(directory) / "powers.ptau")
        yield mill, Path(directory)


def _setup_seconds(mill: proofmill.Client, folder: Path) -> float:
    """Times a setup from its input files to its output file. Each key must give a valid proof."""
    r1cs, wtns, zkey = (folder / f"circuit.{kind}" for kind in ("r1cs", "wtns", "zkey"))

    def proves(_: None) -> bool:
        key = mill.groth16.upload(zkey)
        return mill.groth16.verify(key, mill.groth16.prove(key, wtns))

    return median_ms(lambda: mill.groth16.setup(r1cs, zkey, ptau=folder / "powers.ptau"), proves, _RUNS) / 1e3
