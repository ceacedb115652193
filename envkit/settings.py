"""Settings that come from environment variables.

`run` imports this module, so platformdirs is imported only where it is needed.
"""

import os
import re
from pathlib import Path

from envkit import cache_layout
from envkit.errors import InputError

REFERENCE = re.compile(
    r"\$\$|\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^{}]*))?\}|\$(?P<bare>[A-Za-z_]\w*)"
)
"""Matches $NAME, ${NAME} or ${NAME:-default} in the value of a run-variable. $$ stands for a dollar sign."""


def cache_dir() -> Path:
    """Return envkit's own folder inside ENVKIT_CACHE_DIR, or inside the system's usual place for caches."""
    if chosen := os.environ.get("ENVKIT_CACHE_DIR"):
        return cache_layout.claim(Path(chosen).expanduser().absolute())
    import platformdirs

    return cache_layout.claim(platformdirs.user_cache_path("envkit", appauthor=False))


def envs_dir() -> Path | None:
    """Return the folder in which the user wants environments, or None to keep them in their projects."""
    chosen = os.environ.get("ENVKIT_ENVS_DIR")
    return Path(chosen).expanduser().absolute() if chosen else None


def spare_envs_dir() -> Path:
    """Return the folder for the environments of a project whose own disk cannot hold them."""
    import platformdirs

    return platformdirs.user_data_path("envkit", appauthor=False) / "envs"


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def timeout() -> float:
    """Return the number of seconds for which a server may stay silent."""
    text = os.environ.get("ENVKIT_TIMEOUT") or "30"
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) == 0:
        raise InputError(
            f"ENVKIT_TIMEOUT is '{text[:200]}'", "It counts seconds.", "Set it to a whole number above 0."
        )
    return int(text)
