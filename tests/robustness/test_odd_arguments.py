"""Each argument of the client's methods, replaced in turn by values that make no sense there."""

import inspect
import typing
from pathlib import Path

import numpy as np
import pytest

import proofmill
from benchmarks.ptau import write_ptau
from proofmill_server.cli.workloads import blob_setup_text
from tests.blobs import INFINITY
from tests.circuits import DEMO, r1cs_of
from tests.robustness.seeds import FR, G1, HASH, OPENVM
from tests.swirl_jobs import lookup_job, traces_of

ODD = [None, -1, 2**80, 1.5, "text", "\udc80", "\0", b"bytes", ["text"], [[None]], [-1], object()]
BLOB, CELL, ELEMENT = bytes(131_072), bytes(2048), bytes(32)


def setup_points(mill, curve, length):
    """The points in G1 and G2 of a setup whose tau is 3."""
    g1, g2 = mill.group(f"{curve}.g1"), mill.group(f"{curve}.g2")
    powers = [pow(3, i, g1.order) for i in range(length)]
    return g1.fixed_base(g1.generator, powers), g2.fixed_base(g2.generator, powers[:2])


def sound_calls(mill):
    """Each is a function, its positional arguments and, perhaps, its keywords."""
    field, group, pairing = mill.field(FR), mill.group(G1), mill.pairing("bn254")
    g1, g2, cells = [group.generator], [mill.group("bn254.g2").generator], np.ones((4, 4), np.uint32)
    vector, bases, key = field.upload([1, 2]), group.upload(g1), mill.groth16.upload(DEMO / "factors.zkey")
    powers = [part.to_xy() for part in setup_points(mill, "bn254", 2)]
    proof, setup = mill.groth16.prove(key, DEMO / "factors.wtns"), mill.kzg.upload_points("bn254", *powers)
    opening, tree = mill.kzg.open(setup, [1, 2], 3), mill.stark.merkle_tree([cells], hash=HASH)
    program, batch = mill.stark.commit_program([[1]], **OPENVM), field.batch()
    blob_setup = mill.kzg.upload(blob_setup_text(mill, 3))
    write_ptau(mill, "bn254", 1, ptau := Path("odd.ptau"))
    plonky3, evaluations = {"hash": HASH, "log_blowup": 1}, {"evaluations": True}
    circuit, inputs = mill.circom.upload(DEMO / "factors.wasm"), {"factors": [3, 5]}
    job = mill.jobs.submit(mill.groth16.verify, key, proof)
    swirl_key = mill.swirl.upload(swirl_job := lookup_job())
    counter, table = traces_of(mill, swirl_key, swirl_job)
    return [
        (proofmill.Client, [mill.address]),
        (mill.field, [FR]),
        (mill.group, [G1]),
        (mill.pairing, ["bn254"]),
        (mill.shared_array, [4, np.uint8]),
        (mill.is_shared, [cells]),
        (mill.devices, []),
        (mill.status, []),
        (field.upload, [[1]]),
        (field.convert, [[1]]),
        (field.add, [1, 2], {"keep": True}),
        (field.pow, [1, 2]),
        (field.linear_combination, [[1], [[2]]]),
        (field.slice, [[1, 2], 0, 1]),
        (field.pad, [[1], 2]),
        (field.rotate, [[1], 1]),
        (field.ntt, [[1, 2]]),
        (field.extend, [[1, 2], 1]),
        (batch.run, [batch.neg(1)]),
        (vector.download, ["le"]),
        (vector.to_bytes, ["le"]),
        (vector.to_numpy, ["le"]),
        (vector.renew, [600]),
        (group.upload, [g1]),
        (group.bases, [bases.id]),
        (group.msm, [bases, [1]]),
        (group.msm_batch, [g1, [[1]]]),
        (group.sum, [g1]),
        (group.fixed_base, [g1[0], [1]]),
        (group.convert, [g1]),
        (group.sum(g1).to_bytes, ["le"]),
        (pairing.check, [g1, g2]),
        (pairing.check_batch, [g1, g2, 1]),
        (mill.artifacts.list, []),
        (mill.artifacts.get, [bases]),
        (mill.artifacts.name, [bases, "bases"]),
        (mill.artifacts.load, [bases]),
        (mill.groth16.upload, [DEMO / "factors.zkey"]),
        (mill.groth16.key, [key.id]),
        (mill.groth16.verifying_key, [key]),
        (mill.groth16.prove, [key, DEMO / "factors.wtns"]),
        (mill.groth16.prove_batch, [key, []]),
        (mill.circom.upload, [DEMO / "factors.wasm"]),
        (mill.circom.circuit, [circuit.id]),
        (mill.circom.witness, [circuit, inputs]),
        (lambda value: mill.circom.witness(circuit, {"factors": [3, value]}), [5]),
        (mill.groth16.full_prove, [key, circuit, inputs]),
        (mill.groth16.full_prove_batch, [key, circuit, []]),
        (mill.jobs.submit, [mill.groth16.prove_batch, key, []]),
        *((method, [job]) for method in (mill.jobs.result, mill.jobs.wait, mill.jobs.get, mill.jobs.cancel)),
        (mill.jobs.list, []),
        (mill.jobs.delete, [job]),
        (mill.groth16.verify, [key, proof]),
        (mill.groth16.verify_batch, [key, [proof]]),
        (mill.groth16.setup, [DEMO / "factors.r1cs", "made.zkey"]),
        (mill.groth16.setup, [r1cs_of("bn254", 1, 0, []), "made.zkey"], {"ptau": ptau}),
        (proofmill.Proof.from_json, [proof.to_json(), proof.public_json()]),
        (proofmill.VerifyingKey.from_json, [mill.groth16.verifying_key(key).to_json()]),
        (mill.kzg.upload_points, ["bn254", *powers]),
        (mill.kzg.setup, [setup.id]),
        (mill.kzg.commit, [setup, [1, 2]], evaluations),
        (mill.kzg.commit_batch, [setup, [[1]]]),
        (mill.kzg.open, [setup, [1, 2], 3]),
        (mill.kzg.open_batch, [setup, [([1], 3)]]),
        (mill.kzg.verify, [setup, None, opening]),
        (mill.kzg.verify_batch, [setup, [(None, opening)]]),
        (mill.eip4844.blob_to_commitment_batch, [blob_setup, []]),
        (mill.eip4844.compute_proof_batch, [blob_setup, [], []]),
        (mill.eip4844.verify_blob_proof, [blob_setup, BLOB, INFINITY, INFINITY]),
        (mill.eip4844.verify_proof, [blob_setup, INFINITY, ELEMENT, ELEMENT, INFINITY]),
        (mill.eip4844.verify_proof_batch, [blob_setup, [], [], [], []]),
        (mill.eip7594.prove_blobs, [blob_setup, []]),
        (mill.eip7594.compute_cells, [blob_setup, BLOB]),
        (mill.eip7594.compute_cells_batch, [blob_setup, []]),
        (mill.eip7594.compute_cells_and_proofs, [blob_setup, BLOB]),
        (mill.eip7594.compute_cells_and_proofs_batch, [blob_setup, []]),
        (mill.eip7594.recover_cells_and_proofs, [blob_setup, range(64), [CELL] * 64]),
        (mill.eip7594.recover_cells_and_proofs_batch, [blob_setup, range(64), []]),
        (mill.eip7594.verify_cell_proof_batch, [blob_setup, [INFINITY], [0], [CELL], [INFINITY]]),
        (mill.stark.permute, [cells], {"hash": HASH}),
        (mill.stark.hash_rows, [cells], {"hash": HASH}),
        (mill.stark.merkle_tree, [[cells]], {"hash": HASH}),
        (mill.stark.commit_plonky3, [[cells]], plonky3),
        (mill.stark.commit_openvm, [[cells]], OPENVM),
        (mill.stark.commit_program, [[[1]]], OPENVM),
        (mill.stark.estimate_openvm, [[(4, 4)]], OPENVM),
        (mill.stark.estimate_plonky3, [[(4, 4)]], plonky3),
        (mill.swirl.upload, [swirl_job]),
        (mill.swirl.key, [swirl_key.id]),
        (mill.swirl.upload_cached, [swirl_key, [[1]]]),
        (mill.swirl.cached, [table.cached[0].id]),
        (mill.swirl.prove, [swirl_key, [counter, table]]),
        (lambda *parts: mill.swirl.prove(swirl_key, [counter, proofmill.AirTrace(*parts)]), [*vars(table).values()]),
        (mill.swirl.prove_batch, [swirl_key, []]),
        (mill.swirl.prove_job, [swirl_job]),
        (tree.open, [[0]]),
        (tree.download, ["trace", 0]),
        (program.frequencies, [[1]]),
        (lambda width: mill.stark.hash_rows(proofmill.Matrix([1], width), hash=HASH), [1]),
    ]


def keywords_of(function):
    """Except flags, for which anything but a bool is a misuse of Python."""
    for parameter in inspect.signature(function).parameters.values():
        kinds = {parameter.name: parameter.annotation}
        if parameter.kind is parameter.VAR_KEYWORD:
            kinds = typing.get_type_hints(*typing.get_args(parameter.annotation))
        elif parameter.kind is not parameter.KEYWORD_ONLY:
            continue
        yield from (name for name, kind in kinds.items() if kind is not bool)


def spoilt(function, arguments, keywords):
    """Yields what was changed, and the arguments with that change."""
    for value in ODD:
        for position in range(len(arguments)):
            yield f"{position}: {value!a}", [*arguments[:position], value, *arguments[position + 1 :]], keywords
        for name in keywords_of(function):
            yield f"{name}={value!a}", arguments, keywords | {name: value}


@pytest.mark.integration
def test_every_failure_is_the_clients_own_error_and_blames_the_caller():
    others = []
    with proofmill.local("cpu") as mill:
        for function, arguments, *rest in sound_calls(mill):
            function(*arguments, **(keywords := dict(*rest)))
            for change, odd_arguments, odd_keywords in spoilt(function, arguments, keywords):
                try:
                    function(*odd_arguments, **odd_keywords)
                except (proofmill.InvalidInput, proofmill.NotFound, proofmill.ResourceExhausted):
                    pass
                except Exception as error:
                    others.append(f"{function.__qualname__}({change}): {error!a:.90}")
    assert not others, "\n".join(others)
