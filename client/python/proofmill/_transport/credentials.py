"""The client's TLS credentials and its bearer token."""

import os
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import grpc

from proofmill._core.arguments import file_path, require_type
from proofmill._errors import InvalidInput
from proofmill.wire.http import load_identity

Token = str | Callable[[], str] | None
Pem = str | os.PathLike[str] | bytes

_TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class MutualTls:
    """A client's own certificate and key, for a service that asks for them. Each is a path, or PEM as bytes."""

    certificate: Pem
    key: Pem = field(repr=False)
    authority: Pem | None = None
    """The certificate of the authority to trust. By default the system's are trusted."""


Tls = bool | Pem | MutualTls | grpc.ChannelCredentials


class _Pems(NamedTuple):
    authority: bytes | None = None
    certificate: bytes | None = None
    key: bytes | None = None


def current_token(token: Token) -> str | None:
    """Returns the validated token for the next call, asking for it if `token` is a function."""
    if not (text := token() if callable(token) else token):
        return None
    require_type(text, str, "the token", "its text")
    if text.startswith(("file:", "aws-sm:")):
        raise InvalidInput("only settings may refer to a secret; pass the token's text", "MALFORMED_TOKEN")
    if not _TOKEN.fullmatch(text := text.strip()):  # or gRPC would quote it in an error
        raise InvalidInput("the token has a space, or a character that is not ASCII", "MALFORMED_TOKEN")
    return text


class Trust:
    """What a client with TLS trusts and shows, in the forms that gRPC and the transfer ports need."""

    def __init__(self, credentials: grpc.ChannelCredentials, pems: _Pems | None) -> None:
        self.credentials = credentials
        self._pems = pems

    @cached_property
    def context(self) -> ssl.SSLContext | None:
        """The context for transfer ports. There is none for gRPC's own credentials, which hide what they hold."""
        if self._pems is None:
            return None
        authority, certificate, key = self._pems
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if authority:
                context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
            else:
                context.load_default_certs()
            if certificate and key:
                load_identity(context, certificate, key)
        except OSError:
            return None  # gRPC has other demands, and reports what it cannot use
        return context


def trust_of(tls: Tls) -> Trust | None:
    """Reads the `tls` argument, and returns None for a plaintext connection."""
    if isinstance(tls, grpc.ChannelCredentials):
        return Trust(tls, None)
    if not tls:
        return None
    if isinstance(tls, MutualTls):
        authority = None if tls.authority is None else _pem(tls.authority, "authority")
        pems = _Pems(authority, _pem(tls.certificate, "certificate"), _pem(tls.key, "key"))
    elif tls is True:
        pems = _Pems()
    else:
        require_type(tls, str | os.PathLike | bytes, "tls", "True, or an authority's certificate as a path or bytes")
        pems = _Pems(_pem(tls, "authority"))
    return Trust(grpc.ssl_channel_credentials(pems.authority, pems.key, pems.certificate), pems)


def _pem(source: Pem, role: str) -> bytes:
    noun = "key" if role == "key" else "certificate"
    require_type(source, str | os.PathLike | bytes, f"the {role}", "a path, or PEM as bytes")
    try:
        pem = source if isinstance(source, bytes) else file_path(source, f"the {noun}").read_bytes()
    except OSError as error:
        # What stands for a key's path may be the key itself.
        named = "" if role == "key" else f" {str(source)[:200]!r}"
        message = f"cannot read the {noun}{named}: {error.strerror}; tls= takes True, or a plain path"
        raise InvalidInput(message, "UNREADABLE_FILE") from None
    if (b"PRIVATE KEY-----" if role == "key" else b"-----BEGIN CERTIFICATE-----") not in pem:
        whose = "authority" if role == "authority" else "client"
        raise InvalidInput(f"what tls= names holds no PEM {noun}; name the {whose}'s", "MALFORMED_FILE")
    return pem
