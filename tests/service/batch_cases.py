"""Calls that arrive together, for each operation that has a batch form."""

from functools import cache
from random import Random
from typing import NamedTuple

from tests.blobs import BAD_BLOB, random_blob
from tests.circuits import DEMO, sections_of
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points

FR, G1, HASH = "bn254.fr", "bn254.g1", "babybear-poseidon2-16"
R, BABYBEAR = CURVES[G1].r, 15 * 2**27 + 1
BE, MONTGOMERY = "ENCODING_BE", "ENCODING_MONTGOMERY"


class Crowd(NamedTuple):
    """Requests, as their fields. Those `together` must share one batch, and those `apart` must not join it."""

    together: list
    apart: tuple = ()


def elements(count, seed=0, *, last=None, modulus=R, size=32, **fields):
    rng = Random(seed)
    numbers = [rng.randrange(modulus) for _ in range(count - (last is not None))] + [last] * (last is not None)
    order = "big" if fields.get("encoding") == BE else "little"
    return {"data": b"".join(number.to_bytes(size, order) for number in numbers), **fields}


def words(count, seed=0, last=None):
    return elements(count, seed, last=last, modulus=BABYBEAR, size=4)


@cache
def points(group, *logarithms):
    curve = CURVES[group]
    return encode_points(curve, [curve.mul(k % curve.r, curve.generator) for k in logarithms], "le")


def small_crowds():
    """Yields each RPC with a crowd. They use the artifacts "bases", "key" and "setup" of the fuzzer's seeds."""
    yield from _msms()
    yield from (("FieldOps/Compute", crowd) for crowd in _field_operations())
    yield from _pairings()
    yield from _hashes()
    yield from _polynomials()
    yield (
        "Data/Convert",
        Crowd(
            [{"field": FR, "values": elements(n, n), "output": {"encoding": BE}} for n in (1, 5)],
            [
                {"field": FR, "values": elements(2)},
                {"field": FR, "values": elements(2, last=R), "output": {"encoding": BE}},
            ],
        ),
    )
    witness = sections_of((DEMO / "factors.wtns").read_bytes())[2]
    unsatisfied = witness[:32] + bytes(32) + witness[64:]
    calls = [witness], [unsatisfied, witness], [witness[:-32], witness]
    yield "Groth16/Prove", Crowd([{"key": "key", "witnesses": [{"values": {"data": w}} for w in ws]} for ws in calls])
    inputs = [{"data": b'{"factors": [%d, 5]}' % factor} for factor in (3, 7, 11)]
    yield "Circom/FullProve", Crowd([{"key": "key", "circuit": "circuit", "inputs": [each]} for each in inputs])
    yield "Groth16/Verify", _verifications()


def _verifications():
    def proof(c, signal=1):  # 6 * 5 = 2 * 3 + (1 + 3 * signal) * 1 + c * 2
        parts = points(G1, 6), points("bn254.g2", 5), points(G1, c), signal.to_bytes(32, "little")
        return dict(zip(("a", "b", "c", "public_signals"), parts, strict=True))

    key = {name: points("bn254.g2", k) for name, k in (("beta", 3), ("gamma", 1), ("delta", 2))}
    key |= {"curve": "bn254", "alpha": points(G1, 2), "ic": points(G1, 1, 3)}
    calls = [proof(10)], [proof(9), proof(10) | {"a": b"short"}, proof(7, 3)], [proof(10, R + 1), proof(10)]
    other = {"verifying_key": key | {"alpha": points(G1, 3)}, "proofs": [proof(10)]}
    return Crowd([{"verifying_key": key, "proofs": proofs} for proofs in calls], [other])


def _msms():
    def one(values, **fields):
        return {"group": G1, "bases": {"artifact": {"handle": "bases"}}, "scalars": {"values": values}, **fields}

    unreduced = elements(8, last=R, encoding=MONTGOMERY)
    halves = [one(elements(4), bases={"artifact": {"handle": "bases", "offset": i, "length": 4}}) for i in (0, 4)]
    together = [one(elements(8, 1)), one(unreduced), one(elements(8, 2, encoding=BE))]
    yield "Msm/Multiply", Crowd(together, [one(elements(8), result_encoding=BE), one(elements(7)), halves[0]])
    yield "Msm/Multiply", Crowd([halves[0]] * 2, [halves[1]])
    items = [elements(3)], [elements(9), elements(8), unreduced], [{"data": b"odd"}, elements(0), elements(5)]
    batches = [{"group": G1, "bases": together[0]["bases"], "items": [{"values": v} for v in each]} for each in items]
    yield "Msm/BatchMultiply", Crowd(batches)

    def multiples(values, k=1, **fields):
        return {"group": G1, "base": {"data": points(G1, k)}, "scalars": {"values": values, **fields}}

    others = [multiples(elements(2), k=2), multiples(elements(2), width_bytes=8), multiples(unreduced)]
    yield "Msm/MultiplyFixedBase", Crowd([multiples(elements(3, last=2**256 - 1)), multiples(elements(1))], others)


def _field_operations():
    def step(kind, field=FR, output=None, **arguments):
        return {"field": field, "operations": [{kind: arguments, "output": output}]}

    bad = elements(4, last=R)
    products = [
        step("mul", a=elements(a, 1), b=elements(b, 2, last=R - 1)) for a, b in [(1, 1), (5, 5), (1, 3), (4, 1)]
    ]
    yield Crowd(
        products,
        [
            step("add", a=elements(1), b=elements(1)),
            step("mul", a=elements(4), b=bad),
            step("mul", a=elements(4), b=elements(3)),
            step("mul", a=elements(0), b=elements(1)),
            step("mul", a=elements(2), b=elements(2, encoding=BE)),
            step("mul", a=elements(2), b=elements(2), output={"encoding": BE}),
            step("mul", a=elements(2), b=elements(2), output={"discard": {}}),
            step("mul", "babybear", a=words(8), b=words(8)),
        ],
    )
    yield Crowd([step("inverse", values=elements(n, n, last=0)) for n in (1, 6)], [step("inverse", values=bad)])
    yield Crowd([step("neg", values=elements(n, encoding=BE)) for n in (1, 6)], [step("square", values=elements(2))])
    cubes = [step("pow", values=elements(n, n), exponent=b"\3") for n in (2, 3)]
    yield Crowd(cubes, [step("pow", values=elements(2), exponent=b"\5")])
    for kind, variant in ("ntt", {"inverse": True}), ("extend", {"log_blowup": 1}):

        def transform(values, kind=kind, variant=variant, **shape):
            return step(kind, values=values, shape={"coset": b"\3", **shape}, **variant)

        shapes = {"coset": b"\5"}, {"bit_reversed_input": True}, {"bit_reversed_output": True}, {"columns": 2}
        others = [transform(elements(4), **shape) for shape in shapes]
        others += [transform(elements(8)), transform(bad), transform(elements(4), variant={})]
        yield Crowd([transform(elements(4, 1)), transform(elements(12, 2), columns=3)], others)


def _pairings():
    def pairs(*logarithms, spoil=None, **fields):
        g1 = bytearray(points(G1, *logarithms))
        if spoil is not None:
            g1[64 * spoil] ^= 1
        g2 = points("bn254.g2", 1) * len(logarithms)
        return {"curve": "bn254", "g1": {"data": bytes(g1)}, "g2": {"data": g2}, **fields}

    # The two false checks would cancel each other, if they were multiplied together.
    checks = [(pairs(2, -2, 3), [2, 1]), (pairs(-3), [1, 0]), (pairs(1, -1, 4, -4, spoil=3), [2, 2])]
    unchecked = {"pairs": pairs(1, -1, check="POINT_CHECK_NONE"), "item_sizes": [2]}
    yield "Pairing/CheckPairings", Crowd([{"pairs": p, "item_sizes": sizes} for p, sizes in checks], [unchecked])
    products = [{"pairs": each} for each in (pairs(1, 2), pairs(3, 4, spoil=1), pairs(5))]
    yield "Pairing/MultiplyPairings", Crowd(products, [{"pairs": pairs(1), "result_encoding": BE}])


def _hashes():
    def rows(height, width, last=None, **fields):
        shape = {"height": height, "width": width}
        return {"hash": HASH, "matrix": {"shape": shape, "values": words(height * width, height, last), **fields}}

    others = [rows(2, 4), rows(2, 9, BABYBEAR), rows(2, 9, column_major=True)]
    yield "Stark/HashRows", Crowd([rows(1, 9), rows(3, 9), rows(2, 9)], others)
    states = [{"hash": HASH, "states": each} for each in (words(16, 1), words(48, 2), words(16, last=BABYBEAR))]
    yield "Stark/Permute", Crowd(states[:2], states[2:])


def _polynomials():
    def commit(*polynomials, **fields):
        return {"setup": "setup", "polynomials": polynomials, **fields}

    def open_(*queries):
        return {"setup": "setup", "queries": [{"polynomial": p, "point": z.to_bytes(32, "little")} for p, z in queries]}

    others = [commit(elements(3)), commit(elements(4), evaluations={}), commit(elements(4, last=R))]
    yield (
        "Kzg/CommitPolynomials",
        Crowd([commit(elements(4, 1)), commit(elements(9), elements(4), elements(4, 2))], others),
    )
    yield "Kzg/OpenPolynomials", Crowd([open_((elements(4, 1), 7)), open_((elements(4), R), (elements(4, 2), 9))])

    def claims(*values):
        """The polynomial is X, the setup's tau is 5, and the point is 3."""
        openings = [
            {"point": bytes([3, *[0] * 31]), "value": bytes([v, *[0] * 31]), "proof": points(G1, 1)} for v in values
        ]
        return {"setup": "setup", "claims": [{"commitment": points(G1, 5), "opening": each} for each in openings]}

    yield "Kzg/VerifyOpenings", Crowd([claims(3), claims(4, 3), claims(2)])


BLOB_RPCS = [
    *(f"Eip4844/{name}" for name in ("BlobToCommitment", "ComputeProof", "ComputeBlobProof")),
    *(f"Eip4844/{name}" for name in ("VerifyProof", "VerifyBlobProof")),
    *(f"Eip7594/{name}" for name in ("ProveBlobs", "ComputeCells", "ComputeCellsAndProofs")),
    *(f"Eip7594/{name}" for name in ("RecoverCellsAndProofs", "VerifyCellProofs")),
]


def blob_crowds(call):
    """Yields crowds for each of BLOB_RPCS, over the artifact "blob-setup". `call` runs a request alone."""
    blobs = [random_blob(1), random_blob(2) + random_blob(3), random_blob(1) + BAD_BLOB]

    def crowd(requests):
        requests = [{"setup": "blob-setup", **fields} for fields in requests]
        return Crowd(requests[:2], requests[2:])

    def of_blobs(**columns):
        rows = zip(blobs, *columns.values(), strict=True)
        return crowd({"blobs": {"data": blob}, **dict(zip(columns, row, strict=True))} for blob, *row in rows)

    def results(rpc, given, name):
        first, second = (getattr(call(rpc, request), name) for request in given.together)
        return [first, second, second]

    plain = of_blobs()
    commitments = results("Eip4844/BlobToCommitment", plain, "commitments")
    at = [b"".join(z.to_bytes(32, "big") for z in zs) for zs in ([5], [6, 7], [8, 9])]
    opened, committed = of_blobs(points=at), of_blobs(commitments=commitments)
    proofs, values = (results("Eip4844/ComputeProof", opened, name) for name in ("proofs", "values"))
    claims = [
        {"commitments": commitments[i], "proofs": proofs[i], "points": at[i], "values": values[i]} for i in (0, 1)
    ]
    claims[1]["values"] = values[1][:32] + bytes(32)
    blob_proofs = results("Eip4844/ComputeBlobProof", committed, "proofs")
    blob_proofs[1] = blob_proofs[0] + blob_proofs[1][48:]
    yield "Eip4844/BlobToCommitment", plain
    yield "Eip4844/ComputeProof", opened
    yield "Eip4844/ComputeBlobProof", committed
    yield "Eip4844/VerifyProof", crowd(claims)
    yield "Eip4844/VerifyBlobProof", of_blobs(commitments=commitments, proofs=blob_proofs)
    yield "Eip7594/ComputeCells", plain
    yield "Eip7594/ComputeCellsAndProofs", plain
    yield "Eip7594/ProveBlobs", Crowd([plain.together[0], *plain.apart])

    whole = call("Eip7594/ComputeCellsAndProofs", plain.together[0])
    halves = [{"indices": range(64), "cells": {"data": data}} for data in (blobs[0], random_blob(2), BAD_BLOB)]
    other_half = {"indices": range(64, 128), "cells": {"data": whole.cells[131_072:]}}
    yield "Eip7594/RecoverCellsAndProofs", crowd([*halves, other_half])

    def cells(*indices, proved=None):
        data = b"".join(whole.cells[2048 * i : 2048 * (i + 1)] for i in indices)
        own = b"".join(whole.proofs[48 * i : 48 * (i + 1)] for i in proved or indices)
        fields = {"commitments": commitments[0] * len(indices), "indices": indices, "proofs": own}
        return {"setup": "blob-setup", "cells": {"data": data}, **fields}

    malformed = cells(3, 4) | {"proofs": whole.proofs[144:192] + bytes(48)}
    yield (
        "Eip7594/VerifyCellProofs",
        Crowd([cells(0, 77), cells(5)], [cells(1) | {"cells": {"data": BAD_BLOB[-2048:]}}]),
    )
    yield "Eip7594/VerifyCellProofs", Crowd([cells(0), cells(1, proved=[2]), cells(9)])
    yield "Eip7594/VerifyCellProofs", Crowd([cells(0), malformed])
