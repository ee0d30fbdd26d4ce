"""The entry point of the private service behind `proofmill.local()`. Its argument is a scratch directory.

It reads its settings and reports its address, or why it cannot start, each as a line of JSON. It serves until its
standard input closes.
"""

import json
import logging
import os
import shutil
import sys
import threading
from pathlib import Path

from proofmill import Error
from proofmill_kernels.errors import EngineError
from proofmill_server.core.config import ignored_settings, load_settings
from proofmill_server.process import lifecycle
from proofmill_server.rpc.grpc_front import Addresses
from proofmill_server.telemetry import logs

_DRAIN_SECONDS = 10
# The environment may describe a public service on this host, which a private one is not.
_PRIVATE: dict[str, object] = {
    **dict.fromkeys(["listen", "http", "metrics", "health"], "none"),
    **dict.fromkeys(["socket", "tokens", "cluster_token", "tls_certificate", "tls_key", "tls_client_ca", "tls_ca"]),
    "call_port": 0,
    "transfer_listen": "auto",
    "worker_addresses": [],
    "pin": [],
    "frontends": 0,
    "log_format": "text",
}


def main(directory: Path, given: dict[str, str]) -> None:
    # Drivers may print to standard output, so that goes to standard error, and only the report uses the pipe.
    pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def report(**fields: str) -> None:
        if not pipe.closed:
            with pipe:
                print(json.dumps(fields), file=pipe)

    def on_ready(addresses: Addresses) -> None:
        report(address=addresses.tcp or addresses.unix)

    def await_parent() -> None:
        os.read(0, 1)
        stop.set()

    stop = lifecycle.stop_on_signals()
    threading.Thread(target=await_parent, daemon=True).start()
    try:
        settings = load_settings(**{"store": directory, "drain_seconds": _DRAIN_SECONDS, **given})
        for name, value in _PRIVATE.items():
            if name not in given:
                setattr(settings, name, value)
        if "log_level" not in settings.model_fields_set:
            settings.log_level = "warning"
        logs.start_logging(settings, "local")
        for sentence in ignored_settings():
            logging.getLogger(__name__).warning("%s", sentence)
        if given.keys() & {"workers", "fallback", "http"}:
            from proofmill_server.scheduler import server as scheduler

            scheduler.serve(settings, stop, on_ready, with_devices=True)
        else:
            from proofmill_server.worker import server as worker

            worker.serve(settings, stop, on_ready)
    except (Error, EngineError) as error:
        if pipe.closed:
            raise
        report(error=str(error), reason=error.reason)
    except Exception as error:
        report(error=f"the local service cannot start: {type(error).__name__}: {error}", reason="SERVICE_DID_NOT_START")
        raise
    finally:
        shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.stdin.readline()))
