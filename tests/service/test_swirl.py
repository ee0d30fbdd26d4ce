"""SWIRL's keys, jobs and requests: the forms that give one proof, and the faults that give none."""

import gzip
import json
import struct
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

import proofmill
from proofmill.formats.swirl import Job
from tests.reference.fields import MODULI
from tests.rpcs import upload_artifact
from tests.support import refused, totals
from tests.swirl_jobs import HEIGHT, lookup_job, traces_of

P = MODULI["babybear"]


def changed(path, value):
    """Returns the job with one of its members replaced or, for the value ..., removed."""
    job, (*outer, last) = lookup_job(), (int(step) if step.isdigit() else step for step in path.split("."))
    holder = reduce(lambda part, step: part[step], outer, job)
    if value is ...:
        del holder[last]
    else:
        holder[last] = value
    return job


def test_every_form_gives_one_proof(mill, tmp_path):
    text, proof = json.dumps(job := lookup_job()), mill.swirl.prove_job(job)
    (path := tmp_path / "job.json.gz").write_bytes(gzip.compress(text.encode()))
    assert {mill.swirl.prove_job(form) for form in (path, text.encode("utf-16"), text.encode("utf-8-sig"))} == {proof}

    key = mill.swirl.upload(job, name="lookup")
    assert key == mill.swirl.key("lookup") == proofmill.SwirlKey(key.id, 1, 3, 1, 2)
    counter, table = traces_of(mill, key, job)
    assert mill.swirl.cached(table.cached[0].id) == table.cached[0]
    squares = np.arange(HEIGHT, dtype=np.uint32).reshape(-1, 1) ** 2
    with mill.stark.commit_openvm([squares], l_skip=1, n_stack=3, log_blowup=1, k_whir=2) as tree:
        assert table.cached[0].root == tuple(tree.root)

    montgomery = replace(counter, common=(np.array(counter.common) * 2**32 % P).astype(np.uint32))
    assert mill.swirl.prove(key, [table, montgomery], encoding="montgomery") == proof
    before = totals(mill, "swirl.prove").count
    assert mill.swirl.prove_batch(key, [[counter, table]] * 3) == [proof] * 3
    assert totals(mill, "swirl.prove").count == before + 3


def test_a_key_without_traces_takes_its_sizes_from_its_nodes_or_states_them(mill):
    alone = changed("traces", ...)
    assert mill.swirl.upload(alone) == mill.swirl.upload(lookup_job())
    alone["airs"][1] |= {"widths": [1, 2], "public_value_count": 0}
    with refused("WITNESS_MISMATCH", index=1, saying="common trace is 8 x 1, where 8 x 2"):
        mill.swirl.prove(key := mill.swirl.upload(alone), traces_of(mill, key, lookup_job()))


@pytest.mark.parametrize(
    ("path", "value", "reason", "saying"),
    [
        ("params.k_whir", ..., "MALFORMED_FILE", "its params: 'k_whir' is missing"),
        ("params.l_skip", -1, "MALFORMED_FILE", "whole numbers"),
        ("params.l_skip", 7, "LIMIT_EXCEEDED", "l_skip is 7"),
        ("params.n_stack", 26, "LIMIT_EXCEEDED", "log_blowup is 28"),
        ("params.n_stack", 20, "VALUE_OUT_OF_RANGE", "WHIR's rounds is 2, and must be from 4"),
        ("params.k_whir", 0, "VALUE_OUT_OF_RANGE", "k_whir"),
        ("params.queries", [3, 0], "VALUE_OUT_OF_RANGE", r"queries\[1\]"),
        ("params.queries", [1, 1, 1], "LIMIT_EXCEEDED", "WHIR's rounds"),
        ("params.query_pow_bits", 25, "LIMIT_EXCEEDED", "query_pow_bits"),
        ("params.max_degree", 1, "MALFORMED_FILE", "constraint 0, whose degree"),
        ("vk_pre_hash", [0] * 7, "MALFORMED_FILE", "8 numbers"),
        ("vk_pre_hash", [P] * 8, "VALUE_OUT_OF_RANGE", "vk_pre_hash"),
        ("airs", [], "MALFORMED_FILE", "no AIR"),
        ("airs.0.need_rot", False, "MALFORMED_FILE", "node 1, whose column or rotation"),
        ("airs.0.nodes.3", ["const", P], "MALFORMED_FILE", "node 3, whose constant"),
        ("airs.0.nodes.3", ["const", "1); exit(0"], "MALFORMED_FILE", r"airs\[0\]: a list of whole numbers"),
        ("airs.0.nodes.3", ["div", 0, 1], "MALFORMED_FILE", "'div' is missing or unknown"),
        ("airs.0.nodes.3", ["add", 0], "MALFORMED_FILE", "needs 2 numbers"),
        ("airs.0.nodes.3", ["neg", 3], "MALFORMED_FILE", "not before it"),
        ("airs.0.nodes.4", ["public", 1], "MALFORMED_FILE", "whose public"),
        ("airs.0.nodes.2", ["main", 0, 2, 0], "MALFORMED_FILE", "a column that the AIR lacks"),
        ("airs.0.constraints", [14], "MALFORMED_FILE", "a node that it lacks"),
        ("airs.0.interactions.0.bus", P - 1, "MALFORMED_FILE", "a bus"),
        ("airs.1.preprocessed", [[0, 1, 2]], "WRONG_LENGTH", "preprocessed trace of AIR 1 has 3 rows"),
        ("airs.1.preprocessed", [[0, 1], [2]], "MALFORMED_FILE", r"airs\[1\]"),
        ("airs.2.widths", [1 << 18], "LIMIT_EXCEEDED", "columns"),
    ],
)
def test_a_bad_key(mill, path, value, reason, saying):
    with refused(reason, saying=saying):
        mill.swirl.upload(changed(path, value))
    assert mill.artifacts.list() == []


def test_a_name_never_reaches_the_program(mill):
    job = changed("airs.0.name", '*/ "\n#error %s {}')
    assert mill.swirl.prove_job(job) == mill.swirl.prove_job(lookup_job())


def test_damaged_bytes_and_a_program_that_is_too_long(mill):
    packed = Job(lookup_job()).packed_key()
    for content, reason in [
        (packed[:-1], "MALFORMED_FILE"),
        (packed + b"\0", "MALFORMED_FILE"),
        (packed[:36] + struct.pack("<I", 1 << 30), "LIMIT_EXCEEDED"),
    ]:
        with refused(reason):
            upload_artifact(mill, "swirl_key", {}, content)
    chain = [["main", 0, 0, 0], *(["neg", node] for node in range(1 << 16))]
    job = changed("airs.2.nodes", chain)
    job["airs"][2]["constraints"] = [1 << 16]
    with refused("LIMIT_EXCEEDED", saying="one expression of the key's AIR 2"):
        mill.swirl.upload(job)


def test_traces_that_do_not_fit_the_key(mill):
    counter, table = traces_of(mill, key := mill.swirl.upload(job := lookup_job()), job)
    other = mill.swirl.upload_cached(replace(key, log_blowup=2), [[0]] * HEIGHT)
    for traces, reason, index, saying in [
        ([table], "WITNESS_MISMATCH", None, "AIR 0 .* is required"),
        ([counter, counter], "WITNESS_MISMATCH", 1, "has a trace already"),
        ([replace(counter, air=3)], "WITNESS_MISMATCH", 0, "the key has 3"),
        ([replace(counter, public_values=[])], "WITNESS_MISMATCH", 0, "0 public values"),
        ([replace(counter, public_values=[P])], "VALUE_OUT_OF_RANGE", 0, "public value"),
        ([replace(counter, common=[[0, 0]] * 3)], "WRONG_LENGTH", None, "power of two up to 16"),
        ([replace(counter, common=[[0, 0], [1, P]])], "VALUE_OUT_OF_RANGE", 3, r"traces\[0\].common"),
        ([counter, replace(table, cached=[])], "WITNESS_MISMATCH", 1, "0 cached traces"),
        ([counter, replace(table, common=[[1]] * 4)], "WITNESS_MISMATCH", 1, "preprocessed trace is 8 x 1"),
        ([counter, replace(table, cached=[other])], "WITNESS_MISMATCH", 1, "other parameters"),
        ([counter, replace(table, cached=[replace(other, id=key.id)])], "TYPE_MISMATCH", None, "names a SWIRL key"),
        ([counter], "UNSATISFIED_WITNESS", None, "bus 7"),
    ]:
        with refused(reason, index=index, saying=saying):
            mill.swirl.prove(key, traces)


def test_a_proof_that_cannot_fit_says_what_it_needs(mill):
    job = lookup_job(n_stack=21, k_whir=4)
    job["airs"], job["traces"] = job["airs"][:1], job["traces"][:1]
    with refused("OUT_OF_MEMORY", kind=proofmill.ResourceExhausted, saying=r"needs [\d,]+ bytes of device memory"):
        mill.swirl.prove_job(job)
