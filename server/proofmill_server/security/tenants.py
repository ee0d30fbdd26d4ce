"""The token file: which bearer tokens are valid, and the tenant, permissions and limits of each."""

import hashlib
import hmac
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel, ByteSize, ConfigDict, Field, TypeAdapter, ValidationError

from proofmill_server.core.caller import DEFAULT_TENANT, Caller
from proofmill_server.core.shares import DEFAULT_SHARE
from proofmill_server.security.sources import Unreadable, Versions, bad_secret, require_token
from proofmill_server.store.names import is_name


class _Tenant(BaseModel):
    """One tenant's entry in the JSON form of the token file."""

    model_config = ConfigDict(extra="forbid")

    compute: list[str] = []
    manage: list[str] = []
    max_stored_bytes: ByteSize | None = None
    max_calls: int | None = Field(default=None, ge=1)
    share: float | None = Field(default=None, gt=0, le=1)


class _Members(dict[str, Any]):
    """A JSON object that remembers the position of its first repeated key, which `json` would drop silently."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        keys = [key for key, _ in pairs]
        repeats = ((keys.index(key), position) for position, key in enumerate(keys) if key in keys[:position])
        self.repeated = next(repeats) if len(self) < len(keys) else None


class _Grant(NamedTuple):
    """The SHA-256 digest of a token, and the caller that it authenticates."""

    digest: bytes
    caller: Caller


class Grants:
    """The table of valid tokens. During a rotation, it includes those of the secret's previous version."""

    def __init__(self, versions: Mapping[str, Versions]) -> None:
        self._grants: list[_Grant] = []
        for setting, (current, previous) in versions.items():
            grants = list(_read(setting, current))
            with suppress(Unreadable):  # a rotation is also how a damaged version is replaced
                grants += _still_valid(list(_read(setting, previous)) if previous else [], grants)
            self._grants += grants
        if len({grant.digest for grant in self._grants}) < len(self._grants):
            raise bad_secret(next(iter(versions)), "a token is listed twice, or is also the cluster's")
        self.tenants = frozenset(grant.caller.tenant for grant in self._grants)

    def find(self, token: str) -> Caller | None:
        """Returns the token's caller, or None.

        To leak nothing by timing, it compares every digest, each in constant time.
        """
        digest, found = _digest(token), None
        for grant in self._grants:
            if hmac.compare_digest(grant.digest, digest):
                found = grant.caller
        return found


def _read(setting: str, text: str) -> Iterator[_Grant]:
    if setting == "cluster_token":
        yield _Grant(_digest(require_token(setting, text)), Caller(is_scheduler=True))
        return
    is_json, lines = text.lstrip().startswith("{"), list(filter(str.strip, text.splitlines()))
    tenants = _parse(setting, text) if is_json else {DEFAULT_TENANT: _Tenant(manage=lines or [text])}
    for name, tenant in tenants.items():
        share = tenant.share or (DEFAULT_SHARE if len(tenants) > 1 else 1)
        for may_manage, tokens in (False, tenant.compute), (True, tenant.manage):
            caller = Caller(name, may_manage, tenant.max_stored_bytes, tenant.max_calls, share=share)
            yield from (_Grant(_digest(require_token(setting, token)), caller) for token in tokens)


def _parse(setting: str, text: str) -> dict[str, _Tenant]:
    """Parses the JSON form. A key may be a misplaced token, so errors quote only positions and known names."""
    try:
        document = json.loads(text, object_pairs_hook=_Members)
        tenants = TypeAdapter(dict[str, _Tenant]).validate_python(document)
    except json.JSONDecodeError as error:
        raise bad_secret(setting, f"its JSON is wrong at line {error.lineno}, column {error.colno}") from None
    except ValidationError as error:
        name, *rest = error.errors()[0]["loc"]
        what = f"its {rest[0]} is wrong" if rest and rest[0] in _Tenant.model_fields else "it has the wrong keys"
        shape = "compute and manage, which are lists of tokens, and max_stored_bytes, max_calls and share"
        message = f"in tenant number {list(document).index(name) + 1}, {what}; it takes {shape}"
        raise bad_secret(setting, message) from None
    if document.repeated:
        first, second = (position + 1 for position in document.repeated)
        raise bad_secret(
            setting, f"tenant number {second} has the name of tenant number {first}; merge the two entries"
        )
    for number, entry in enumerate(document.values(), 1):
        if entry.repeated:
            raise bad_secret(setting, f"tenant number {number} has {list(entry)[entry.repeated[0]]} twice; keep one")
    if not all(map(is_name, tenants)):
        raise bad_secret(setting, "a tenant's name has up to 128 letters, digits, dots, hyphens and underscores")
    return tenants


def _still_valid(old: list[_Grant], current: list[_Grant]) -> list[_Grant]:
    """Returns the old tokens whose tenant is still listed, each with that tenant's new limits."""
    known, callers = {grant.digest for grant in current}, {grant.caller.tenant: grant.caller for grant in current}
    return [
        _Grant(digest, callers[caller.tenant]._replace(may_manage=caller.may_manage))
        for digest, caller in dict(old).items()
        if digest not in known and caller.tenant in callers
    ]


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
