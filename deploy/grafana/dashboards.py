"""Writes the dashboards, into the chart, from where Compose also takes them: `make dashboards`."""

from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as models

FOLDER = Path(__file__).parent.parent / "helm" / "proofmill" / "dashboards"

_SOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")
_DEVICE = "{{instance}} {{device}}"


def _rate(name: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(proofmill_{name}[$__rate_interval]))"


def _slow(name: str, by: str, share: float = 0.99) -> str:
    return f"histogram_quantile({share}, {_rate(f'{name}_duration_seconds_bucket', f'le, {by}')})"


def _panel(title: str, unit: str, legends_and_queries: dict[str, str]) -> timeseries.Panel:
    panel = timeseries.Panel().title(title).unit(unit).min(0).datasource(_SOURCE).span(8).height(8)
    panel.legend(common.VizLegendOptions().show_legend(True))
    for letter, (legend, query) in zip("ABCD", legends_and_queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(legend))
    return panel


def _dashboard(name: str, rows: dict[str, list[timeseries.Panel]]) -> str:
    board = dashboard.Dashboard(f"Proofmill: {name}").uid(f"proofmill-{name}").tags(["proofmill"])
    board.refresh("30s").time("now-1h", "now").with_variable(
        dashboard.DatasourceVariable("datasource").type("prometheus")
    )
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    return str(JSONEncoder(sort_keys=True, indent=1).encode(board.build())) + "\n"


def service() -> str:
    calls = [
        _panel("Calls", "reqps", {"{{method}}": _rate("calls_total", "method")}),
        _panel("Failed calls", "reqps", {"{{code}}": _rate('calls_total{code!="OK"}', "code")}),
        _panel(
            "Call time, median and 99%",
            "s",
            {"{{method}}": _slow("call", "method", 0.5), "{{method}} 99%": _slow("call", "method")},
        ),
    ]
    times = [
        _panel(f"{stage.title()} time, 99%", "s", {"{{operation}}": _slow(stage, "operation")})
        for stage in ("queue", "transfer", "compute")
    ]
    work = [
        _panel("Operations", "ops", {"{{operation}}": _rate("operations_total", "operation")}),
        _panel("Failed operations", "ops", {"{{operation}}": _rate("operation_errors_total", "operation")}),
        _panel("Field products", "ops", {"{{operation}}": _rate("work_products_total", "operation")}),
    ]
    backlog = [
        _panel("Witnesses", "none", {"{{state}}": "sum by (state) (proofmill_witnesses)"}),
        _panel("Jobs", "none", {"{{state}}": "sum by (state) (proofmill_jobs)"}),
        _panel("Ended jobs", "ops", {"{{code}}": _rate("ended_jobs_total", "code")}),
    ]
    transfers = [
        _panel(
            "Bulk data", "Bps", {"{{direction}} by {{protocol}}": _rate("transfer_bytes_total", "direction, protocol")}
        ),
        _panel("Requests at transfer ports", "reqps", {"{{code}}": _rate("transfer_requests_total", "code")}),
        _panel("Connections to transfer ports", "none", {_DEVICE: "proofmill_transfer_connections"}),
    ]
    depth = {
        "on workers": 'max(proofmill_queue_depth_seconds{stage="workers"})',
        "waiting": 'sum(proofmill_queue_depth_seconds{stage="waiting"})',
    }
    rescues = {
        "retried: {{reason}}": _rate("retries_total", "reason"),
        "on the CPU": _rate("fallback_calls_total"),
        "split": _rate("split_calls_total"),
    }
    scheduling = [
        _panel("Queue depth", "s", depth),
        _panel(
            "Workers",
            "none",
            {"{{state}}": "max by (state) (proofmill_workers)", "waiting calls": "sum(proofmill_waiting_calls)"},
        ),
        _panel("Retries, fallbacks and splits", "reqps", rescues),
    ]
    trust = [
        _panel("Proofs that failed their check", "ops", {"{{cause}}": _rate("failed_proofs_total", "cause")}),
        _panel("Stale secrets", "none", {"{{secret}}": "sum by (secret) (proofmill_secret_stale)"}),
        _panel("Certificate left", "s", {"soonest": "min(proofmill_certificate_expiry_timestamp_seconds) - time()"}),
    ]
    rows = {"Calls": calls, "Time": times, "Work": work, "Witnesses and jobs": backlog, "Transfers": transfers}
    return _dashboard("service", rows | {"Scheduling": scheduling, "Trust": trust})


def devices() -> str:
    def reading(title: str, unit: str, name: str) -> timeseries.Panel:
        return _panel(title, unit, {_DEVICE: f"proofmill_{name}"})

    def share(kind: str) -> str:
        return f"proofmill_{kind}_memory_reserved_bytes / proofmill_{kind}_memory_limit_bytes"

    hits, misses = _rate("cache_hits_total", "cache"), _rate("cache_misses_total", "cache")
    load = [
        _panel("Busy", "percentunit", {_DEVICE: _rate("device_busy_seconds_total", "instance, device")}),
        _panel("Field products", "ops", {_DEVICE: _rate("work_products_total", "instance, device")}),
        _panel("Restarts", "none", {"workers": "max(increase(proofmill_worker_restarts_total[10m]))"}),
    ]
    memory = [
        _panel("Device memory reserved", "percentunit", {_DEVICE: share("device")}),
        _panel("Host memory reserved", "percentunit", {_DEVICE: share("host")}),
        reading("Memory in use on the card", "bytes", "device_memory_used_bytes"),
    ]
    caches = [
        reading("Cached", "bytes", "device_memory_cached_bytes"),
        _panel("Hits", "percentunit", {"{{cache}}": f"{hits} / ({hits} + {misses})"}),
        _panel("Evictions", "ops", {"{{cache}}": _rate("cache_evictions_total", "cache")}),
    ]
    card = [
        reading("Utilisation", "percentunit", "device_utilization_ratio"),
        reading("Temperature", "celsius", "device_temperature_celsius"),
        reading("Power", "watt", "device_power_watts"),
    ]
    return _dashboard("devices", {"Load": load, "Memory": memory, "Caches": caches, "NVIDIA cards": card})


DASHBOARDS = {"service.json": service, "devices.json": devices}

if __name__ == "__main__":
    for file, make in DASHBOARDS.items():
        (FOLDER / file).write_text(make())
