"""Authentication of incoming calls, and credentials for outgoing ones."""

import ipaddress
import ssl
import threading
from collections.abc import Callable, Mapping
from typing import Any

import grpc

from proofmill import InvalidInput, MutualTls, Unauthenticated
from proofmill_server.core.caller import DEFAULT_TENANT, Caller
from proofmill_server.core.config import Settings
from proofmill_server.security import tls
from proofmill_server.security.reloading import Reloading
from proofmill_server.security.sources import Versions, require_token
from proofmill_server.security.tenants import Grants

_TLS_SETTINGS = "tls_certificate", "tls_key", "tls_client_ca", "tls_ca"
_REFRESH_WAITERS = 8
_REFRESH_WAIT_SECONDS = 3


class Guard:
    """A process's TLS material and tokens.

    It reads every secret when it is made, so that a missing one stops the process before it serves.
    """

    def __init__(
        self, settings: Settings, *, token_settings: tuple[str, ...], outgoing_token: str | None = None
    ) -> None:
        """`token_settings` name the settings with callers' tokens, and `outgoing_token` the one to send."""
        self._settings = settings
        if (settings.tls_certificate is None) != (settings.tls_key is None):
            raise _misconfigured("PROOFMILL_TLS_CERTIFICATE and PROOFMILL_TLS_KEY go together; set both")
        if settings.tls_client_ca and not settings.tls_certificate:
            raise _misconfigured("PROOFMILL_TLS_CLIENT_CA needs PROOFMILL_TLS_CERTIFICATE and PROOFMILL_TLS_KEY")
        seconds, self._tokens = settings.secret_refresh_seconds, settings.secrets(*token_settings)
        self.material = Reloading("tls", settings.secrets(*_TLS_SETTINGS), tls.Material.of, seconds)
        self._grants = Reloading("tokens", self._tokens, Grants, seconds)
        self._token = Reloading(
            "own_token", settings.secrets(outgoing_token) if outgoing_token else {}, _only_token, seconds
        )
        self._waiters = threading.BoundedSemaphore(_REFRESH_WAITERS)

    def require_safe_to_listen(self) -> None:
        settings = self._settings
        is_secured = settings.tls_certificate and self._tokens
        addresses = settings.listen, settings.transfer_address(), settings.http
        far = [each for each in addresses if each != "none" and not is_loopback(each)]
        if far and not is_secured and not settings.insecure:
            raise _misconfigured(
                f"listening on {far[0]} needs TLS and tokens: set PROOFMILL_TLS_CERTIFICATE, PROOFMILL_TLS_KEY"
                " and PROOFMILL_TOKENS (`proofmill credentials` makes them), or pass --insecure"
            )

    def require_safe_to_call_workers(self) -> None:
        settings = self._settings
        far = [address for address in settings.worker_addresses if not is_loopback(address)]
        if far and not settings.tls_ca and not settings.insecure:
            raise _misconfigured(
                f"witnesses would travel to {far[0]} in the clear; set PROOFMILL_TLS_CA, or pass --insecure"
            )

    def server_credentials(self) -> grpc.ServerCredentials | None:
        return tls.server_credentials(self.material) if self._settings.tls_certificate else None

    def server_context(self, *, may_be_mutual: bool = True) -> Callable[[], ssl.SSLContext] | None:
        """Returns a function that gives the current TLS context for an HTTP port, if there is to be one."""
        if not self._settings.tls_certificate:
            return None
        return lambda: tls.server_context(self.material.value, may_be_mutual=may_be_mutual)

    def channel_credentials(self) -> grpc.ChannelCredentials | None:
        return self.material.value.for_channel() if self._settings.tls_ca else None

    def client_tls(self) -> bool | bytes | MutualTls:
        """Returns what `proofmill.Client` takes for `tls`."""
        material = self.material.value
        if not self._settings.tls_ca:
            return False
        if material.certificate and material.key:
            return MutualTls(material.certificate, material.key, material.ca)
        return material.ca or True

    @property
    def server_name(self) -> str | None:
        return self._settings.tls_server_name

    @property
    def token(self) -> str | None:
        return self._token.value

    @property
    def tenants(self) -> frozenset[str]:
        """The tenants that can call this process now."""
        return self._grants.value.tenants if self._tokens else frozenset([DEFAULT_TENANT])

    @property
    def protection(self) -> str:
        """A description for the log, such as "TLS, tokens"."""
        return f"{'TLS' if self._settings.tls_certificate else 'no TLS'}, {'tokens' if self._tokens else 'no tokens'}"

    def authenticate(self, metadata: Mapping[str, Any]) -> Caller:
        """Returns the caller that the bearer token in the metadata stands for, or raises `Unauthenticated`."""
        if not self._tokens:
            return Caller(is_scheduler=True)
        scheme, _, token = str(metadata.get("authorization", "")).partition(" ")
        if scheme.lower() != "bearer" or not token:
            message = "this service needs a token: give token=, PROOFMILL_TOKEN, or `authorization: Bearer TOKEN`"
            raise Unauthenticated(message, "TOKEN_MISSING")
        if caller := self._grants.value.find(token) or self._find_after_refreshing(token):
            return caller
        raise Unauthenticated("the service does not know this token; check it, or ask for a new one", "TOKEN_UNKNOWN")

    def close(self) -> None:
        for secret in (self.material, self._grants, self._token):
            secret.close()

    def _find_after_refreshing(self, token: str) -> Caller | None:
        """Reads the tokens again and looks once more, since a caller may get a rotated token first.

        Only a few calls may wait for that, because they are not authenticated.
        """
        if not self._grants.can_change:
            return None
        if self._waiters.acquire(blocking=False):
            try:
                is_fresh = self._grants.refresh(_REFRESH_WAIT_SECONDS)
            finally:
                self._waiters.release()
            if (caller := self._grants.value.find(token)) or is_fresh:
                return caller
        raise Unauthenticated("the service does not know this token yet", "TOKEN_UNKNOWN", retry_after=1)


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(number, "ipv4_mapped", None) or number).is_loopback


def _only_token(versions: Mapping[str, Versions]) -> str | None:
    return next((require_token(setting, version.current) for setting, version in versions.items()), None)


def _misconfigured(message: str) -> InvalidInput:
    return InvalidInput(message, "INVALID_SETTING")
