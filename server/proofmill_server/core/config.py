"""The service's settings.

Each is a PROOFMILL_* variable, which a .env file may set and a command-line flag overrides.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from proofmill import InvalidInput
from proofmill_server.core.environment import MOST_SECONDS, PREFIX, Backend, absolute_path, no_setting, slips

NOWHERE = Path(os.devnull)
"""The default directory of a user who has no writable home. Nothing can be read or written below it."""


def _user_directory(variable: str, default: str, *parts: str) -> Path:
    with suppress(RuntimeError, UnicodeEncodeError, StopIteration):
        path = Path(os.environ.get(variable) or Path.home() / default, "proofmill", *parts)
        str(path).encode()
        nearest = next(place for place in (path, *path.parents) if os.access(place, os.F_OK))
        if nearest == path or (nearest.is_dir() and os.access(nearest, os.W_OK)):
            return path
    return NOWHERE


def _host_and_port(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and int(port) < 65536):
        raise ValueError("write it as HOST:PORT")
    return address


def _listen_address(address: str) -> str:
    return address if address == "none" else _host_and_port(address)


def _transfer_address(address: str) -> str:
    return address if address == "auto" else _listen_address(address)


def _origin(origin: str) -> str:
    """Spells an origin as a browser sends it: in lower case, with neither a path nor its scheme's usual port."""
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", origin := origin.lower().removesuffix("/")):
        raise ValueError("write each like https://app.example.com, without a path, or * for any")
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


def _store(location: object) -> str:
    text = str(location)
    if "://" not in text:
        return str(absolute_path(Path(text)))
    if not re.fullmatch(r"s3://[\w.-]+(/.*)?", text):
        raise ValueError("name a directory, or s3://BUCKET/PREFIX")
    return text


def _items(value: object) -> object:
    """Splits a list setting at commas and spaces. A repeated flag gives several values, each split in the same way."""
    text = " ".join(value) if isinstance(value, list | tuple) else value
    return text.replace(",", " ").split() if isinstance(text, str) else text


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_Location = Annotated[Path, AfterValidator(absolute_path)]
_Limit = Annotated[ByteSize, Field(ge=1 << 20)]
_Address = Annotated[str, AfterValidator(_listen_address)]
_Seconds = Annotated[float, Field(gt=0, le=MOST_SECONDS)]


class Settings(BaseSettings):
    """Every setting, with its type, range and default. .env.example describes each."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    listen: _Address = "127.0.0.1:50051"
    call_port: Annotated[Annotated[int, Field(ge=0, le=65535)] | Literal["none"], BeforeValidator(_lower)] = 0
    transfer_listen: Annotated[str, AfterValidator(_transfer_address)] = "auto"
    socket: _Location | None = None
    backend: Annotated[Backend, BeforeValidator(_lower)] = "auto"
    device_index: int | None = Field(None, ge=0)

    http: _Address = "none"
    http_origins: Annotated[list[Annotated[str, AfterValidator(_origin)]], NoDecode, BeforeValidator(_items)] = []

    metrics: _Address = "none"
    health: _Address = "none"

    tls_certificate: SecretStr | None = None
    tls_key: SecretStr | None = None
    tls_client_ca: SecretStr | None = None
    transfer_mutual_tls: bool = True
    tls_ca: SecretStr | None = None
    tls_server_name: str | None = None
    tokens: SecretStr | None = None
    cluster_token: SecretStr | None = None
    secret_refresh_seconds: float = Field(60, ge=1, le=86400)
    insecure: bool = False

    frontends: int | None = Field(None, ge=0, le=64)
    workers: int | None = Field(None, ge=1, le=256)
    worker_addresses: Annotated[
        list[Annotated[str, AfterValidator(_host_and_port)]], NoDecode, BeforeValidator(_items)
    ] = []
    fallback: Annotated[Literal["none", "cpu"], BeforeValidator(_lower)] = "none"
    pin: Annotated[list[str], NoDecode, BeforeValidator(_items)] = []

    memory_limit: _Limit | None = None
    host_memory_limit: _Limit | None = None
    table_share: float = Field(0.75, ge=0, le=0.9)
    max_calls: int = Field(64, ge=1, le=4096)
    max_queued_calls: int = Field(512, ge=1, le=4096)
    max_queued_bytes: ByteSize = Field(ByteSize(256 << 20), ge=4 << 20)

    witness_processes: int | None = Field(None, ge=1, le=1024)
    witness_seconds: _Seconds = 300
    witness_memory_limit: ByteSize = Field(ByteSize(4 << 30), ge=1 << 20, le=1 << 40)

    max_jobs: int = Field(1024, ge=1, le=1 << 16)
    job_retention_seconds: _Seconds = 86400

    stall_seconds: _Seconds = 60
    hang_seconds: _Seconds | None = None
    worker_timeout_seconds: _Seconds = 10
    drain_seconds: _Seconds = 100

    store: Annotated[str, BeforeValidator(_store)] = Field(
        default_factory=lambda: str(_user_directory("XDG_DATA_HOME", ".local/share"))
    )
    store_cache: _Location = Field(default_factory=lambda: _user_directory("XDG_CACHE_HOME", ".cache", "artifacts"))
    store_cache_limit: ByteSize = ByteSize(32 << 30)
    kernel_cache: _Location = Field(default_factory=lambda: _user_directory("XDG_CACHE_HOME", ".cache"))
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = "info"
    log_format: Annotated[Literal["auto", "json", "text"], BeforeValidator(_lower)] = "auto"

    server: str | None = None
    token: SecretStr | None = None
    timeout_seconds: _Seconds | None = None

    @field_validator("*")
    @classmethod
    def _require_utf8(cls, value: object) -> object:
        """Refuses text that is not UTF-8, since settings go to workers as JSON and into callers' errors."""
        for part in value if isinstance(value, list) else [value]:
            try:
                str(part).encode()
            except UnicodeEncodeError:
                raise ValueError("it is not UTF-8") from None
        return value

    def secrets(self, *names: str) -> dict[str, str]:
        """Returns the reference, such as `file:PATH`, of each of the named secret settings that is set."""
        return {name: secret.get_secret_value() for name in names if (secret := getattr(self, name))}

    def with_secrets(self) -> dict[str, Any]:
        """Returns every setting as JSON, for a frontend, which authenticates callers as this process would."""
        secret = [name for name, value in self if isinstance(value, SecretStr)]
        return self.model_dump(mode="json") | self.secrets(*secret)

    def transfer_address(self, position: int = 0) -> str:
        """Returns HOST:PORT for the transfer port of a worker, by its position among this host's, or else "none"."""
        if self.transfer_listen == "auto":
            return "none" if self.listen == "none" else f"{self.listen.rpartition(':')[0]}:0"
        host, _, port = self.transfer_listen.rpartition(":")
        return f"{host}:{int(port) + position}" if host and int(port) else self.transfer_listen

    def for_worker(self, position: int = 0) -> dict[str, Any]:
        """Returns the settings for a child worker. Of the secrets it gets only those that its transfer port needs."""
        address = self.transfer_address(position)
        needed = {} if address == "none" else self.secrets("tls_certificate", "tls_key", "tls_client_ca")
        secrets = {name: needed.get(name) for name, value in self if isinstance(value, SecretStr)}
        return self.model_dump(mode="json") | secrets | {"transfer_listen": address}


def ignored_settings() -> list[str]:
    """Returns a warning for each variable or line of .env that looks like a setting but has no effect."""
    return slips(Settings.model_fields)


def load_settings(**overrides: object) -> Settings:
    """Reads and validates the settings. An override of None leaves that setting to the environment."""
    if unknown := overrides.keys() - Settings.model_fields.keys():
        raise InvalidInput(no_setting(min(unknown), list(Settings.model_fields)), "INVALID_SETTING")
    given: dict[str, Any] = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name, problem = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
        message = f"{name} (PROOFMILL_{name.upper()}) cannot be {first['input']!r}: {problem}"
        raise InvalidInput(message, "INVALID_SETTING") from None
    except UnicodeDecodeError:
        raise InvalidInput(".env is not UTF-8 text; save it as that", "INVALID_SETTING") from None
    except OSError as error:
        raise InvalidInput(f"cannot read .env: {error.strerror}", "INVALID_SETTING") from None
