"""Run uv with nothing of the user's own uv or pip configuration."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit import settings
from envkit.errors import EnvkitError

OLD_SETUPTOOLS = "setuptools<81"
"""The releases that still have pkg_resources."""
NO_TORCH = "torch==0.0.0"
"""As a build constraint, it stops a build from fetching gigabytes of a torch that is not the locked one."""

# These tune speed, never the result.
_KEPT = ("UV_CONCURRENT_DOWNLOADS", "UV_CONCURRENT_BUILDS", "UV_CONCURRENT_INSTALLS", "UV_HTTP_RETRIES")
_finding = threading.Lock()


class UvError(EnvkitError):
    """`why` holds uv's own words."""


def wants_environment(failure: str) -> bool:
    """Whether an isolated build failed for lack of something that the environment may have."""
    needs_torch = r"(?i:\b(py)?torch\b.*\b(required|installed|not found)|(install|import) (py)?torch\b)"
    return NO_TORCH in failure or bool(re.search(f"No module named|{needs_torch}", failure))


def cache_dir() -> Path:
    return settings.cache_dir() / "uv"


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def run(
    arguments: Sequence[str | Path],
    *,
    config: Mapping[str, object] | None = None,
    environ: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    from uv import find_uv_bin

    with _finding:  # Python 3.11's sysconfig shows other threads its half-filled table
        program = find_uv_bin()
    inherited = os.environ if environ is None else environ
    environment = {k: v for k, v in inherited.items() if k in _KEPT or not k.startswith(("UV_", "PIP_"))} | {
        "UV_CACHE_DIR": str(cache_dir()),
        "UV_SYSTEM_CERTS": "1",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_HTTP_TIMEOUT": str(int(settings.timeout())),
        "UV_NO_WRAP": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }
    with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
        config_file = Path(folder, "uv.toml")
        config_file.write_text("".join(f"{k} = {_toml(v)}\n" for k, v in (config or {}).items()), "utf-8")
        flags = ["--config-file", str(config_file), "--color=never", "--no-progress"]
        done = subprocess.run(
            [program, *flags, *["--offline"] * settings.offline, *map(str, arguments)],
            env=environment,
            cwd=cwd or folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if done.returncode:
        noise = r"^(warning: The requested Python|Using Python|Resolved \d|\s*Updat(ing|ed) ).*\n?"
        raise UvError("uv failed", re.sub(noise, "", done.stderr, flags=re.MULTILINE).strip())
    return done


def default_index() -> str:
    """The index that uv uses when it is told of none."""
    arguments = ["pip", "compile", "-", "--emit-index-url", "--no-header", "--python", sys.executable]
    return run(arguments).stdout.split()[1]
