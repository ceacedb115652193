"""Run uv with nothing of the user's own uv or pip configuration."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import tomli_w
from uv import find_uv_bin

from envkit import breakages, cache_layout, processes, progress, settings
from envkit.errors import EnvkitError
from envkit.net import leases
from envkit.net.session import Session

OLD_SETUPTOOLS = breakages.named("pkg-resources").requirement
"""The releases that still have pkg_resources."""
NO_TORCH = "torch==0.0.0"
"""As a build constraint, it stops a build from fetching gigabytes of a torch that is not the locked one."""

# These of the user's variables tune speed, and never the result.
_KEPT = ("UV_CONCURRENT_DOWNLOADS", "UV_CONCURRENT_BUILDS", "UV_CONCURRENT_INSTALLS", "UV_HTTP_RETRIES")
_NOISE = re.compile(
    r"^(warning: The requested Python|Using Python|Resolved \d|\s*Updat(ing|ed) |(DEBUG|INFO|WARN) ).*\n?",
    re.M,
)
_NEEDS_TORCH = r"(?i:\b(py)?torch\b.*\b(required|installed|not found)|(install|import) (py)?torch\b)"

_QUIET_SECONDS = 5
_LONGEST_BUILD = 86400

_finding = threading.Lock()


class UvError(EnvkitError):
    """uv exited with a failure. `why` holds its own words, with a failed build's output."""

    @property
    def is_conflict(self) -> bool:
        """Whether the requirements have no solution."""
        return self.why.startswith("error: No solution found")

    @property
    def lacks_pkg_resources(self) -> bool:
        return "pkg_resources" in self.why

    @property
    def asks_for_torch(self) -> bool:
        """Whether a build's own requirements name torch, which NO_TORCH refused."""
        return NO_TORCH in self.why

    @property
    def wants_environment(self) -> bool:
        """Whether an isolated build failed for lack of something that the environment may have."""
        return self.asks_for_torch or bool(re.search(f"No module named|{_NEEDS_TORCH}", self.why))


def cache_dir(session: Session) -> Path:
    return session.cache / cache_layout.UV


def run(
    session: Session,
    arguments: Sequence[str | Path],
    *,
    config: Mapping[str, object] | None = None,
    environ: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    files: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run uv and return its output, or raise UvError. After `timeout` seconds, raise TimeoutExpired.

    `files` are for uv to read, by name in its working folder. They and `config` may hold credentials.
    """
    with _finding:  # Python 3.11's sysconfig shows other threads its half-filled table
        program = find_uv_bin()
    inherited = os.environ if environ is None else environ
    environment = {k: v for k, v in inherited.items() if k in _KEPT or not k.startswith(("UV_", "PIP_"))} | {
        "UV_CACHE_DIR": str(cache_dir(session)),
        "UV_SYSTEM_CERTS": "1",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_HTTP_TIMEOUT": str(int(settings.timeout())),
        "UV_NO_WRAP": "1",
        # Or uv would ask GitHub's API about a repository that git is set to fetch from elsewhere.
        "UV_NO_GITHUB_FAST_PATH": "1",
        "GIT_TERMINAL_PROMPT": "0",
        **session.credentials.for_git(),
    }
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="envkit-"))
        config_file = Path(folder, "uv.toml")
        texts = {Path(cwd or folder, name): text for name, text in (files or {}).items()}
        descriptors = _expose_files(texts | {config_file: tomli_w.dumps(config or {})}, stack)
        flags = ["--config-file", str(config_file), "--color=never", "--no-progress"]
        if session.offline:
            flags.append("--offline")

        def attempt(longest_wait: int) -> subprocess.CompletedProcess[str]:
            return processes.run(
                [program, *flags, *map(str, arguments)],
                timeout,
                env=environment | {"UV_LOCK_TIMEOUT": str(longest_wait)},
                cwd=cwd or folder,
                pass_fds=descriptors,
                encoding="utf-8",
                errors="replace",
            )

        done = _run_announcing_waits(session, attempt)
    if done.returncode:
        raise UvError("uv failed", _NOISE.sub("", done.stderr).strip())
    return done


def _run_announcing_waits(
    session: Session, attempt: Callable[[int], subprocess.CompletedProcess[str]]
) -> subprocess.CompletedProcess[str]:
    """Run uv, and tell the user if it has to wait for another envkit.

    uv locks a source while it builds it, and whoever needs the same one would wait in silence.
    """
    if others := leases.other_users(session.cache):
        done = attempt(_QUIET_SECONDS)
        if not (done.returncode and "when waiting for lock" in done.stderr):
            return done
        progress.say(f"Waiting for another envkit that is building the same source ({'; '.join(others)})...")
    return attempt(_LONGEST_BUILD)


def _expose_files(texts: Mapping[Path, str], stack: ExitStack) -> list[int]:
    """Make each text readable at its path while the stack lasts, and return the descriptors that uv needs.

    On Linux the path is a link to a file with no name, so that not even a kill leaves a credential behind.
    """
    descriptors: list[int] = []
    for path, text in texts.items():
        stack.callback(path.unlink, missing_ok=True)
        if sys.platform == "linux":
            file = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            file.write(text.encode())
            descriptors.append(file.fileno())
            path.symlink_to(f"/proc/self/fd/{file.fileno()}")
        else:
            path.write_text(text, "utf-8")
    return descriptors


def default_index(session: Session) -> str:
    """Return the index that uv uses when it is told of none."""
    arguments = ["pip", "compile", "-", "--emit-index-url", "--no-header", "--python", sys.executable]
    return run(session, arguments).stdout.split()[1]
