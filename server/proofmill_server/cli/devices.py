"""The `proofmill devices` command, which describes a service's devices."""

import proofmill
from proofmill_server.cli import options
from proofmill_server.cli.display import show_table
from proofmill_server.cli.terminal import show_json, size


def devices(
    server: options.ServerOption = None, backend: options.BackendOption = None, as_json: options.JsonOption = False
) -> None:
    """Show the service's devices, and what they have done."""
    with options.client(server, backend, own_store=True) as mill:
        found = mill.devices()
    if as_json:
        show_json(found)
        return
    for device in found:
        show_table([device.id, device.name], [row for row in _facts(device) if row[1] is not None])
        if device.operations:
            print()
            rows = [(name, t.count, t.error_count, f"{t.compute_seconds:.3f}") for name, t in device.operations.items()]
            show_table(["Operation", ">Count", ">Errors", ">Seconds"], rows)


def _facts(device: proofmill.Device) -> list[tuple[str, object]]:
    def reading(value: float | None, unit: str) -> str | None:
        return None if value is None else f"{value:.0f}{unit}"

    return [
        ("UUID", device.uuid),
        ("Compute capability", device.compute_capability),
        ("Cores" if device.backend == "cpu" else "Multiprocessors", device.multiprocessors),
        ("Memory", size(device.memory_bytes)),
        ("Reserved", f"{size(device.memory_reserved_bytes)} of a limit of {size(device.memory_limit_bytes)}"),
        ("Utilisation", reading(device.utilization_percent, "%")),
        ("Temperature", reading(device.temperature_celsius, " C")),
        ("Power", reading(device.power_watts, " W")),
    ]
