"""The client that the usual few settings describe, made without the settings' schema, whose import is slow."""

import ssl
from collections.abc import Mapping
from pathlib import Path

import proofmill
from proofmill_server.core import environment
from proofmill_server.security import sources

_REFERENCES = "token", "tls_ca"  # each a value, or where to find it
_SETTINGS = "server", "timeout_seconds", "tls_server_name", *_REFERENCES
# A client ignores these. One that is missing here only makes the command slower, for those who set it.
_OF_A_SERVICE = (
    "listen call_port transfer_listen frontends socket backend device_index metrics health tokens cluster_token "
    "secret_refresh_seconds insecure workers worker_addresses fallback pin memory_limit host_memory_limit table_share "
    "max_calls max_queued_calls max_queued_bytes stall_seconds hang_seconds worker_timeout_seconds drain_seconds store "
    "store_cache store_cache_limit kernel_cache log_level log_format transfer_mutual_tls witness_processes "
    "witness_seconds witness_memory_limit max_jobs job_retention_seconds http http_origins"
)


def plain_client(server: str | None) -> proofmill.Client | None:
    """Returns a client of the service at `server` or PROOFMILL_SERVER, if there is one and the settings are plain.

    They are not with a client certificate, with a secret that is neither a value nor in a file, or if anything is
    wrong with them. `configured_client` serves those, and says what is wrong.
    """
    try:
        # A pipe can be read only once.
        if Path(".env").is_fifo() or environment.slips([*_SETTINGS, *_OF_A_SERVICE.split()]):
            return None
        given = environment.given_settings()
        address, timeout = given.get("server") if server is None else server, _timeout(given)
        if not address or not all(sources.is_at_hand(given[name]) for name in _REFERENCES if name in given):
            return None
        token, tls = _token(given), _authority(given)
    except (OSError, ValueError, sources.Unreadable):
        return None
    return proofmill.Client(
        address, token=token, tls=tls, tls_server_name=given.get("tls_server_name"), timeout=timeout
    )


def _timeout(given: Mapping[str, str]) -> float | None:
    if "timeout_seconds" not in given:
        return None
    if not 0 < (seconds := float(given["timeout_seconds"])) <= environment.MOST_SECONDS:
        raise ValueError(seconds)
    return seconds


def _token(given: Mapping[str, str]) -> str | None:
    return sources.require_token("token", sources.read(given["token"]).current) if "token" in given else None


def _authority(given: Mapping[str, str]) -> bytes | bool:
    """Returns what the client takes for `tls`."""
    if "tls_ca" not in given:
        return False
    if (text := sources.read(given["tls_ca"]).current) == sources.SYSTEM_ROOTS:
        return True
    pem = text.encode("ascii")
    ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)  # only to see that it parses
    return pem
