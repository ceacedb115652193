"""Download a Miniforge installer, check it, and run it unattended."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envkit import cache_layout, processes, progress
from envkit.errors import EnvkitError, InputError, NetworkError, NotFoundError
from envkit.file_locks import exclusively
from envkit.files import UNFINISHED, filling, is_occupied, write_atomically
from envkit.net.mirrors import MINIFORGE, host_of
from envkit.net.session import Session
from envkit.net.store import HashMismatchError
from envkit.targets.miniforge import RELEASES_URL, Installer

_REFUSED_IN_PREFIX = r"[\s^%!=,()]" if sys.platform == "win32" else r"\s"


class PrefixError(InputError):
    """Miniforge cannot be installed or reused in the folder."""


@dataclass(frozen=True)
class Miniforge:
    prefix: Path
    conda_version: str
    reused: bool
    """Whether it was there already."""


def conda_in(prefix: Path) -> Path:
    return prefix / "Scripts" / "conda.exe" if sys.platform == "win32" else prefix / "bin" / "conda"


def plain_environ() -> dict[str, str]:
    """Return this process's variables, without those that would affect another conda or its Python."""
    interfering = ("CONDA", "_CONDA", "_CE_", "MAMBA", "PIP_", "PYTHON", "VIRTUAL_ENV")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(interfering)}
    return kept | {"PYTHONNOUSERSITE": "1"}


def end_of_output(done: subprocess.CompletedProcess[str]) -> str:
    """Return the last lines that a failed program printed, or else its exit code."""
    lines = [line.rstrip() for line in done.stdout.splitlines() if line.strip()]
    return "\n".join(lines[-12:]) or f"It exited with code {done.returncode}."


def run_quietly(
    command: str | Sequence[str | Path], environ: dict[str, str], cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a program, and capture its output and errors together as text."""
    return processes.run(
        command,
        env=environ,
        cwd=cwd,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def download(session: Session, installer: Installer) -> Path:
    """Return the installer's path in the store, after downloading and checking it if it is absent."""
    url = session.mirrors.served(installer.url)
    try:
        sha256 = installer.sha256 or _published_sha256(session, installer)
        if cached := session.store.cached(sha256, installer.filename):
            return cached
        with progress.task(f"Downloading {installer.filename}", unit="bytes") as advance:
            return session.store.fetch([url], sha256, installer.filename, advance)
    except NotFoundError as error:
        hint = f"Check that {installer.version} is listed at {RELEASES_URL}. {error.hint}"
        raise error.reworded(hint=hint) from None
    except HashMismatchError as error:
        sha256_file(session, installer).unlink(missing_ok=True)
        hint = f"It was not run. Try again, or set {MINIFORGE} to another mirror."
        raise error.reworded(hint=hint) from None


def sha256_file(session: Session, installer: Installer) -> Path:
    """Return where a release's published hash is kept, so that its installer can be checked offline."""
    return session.cache / cache_layout.MINIFORGE / f"{installer.filename}.sha256"


def _published_sha256(session: Session, installer: Installer) -> str:
    """Return the hash that is published beside an installer whose hash envkit does not bundle."""
    kept = sha256_file(session, installer)
    sha256 = _first_hash(kept.read_bytes()) if kept.exists() else None
    if sha256:
        return sha256
    url = session.mirrors.served(f"{installer.url}.sha256")
    sha256 = _first_hash(session.http.fetch(url, lambda response: response.content))
    if not sha256:
        raise NetworkError(
            f"{host_of(url)} did not answer with a sha256",
            f"{url} holds something else, such as a login page, so the installer cannot be checked.",
            session.mirrors.advice(url),
        )
    write_atomically(kept, sha256)
    return sha256


def _first_hash(text: bytes) -> str | None:
    """Return the sha256 at the start of a checksum file."""
    match = re.match(rb"\s*([0-9a-f]{64})\b", text.lower())
    return match[1].decode() if match else None


def install(session: Session, installer: Installer, prefix: Path, *, any_version: bool = False) -> Miniforge:
    """Install into a new or empty folder, or reuse the working Miniforge that is there.

    Unless `any_version` is set, one that is reused must be the installer's own release.
    """
    prefix = prefix.expanduser().resolve()
    if refused := re.search(_REFUSED_IN_PREFIX, str(prefix)):
        raise PrefixError(
            f"Miniforge cannot be installed in {prefix}",
            f"Its installer refuses a path with {refused[0]!r} in it.",
            "Choose another folder with --prefix.",
        )
    guard = session.store.partial_path(hashlib.sha256(os.fsencode(prefix)).hexdigest() + ".lock")
    with exclusively(guard, f"Waiting for another envkit that is installing {prefix}..."):
        file = None if is_occupied(prefix) else download(session, installer)
        # The folder is checked again, because someone may have put files there during the download.
        if file is None or is_occupied(prefix):
            present = _conda_version(prefix)
            if not any_version and present != installer.conda_version:
                raise PrefixError(
                    f"{prefix} holds another Miniforge than {installer.version}",
                    f"Its conda is {present}, and envkit does not overwrite it.",
                    "Choose another folder with --prefix, or leave out --version to use that one.",
                )
            return Miniforge(prefix, present, reused=True)
        with filling(prefix), progress.task(f"Installing Miniforge {installer.version} in {prefix}"):
            _run_installer(file, prefix)
            return Miniforge(prefix, _conda_version(prefix), reused=False)


def _run_installer(file: Path, prefix: Path) -> None:
    command: str | list[str | Path]
    if sys.platform == "win32":
        (prefix / UNFINISHED).unlink()  # this installer wants an empty folder
        quiet = "/InstallationType=JustMe /RegisterPython=0 /AddToPath=0 /NoRegistry=1 /NoShortcuts=1 /S"
        command = f'"{file}" {quiet} /D={prefix}'  # /D comes last, and unquoted
    else:
        command = [shutil.which("bash") or "/bin/sh", file, "-b", "-f", "-p", prefix]
    done = run_quietly(command, plain_environ())
    if done.returncode:
        hint = "Nothing was kept. Fix the cause and try again."
        raise EnvkitError(f"{file.name} failed", end_of_output(done), hint)


def _conda_version(prefix: Path) -> str:
    """Return the version of conda in a working Miniforge. Raise if the folder holds anything else."""

    def refusal(why: str) -> EnvkitError:
        hint = "envkit does not overwrite it. Move it away, or choose another folder with --prefix."
        return PrefixError(f"{prefix} is not a working Miniforge", why, hint)

    record = next(prefix.glob("conda-meta/conda-[0-9]*.json"), None)
    if record is None or not conda_in(prefix).is_file():
        raise refusal("It holds no conda.")
    try:
        if "conda-forge" not in json.loads(record.read_bytes())["channel"]:
            raise refusal("Its conda is not conda-forge's, as in Anaconda or Miniconda.")
        done = run_quietly([conda_in(prefix), "--version"], plain_environ())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise refusal(f"Its conda cannot be started, as happens once the folder has moved: {error}") from None
    version = re.search(r"^conda (\S+)", done.stdout, re.MULTILINE)
    if done.returncode or not version:
        raise refusal(end_of_output(done))
    return version[1]
