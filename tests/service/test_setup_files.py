"""Ethereum's setup file, as people save it and as they damage it."""

import pytest

from tests.support import refused

BLOB = (1).to_bytes(32, "big") * 4096
GENERATOR = "97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"


@pytest.fixture
def lines(vectors):
    return (vectors / "eip4844/trusted_setup.txt").read_text().splitlines()


@pytest.mark.integration
@pytest.mark.parametrize(
    "save",
    [
        lambda lines: ("\r\n".join(lines) + "\r\n\r\n \r\n").encode("utf-8-sig"),
        lambda lines: "\n".join(lines[:4163]).upper().encode("utf-16"),
    ],
    ids=["CRLF and blank lines", "an older file, without monomial points"],
)
def test_what_is_still_the_setup(mill, lines, save):
    setup = mill.kzg.upload(save(lines))
    commitment = mill.eip4844.blob_to_commitment(setup, BLOB)
    assert commitment.hex() == GENERATOR
    assert mill.eip4844.verify_blob_proof(
        setup, BLOB, commitment, mill.eip4844.compute_blob_proof(setup, BLOB, commitment)
    )


@pytest.mark.parametrize(
    ("number", "change", "reason"),
    [
        (1, lambda line: "many", "MALFORMED_FILE"),
        (77, lambda line: line[:-1], "MALFORMED_FILE"),
        (4100, lambda line: "zz" + line[2:], "MALFORMED_FILE"),
        (4101, lambda line: "00" + line[2:], "MALFORMED_POINT"),
        (4200, lambda line: "80" + "00" * 47, "POINT_NOT_IN_SUBGROUP"),
        (8258, None, "MALFORMED_FILE"),
    ],
)
def test_damage_is_refused_with_its_line(mill, lines, tmp_path, number, change, reason):
    damaged = [*lines[: number - 1], change(lines[number - 1]), *lines[number:]] if change else lines[:number]
    (path := tmp_path / "setup.txt").write_text("\r\n".join(damaged))
    with refused(reason, index={4101: 2, 4200: 4132}.get(number), saying=rf"setup.txt: .*line {number}\b"):
        mill.kzg.upload(path)
