"""Seeded commitments, and what OpenVM and Plonky3 make of them.

`python -m tests.stark_cases` runs tests/stark_oracle, and writes a summary of each answer to its expected.json.
"""

import hashlib
import json
from random import Random

import numpy as np

from tests.conftest import ROOT
from tests.processes import output_of, program

ORACLE = ROOT / "tests/stark_oracle"
MODULI = {"babybear": 2**31 - 2**27 + 1, "koalabear": 2**31 - 2**24 + 1}
HASHES = [f"{field}-poseidon2-{width}" for field in MODULI for width in (16, 24)]
OPENVM_PARAMETERS = "l_skip", "n_stack", "log_blowup", "k_whir"


def _case(name, scheme, hash_, parameters, shapes=(), slots=0, holes=0):
    rng, p = Random(name), MODULI[hash_.partition("-")[0]]

    def element():
        return rng.choice([0, 1, p - 1, *[rng.randrange(p)] * 9])

    instructions = [[rng.randrange(4096), *(element() for _ in range(7))] for _ in range(slots - holes)] + [
        None
    ] * holes
    rng.shuffle(instructions)
    is_stacked = len(parameters) == len(OPENVM_PARAMETERS)
    depth = sum(parameters[:3]) - parameters[3] if is_stacked else max(shapes)[0].bit_length() - 1 + sum(parameters)
    return name, {
        "scheme": scheme,
        "hash": hash_,
        "parameters": parameters,
        "matrices": [[[element() for _ in range(width)] for _ in range(height)] for height, width in shapes],
        "shifts": [rng.choice([1, rng.randrange(1, p)]) for _ in shapes],
        "pc_base": 4 * rng.randrange(1 << 27),
        "slots": instructions,
        "indices": [0, 2**depth - 1, *(rng.randrange(2**depth) for _ in range(3))],
        "openings": [],
    }


def _cases():
    for seed in range(16):
        rng = Random(seed)
        l_skip, n_stack, log_blowup = rng.randrange(7), rng.randrange(5), rng.randrange(4)
        shapes = [(1 << rng.randint(0, l_skip + n_stack), rng.randint(1, 20)) for _ in range(rng.randint(1, 5))]
        parameters = [l_skip, n_stack, log_blowup, rng.randint(0, l_skip + n_stack + log_blowup)]
        yield _case(f"openvm {seed}", "openvm", HASHES[0], parameters, sorted(shapes, reverse=True))
        shapes = [(1 << rng.randrange(8), rng.randint(1, 40)) for _ in range(rng.randint(1, 6))]
        yield _case(f"plonky3 {seed}", "plonky3", HASHES[seed % 4], [seed // 4], shapes)
        if seed < len(HASHES):
            yield _case(f"merkle {seed}", "merkle", HASHES[seed], [], shapes)
    yield _case("openvm tall", "openvm", HASHES[0], [4, 10, 1, 4], [(1 << 14, 1), (1 << 12, 5), (4, 3)])
    yield _case("openvm long chunks", "openvm", HASHES[0], [11, 1, 0, 2], [(1 << 12, 1), (64, 1)])
    yield _case("openvm one cell", "openvm", HASHES[0], [0, 0, 0, 0], [(1, 1)])
    yield _case("plonky3 tall", "plonky3", HASHES[2], [2], [(1 << 13, 2), (1, 3), (1 << 13, 1)])
    for slots, holes in (0, 0), (3, 3), (6, 0), (16, 0), (23, 7), (50, 13):
        yield _case(f"program of {slots} with {holes} holes", "program", HASHES[0], [2, 5, 1, 3], (), slots, holes)


CASES = dict(_cases())


def commit(mill, case, **options):
    matrices = [np.array(matrix, np.uint32) for matrix in case["matrices"]]
    named = dict(zip(OPENVM_PARAMETERS, case["parameters"], strict=False))
    match case["scheme"]:
        case "openvm":
            return mill.stark.commit_openvm(matrices, **named, **options)
        case "program":
            return mill.stark.commit_program(case["slots"], pc_base=case["pc_base"], **named, **options)
        case "plonky3":
            given = {"log_blowup": case["parameters"][0], "shifts": case["shifts"]}
            return mill.stark.commit_plonky3(matrices, hash=case["hash"], **given, **options)
    return mill.stark.merkle_tree(matrices, hash=case["hash"], **options)


def our_answer(tree, case):
    opened = tree.open(case["indices"])
    return {
        "root": tree.root,
        "traces": [tree.download("trace", index).tolist() for index in range(len(tree.trace_shapes))],
        "stack": tree.download("stack").tolist() if case["scheme"] in ("openvm", "program") else None,
        "codewords": [tree.download("codeword", index).tolist() for index in range(len(tree.codeword_shapes))],
        "openings": [
            {"rows": [rows[i].tolist() for rows in opened.rows], "path": path.tolist()}
            for i, path in enumerate(opened.paths)
        ],
    }


def upstream_answers(cases):
    # Cargo picks features for the whole workspace only when it starts from its root, and then OpenVM is built once.
    command = program("cargo"), "run", "--quiet", "--locked", "--manifest-path", ROOT / "client/openvm/Cargo.toml"
    return json.loads(output_of(*command, stdin=json.dumps(list(cases))))


def summary(answer):
    def digest(part):
        return hashlib.sha256(json.dumps(answer[part], sort_keys=True).encode()).hexdigest()[:16]

    return {"root": answer["root"], **{part: digest(part) for part in ("traces", "stack", "codewords", "openings")}}


if __name__ == "__main__":
    answers = zip(CASES, upstream_answers(CASES.values()), strict=True)
    lines = [f" {json.dumps(name)}: {json.dumps(summary(answer))}" for name, answer in answers]
    (ORACLE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
