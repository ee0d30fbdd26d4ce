"""Files that are wrong, damaged, or merely saved differently."""

import json
import struct
from contextlib import suppress
from random import Random

import numpy as np
import pytest

import proofmill
from proofmill._api.groth16.compaction import compact
from proofmill.formats.wtns import read_witness
from proofmill.v1 import groth16_pb2, groth16_pb2_grpc
from proofmill_server.operations.groth16.r1cs import read_circuit
from proofmill_server.operations.groth16.zkey import read_key
from tests.circuits import DEMO, container, sections_of, uneven_circuit, values_of
from tests.support import fails, refused, totals

ZKEY, WTNS, R1CS = ((DEMO / f"factors.{kind}").read_bytes() for kind in ("zkey", "wtns", "r1cs"))


def altered(content, section, offset, word):
    sections = sections_of(content)
    sections[section] = sections[section][:offset] + struct.pack("<I", word) + sections[section][offset + 4 :]
    return container(content[:4], content[4], sections)


@pytest.mark.parametrize(
    ("content", "reason", "cause"),
    [
        (b"", "MALFORMED_FILE", "not a proving key"),
        (WTNS, "MALFORMED_FILE", "it is a witness; are the arguments in order"),
        (ZKEY[:-100], "MALFORMED_FILE", "truncated"),
        (ZKEY[:16] + struct.pack("<Q", 2**63) + ZKEY[24:], "MALFORMED_FILE", "truncated"),
        (altered(ZKEY, 1, 0, 2), "UNSUPPORTED_PROTOCOL", "PLONK"),
        (altered(ZKEY, 2, 4, 1), "UNKNOWN_CURVE", "prime"),
        (altered(ZKEY, 2, 72, 500), "MALFORMED_FILE", "section 5 has"),
        (altered(ZKEY, 2, 76, 500), "MALFORMED_FILE", "500 public signals"),
        (altered(ZKEY, 2, 80, 100), "MALFORMED_FILE", "no power of two"),
        (altered(ZKEY, 2, 80, 2**27), "LIMIT_EXCEEDED", "67,108,864"),
        (altered(ZKEY, 4, 0, 1), "MALFORMED_FILE", "section 4 has"),
        (altered(ZKEY, 4, 4, 2), "MALFORMED_FILE", "matrix 2"),
        (altered(ZKEY, 4, 8, 128), "MALFORMED_FILE", "row 128"),
        (altered(ZKEY, 4, 12, 2**32 - 1), "MALFORMED_FILE", "signal 4,294,967,295"),
        (altered(ZKEY, 4, 44, 2**32 - 1), "VALUE_OUT_OF_RANGE", r"coefficients\[0\]"),
        (altered(ZKEY, 9, 64, 5), "POINT_NOT_ON_CURVE", r"H\[1\]"),
        (altered(ZKEY, 2, 84, 5), "POINT_NOT_ON_CURVE", "alpha1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_key_is_named_with_its_cause(mill, tmp_path, content, reason, cause):
    (tmp_path / "bad.zkey").write_bytes(content)
    with pytest.raises(proofmill.InvalidInput, match=rf"bad\.zkey.*{cause}") as caught:
        mill.groth16.upload(tmp_path / "bad.zkey")
    assert (caught.value.reason, mill.artifacts.list()) == (reason, [])


def test_sections_and_records_may_come_in_any_order(mill):
    sections = dict(reversed(sections_of(ZKEY).items()))
    records = np.frombuffer(sections[4], np.uint8, offset=4).reshape(-1, 44)
    sections[4] = sections[4][:4] + np.random.default_rng(0).permutation(records).tobytes()
    key = mill.groth16.upload(container(b"zkey", 1, {77: b"unknown", **sections}))
    assert mill.groth16.prove(key, WTNS).public_signals == (2**64 + 1,)


def test_things_of_the_wrong_kind(mill, raw, tmp_path):
    key, bases = mill.groth16.upload(ZKEY, name="key"), mill.group("bn254.g1").upload([None], name="bases")
    for other in ("bn254", "bls12-381"):
        (tmp_path / "other.wtns").write_bytes(uneven_circuit(other, Random(0))[1])
        with refused("WITNESS_MISMATCH", saying=rf"other\.wtns.* on {other}"):
            mill.groth16.prove(key, tmp_path / "other.wtns")
    for mistake in (lambda: mill.groth16.key("bases"), lambda: mill.group("bn254.g1").bases("key")):
        with refused("TYPE_MISMATCH"):
            mistake()
    stub = groth16_pb2_grpc.Groth16Stub(raw.channel)
    with fails("INVALID_ARGUMENT", "TYPE_MISMATCH"):
        stub.Prove(groth16_pb2.ProveRequest(key=bases.id))
    with fails("INVALID_ARGUMENT", "INCOMPLETE_DATA"):
        stub.UploadKey(iter([groth16_pb2.UploadKeyRequest(data=ZKEY)]))
    with fails("INVALID_ARGUMENT", "MALFORMED_FILE"):
        stub.UploadKey(iter([groth16_pb2.UploadKeyRequest(data=ZKEY[:99], last=True)]))
    unmatched = {"values": {"data": b""}, "small_values": {"data": b"\xff" * key.signal_count}}
    assert (
        stub.Prove(groth16_pb2.ProveRequest(key="key", witnesses=[unmatched])).outcomes[0].error.reason
        == "WRONG_LENGTH"
    )


def test_a_bad_circuit_leaves_no_key(mill, tmp_path):
    for content, cause in [
        (altered(R1CS, 2, 4, 9999), "signal 9,999"),
        (altered(R1CS, 2, 0, 2**31), "constraints"),
        (ZKEY, "order"),
    ]:
        (tmp_path / "bad.r1cs").write_bytes(content)
        with refused("MALFORMED_FILE", saying=rf"bad\.r1cs.*{cause}"):
            mill.groth16.setup(tmp_path / "bad.r1cs", tmp_path / "key")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.r1cs"]


def mutations(content, rng, count):
    """Mostly in the headers of the file and of its sections, where the counts are."""
    starts = [0, *(content.index(payload) - 12 for payload in sections_of(content).values())]
    for _ in range(count):
        mutant = bytearray(content)
        for _ in range(rng.randrange(1, 4)):
            at = rng.choice(starts) + 4 * rng.randrange(26) if rng.random() < 0.8 else rng.randrange(len(content))
            mutant[at : at + 4] = struct.pack(
                "<I", rng.choice([0, 1, 2, 64, 2**16, 2**31, 2**32 - 1, rng.getrandbits(8)])
            )
        yield memoryview(bytes(mutant[: rng.randrange(len(mutant))] if rng.random() < 0.1 else mutant))


@pytest.mark.parametrize(
    ("content", "read"), [(ZKEY, read_key), (WTNS, read_witness), (R1CS, read_circuit)], ids=["zkey", "wtns", "r1cs"]
)
def test_fuzzed_files_parse_within_bounds_or_are_refused(content, read):
    refusals = 0
    for mutant in mutations(content, Random(0), 2000):
        try:
            parsed = read(mutant, "file")
        except proofmill.InvalidInput as error:
            refusals += str(error).startswith("file")
            continue
        for terms in [parsed.terms] if read is read_key else getattr(parsed, "matrices", []):
            assert (terms.rows < terms.shape[0]).all()
            assert (terms.columns < terms.shape[1]).all()
    assert 200 < refusals < 2000


def test_fuzzed_keys_give_a_valid_proof_or_an_input_error(mill):
    proofs = []
    for mutant in [*mutations(ZKEY, Random(1), 150), ZKEY]:
        with suppress(proofmill.InvalidInput):
            key = mill.groth16.upload(mutant)
            proofs.append(mill.groth16.verify(key, mill.groth16.prove(key, WTNS)))
    assert set(proofs) == {True}


def test_json_as_people_save_it(mill):
    key = mill.groth16.upload(ZKEY)
    verifying_key, proof = mill.groth16.verifying_key(key), mill.groth16.prove(key, WTNS)

    def respelt(value, spell):
        if isinstance(value, dict):
            return {name: respelt(item, spell) for name, item in value.items() if name != "curve"}
        if isinstance(value, list):
            return [respelt(item, spell) for item in value]
        return spell(int(value)) if str(value).isdigit() else value

    for spell, encoding in [(str, "utf-8-sig"), (int, "utf-16"), (hex, "ascii")]:
        documents = verifying_key.to_json(), proof.to_json(), proof.public_json()
        key_file, *rest = (
            json.dumps(respelt(d, spell), indent=1).replace("\n", "\r\n").encode(encoding) for d in documents
        )
        assert mill.groth16.verify(key_file, proofmill.Proof.from_json(*rest))
    assert proofmill.Proof.from_json(proof.to_json(), b"null").public_signals == ()
    with refused("WRONG_LENGTH", saying="0 public signals"):
        mill.groth16.verify(key, proofmill.Proof.from_json(proof.to_json(), None))
    for public in (b"[1.5]", b'["-1"]', b'["1_0"]', b"[true]", b"{}", b"[1"):
        with refused("MALFORMED_FILE"):
            proofmill.Proof.from_json(proof.to_json(), public)


def test_bits_and_bytes_travel_as_one_byte_each():
    values = values_of(WTNS) * 700 + [254, 255, 2**64, 2**200]
    small, wide = compact(memoryview(b"\0" + b"".join(v.to_bytes(32, "little") for v in values))[1:])
    assert list(small) == [min(value, 255) for value in values]
    assert bytes(wide) == b"".join(v.to_bytes(32, "little") for v in values if v >= 255)
    assert compact(memoryview(b"\1" * 32 * len(values))) is None


def test_a_key_file_is_hashed_once_and_again_when_it_changes(mill, tmp_path, monkeypatch):
    monkeypatch.setattr(proofmill._api.file_ids, "_SETTLING_NS", -(10**9))
    (path := tmp_path / "key.zkey").write_bytes(ZKEY)
    first, uploads = mill.groth16.upload(path), totals(mill, "artifact.upload").count
    with monkeypatch.context() as patch:
        patch.setattr(proofmill._api.uploads, "open_file", None)
        assert (mill.groth16.upload(path), totals(mill, "artifact.upload").count) == (first, uploads)
    mill.artifacts.delete(first)
    assert mill.groth16.upload(path) == first
    path.write_bytes(container(b"zkey", 1, {**sections_of(ZKEY), 11: b""}))
    assert mill.groth16.upload(path).id != first.id


def test_a_key_outlasts_its_service(tmp_path):
    with proofmill.local("cpu", store=tmp_path) as mill:
        mill.groth16.upload(ZKEY, name="factors")
    with proofmill.local("cpu", store=tmp_path) as mill:
        assert mill.groth16.prove(mill.groth16.key("factors"), WTNS).public_signals == (2**64 + 1,)
