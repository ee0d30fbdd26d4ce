"""The published vectors of EIP-196, EIP-2537 and EIP-4844."""

import json

import pytest
import yaml

import proofmill

REASONS = {
    "length": {"WRONG_LENGTH"},
    "top bytes": {"MALFORMED_POINT"},
    "fp.Element": {"VALUE_OUT_OF_RANGE"},
    "not on curve": {"POINT_NOT_ON_CURVE"},
    "subgroup": {"POINT_NOT_IN_SUBGROUP"},
}


def cases(path):
    loaded = json.loads(path.read_text())
    assert loaded
    return [(case, bytes.fromhex(case["Input"])) for case in loaded]


def test_eip196_addition(mill, vectors):
    for case, data in cases(vectors / "eip196/bn256Add.json"):
        point = mill.group("bn254.g1").sum(data.ljust(128, b"\0")[:128], encoding="ethereum")
        assert point.to_bytes("ethereum").hex() == case["Expected"], case["Name"]


def test_eip196_multiplication(mill, vectors):
    group = mill.group("bn254.g1")
    for case, data in cases(vectors / "eip196/bn256ScalarMul.json"):
        data = data.ljust(96, b"\0")
        for operation in (group.msm, group.fixed_base):
            result = operation(data[:64], data[64:96], encoding="ethereum")
            assert result.to_bytes("ethereum").hex() == case["Expected"], case["Name"]


def precompile(mill, file_name, data):
    """Splits the input as the EVM would. A ragged end goes to the service with the points, to be refused there."""
    degree = 2 if "G2" in file_name else 1
    group, size = mill.group(f"bls12-381.g{degree}"), 128 * degree
    if "add" in file_name:
        return group.sum(data, encoding="ethereum", check="curve")
    pairs = [data[i : i + size + 32] for i in range(0, len(data), size + 32)]
    return group.msm(b"".join(p[:size] for p in pairs), b"".join(p[size:] for p in pairs), encoding="ethereum")


def eip2537_files(vectors, *, failing):
    paths = [p for p in sorted((vectors / "eip2537").glob("*.json")) if "pairing" not in p.name]
    paths = [p for p in paths if p.name.startswith("fail") == failing]
    assert len(paths) >= 5
    return paths


def test_eip2537(mill, vectors):
    for path in eip2537_files(vectors, failing=False):
        for case, data in cases(path):
            assert precompile(mill, path.name, data).to_bytes("ethereum").hex() == case["Expected"], case["Name"]


def test_eip2537_failures(mill, vectors):
    for path in eip2537_files(vectors, failing=True):
        for case, data in cases(path):
            with pytest.raises(proofmill.InvalidInput) as caught:
                precompile(mill, path.name, data)
            (allowed,) = [reasons for words, reasons in REASONS.items() if words in case["ExpectedError"]]
            assert caught.value.reason in allowed, case["Name"]


def test_eip4844_commitments(mill, vectors):
    lagrange = (vectors / "eip4844/trusted_setup.txt").read_text().split()[2 : 2 + 4096]
    reordered = bytes.fromhex("".join(lagrange[int(f"{i:012b}"[::-1], 2)] for i in range(4096)))
    group, field = mill.group("bls12-381.g1"), mill.field("bls12-381.fr")
    setup = group.upload(reordered, encoding="zcash")

    def commit(blob):
        with field.upload(blob, encoding="be") as scalars:
            return "0x" + group.msm(setup, scalars).to_bytes("zcash").hex()

    paths = sorted((vectors / "eip4844/blob_to_kzg_commitment").glob("*.yaml"))
    assert len(paths) == 8
    for path in paths:
        case = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        blob = bytes.fromhex(case["input"]["blob"][2:])
        if case["output"] is None:
            with pytest.raises(proofmill.InvalidInput):
                commit(blob)
        else:
            assert commit(blob) == case["output"], path.name
            mill.artifacts.load(setup)
            assert "0x" + group.msm(setup, blob, encoding="be").to_bytes("zcash").hex() == case["output"]
