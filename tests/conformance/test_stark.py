"""STARK commitments, against what OpenVM and Plonky3 recorded."""

import json

import numpy as np
import pytest

import proofmill
from tests.stark_cases import CASES, HASHES, MODULI, ORACLE, commit, our_answer, summary
from tests.support import refused, reserved

EXPECTED = json.loads((ORACLE / "expected.json").read_text())
P, SMALL = MODULI["babybear"], {"l_skip": 2, "n_stack": 4, "log_blowup": 1, "k_whir": 2}


def cells(height, width, modulus=P):
    return np.random.default_rng(height + width).integers(0, modulus, (height, width), np.uint32)


@pytest.mark.parametrize("name", CASES)
def test_roots_matrices_and_openings_whatever_is_cached(mill, name):
    case = CASES[name]
    stacks = [{"cache_stacked_matrix": True}] if case["scheme"] in ("openvm", "program") else []
    for options in ({}, {"cache_rs_code_matrix": True}, *stacks):
        with commit(mill, case, **options) as tree:
            assert summary(our_answer(tree, case)) == EXPECTED[name]


def test_the_published_permutation(mill):
    assert mill.stark.permute(range(16), hash=HASHES[0]).to_ints()[::5] == [1906786279, 1021608788, 36799261, 304856115]


@pytest.mark.parametrize("hash_", HASHES)
def test_permutations_row_hashes_and_trees_agree(mill, hash_):
    field, width = mill.field(hash_.partition("-")[0]), int(hash_[-2:])
    rows = cells(301, width - 8, field.modulus)
    states, digests = np.pad(rows, [(0, 0), (0, 8)]), mill.stark.hash_rows(rows, hash=hash_).to_numpy().reshape(-1, 8)
    with field.upload([0, *states.ravel()]) as unaligned:
        for given in (states, states.tolist(), unaligned[1:]):
            assert np.array_equal(mill.stark.permute(given, hash=hash_).to_numpy().reshape(-1, width)[:, :8], digests)
    with mill.stark.merkle_tree([rows[:2]], hash=hash_) as tree:
        assert tree.root == mill.stark.permute(digests[:2], hash=f"{field.name}-poseidon2-16").to_ints()[:8]


def test_every_form_of_a_matrix_gives_one_tree(mill):
    trace, field = cells(1 << 7, 70), mill.field("babybear")
    montgomery = (trace.astype(np.uint64) << np.uint64(32)) % np.uint64(P)
    with field.upload(trace.ravel()) as by_rows, field.upload(trace.T.ravel()) as by_columns:
        forms = [
            (np.asfortranarray(trace), "le"),
            (trace.astype(np.int64).tolist(), "le"),
            (np.repeat(trace, 2, axis=1)[:, ::2], "le"),
            (proofmill.Matrix(trace.astype(">u4").tobytes(), 70), "be"),
            (montgomery, "montgomery"),
            (proofmill.Matrix(by_rows, 70), "le"),
            (proofmill.Matrix(by_columns, 70, column_major=True), "le"),
        ]
        roots = set()
        for matrix, encoding in forms:
            with mill.stark.commit_plonky3([matrix], hash=HASHES[0], log_blowup=1, encoding=encoding) as tree:
                assert np.array_equal(tree.download(columns=range(3, 9)), trace[:, 3:9])
                assert np.array_equal(tree.download(encoding="montgomery"), montgomery)
                roots.add(tuple(tree.root))
    assert len(roots) == 1


def test_a_streamed_matrix_longer_than_the_staging_buffer(mill):
    trace = cells(1 << 13, 1031)
    with mill.stark.merkle_tree([trace], hash=HASHES[3].replace("koala", "baby")) as tree:
        assert np.array_equal(tree.open([0, 8191]).rows[0][:, 0], trace[[0, 8191]])
    trace[8190, 5] = P
    for matrix, index in (trace, 8190 * 1031 + 5), (np.asfortranarray(trace), 5 * 8192 + 8190):
        with refused("VALUE_OUT_OF_RANGE", index=index):
            mill.stark.merkle_tree([matrix], hash=HASHES[0])


@pytest.mark.parametrize("bits", [13, 14, 16, 17, 19])
def test_the_word_transform_equals_the_general_one(mill, bits):
    field, order = mill.field("koalabear"), [int(f"{i:0{bits}b}"[::-1], 2) for i in range(1 << bits)]
    with field.upload(cells(3 << bits, 1, field.modulus)) as values:
        natural, scrambled = (field.ntt(values, columns=3, order=o).to_numpy().reshape(3, -1) for o in ("nn", "nr"))
        assert np.array_equal(natural[:, order], scrambled)
        assert (
            field.ntt(values[1 : 1 + (1 << bits)], order="nr")[:1].to_int()
            == field.sum(values[1 : 1 + (1 << bits)]).to_int()
        )


def test_a_programs_frequencies(mill):
    with mill.stark.commit_program([[5, -1], None, [6], [7]], pc_base=100, **SMALL) as program:
        assert program.download()[:, :5].tolist() == [
            [100, 5, P - 1, 0, 0],
            [108, 6, 0, 0, 0],
            [112, 7, 0, 0, 0],
            [112, 0, 0, 0, 1],
        ]
        assert program.frequencies([]).to_ints() == [0] * 4
        with program.frequencies(np.array([3, 2**32 - 1, P], np.uint32), keep=True) as column:
            assert column.to_ints() == [3, (2**32 - 1) % P, 0, 0]
            mill.stark.commit_openvm([cells(8, 2), proofmill.Matrix(column, 1)], **SMALL).release()
        with refused("WRONG_LENGTH", saying="5 frequencies"):
            program.frequencies([1] * 5)


def test_presets_and_estimates(mill):
    trace = cells(64, 3)
    with mill.stark.commit_openvm([trace], preset="internal", n_stack=4) as tree:
        assert (tree.codeword_shapes, tree.depth) == ([(1 << 9, 3)], 5)
        estimate = mill.stark.estimate_openvm([trace.shape], preset="internal", n_stack=4)
        assert estimate.peak_bytes > estimate.kept_bytes == reserved(mill)[0]
    large = mill.stark.estimate_openvm([(1 << 22, 64)], preset="app", resident=True)
    assert 4 << 30 < large.peak_bytes < 5 << 30


@pytest.mark.parametrize(
    ("traces", "options", "reason", "index"),
    [
        ([cells(4, 1), cells(3, 1)], {}, "WRONG_LENGTH", 1),
        ([cells(128, 1)], {}, "WRONG_LENGTH", 0),
        ([cells(4, 1), cells(8, 1)], {}, "WRONG_ORDER", 1),
        ([], {}, "MISSING_OPERAND", None),
        ([np.zeros((4, 0), np.uint32)], {}, "WRONG_LENGTH", None),
        ([[[1, 2], [3]]], {}, "WRONG_LENGTH", None),
        ([[[1, 2], [3, P]]], {"n_stack": 22}, "VALUE_OUT_OF_RANGE", 3),
        ([cells(4, 1)], {"n_stack": 25}, "NO_ROOT_OF_UNITY", None),
        ([cells(4, 1)], {"l_skip": 2**32 - 1}, "NO_ROOT_OF_UNITY", None),
        ([cells(4, 1)], {"k_whir": 8}, "VALUE_OUT_OF_RANGE", None),
        ([cells(4, 1)], {"preset": "big"}, "UNKNOWN_PRESET", None),
        ([cells(4, 1)], {"hash": "sha256"}, "UNKNOWN_HASH", None),
    ],
)
def test_bad_commitments(mill, traces, options, reason, index):
    with refused(reason, index=index):
        mill.stark.commit_openvm(traces, **{**SMALL, **options})


def test_other_bad_input(mill):
    with mill.stark.commit_plonky3([cells(4, 1)], hash=HASHES[0], log_blowup=1) as tree:
        assert tree.open([]).paths.shape == (0, 3, 8)
        with refused("RANGE_OUT_OF_BOUNDS", index=1):
            tree.open([7, 8])
        for wrong in ({"kind": "stack"}, {"index": 1}, {"columns": range(2)}):
            with refused("RANGE_OUT_OF_BOUNDS"):
                tree.download(**wrong)
    with refused("HANDLE_NOT_FOUND", kind=proofmill.NotFound):
        tree.open([0])
    with refused("NO_ROOT_OF_UNITY"):
        mill.stark.commit_plonky3([cells(4, 1, 99)], hash=HASHES[2], log_blowup=23)
    with refused("VALUE_OUT_OF_RANGE"):
        mill.stark.commit_plonky3([cells(4, 1)], hash=HASHES[0], log_blowup=1, shifts=[0])
    with refused("VALUE_OUT_OF_RANGE", index=17):
        mill.stark.commit_program([[1], None, [1, P]], **SMALL)
    with refused("VALUE_OUT_OF_RANGE", saying="highest pc"):
        mill.stark.commit_program([[1], [1]], pc_base=2**30 - 4, **SMALL)
    with refused("MISSING_OPERAND", saying="l_skip"):
        mill.stark.commit_openvm([cells(4, 1)])
    with refused("WRONG_LENGTH"):
        mill.stark.permute(range(17), hash=HASHES[0])
