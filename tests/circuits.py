"""The circuits that tests prove."""

import lzma
import struct
from importlib.resources import files
from pathlib import Path

import wasmtime

from tests.reference.fields import MODULI

DEMO = Path(str(files("proofmill_server") / "demo"))

FOLDERS = [
    "bls12_381_kyc",
    "bls12_381_multiplier2",
    "bls12_381_poseidon",
    "bn254_ark_tiny",
    "bn254_multiplier2",
    "bn254_nopublic_local",
    "bn254_poseidon",
    "bn254_poseidon2_16",
    "bn254_rapidsnark",
    "bn254_semaphore32",
    "bn254_sum_arrays",
]

# The leaves of an input.json that snarkjs takes, each with its value.
SPELLINGS = {
    **dict.fromkeys(['"17"', '"017"', '"+17"', '" 17\\n"', '"\\u00a017"', "17", "17.0", "1.7e1", '"0o21"'], 17),
    '"0x1F"': 31,
    '"0X1f"': 31,
    '"0b11"': 3,
    '"-1"': -1,
    "-1": -1,
    "true": 1,
    "false": 0,
    '""': 0,
    "-0": 0,
    "9007199254740991": 2**53 - 1,
    f'"{MODULI["bn254.fr"] + 2}"': 2,
}


def container(magic, version, sections):
    body = b"".join(struct.pack("<IQ", number, len(payload)) + payload for number, payload in sections.items())
    return magic + struct.pack("<II", version, len(sections)) + body


def sections_of(content):
    sections, position = {}, 12
    while position < len(content):
        number, length = struct.unpack_from("<IQ", content, position)
        sections[number], position = content[position + 12 : position + 12 + length], position + 12 + length
    return sections


def values_of(wtns):
    packed = sections_of(wtns)[2]
    return [int.from_bytes(packed[i : i + 32], "little") for i in range(0, len(packed), 32)]


def r1cs_of(curve, signals, public, constraints):
    """A constraint is its three linear combinations, each a list of (signal, coefficient)."""
    body = b"".join(
        struct.pack("<I", len(terms)) + b"".join(struct.pack("<I", s) + k.to_bytes(32, "little") for s, k in terms)
        for constraint in constraints
        for terms in constraint
    )
    header = _prime(curve) + struct.pack("<IIIIQI", signals, 0, public, 0, signals, len(constraints))
    return container(b"r1cs", 1, {2: body, 1: header})


def _prime(curve):
    return struct.pack("<I", 32) + MODULI[f"{curve}.fr"].to_bytes(32, "little")


def uneven_circuit(curve, rng, public=40, inputs=700):
    """The .r1cs and a witness of a circuit with rows of up to several hundred terms, and some of none."""
    r = MODULI[f"{curve}.fr"]
    witness = [1, *(rng.choice([0, 1, 254, 255, 256, rng.randrange(r)]) for _ in range(public + inputs))]
    constraints = []
    lengths = [length for length in (0, 1, 2, 15, 16, 17, 256, 257, 600) if length <= inputs]
    for length in lengths:
        a, b = (
            {s: rng.randrange(r) for s in rng.sample(range(len(witness)), n)} for n in (length, rng.choice(lengths))
        )
        c = {len(witness): 1}
        witness.append(sum(witness[s] * k for s, k in a.items()) * sum(witness[s] * k for s, k in b.items()) % r)
        constraints.append([row.items() for row in (a, b, c)])
    wtns = {1: _prime(curve) + struct.pack("<I", len(witness)), 2: b"".join(w.to_bytes(32, "little") for w in witness)}
    return r1cs_of(curve, len(witness), public, constraints), container(b"wtns", 2, wtns)


def graph(vectors, name):
    content = (vectors / "witness" / name).read_bytes()
    return lzma.decompress(content) if name.endswith(".xz") else content


def wasm_circuit(*, run="", start="", imports="", pages=1, modulus=MODULI["bn254.fr"], signals=2):
    """A module with circom's interface, whose signals are 1 and its input. `run` is what setting that input does."""
    prime = "".join(f"\\{byte:02x}" for byte in modulus.to_bytes(32, "little"))
    word = "(i32.shl (local.get 0) (i32.const 2))"
    return bytes(
        wasmtime.wat2wasm(f"""(module
        (import "runtime" "exceptionHandler" (func $fail (param i32)))
        {imports}
        (memory (export "memory") {pages})
        (data (i32.const 32) "\\01") (data (i32.const 96) "{prime}")
        (func $start {start}) (start $start)
        (func $load (param i32) (memory.copy (i32.const 0) (local.get 0) (i32.const 32)))
        (func (export "init") (param i32))
        (func (export "getFieldNumLen32") (result i32) (i32.const 8))
        (func (export "getRawPrime") (call $load (i32.const 96)))
        (func (export "getInputSize") (result i32) (i32.const 1))
        (func (export "getWitnessSize") (result i32) (i32.const {signals}))
        (func (export "getWitness") (param i32) (call $load (select (i32.const 64) (i32.const 32) (local.get 0))))
        (func (export "readSharedRWMemory") (param i32) (result i32) (i32.load {word}))
        (func (export "writeSharedRWMemory") (param i32 i32) (i32.store {word} (local.get 1)))
        (func $set (export "setInputSignal") (param i32 i32 i32)
            (memory.copy (i32.const 64) (i32.const 0) (i32.const 32)) {run}))""")
    )
