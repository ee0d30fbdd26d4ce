"""Running the Rust and Go clients' own tests, and the secured service that they expect."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import grpc

from proofmill.wire.status import CALL_PORT_KEY
from tests.conftest import ROOT
from tests.processes import free_address, output_of, program


def cargo(command, *arguments, env=()):
    manifest = ROOT / "client/rust/Cargo.toml"
    options = "--quiet", "--locked", "--all-features", "--manifest-path", manifest
    return output_of(program("cargo"), command, *options, *arguments, env=env)


def go(*arguments, env=(), module="."):
    return output_of(program("go"), "-C", ROOT / "client/go" / module, *arguments, env=env)


def rust_test(name, env):
    assert "1 passed" in cargo("test", "--test", "live", "--", "--ignored", name, env=env)


@cache
def _go_tests():
    """Builds Go's tests into the session's working directory, since `go test` would link them for each run."""
    go("test", "-c", "-o", path := Path("go-tests").resolve(), ".")
    return path


def go_test(name, env):
    name = "Test" + name.title().replace("_", "")
    assert f"--- PASS: {name}" in output_of(_go_tests(), "-test.v", "-test.run", name, env=env)


LIVE_TESTS = {"rust": rust_test, "go": go_test}
"""Each runs one test that needs a service of its own, by its name in Rust."""


def secured_service(processes, **settings):
    """Starts a service with TLS and a token, and returns the variables that lead a client to it."""
    directory = processes.directory
    printed = output_of(sys.executable, "-m", "proofmill_server", "credentials", directory / "credentials")
    env = dict(line.split("=", 1) for line in printed.splitlines())
    return {
        "PROOFMILL_SERVER": processes.proofmill("serve", env=env, socket=directory / "socket", **settings).address,
        "PROOFMILL_SOCKET": directory / "socket",
        "PROOFMILL_TOKEN": (directory / "credentials/tokens").read_text().strip(),
        "PROOFMILL_TLS_CA": directory / "credentials/ca.crt",
    }


def call_port_of(address, trust=None, token=""):
    """Returns the address and the id of the call port that a service offers."""
    with grpc.secure_channel(address, trust) if trust else grpc.insecure_channel(address) as channel:
        release = channel.unary_unary("/proofmill.v1.Data/Release")
        _, call = release.with_call(b"", metadata=[("authorization", f"Bearer {token}")] if token else ())
    number, identity, _ = dict(call.trailing_metadata())[CALL_PORT_KEY].split()
    return f"127.0.0.1:{number}", identity


@contextmanager
def offering(port, identity, tls=None):
    """Yields the variables that lead to a gRPC server which offers a call port, and answers each call with nothing.

    Any real answer that a client gets has therefore come from that port.
    """

    def answer(request, context):
        offer = f"{port.rpartition(':')[2]} {identity} {'https' if tls else 'http'}"
        context.set_trailing_metadata([(CALL_PORT_KEY, offer)])
        return b""

    class EveryMethod(grpc.GenericRpcHandler):
        def service(self, details):
            return grpc.unary_unary_rpc_method_handler(answer)

    server, address = grpc.server(ThreadPoolExecutor(2), [EveryMethod()]), free_address()
    server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    server.start()
    try:
        yield {"OFFERING_SERVER": address}
    finally:
        server.stop(None).wait()
