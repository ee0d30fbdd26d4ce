"""SWIRL's proofs against those that OpenVM's own prover made."""

import pytest

import proofmill
from tests.support import refused
from tests.swirl_jobs import lookup_job

# Most of a vector's time goes into compiling its AIRs.
SMALL = ["fibonacci", "cached_short", "no_skip"]
LARGE = ["interactions", "preprocessed_cached", "missing_airs", "mixture", "noise", "app_params", "rv32im"]
MARKS = pytest.mark.integration, pytest.mark.slow_on("opencl", "cpu-scheduled")


def test_every_vector_is_listed(vectors):
    assert {path.stem for path in (vectors / "swirl").glob("*.proof")} == {*SMALL, *LARGE}


@pytest.mark.parametrize("name", [*SMALL, *(pytest.param(name, marks=MARKS) for name in LARGE)])
def test_vectors_byte_for_byte(mill, vectors, name):
    (job,) = (vectors / "swirl").glob(f"{name}.json*")
    assert mill.swirl.prove_job(job) == (vectors / "swirl" / f"{name}.proof").read_bytes()


@pytest.mark.parametrize(
    ("column", "rows", "saying"),
    [
        (0, [5, 3], r"AIR 0 \('Counter'\) breaks constraint 1 on row 2$"),
        (0, [0], "breaks constraint 0 on row 0$"),
        (1, [6], "on bus 7 is not what is received"),
    ],
)
def test_a_wrong_cell_is_named(mill, column, rows, saying):
    job = lookup_job()
    for row in rows:
        job["traces"][0]["common"][column][row] += 1
    with refused("UNSATISFIED_WITNESS", kind=proofmill.UnsatisfiedWitness, saying=saying):
        mill.swirl.prove_job(job)
