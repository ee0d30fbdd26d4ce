"""The `proofmill bench` command, which times MSMs."""

from itertools import product
from typing import Annotated

import typer

from proofmill_server.cli import options
from proofmill_server.cli.display import progress_bar, show_table
from proofmill_server.cli.known_msm import KnownMsm, MsmTimes, measure_msm
from proofmill_server.cli.terminal import show_json, size


def bench(
    group: Annotated[list[str] | None, typer.Option(help="May be repeated. The default is bn254.g1.")] = None,
    log_size: Annotated[
        list[int] | None, typer.Option(min=0, max=26, help="2^N points; may be repeated. The default suits the device.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Of which the median is shown.")] = 7,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Time MSMs in the worker, over shared memory and over TCP. Every result is checked."""
    with options.connect(server, backend, own_store=True, listen="127.0.0.1:0") as mill:
        device = mill.devices()[0]
        groups = [mill.group(name).name for name in group or ["bn254.g1"]]
        cases = list(product(groups, log_size or ([16, 20, 22, 24] if device.is_gpu else [12, 16])))
        results = []
        with progress_bar("Measuring", len(cases)) as advance:
            for name, bits in cases:
                results.append(measure_msm(mill, KnownMsm(mill, name, 1 << bits), runs))
                advance()
    if as_json:
        show_json({"device": device.name, "backend": device.backend, "runs": runs, "msm": results})
        return
    wire = ">Unix socket" if mill.address.startswith("unix:") else ">TCP"
    headings = [
        "Group",
        ">Size",
        ">Worker",
        ">All equal",
        ">Mostly bits",
        ">No tables",
        ">Shared memory",
        wire,
        ">Tables",
    ]
    show_table(headings, map(_row, results), f"MSM on {device.id} ({device.name}), median of {runs}, in ms")


def _row(t: MsmTimes) -> list[object]:
    times = t.worker, t.all_equal, t.mostly_bits, t.no_tables, t.shared_memory, t.socket
    return [t.group, f"2^{t.log_size}", *(None if ms is None else f"{ms:.2f}" for ms in times), size(t.table_bytes)]
