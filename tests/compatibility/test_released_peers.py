"""This version beside the released one, with operands and results that need buffers."""

import sys

import pytest

import proofmill
from benchmarks.ptau import write_ptau
from tests.circuits import r1cs_of
from tests.processes import await_ready, free_address, output_of
from tests.released import released_environment
from tests.robustness.test_transfers import VALUES, round_trip
from tests.support import refused
from tests.tickets import transferred

pytestmark = pytest.mark.integration

CLIENT = """
import sys, numpy, proofmill
assert not hasattr(proofmill, "MutualTls")
values = numpy.arange(3 << 20, dtype=numpy.uint32)
with proofmill.Client(sys.argv[1]) as mill:
    print(numpy.array_equal(mill.field("babybear").add(values, 1).to_numpy().ravel(), values + 1))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return released_environment(tmp_path_factory.mktemp("released"))


def test_a_released_client_calls_this_service(processes, released):
    service = processes.proofmill("serve", metrics=(metrics := free_address()))
    assert output_of(sys.executable, "-c", CLIENT, service.address, env=released) == "True\n"
    assert transferred(metrics) == {("upload", "grpc"): VALUES.nbytes, ("download", "grpc"): VALUES.nbytes}


def test_this_client_calls_a_released_service(processes, released):
    round_trip(processes.client(processes.proofmill("serve", env=released)).field("babybear"))


def test_a_released_service_makes_no_key_of_its_own_in_place_of_one_from_a_ptau_file(processes, released, tmp_path):
    mill = processes.client(processes.proofmill("serve", env=released))
    write_ptau(mill, "bn254", 1, tmp_path / "pot.ptau")
    with refused("UNIMPLEMENTED", kind=proofmill.Error, saying="too old"):
        mill.groth16.setup(r1cs_of("bn254", 1, 0, []), tmp_path / "key", ptau=tmp_path / "pot.ptau")
    assert not (tmp_path / "key").exists()


@pytest.mark.parametrize("old", ["worker", "scheduler"])
def test_a_fleet_works_in_the_middle_of_an_upgrade(processes, released, old):
    worker = processes.proofmill("worker", free_address("127.0.0.2"), env=released if old == "worker" else ())
    scheduler = processes.proofmill(
        "scheduler", worker_addresses=worker.address, env=() if old == "worker" else released
    )
    await_ready(mill := processes.client(scheduler), 1)
    round_trip(mill.field("babybear"))
