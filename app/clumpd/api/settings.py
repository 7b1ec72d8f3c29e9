"""The server's settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from clumpd.limits import MAX_CELLS
from clumpd_kernels import BackendName


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLUMPD_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    backend: BackendName = "auto"
    data_dir: Path = Path("~/.local/share/clumpd")
    max_upload_bytes: PositiveInt = 4 * 2**30
    max_cells: PositiveInt = MAX_CELLS
    max_queue: NonNegativeInt = 64
    job_timeout_s: PositiveFloat = 3600
    api_keys: SecretStr = SecretStr("")
    auth: Literal["on", "off"] = "on"

    @property
    def keys(self) -> list[str]:
        return [key.strip() for key in self.api_keys.get_secret_value().split(",") if key.strip()]
