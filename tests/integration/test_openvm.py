"""The engine for OpenVM against a live service, which must be what makes each proof."""

import json
import re
from functools import cache

import pytest

from tests.conftest import ROOT
from tests.processes import output_of, program
from tests.support import start, totals

pytestmark = [pytest.mark.integration, pytest.mark.timeout(2400)]

MANIFEST = ROOT / "client/openvm/Cargo.toml"
TOKEN = "a-token-for-the-tests-of-openvm"
BACKENDS = ["cpu", pytest.param("opencl", marks=pytest.mark.slow), pytest.param("cuda", marks=pytest.mark.gpu)]

SMALL_PROGRAM = "--rounds", "250", "--log-height", "19", "--segment-mib", "1"
"""OpenVM may end a segment every thousand instructions, and with so little memory it does."""

WORK = {
    "fixtures::fibonacci": (1, 0),
    "fixtures::absent_air": (1, 0),
    "fixtures::interactions": (1, 0),
    "fixtures::cached": (1, 2),
    "fixtures::preprocessed": (1, 0),
    "fixtures::preprocessed_and_cached": (1, 2),
    "fixtures::mixture": (1, 2),
    "refusals::broken_constraint": (0, 0),
    "refusals::unbalanced_bus": (0, 0),
    "refusals::wrong_commitment": (0, 2),
    "refusals::verifier_is_heeded_unless_turned_off": (2, 0),
    "refusals::stepwise_proof": (0, 0),
    "segments::proofs_come_in_order": (5, 0),
    "segments::earliest_error_is_returned": (1, 0),
    "segments::cached_traces_are_committed_once": (2, 2),
    "segments::lost_key_is_stored_again": (2, 4),
    "segments::large_segment": (1, 0),
}
"""For each of Rust's tests, the proofs that the service must make, and the cached traces that it is asked to commit."""


@cache
def built(name, *selection):
    """Returns the path of an executable. Each selection here gives OpenVM the oracle's features, and so its build."""
    options = "--quiet", "--locked", "--message-format=json", "--manifest-path", MANIFEST
    messages = map(json.loads, output_of(program("cargo"), "build", *options, *selection).splitlines())
    return next(each["executable"] for each in messages if each.get("executable") and each["target"]["name"] == name)


def live_tests():
    return built("live", "--test", "live")


def example():
    return built("proofmill-openvm-rv32", "--workspace")


def work_of(mill):
    done = totals(mill, "swirl.prove"), totals(mill, "swirl.describe_trace")
    return [each.count - each.error_count for each in done]


def run(processes, service, *command):
    """Returns what a command prints, and the proofs and commitments that the service makes for it."""
    mill = processes.client(service, token=TOKEN)
    env = {"PROOFMILL_SERVER": service.address, "PROOFMILL_TOKEN": f"file:{processes.directory / 'tokens'}"}
    before, printed = work_of(mill), output_of(*command, env=env)
    return printed, tuple(now - then for now, then in zip(work_of(mill), before, strict=True))


def serve(processes, backend):
    start(backend).close()  # or skip
    (tokens := processes.directory / "tokens").write_text(TOKEN)
    return processes.proofmill("serve", backend=backend, tokens=f"file:{tokens}", workers=1)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_service_does_the_work_of_each_live_test(processes, backend):
    assert set(re.findall(r"(\S+): test", output_of(live_tests(), "--list"))) == set(WORK)
    service = serve(processes, backend)
    assert {name: run(processes, service, live_tests(), "--ignored", "--exact", name)[1] for name in WORK} == WORK


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_program_of_several_segments(processes, backend):
    printed, (proofs, commitments) = run(processes, serve(processes, backend), example(), *SMALL_PROGRAM)
    assert f"proved {proofs} segments" in printed
    assert "OpenVM accepts that the program revealed" in printed
    assert proofs > 1
    assert commitments == 1
