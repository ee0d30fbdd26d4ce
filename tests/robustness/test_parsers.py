"""The parsers behind the RPCs, with damaged input and under a memory cap. FUZZ_SEED and FUZZ_CASES work here too."""

import copy
import json
import os
import struct
from random import Random
from urllib.parse import quote

import pytest

import proofmill
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.swirl.program import program_of
from proofmill_server.operations.swirl.packed import read_key
from tests.circuits import DEMO
from tests.json_api import JsonApi
from tests.processes import free_address
from tests.robustness.mutation import Mutator
from tests.robustness.seeds import packed_artifacts
from tests.robustness.target import Target
from tests.rpcs import upload_artifact

pytestmark = pytest.mark.integration

CASES = int(os.environ.get("FUZZ_CASES", 100))
ODD_WORDS = [0, 1, 2, 3, 7, 64, 255, 1 << 16, 1 << 24, 2013265921, 1 << 31, (1 << 32) - 1]
ODD_VALUES = [None, True, -1, 0.5, 1e400, 1 << 300, "", "0x", "0x0", "-1", "9" * 5000, "\ud800", "../x", [], [[]], {}]


@pytest.fixture(scope="module")
def target():
    with Target("cpu", http=(address := free_address()), workers=1) as target, target.furnished():
        target.api = JsonApi(address)
        yield target


@pytest.fixture
def rng(request):
    return Random(f"{request.node.name} {os.environ.get('FUZZ_SEED', '')}")


def damaged(content, rng):
    """Mostly one aligned word is replaced, which keeps the rest in place and so gets further into a parser."""
    if rng.random() < 0.25:
        return Mutator(rng, []).garble(content)
    at = 4 * rng.randrange(min(len(content) // 4, rng.choice([16, 1 << 30])))
    return content[:at] + struct.pack("<I", rng.choice(ODD_WORDS)) + content[at + 4 :]


def altered(value, rng):
    """Returns a JSON value in which one part, at any depth, is replaced, removed or repeated."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    value, place = copy.copy(value), rng.choice([*value] if isinstance(value, dict) else range(len(value)))
    if (choice := rng.random()) < 0.15:
        del value[place]
    elif choice < 0.3 and isinstance(value, list):
        value += [value[place]] * rng.choice([1, 10])
    else:
        value[place] = altered(value[place], rng)
    return value


@pytest.mark.parametrize("name", ["packed-key", "plonk-key", "swirl-trace"])
def test_a_damaged_artifact_is_stored_or_refused(target, rng, name):
    (kind, params, content), refusals = packed_artifacts()[name], 0
    for _ in range(CASES):
        try:
            upload_artifact(target.mill, kind, params, damaged(content, rng))
        except (proofmill.InvalidInput, proofmill.ResourceExhausted):
            refusals += 1
    assert refusals > CASES // 4


def test_damaged_constraints_give_a_program_or_are_refused(rng):
    """It stops short of the compiler, which would take seconds for each."""
    content, programs = packed_artifacts()["swirl-key"][2], set()
    for _ in range(20 * CASES):
        try:
            (key := read_key(memoryview(damaged(content, rng)))).require_valid()
            programs.add(program_of(key.airs))
        except (proofmill.InvalidInput, InvalidInput):
            continue
    assert len(programs) > 5


def requests(api):
    """Returns a sound body for each route that reads JSON."""
    inputs = json.loads((DEMO / "input.json").read_text())
    proved = api("POST keys/key:fullProve?circuit=circuit", inputs).ok
    point, zero = "0xc0" + "00" * 47, "0x" + "00" * 32
    opening = {"commitments": [point], "proofs": [point]}
    return {
        "keys/key:fullProve?circuit=circuit": inputs,
        "keys/key:batchFullProve?circuit=circuit": inputs,
        "circuits/circuit:calculateWitness": inputs,
        "keys/key:verify": proved,
        "proofs:verify": proved | {"verificationKey": api("GET keys/key/verificationKey").ok},
        "setups/blob-setup:verifyProof": opening | {"points": [zero], "values": [zero]},
        "setups/blob-setup:verifyCellProofs": opening | {"indices": [5], "cells": ["0x" + "00" * 2048]},
    }


def test_altered_bodies_are_answered_or_refused(target, rng):
    for route, sound in requests(target.api).items():
        assert target.api(f"POST {route}", sound).status == 200
        for number in range(CASES):
            body = json.dumps(altered(sound, rng)).encode()
            answer = target.api(f"POST {route}", body if number % 6 else Mutator(rng, []).garble(body))
            assert answer.status in (200, 400), (route, body[:2000], answer.body)
            assert b'"INTERNAL"' not in answer.body, (route, body[:2000])


def test_odd_paths_queries_and_headers_are_answered_or_refused(target, rng):
    texts = [quote(str(value), safe="", errors="surrogatepass") for value in ODD_VALUES] + ["%", "%00", "%ff", "a=b&c"]
    routes = "GET artifacts/{}", "GET artifacts?pageToken={}", "GET jobs?filter={}", "GET jobs?pageSize={}"
    routes += "POST jobs/{}:cancel", "POST keys/{}:verify", "POST keys/key:fullProve?circuit={}", "GET /{}"
    for _ in range(4 * CASES):
        header = rng.choice(["Prefer", "Idempotency_Key", "X_Server_Timeout", "X_Request_Id", "Origin", "Host", "Te"])
        route, headers = rng.choice(routes).format(rng.choice(texts)), {header: rng.choice(texts)}
        answer = target.api(route, b"{}" if route.startswith("POST") else None, **headers)
        assert answer.status in (200, 400, 403, 404, 405, 504), (route, headers, answer.body)
