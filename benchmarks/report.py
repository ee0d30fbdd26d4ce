"""Redraws the tables and the chart of docs/performance.md from results.json."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchmarks.chart import speed_up_chart
from benchmarks.timing import Row

_ROOT = Path(__file__).parent.parent
_PAGE = _ROOT / "docs" / "performance.md"
_BLOCK = re.compile(r"(<!-- ([\w-]+): ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)

Column = tuple[str, Callable[[Row], str]]


def _ms(key: str) -> Callable[[Row], str]:
    return lambda row: (
        f"{row[key]:.2f}" if row[key] < 10 else f"{row[key]:.1f}" if row[key] < 100 else f"{row[key]:.0f}"
    )


def _if_present(key: str) -> Callable[[Row], str]:
    return lambda row: _ms(key)(row) if key in row else ""


def _percent(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key]:.0f}%"


def _gib(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key] / 2**30:.2f} GiB"


def _mib(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key] / 2**20:,.0f} MiB"


def _microseconds(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key] * 1e3:.0f}"


def _count(key: str) -> Callable[[Row], str]:
    return lambda row: f"{row[key]:,.0f}"


_PATHS: list[Column] = [("Shared memory", _ms("shared_memory")), ("TCP", _ms("socket"))]
_KEY: list[Column] = [
    ("Circuit", lambda row: row["circuit"]),
    ("Constraints", _count("constraints")),
    ("Memory limit", lambda row: row["memory_limit"]),
]
_CASE: list[Column] = [("Group", lambda row: row["group"]), ("Size", lambda row: f"2^{row['log_size']}")]

_TEXT_COLUMNS = "Group", "Field", "Curve", "Circuit", "Call", "Command", "Hash", "Trace", "Path", "Work"

_TABLES: dict[str, Sequence[Column]] = {
    "peers": [*_CASE, ("Worker", _ms("worker")), *_PATHS, ("sppark", _ms("sppark")), ("ICICLE", _if_present("icicle"))],
    "worker": [
        *_CASE,
        ("No tables", _ms("no_tables")),
        ("All equal", _ms("all_equal")),
        ("Mostly bits", _ms("mostly_bits")),
        ("Share of the limit", lambda row: f"{row['multiplier_limit'] / row['worker']:.0%}"),
        ("Tables", _gib("table_bytes")),
    ],
    "paths": [
        ("Call", lambda row: row["call"]),
        *(
            (name, _if_present(key))
            for name, key in [
                ("Worker", "worker"),
                ("Shared memory", "shared_memory"),
                ("Bare echo", "bare_echo"),
                ("TCP", "tcp"),
                ("Plain sockets", "sockets"),
                ("TLS", "tls"),
                ("Plain TLS sockets", "tls_sockets"),
            ]
        ),
    ],
    "rates": [
        ("Work", lambda row: row["work"]),
        ("Calls in flight, each", _count("in_flight")),
        ("A second", _count("results")),
        ("Card busy", _percent("utilization")),
        ("0.1.0, a second", _count("released_results")),
        ("0.1.0, card busy", _percent("released_utilization")),
    ],
    "commands": [("Command", lambda row: row["command"]), ("Start to exit", _ms("wall")), ("CPU time", _ms("cpu"))],
    "limits": [
        *_CASE,
        ("Memory limit", lambda row: row["memory_limit"]),
        ("Worker", _ms("worker")),
        ("Tables", _gib("table_bytes")),
    ],
    "cpu": [
        *_CASE,
        ("Cores", _count("cores")),
        ("Proofmill", _ms("tables")),
        ("No tables", _ms("no_tables")),
        ("arkworks", _ms("arkworks")),
    ],
    "ntt": [
        ("Field", lambda row: row["group"]),
        _CASE[1],
        *((name, _microseconds(name.lower())) for name in ("Replayed", "Launched", "sppark")),
    ],
    "pairing": [("Curve", lambda row: row["group"]), ("Checks", _count("checks")), *_PATHS],
    "proofs": [*_KEY, ("Worker", _ms("worker"))],
    "huge": [
        *_KEY,
        ("Worker", _ms("worker")),
        ("Key", _gib("device_bytes")),
        ("Tables", _gib("table_bytes")),
        ("Peak memory", _gib("peak_bytes")),
        ("Upload, s", _ms("upload_seconds")),
    ],
    "keys": [
        *_KEY,
        *(
            (name, _gib(f"{part}_bytes"))
            for name, part in [("File", "file"), ("On the device", "device"), ("Tables", "table")]
        ),
        *((f"{step.title()}, s", _ms(f"{step}_seconds")) for step in ("setup", "upload", "hash", "load", "table")),
    ],
    "witnesses": [
        ("Circuit", lambda row: row["circuit"]),
        ("Signals", _count("signals")),
        ("Node", _ms("node")),
        (".wasm", _ms("wasm")),
        ("At the client", _ms("wasm_client")),
        ("Graph", _ms("graph")),
        ("At the client", _ms("graph_client")),
    ],
    "http": [
        ("Circuit", lambda row: row["circuit"]),
        ("Proofs a request", _count("batch")),
        ("The device's proofs", _count("device_rate")),
        ("The cores' witnesses", _count("witness_rate")),
        ("From inputs, over HTTP", _count("rate")),
        ("Share of the lesser", lambda row: f"{row['rate'] / min(row['device_rate'], row['witness_rate']):.0%}"),
    ],
    "snarkjs": [("Cores", _count("cores")), ("Proofmill", _ms("proofmill")), ("snarkjs", _ms("snarkjs"))],
    "setups": [*_KEY[:2], ("Setup, s", _ms("seconds"))],
    "cpu-setups": [
        _KEY[1],
        ("Cores", _count("cores")),
        ("Proofmill, s", _ms("seconds")),
        ("snarkjs, s", _ms("snarkjs")),
    ],
    "hashes": [("Hash", lambda row: row["hash"]), ("Billion permutations a second", _ms("billions_a_second"))],
    "swirl": [
        ("Cells", _count("cells")),
        ("Worker", _ms("worker")),
        ("Engine", _ms("engine")),
        ("OpenVM, CUDA", _ms("openvm_cuda")),
        ("OpenVM, CPU", _count("openvm_cpu")),
        ("Cores", _count("cores")),
        ("Estimated memory", _mib("estimate_bytes")),
        ("Measured peak", _mib("peak_bytes")),
    ],
    "commitments": [
        ("Trace", lambda row: row["layout"]),
        ("Worker", _ms("worker")),
        ("Estimated memory", _mib("estimate_bytes")),
        ("Measured peak", _mib("peak_bytes")),
    ],
    "blobs": [
        ("Path", lambda row: row["path"]),
        ("64 blobs", _ms("batch")),
        ("Blobs a second", _count("blobs_a_second")),
    ],
    "cells": [
        ("Work", lambda row: row["work"]),
        ("Blobs", _count("blobs")),
        ("Worker", _ms("worker")),
        ("Client", _ms("client")),
        ("Blobs a second", _ms("blobs_a_second")),
        ("ckzg, one core", _ms("ckzg_one_core")),
        ("ckzg, all cores", _ms("ckzg_all_cores")),
    ],
    "offload": [*_CASE, ("Cores", _count("cores")), ("gnark-crypto", _ms("own")), ("Through `serve`", _ms("service"))],
    "gnark": [
        ("Work", lambda row: row["work"]),
        _CASE[1],
        ("Solver", _ms("solver")),
        ("Proofmill", _ms("service")),
        ("gnark", _ms("own")),
        ("Cores", _count("cores")),
        ("Times as fast", lambda row: f"{row['own'] / row['service']:.1f}"),
        ("Peak memory", _gib("peak_bytes")),
        ("Of that, tables", _gib("table_bytes")),
    ],
    "refusals": [
        ("Offered", _count("offered")),
        ("Refused", _count("refused")),
        ("Median refusal", _ms("median")),
        ("99th percentile", _ms("percentile_99")),
    ],
    "simulated": [
        ("Devices", _count("devices")),
        ("Callers", _count("callers")),
        ("Share of the ideal", lambda row: f"{row['share_of_ideal']:.1%}"),
    ],
    "first": [_CASE[0], ("Kernel cache warm, s", _ms("warm_seconds")), ("Cold, s", _ms("cold_seconds"))],
}


def _table(columns: Sequence[Column], rows: Iterable[Row]) -> str:
    lines = [
        [name for name, _ in columns],
        ["---" if name in _TEXT_COLUMNS else "--:" for name, _ in columns],
    ]
    lines += [[cell(row) for _, cell in columns] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def render(page: str, results: Row) -> str:
    """Returns the page with each table redrawn, from its `<!-- SECTION: TABLE -->` to its `<!-- end -->`."""

    def redraw(block: re.Match[str]) -> str:
        section = results[block[2]]
        return f"{block[1]}On {section['device']}:\n\n{_table(_TABLES[block[3]], section['rows'])}{block[4]}"

    return _BLOCK.sub(redraw, page)


def main() -> None:
    results = json.loads((_ROOT / "benchmarks" / "results.json").read_text())
    _PAGE.write_text(render(_PAGE.read_text(), results))
    (_PAGE.parent / "msm.svg").write_text(speed_up_chart(results["msm"]["device"], results["msm"]["rows"]))


if __name__ == "__main__":
    main()
