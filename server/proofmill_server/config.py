"""Settings. Each is a PROOFMILL_* variable, which a .env file may set and a command-line flag overrides."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from proofmill import InvalidInput

Backend = Literal["auto", "cuda", "opencl", "cpu"]


def _user_directory(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "proofmill"


def _host_and_port(address: str) -> str:
    host, _, port = address.rpartition(":")
    if address != "none" and not (host and port.isascii() and port.isdigit() and int(port) < 65536):
        raise ValueError("write it as HOST:PORT, or `none`")
    return address


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


_Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
_Limit = Annotated[ByteSize, Field(ge=1 << 20)]


class Settings(BaseSettings):
    """.env.example describes each setting."""

    model_config = SettingsConfigDict(
        env_prefix="PROOFMILL_", env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    listen: Annotated[str, AfterValidator(_host_and_port)] = "127.0.0.1:50051"
    socket: _Location | None = None
    backend: Annotated[Backend, BeforeValidator(_lower)] = "auto"
    device_index: int | None = Field(None, ge=0)

    memory_limit: _Limit | None = None
    host_memory_limit: _Limit | None = None
    table_share: float = Field(0.75, ge=0, le=0.9)
    max_calls: int = Field(64, ge=1, le=4096)
    stall_seconds: float = Field(60, gt=0)

    store: _Location = Field(default_factory=lambda: _user_directory("XDG_DATA_HOME", ".local/share"))
    kernel_cache: _Location = Field(default_factory=lambda: _user_directory("XDG_CACHE_HOME", ".cache"))
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = "info"

    server: str | None = None


def load_settings(**overrides: object) -> Settings:
    """An override of None leaves the setting to the environment."""
    if unknown := overrides.keys() - Settings.model_fields.keys():
        raise InvalidInput(f"there is no setting {min(unknown)}; see .env.example", "INVALID_SETTING")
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
