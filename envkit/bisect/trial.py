"""Install one nightly apart from the project's environment, and judge it."""

import os
import re
import signal
from dataclasses import dataclass, field
from pathlib import Path

from envkit.errors import EXIT_NOT_PROVED, EnvkitError
from envkit.files import sha256_of
from envkit.install.layout import site_packages
from envkit.install.runtime import Runtime
from envkit.install.scratch import scratch_environment
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.processes import WINDOWS_CTRL_C
from envkit.proof.imports import Imports
from envkit.proof.proof import prove
from envkit.proof.report import DeviceAbsentError

GOOD, BAD, SKIPPED, INCOHERENT = "good", "bad", "skipped", "incoherent"
CANNOT_TEST = 125
# Hang-up, Ctrl-C and terminate, as signals, from a shell and on Windows. Any other signal is a crash.
_STOPPED = (-1, -2, -15, 129, 130, 143, WINDOWS_CTRL_C)
_STDERR = 2


@dataclass(frozen=True)
class DayResult:
    """What one day's nightly did."""

    verdict: str
    detail: str
    commits: dict[str, str] = field(default_factory=dict)
    """The git commit that each of the torch family says it was built from."""
    installed: bool = True


@dataclass(frozen=True)
class NightlyTest:
    """How to judge a nightly: by the user's command, or without one by `verify`."""

    command: tuple[str, ...] = ()
    device: str | None = None
    full: bool = False
    timeout: int | None = None
    scripts: tuple[Path, ...] = ()
    imports: Imports | None = None

    def fingerprint(self) -> list[object]:
        """Return what identifies the test and its code. Saved verdicts hold while it is equal."""
        named = [
            Path(word) for word in self.command if word == self.command[0] or word.endswith((".py", ".sh"))
        ]
        code = [sha256_of(path) for path in (*named, *self.scripts) if os.path.isfile(path)]  # noqa: PTH113
        folder = str(Path.cwd()) if self.command else ""
        parts: list[object] = [self.command, self.device, self.full, self.timeout, folder, code]
        # Only where there are some, since the first release's journals have none.
        if not self.command and self.imports and (self.imports.also or self.imports.skip):
            parts += [self.imports.also, self.imports.skip]
        return parts

    def run(self, session: Session, lock: Lock, manifest: Path) -> DayResult:
        """Install the lock in a scratch environment, and judge it."""
        with scratch_environment(session, lock, manifest) as scratch:
            commits = {name: commit for name in lock.family() if (commit := _commit(scratch.prefix, name))}
            if self.command:
                verdict, detail = self._command(scratch.runtime(strict=True))
            else:
                verdict, detail = self._verify(scratch.runtime())
            return DayResult(verdict, detail, commits)

    def _verify(self, runtime: Runtime) -> tuple[str, str]:
        report = prove(
            runtime,
            self.device,
            full=self.full,
            scripts=self.scripts,
            imports=self.imports,
            timeout=self.timeout,
        )
        if report.exit_code == EXIT_NOT_PROVED:
            raise device_absent(report.wanted_device)
        first = next((check for check in report.checks if check.status == "failed"), None)
        return (BAD, f"{report.summary} {first.detail}".strip()) if first else (GOOD, report.summary)

    def _command(self, runtime: Runtime) -> tuple[str, str]:
        code = runtime.run(self.command, stdout=_STDERR, timeout=self.timeout)
        if code is None:
            return BAD, f"no end within {self.timeout} s"
        if code in _STOPPED:
            raise KeyboardInterrupt
        detail = f"exit {code}" if code >= 0 else f"killed by signal {-code} ({signal.strsignal(-code)})"
        return {0: GOOD, CANNOT_TEST: SKIPPED}.get(code, BAD), detail


def device_absent(device: str) -> EnvkitError:
    return DeviceAbsentError(
        f"this machine has no {device} device, so verify cannot judge a nightly on it",
        hint="Bisect on a machine that has one, or pass --device cpu, or give a command after --.",
    )


def _commit(prefix: Path, package: str) -> str | None:
    """Return the git commit in the package's version.py. It is read, since a bad build may not import."""
    path = site_packages(prefix) / package / "version.py"
    text = path.read_bytes() if path.is_file() else b""
    match = re.search(rb"""(?m)^git_version\b.*?['"]([0-9a-f]{7,40})['"]""", text)
    return match[1].decode() if match else None
