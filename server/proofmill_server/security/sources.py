"""Reading a secret from its source: the setting itself, a file, or AWS Secrets Manager."""

import json
import logging
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from proofmill_server.core.environment import absolute_path

logger = logging.getLogger(__name__)

SYSTEM_ROOTS = "system"
"""What stands for the authorities that the system trusts, in place of a certificate."""

_FILE, _AWS, _LITERAL = "file:", "aws-sm:", "literal:"
_ARN_SERVICE = "secretsmanager"
_TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,512}")
_MAX_FILE_BYTES = 1 << 20
_LASTING_REFUSALS = ("AccessDeniedException", "DecryptionFailure")


class Unreadable(Exception):
    """A secret cannot be read or parsed. The message says why, and never quotes a value."""


class _Unusable(Unreadable):
    """A secret cannot be read, and retrying will not help."""


class Versions(NamedTuple):
    """A secret's current value and, if its source keeps one, the value before the last rotation."""

    current: str
    previous: str | None = None


def is_literal(reference: str) -> bool:
    return not reference.startswith(_FILE) and _aws_id(reference) is None


def is_at_hand(reference: str) -> bool:
    """Returns whether a secret is the setting itself or lies in a plain file, which costs nothing to read again."""
    if reference.startswith(_FILE):
        return absolute_path(Path(reference.removeprefix(_FILE))).is_file()
    return is_literal(reference)


def read(reference: str) -> Versions:
    if reference.startswith(_FILE):
        try:
            path = absolute_path(Path(reference.removeprefix(_FILE)))
        except ValueError as error:
            raise Unreadable(str(error)) from None
        return Versions(_read_file(path))
    if (secret_id := _aws_id(reference)) is not None:
        secret_id, _, key = secret_id.partition("#")
        return _read_from_aws(secret_id, key)
    return Versions(reference.removeprefix(_LITERAL))


def bad_secret(setting: str, how: str) -> Unreadable:
    """Returns the error for a secret setting with a bad value."""
    return Unreadable(f"PROOFMILL_{setting.upper()}: {how}")


def require_token(setting: str, text: str) -> str:
    if text.lstrip().startswith("{") or "\n" in text.strip():
        raise bad_secret(setting, "it holds a list of tokens or tenants, where one token is needed")
    if _TOKEN.fullmatch(token := text.strip()) is None:
        raise bad_secret(setting, "a token has 16 to 512 letters, digits and ._~+/=- ; a file is named as file:PATH")
    if "/" in token and len(token) < 256 and Path(token).exists():
        raise bad_secret(setting, "this is the path of a file, and no token; write file:PATH")
    return token


def _aws_id(reference: str) -> str | None:
    if reference.startswith(_AWS):
        return reference.removeprefix(_AWS)
    return reference if reference.startswith("arn:") and reference.split(":")[2:3] == [_ARN_SERVICE] else None


def _read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise Unreadable(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > _MAX_FILE_BYTES:
        raise Unreadable(f"{path} is longer than {_MAX_FILE_BYTES:,} bytes")
    return _text(content, str(path))


def _text(content: bytes, label: str) -> str:
    try:
        return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise _Unusable(f"{label} is not text; a certificate or key must be PEM") from None


def _read_from_aws(secret_id: str, key: str) -> Versions:
    """Reads both versions.

    AWSCURRENT is read first, so a rotation between the two requests only delays the new value.
    """
    if (current := _fetch(secret_id, "AWSCURRENT")) is None:
        raise Unreadable(f"Secrets Manager has no secret {secret_id}; check its name and the region")
    if (value := _member(current, key)) is None:
        raise Unreadable(f"the secret {secret_id} is no JSON object with the key {key!r}")
    try:
        previous = _fetch(secret_id, "AWSPREVIOUS")
    except _Unusable as error:  # many policies allow only AWSCURRENT
        _warn_once(f"going on without AWSPREVIOUS, so a rotation ends the old value at once: {error}")
        return Versions(value)
    with suppress(Unreadable):  # a rotation is also how a damaged version is replaced
        return Versions(value, previous and _member(previous, key))
    return Versions(value)


@cache
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def _member(text: str, key: str) -> str | None:
    if not key:
        return text
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)[key]
    except (ValueError, KeyError, TypeError):
        return None
    return value if isinstance(value, str) else json.dumps(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Builds a JSON object, unless a key is repeated, whose first value `json` would drop silently."""
    if len(members := dict(pairs)) < len(pairs):
        raise Unreadable("the secret's JSON has a key twice in one object, such as a tenant's name; keep one")
    return members


def _fetch(secret_id: str, stage: str) -> str | None:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        region = secret_id.split(":")[3] if secret_id.startswith("arn:") and secret_id.count(":") > 3 else None
        found = _client(region).get_secret_value(SecretId=secret_id, VersionStage=stage)
    except ClientError as error:
        if (code := error.response["Error"]["Code"]) == "ResourceNotFoundException":
            return None
        kind = _Unusable if code in _LASTING_REFUSALS else Unreadable
        raise kind(f"Secrets Manager refused {secret_id} with {code}") from None
    except BotoCoreError as error:
        raise Unreadable(f"Secrets Manager cannot be asked for {secret_id}: {error}") from None
    return str(found["SecretString"]) if "SecretString" in found else _text(found["SecretBinary"], secret_id)


@cache
def _client(region: str | None) -> Any:
    """Returns a Secrets Manager client. boto3 is imported only here, when a setting names AWS."""
    import boto3
    from botocore.config import Config

    config = Config(connect_timeout=3, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
    return boto3.Session().client("secretsmanager", region_name=region, config=config)
