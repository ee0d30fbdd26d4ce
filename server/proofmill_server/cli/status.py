"""The `proofmill status` command, which shows a running service's workers, queues and calls."""

import time
from contextlib import suppress
from typing import Annotated

import typer
from rich.console import Group, RenderableType

import proofmill
from proofmill_server.cli import options
from proofmill_server.cli.display import live, show, table
from proofmill_server.cli.plain_client import plain_client
from proofmill_server.cli.terminal import show_json, size

_WATCH_SECONDS = 1
_MOST_CALLS_SHOWN = 20


def status(
    server: Annotated[
        str | None, typer.Option(help="HOST:PORT or unix:PATH. The default is where `serve` listens.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date, until Ctrl-C.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Show a running service's workers, calls, resident artifacts and rates."""
    with plain_client(server) or options.client(_configured_address(server), None) as mill:
        if not watch:
            show_json(mill.status()) if as_json else show(_view(mill, mill.status()))
            return
        with suppress(KeyboardInterrupt), live() as redraw:
            while True:
                show_json(mill.status(), indent=None) if as_json else redraw(_view(mill, mill.status()))
                time.sleep(_WATCH_SECONDS)


def _configured_address(server: str | None) -> str:
    from proofmill_server.core.config import load_settings  # which a plain client does without

    settings = load_settings(server=server)
    return settings.server or settings.listen


def _view(mill: proofmill.Client, found: proofmill.Status) -> RenderableType:
    headings = ["Device", "State", ">Calls", ">Queued, s", ">Memory", ">Restarts", "Operations a second"]
    parts: list[RenderableType] = [table(headings, map(_worker_row, found.workers))]
    parts += ["", f"{found.waiting_calls:,} calls wait for a worker; requests take {size(found.queued_bytes)}"]
    calls = [(worker.device.id, call) for worker in found.workers for call in worker.running]
    calls += [("waiting", call) for call in found.waiting]
    resident = [(worker, artifact) for worker in found.workers for artifact in worker.artifacts]
    names = _names(mill) if resident or any(call.artifact_ids for _, call in calls) else {}
    if calls:
        headings = ["Device", "Call", "Tenant", "Artifact", ">Seconds", "Request"]
        parts += ["", table(headings, [_call_row(*each, names) for each in calls[:_MOST_CALLS_SHOWN]])]
        parts += [f"and {len(calls) - _MOST_CALLS_SHOWN:,} more"] * (len(calls) > _MOST_CALLS_SHOWN)
    if resident:
        rows = [
            (
                worker.device.id,
                (names.get(a.id) or a.id) + ("" if a.offset is None else f", {a.length:,} points from {a.offset:,}"),
                size(a.device_bytes),
                size(a.table_bytes),
                "yes" if a.pinned else "no",
            )
            for worker, a in resident
        ]
        parts += ["", table(["Device", "Artifact", ">On device", ">Tables", "Pinned"], rows)]
    return Group(*parts)


def _worker_row(worker: proofmill.WorkerStatus) -> list[object]:
    device = worker.device
    if worker.state == "down":
        return [device.id, worker.state, None, None, None, worker.restarts, None]
    memory = f"{size(device.memory_reserved_bytes)} of {size(device.memory_limit_bytes)}"
    rates = ", ".join(f"{name} {rate:.1f}" for name, rate in worker.operations_per_second.items())
    return [
        device.id,
        worker.state,
        worker.calls,
        f"{worker.queued_seconds:.2f}",
        memory,
        worker.restarts,
        rates or None,
    ]


def _call_row(place: str, call: proofmill.CallStatus, names: dict[str, str]) -> list[object]:
    artifacts = ", ".join(names.get(artifact_id) or artifact_id for artifact_id in call.artifact_ids)
    return [place, call.method, call.tenant, artifacts or None, f"{call.elapsed_seconds:.2f}", call.request_id]


def _names(mill: proofmill.Client) -> dict[str, str]:
    """Returns artifacts' names by id, or none if that fails: a status is needed most when the service is in trouble."""
    try:
        return {artifact.id: ", ".join(artifact.names) for artifact in mill.artifacts.list(timeout=_WATCH_SECONDS)}
    except proofmill.Error:
        return {}
