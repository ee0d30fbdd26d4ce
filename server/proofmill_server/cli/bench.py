"""The `proofmill bench` command, which times MSMs and the other operations."""

from itertools import product
from typing import Annotated

import typer

from proofmill_server.cli import options
from proofmill_server.cli.display import progress_bar, show_table
from proofmill_server.cli.known_msm import KnownMsm, MsmTimes, measure_msm
from proofmill_server.cli.terminal import show_json, size
from proofmill_server.cli.workloads import WORKLOADS, measure_operation

_NAMES = "msm", *WORKLOADS


def bench(
    group: Annotated[list[str] | None, typer.Option(help="May be repeated. The default is bn254.g1.")] = None,
    log_size: Annotated[
        list[int] | None, typer.Option(min=0, max=26, help="2^N points; may be repeated. The default suits the device.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Of which the median is shown.")] = 7,
    server: options.ServerOption = None,
    backend: options.BackendOption = None,
    as_json: options.JsonOption = False,
    operation: Annotated[
        list[str] | None,
        typer.Option(help=f"One of {', '.join(_NAMES)} or all; may be repeated. The default is msm."),
    ] = None,
) -> None:
    """Time MSMs in the worker, over shared memory and over TCP, or other operations. Every result is checked."""
    chosen = _chosen(operation or ["msm"])
    with options.connect(server, backend, own_store=True, listen="127.0.0.1:0") as mill:
        device = mill.devices()[0]
        groups = [mill.group(name).name for name in group or ["bn254.g1"]] * ("msm" in chosen)
        cases = list(product(groups, log_size or ([16, 20, 22, 24] if device.is_gpu else [12, 16])))
        others, msms, operations = [name for name in chosen if name != "msm"], [], []
        with progress_bar("Measuring", len(cases) + len(others)) as advance:
            for name, bits in cases:
                msms.append(measure_msm(mill, KnownMsm(mill, name, 1 << bits), runs))
                advance()
            for name in others:
                operations.append(measure_operation(mill, name, runs))
                advance()
    if as_json:
        show_json(
            {"device": device.name, "backend": device.backend, "runs": runs, "msm": msms, "operations": operations}
        )
        return
    setting = f"on {device.id} ({device.name}), median of {runs}, in ms"
    if msms:
        wire = ">Unix socket" if mill.address.startswith("unix:") else ">TCP"
        times = ">Worker", ">All equal", ">Mostly bits", ">No tables", ">Shared memory", wire
        show_table(["Group", ">Size", *times, ">Tables"], map(_row, msms), f"MSM {setting}")
    if operations:
        rows = [(each.operation, each.work, f"{each.client:.2f}") for each in operations]
        show_table(["Operation", "Work", ">At the client"], rows, f"Operations {setting}")


def _chosen(names: list[str]) -> list[str]:
    if unknown := {*names} - {*_NAMES, "all"}:
        raise typer.BadParameter(f"{min(unknown)!r} is none of {', '.join(_NAMES)} or all", param_hint="--operation")
    return [name for name in _NAMES if name in names or "all" in names]


def _row(t: MsmTimes) -> list[object]:
    times = t.worker, t.all_equal, t.mostly_bits, t.no_tables, t.shared_memory, t.socket
    return [t.group, f"2^{t.log_size}", *(None if ms is None else f"{ms:.2f}" for ms in times), size(t.table_bytes)]
