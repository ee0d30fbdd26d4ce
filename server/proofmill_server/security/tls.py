"""Parsing of TLS certificates and keys, and the credentials made from them for gRPC and for HTTP."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from proofmill.wire.http import load_identity
from proofmill_server.security.reloading import Reloading
from proofmill_server.security.sources import SYSTEM_ROOTS, Unreadable, Versions, bad_secret
from proofmill_server.telemetry import metrics


@dataclass(frozen=True)
class Material:
    """A process's certificate chain, key and trusted CAs, in PEM.

    During a rotation, the previous version of each CA is trusted too.
    """

    certificate: bytes | None
    key: bytes | None
    client_ca: bytes | None
    ca: bytes | None

    @classmethod
    def of(cls, versions: Mapping[str, Versions]) -> "Material":
        chain = key = None
        if "tls_certificate" in versions:
            certificates = _certificates("tls_certificate", versions["tls_certificate"].current)
            chain, key = _pem(certificates), _key(versions["tls_key"].current, certificates[0])
            metrics.CERTIFICATE_EXPIRY.labels("own").set(certificates[0].not_valid_after_utc.timestamp())
        return cls(chain, key, _authorities("tls_client_ca", versions), _authorities("tls_ca", versions))

    def for_channel(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.ca, self.key, self.certificate)


def server_credentials(secret: Reloading[Material]) -> grpc.ServerCredentials:
    """Returns credentials that give each new connection the current certificate."""
    in_use = secret.value

    def configuration() -> grpc.ServerCertificateConfiguration:
        assert in_use.key is not None
        assert in_use.certificate is not None
        return grpc.ssl_server_certificate_configuration([(in_use.key, in_use.certificate)], in_use.client_ca)

    def if_changed() -> grpc.ServerCertificateConfiguration | None:
        nonlocal in_use
        if secret.value is in_use:
            return None
        in_use = secret.value
        return configuration()

    return grpc.dynamic_ssl_server_credentials(configuration(), if_changed, in_use.client_ca is not None)  # type: ignore[arg-type]


@lru_cache(maxsize=2)
def server_context(material: Material, *, may_be_mutual: bool) -> ssl.SSLContext:
    """Returns the context of an HTTP port."""
    assert material.key is not None
    assert material.certificate is not None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.num_tickets = 0  # clients keep connections, not sessions
    load_identity(context, material.certificate, material.key)
    if may_be_mutual and material.client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=material.client_ca.decode())
    return context


def _certificates(setting: str, text: str) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(text.encode())
    except ValueError:
        raise bad_secret(setting, "it holds no PEM certificate; to name a file, write file:PATH") from None


def _pem(certificates: list[x509.Certificate]) -> bytes:
    return b"".join(certificate.public_bytes(serialization.Encoding.PEM) for certificate in certificates)


def _key(text: str, certificate: x509.Certificate) -> bytes:
    try:
        key = serialization.load_pem_private_key(text.encode(), None)
    except (ValueError, TypeError):
        raise bad_secret("tls_key", "it holds no PEM key without a password; to name a file, write file:PATH") from None
    if key.public_key() != certificate.public_key():
        raise bad_secret("tls_key", "it is not the key of PROOFMILL_TLS_CERTIFICATE")
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _authorities(setting: str, versions: Mapping[str, Versions]) -> bytes | None:
    if setting not in versions or (setting, versions[setting].current) == ("tls_ca", SYSTEM_ROOTS):
        return None
    current, previous = versions[setting]
    certificates = _certificates(setting, current)
    with suppress(Unreadable):
        certificates += _certificates(setting, previous or "")
    return _pem(certificates)
