"""Settings that come from the process's environment variables."""

import os
import re
from pathlib import Path

from envkit.errors import InputError

REFERENCE = re.compile(
    r"\$\$|\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^{}]*))?\}|\$(?P<bare>[A-Za-z_]\w*)"
)
"""How a run-variable names a variable of the caller's. $$ is a dollar sign."""


def cache_dir() -> Path:
    if chosen := os.environ.get("ENVKIT_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("envkit", appauthor=False)


def envs_dir() -> Path | None:
    chosen = os.environ.get("ENVKIT_ENVS_DIR")
    return Path(chosen).expanduser().absolute() if chosen else None


def spare_envs_dir() -> Path:
    """For the environments of a project whose own disk cannot hold them."""
    import platformdirs

    return platformdirs.user_data_path("envkit", appauthor=False) / "envs"


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def timeout() -> float:
    """Seconds that a server may stay silent."""
    text = os.environ.get("ENVKIT_TIMEOUT") or "30"
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) == 0:
        raise InputError(
            f"ENVKIT_TIMEOUT is '{text[:200]}'", "It counts seconds.", "Set it to a whole number above 0."
        )
    return int(text)
