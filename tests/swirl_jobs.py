"""A small SWIRL job with every kind of node and of trace."""

import proofmill

HEIGHT = 8


def lookup_job(**parameters):
    """A counter looks each of its values up in a table of squares, which is cached. A third AIR is absent."""
    rows = range(HEIGHT)
    counter = {
        "name": "Counter",
        "required": True,
        "need_rot": True,
        "preprocessed": None,
        "nodes": [
            *(["main", 0, 0, 0], ["main", 0, 0, 1], ["main", 0, 1, 0], ["const", 1], ["public", 0]),
            *(["add", 0, 3], ["sub", 5, 1], ["transition"], ["mul", 6, 7]),
            *(["first"], ["mul", 9, 0], ["last"], ["sub", 0, 4], ["mul", 11, 12]),
        ],
        "constraints": [10, 8, 13],
        "interactions": [{"bus": 7, "count": 3, "message": [0, 2]}],
    }
    table = {
        "name": "Squares",
        "required": False,
        "need_rot": False,
        "preprocessed": [[*rows]],
        "nodes": [["prep", 0, 0], ["main", 0, 0, 0], ["main", 1, 0, 0], ["neg", 2]],
        "constraints": [],
        "interactions": [{"bus": 7, "count": 3, "message": [0, 1]}],
    }
    absent = table | {"name": "Absent", "preprocessed": None, "nodes": [["main", 0, 2, 0]], "interactions": []}
    squares = [row * row for row in rows]
    stacking = {"l_skip": 1, "n_stack": 3, "log_blowup": 1, "k_whir": 2, "max_degree": 2, "queries": [3, 2]}
    grinding = {f"{name}_pow_bits": 1 for name in ("logup", "mu", "folding", "query")}
    return {
        "params": stacking | grinding | parameters,
        "vk_pre_hash": [*range(8)],
        "airs": [counter, table, absent],
        "traces": [
            {"air": 0, "common": [[*rows], squares], "cached": [], "public_values": [HEIGHT - 1]},
            {"air": 1, "common": [[1] * HEIGHT], "cached": [[[*squares]]], "public_values": []},
        ],
    }


def rows_of(columns):
    return [list(row) for row in zip(*columns, strict=True)]


def traces_of(mill, key, job):
    return [
        proofmill.AirTrace(
            trace["air"],
            rows_of(trace["common"]),
            [mill.swirl.upload_cached(key, rows_of(columns)) for columns in trace["cached"]],
            trace["public_values"],
        )
        for trace in job["traces"]
    ]
