"""Sound requests for every RPC, and the things on a service that they name."""

from contextlib import ExitStack, contextmanager
from functools import cache
from random import Random

import numpy as np

from proofmill.formats.swirl import STACKING, Job, packed_trace
from proofmill.v1 import data_pb2
from proofmill.wire.ids import ArtifactHash
from proofmill_server.cli.workloads import blob_setup_text
from tests.blobs import INFINITY
from tests.circuits import DEMO, r1cs_of, sections_of
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.reference.packed_groth16 import PackedGroth16
from tests.reference.plonk import Plonk
from tests.rpcs import PlonkRounds, upload_artifact
from tests.swirl_jobs import lookup_job

FR, G1, HASH = "bn254.fr", "bn254.g1", "babybear-poseidon2-16"
OPENVM = {"l_skip": 1, "n_stack": 3, "log_blowup": 1, "k_whir": 1}

# Each stands for a handle, and is as long as one, so that a serialised request can be sent to any service.
VECTOR, WORDS, POINTS, BUFFER, TREE, PROGRAM, EMPTY = (
    name.ljust(37, "@") for name in ("vector", "words", "points", "buffer", "tree", "program", "empty")
)
JOB = "job".ljust(37, "@")
HANDLES = VECTOR, WORDS, POINTS, BUFFER, TREE, PROGRAM
PROOFS = {name: name.ljust(37, "@") for name in PlonkRounds.NAMES}
"""Each stands for a new PLONK proof that is due for that round."""
ARTIFACTS = "bases", "key", "circuit", "setup", "blob-setup", "packed-key", "plonk-key", "swirl-key", "swirl-trace"

_TAU = 5
_WITNESS = sections_of((DEMO / "factors.wtns").read_bytes())[2]
_CELLS = np.arange(32, dtype="<u4")
_BLOB = bytes(31) + b"\7" + bytes(32 * 4095)


def _elements(*numbers):
    return b"".join(number.to_bytes(32, "little") for number in numbers)


@cache
def _powers(group, count, encoding="le"):
    curve = CURVES[group]
    return encode_points(curve, [curve.mul(_TAU**i, curve.generator) for i in range(count)], encoding)


def _ptau_for_two_rows():
    """A setup checks each point, but not that they belong together."""
    counts = dict.fromkeys(["after_tau_g1", "alpha_g1", "beta_g1", "beta_g2"], 1) | {"tau_g1": 3, "lagrange_g2": 2}
    counts |= {f"{kind}lagrange_g1": 2 for kind in ("", "alpha_", "beta_", "odd_")}
    return {name: {"data": _powers(f"bn254.{name[-2:]}", count, "montgomery")} for name, count in counts.items()}


@cache
def _circuits():
    return PackedGroth16("bn254", 1, Random(0), public=0, committed=(1,)), Plonk("bn254", 2, Random(0), commitments=1)


@cache
def packed_artifacts():
    """By name, the kind, the parameters and the bytes of each artifact that a client packs."""
    (groth16, plonk), job = _circuits(), Job(lookup_job())
    _, (_, _, (squares,), _) = job.traces()
    return {
        "packed-key": ("groth16_packed_key", groth16.params, groth16.packed()),
        "plonk-key": ("plonk_key", plonk.params, plonk.packed()),
        "swirl-key": ("swirl_key", {}, job.packed_key()),
        "swirl-trace": ("swirl_trace", {}, packed_trace([lookup_job()["params"][name] for name in STACKING], squares)),
    }


@cache
def packed_ids():
    """The ids of those, which take too long to store for each test."""
    return {
        ArtifactHash(" ".join([kind, *params.values()])).update(memoryview(content)).id
        for kind, params, content in packed_artifacts().values()
    }


def proof_due_for(mill, name):
    """Returns the handle of a new PLONK proof whose next round has this name."""
    rounds = PlonkRounds(mill, _circuits()[1], "plonk-key")
    for earlier in PlonkRounds.NAMES[: PlonkRounds.NAMES.index(name)]:
        rounds.run(earlier)
    return rounds.handle


def store_artifacts(mill):
    stored = {name for artifact in mill.artifacts.list() for name in artifact.names}
    for name, packed in packed_artifacts().items():
        if name not in stored:
            upload_artifact(mill, *packed, name)
    mill.group(G1).upload(_powers(G1, 8), name="bases", replace_name=True)
    mill.groth16.upload(DEMO / "factors.zkey", name="key", replace_name=True)
    mill.circom.upload(DEMO / "factors.wasm", name="circuit", replace_name=True)
    mill.kzg.upload_points("bn254", _powers(G1, 8), _powers("bn254.g2", 2), name="setup", replace_name=True)
    if "blob-setup" not in stored:
        mill.kzg.upload(blob_setup_text(mill, _TAU), name="blob-setup", replace_name=True)


@contextmanager
def holding(mill, data):
    """Yields each stand-in's handle. `data` is the Data service's stub."""
    with ExitStack() as stack:
        kept = {
            VECTOR: mill.field(FR).upload(range(8)),
            WORDS: mill.field("babybear").upload(_CELLS),
            POINTS: mill.group(G1).convert(_powers(G1, 8), keep=True),
            TREE: mill.stark.commit_plonky3([_CELLS.reshape(8, 4), _CELLS.reshape(2, 16)], hash=HASH, log_blowup=1),
            PROGRAM: mill.stark.commit_program([[1, 2], None, [3]], **OPENVM),
        }
        handles = {name: stack.enter_context(held).handle for name, held in kept.items()}
        handles |= {name: data.Allocate(data_pb2.AllocateRequest(size_bytes=256)).handle for name in (BUFFER, EMPTY)}
        stack.callback(data.Release, data_pb2.ReleaseRequest(handles=handles.values()))
        data.Write(iter([data_pb2.WriteRequest(handle=handles[BUFFER], data=_elements(*range(8)), last=True)]))
        job = mill.jobs.wait(mill.jobs.submit(mill.groth16.prove_batch, mill.groth16.key("key"), []))
        yield handles | {JOB: job.name}


def seeds():
    """By method, as the fields of requests."""
    inline = {"data": _elements(*range(8))}
    buffer = {"buffer": {"handle": BUFFER}}
    vector = {"vector": {"handle": VECTOR}}
    one, earlier, keep = {"data": _elements(3)}, {"result_of": 0}, {"keep": {"lease": {"seconds": 60}}}
    g1, g2 = _powers(G1, 8), _powers("bn254.g2", 2)
    all_bases = {"data": g1}, {"artifact": {"handle": "bases"}}, {"vector": {"handle": POINTS, "length": 8}}
    pairs = {"curve": "bn254", "g1": {"data": g1[:128]}, "g2": {"data": g2}}
    proof = {"a": g1[:64], "b": g2[:128], "c": g1[64:128], "public_signals": _elements(3)}
    key = {"curve": "bn254", "alpha": g1[:64], "ic": g1[:128], **dict.fromkeys(["beta", "gamma", "delta"], g2[:128])}
    blobs = {"setup": "blob-setup", "blobs": {"data": _BLOB}}
    of_zero = {"setup": "blob-setup", "commitments": INFINITY, "proofs": INFINITY}
    cells = {"data": _CELLS.tobytes()}
    matrix = {"shape": {"height": 8, "width": 4}, "values": cells}
    columns = {"shape": {"height": 2, "width": 16}, "values": {"vector": {"handle": WORDS}}, "column_major": True}
    schemes = [{"hash": HASH, **kind} for kind in ({}, {"openvm": OPENVM}, {"plonky3": {"log_blowup": 1}})]
    inputs = {"data": (DEMO / "input.json").read_bytes()}
    full_prove = {"key": "key", "circuit": "circuit", "inputs": [inputs]}
    groth16, plonk = _circuits()
    committed_witness = {
        "values": {"data": groth16.scalars(groth16.witness)},
        "commitment_sum": groth16.points(groth16.g1, map(groth16.commitment, groth16.committed), "le"),
    }
    committed_column = {"values": {"vector": {"handle": VECTOR, "length": 2}}, "commitment": g1[:64]}
    challenges = ["beta", "gamma"], ["alpha"], ["zeta"], ["v"]
    air_traces = [
        {
            "air": air,
            "common": {
                "shape": {"height": len(common), "width": common.shape[1]},
                "values": {"data": common.tobytes()},
            },
            "cached": [{"artifact": {"handle": "swirl-trace"}} for _ in cached],
            "public_values": np.array(public_values, "<u4").tobytes(),
        }
        for air, common, cached, public_values in Job(lookup_job()).traces()
    ]
    steps = [
        {"mul": {"a": inline, "b": vector}, "output": keep},
        {"dot": {"a": earlier, "b": buffer}},
        {"pow": {"values": earlier, "exponent": b"\5"}},
        {"inverse": {"values": inline}},
        {"running_product": {"values": buffer}},
        {"linear_combination": {"coefficients": {"data": _elements(2, 3)}, "vectors": [vector, one]}},
        {"evaluate": {"coefficients": vector, "point": one}},
        {"slice": {"values": vector, "offset": 1, "length": 4}},
        {"pad": {"values": inline, "length": 16}},
        {"rotate": {"values": earlier, "shift": -1}},
        {"ntt": {"values": inline, "shape": {"columns": 2, "coset": b"\3"}, "inverse": True}},
        {"extend": {"values": vector, "shape": {"bit_reversed_output": True}, "log_blowup": 1}},
    ]
    return {
        "Data/Allocate": [{"size_bytes": 64, "lease": {"seconds": 60}, "used_with": [VECTOR, "bases"]}],
        "Data/Write": [{"handle": EMPTY, "offset": 8, "data": b"abc", "last": True}],
        "Data/Read": [{"buffer": {"handle": BUFFER, "offset": 1, "length": 40}}],
        "Data/Renew": [{"handles": [VECTOR, TREE], "lease": {"seconds": 600}}],
        "Data/Release": [{"handles": [EMPTY]}],
        "Data/GetLocalAddress": [{}],
        "Data/Share": [{"size_bytes": 64}],
        "Data/Convert": [
            {"field": FR, "values": buffer, "output": keep},
            *({"group": G1, "values": bases, "output": {"encoding": "ENCODING_BE"}} for bases in all_bases),
        ],
        "Data/UploadBases": [{"group": G1, "points": bases, "name": "more"} for bases in all_bases],
        "Data/GetArtifact": [{"artifact": "key"}],
        "Data/ListArtifacts": [{"page_size": 2}],
        "Data/NameArtifact": [{"artifact": "bases", "name": "also"}],
        "Data/LoadArtifact": [{"artifact": "setup"}],
        "Data/DeleteArtifact": [{"artifact": "bases"}],
        "FieldOps/Compute": [
            *({"field": FR, "operations": [steps[0], step]} for step in steps[1:]),
            {"field": "babybear", "operations": [{"ntt": {"values": cells}}, {"sum": {"values": earlier}}]},
        ],
        "Msm/Multiply": [
            {"group": G1, "bases": bases, "scalars": {"values": scalars}}
            for bases, scalars in zip(all_bases, (vector, buffer, inline), strict=True)
        ],
        "Msm/BatchMultiply": [
            {"group": G1, "bases": bases, "items": [{"values": vector}, {"values": one, "width_bytes": 8}]}
            for bases in all_bases
        ],
        "Msm/SumPoints": [{"group": G1, "points": points} for points in all_bases],
        "Msm/MultiplyFixedBase": [{"group": G1, "base": {"data": g1[:64]}, "scalars": {"values": buffer}}],
        "Pairing/MultiplyPairings": [{"pairs": pairs}],
        "Pairing/CheckPairings": [{"pairs": pairs, "item_sizes": [1, 0, 1]}],
        "Data/UploadArtifact": [
            {"kind": "bases", "params": {"group": G1, "encoding": "le", "check": "curve"}, "data": g1, "last": True},
            {"kind": "groth16_key", "data": (DEMO / "factors.zkey").read_bytes(), "last": True, "name": "key"},
            {"kind": "circom_circuit", "data": (DEMO / "factors.wasm").read_bytes(), "last": True},
            *(
                {"kind": kind, "params": params, "data": content, "last": True}
                for kind, params, content in packed_artifacts().values()
            ),
        ],
        "Data/StoreArtifact": [
            {
                "kind": "bases",
                "params": {"group": G1, "encoding": "le", "check": "curve"},
                "content": {"data": _powers(G1, 4)},
            },
            {"kind": "groth16_key", "content": {"data": (DEMO / "factors.zkey").read_bytes()}, "name": "key"},
        ],
        "Circom/CalculateWitness": [{"circuit": "circuit", "inputs": inputs}],
        "Circom/FullProve": [full_prove],
        "Jobs/SubmitJob": [
            {"full_prove": full_prove, "single_item": True},
            {"verify": {"key": "key", "proofs": [proof]}, "idempotency_key": "once"},
        ],
        "Jobs/GetJob": [{"name": JOB}],
        "Jobs/WaitJob": [{"name": JOB, "timeout": {"seconds": 1}}],
        "Jobs/ListJobs": [{"filter": "done = true", "page_size": 2}],
        "Jobs/CancelJob": [{"name": JOB}],
        "Jobs/DeleteJob": [{"name": JOB}],
        "Groth16/UploadKey": [{"data": (DEMO / "factors.zkey").read_bytes(), "last": True, "name": "key"}],
        "Groth16/GetVerifyingKey": [{"key": "key"}],
        "Groth16/CommitSignals": [{"key": "packed-key", "values": one}],
        "Groth16/Prove": [
            *(
                {"key": "key", "witnesses": [{"values": {"data": _WITNESS}, **marks}]}
                for marks in ({}, {"small_values": {"data": b"\xff" * (len(_WITNESS) // 32)}})
            ),
            {"key": "packed-key", "witnesses": [committed_witness]},
        ],
        "Groth16/Verify": [{"key": "key", "proofs": [proof]}, {"verifying_key": key, "proofs": [proof]}],
        "Groth16/Setup": [{"r1cs": {"data": (DEMO / "factors.r1cs").read_bytes()}}],
        "Groth16/SetupFromPtau": [
            {"r1cs": {"data": r1cs_of("bn254", 3, 0, [[[(1, 1)], [(1, 7)], [(2, 1)]]])}, "ptau": _ptau_for_two_rows()}
        ],
        "Plonk/DescribeKey": [{"key": "plonk-key"}],
        "Plonk/CommitColumn": [{"key": "plonk-key", "column": plonk.sparse_column({1: 7})}],
        "Plonk/CommitWires": [{"key": "plonk-key", **plonk.wire_operands(), "committed": [committed_column]}],
        **{
            f"Plonk/{name}": [{"key": "plonk-key", "proof": proof, **dict.fromkeys(fields, _elements(3))}]
            for (name, proof), fields in zip(PROOFS.items(), challenges, strict=True)
        },
        "Kzg/UploadSetup": [{"content": {"data": g2 + g1}, "points": {"curve": "bn254"}}],
        "Kzg/CommitPolynomials": [
            {"setup": "setup", "polynomials": [inline, vector, one], **form} for form in ({}, {"evaluations": {}})
        ],
        "Kzg/OpenPolynomials": [{"setup": "setup", "queries": [{"polynomial": buffer, "point": _elements(9)}]}],
        "Kzg/VerifyOpenings": [
            {
                "setup": "setup",
                "claims": [
                    {
                        "commitment": g1[64:128],
                        "opening": {"point": one["data"], "value": one["data"], "proof": g1[:64]},
                    }
                ],
            }
        ],
        "Eip4844/BlobToCommitment": [blobs],
        "Eip4844/ComputeProof": [{**blobs, "points": bytes(32)}],
        "Eip4844/ComputeBlobProof": [{**blobs, "commitments": INFINITY}],
        "Eip4844/VerifyBlobProof": [{**blobs, "commitments": INFINITY, "proofs": INFINITY}],
        "Eip4844/VerifyProof": [{**of_zero, "points": _BLOB[:32], "values": bytes(32)}],
        "Eip7594/ProveBlobs": [blobs],
        "Eip7594/ComputeCells": [blobs],
        "Eip7594/ComputeCellsAndProofs": [blobs],
        "Eip7594/RecoverCellsAndProofs": [{"setup": "blob-setup", "indices": range(64), "cells": {"data": _BLOB}}],
        "Eip7594/VerifyCellProofs": [{**of_zero, "indices": [77], "cells": {"data": bytes(2048)}}],
        "Stark/Permute": [{"hash": HASH, "states": cells}],
        "Stark/HashRows": [{"hash": HASH, "matrix": matrix}, {"hash": HASH, "matrix": columns}],
        "Stark/Commit": [{"scheme": scheme, "matrices": [matrix, columns]} for scheme in schemes],
        "Stark/EstimateCommit": [{"scheme": scheme, "shapes": [matrix["shape"]]} for scheme in schemes],
        "Stark/CommitProgram": [{"scheme": schemes[1], "pc_base": 4, "slots": cells}],
        "Stark/PadFrequencies": [{"tree": PROGRAM, "counts": {"data": bytes(8)}}],
        "Stark/OpenTree": [{"tree": tree, "indices": [0, 3]} for tree in (TREE, PROGRAM)],
        "Stark/ReadMatrix": [
            {"tree": TREE, "kind": "MATRIX_KIND_CODEWORD", "index": 1, "first_column": 1, "columns": 2},
            {"tree": PROGRAM, "kind": "MATRIX_KIND_STACK"},
        ],
        "Swirl/DescribeSwirlKey": [{"key": "swirl-key"}],
        "Swirl/DescribeCachedTrace": [{"trace": "swirl-trace"}],
        "Swirl/ProveSegment": [{"key": "swirl-key", "traces": air_traces}],
        "Devices/ListDevices": [{}],
        "Devices/GetStatus": [{}],
        "Cluster/Report": [{}],
        "Cluster/Describe": [{"handle": VECTOR}],
        "Cluster/Consume": [{"handles": [BUFFER]}],
        "Cluster/Forget": [{"artifact_id": "sha256:" + "0" * 64}],
        "Cluster/Collect": [{}],
    }
