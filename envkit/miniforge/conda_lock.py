"""Fill a prefix through the lock's Miniforge and conda-lock, for sites that require them.

conda-lock checks only the md5 of a conda package, and knows nothing of envkit's mirrors, logins or cache.
So envkit fetches and checks every file, and conda and pip install them with no network.
"""

import hashlib
import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from envkit import cache_layout, progress
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError
from envkit.files import write_json
from envkit.install import downloads
from envkit.install.layout import SCRIPTS, python_in, site_packages
from envkit.install.locate import full_url
from envkit.install.scratch import scratch_folder
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder
from envkit.lock.model import Lock, Package
from envkit.lock.writer import document, dump_yaml
from envkit.miniforge import install as miniforge
from envkit.net.session import Session
from envkit.targets.miniforge import installer_for

# sys.path is passed on because the child has another home folder, and so another user site-packages.
_START = "import json, sys; sys.path[:] = json.loads(sys.argv.pop(1)); from conda_lock import main; main()"


def install_with_conda_lock(
    session: Session, lock: Lock, prefix: Path, root: Path, built: Mapping[str, Path]
) -> None:
    """Fill the prefix. Local packages are found from `root`, and `built` holds ready wheels by name."""
    program = _conda_lock_command()
    needed = [package for package in lock.packages if package.manager == "conda" or package.name not in built]
    downloads.refuse_if_offline(session, sources.missing(session, needed, lock))
    conda = _conda_of(session, lock)
    published = [package for package in lock.packages if not sources.is_source(package)]
    files = downloads.fetch_all(session, published, f"Gathering {len(published)} packages")

    with scratch_folder(session) as scratch, progress.task("Installing with conda-lock"):
        lock_file = _stage(session, lock, files, scratch)
        command = [*program, "install", "--conda", str(conda), "--prefix", str(prefix), str(lock_file)]
        done = miniforge.run_quietly(command, _environ(scratch), scratch)
    if done.returncode:
        hint = "Fix the cause, or leave out --installer to use envkit's own."
        raise EnvkitError("conda-lock could not install the lock", miniforge.end_of_output(done), hint)
    _correct_noarch_records(prefix)
    builder = Builder(session, lock, prefix, root)
    for package in sources.of(lock):
        if package.editable and package.name not in built:
            sources.install_editable(builder, package)
        else:
            with sources.wheel_of(builder, package, built.get(package.name)) as wheel:
                wheels.install(session, [wheel], python_in(prefix))


def _conda_lock_command() -> list[str]:
    """Return the command that starts conda-lock: the one beside envkit, or else the one on PATH."""
    if importlib.util.find_spec("conda_lock"):
        search_path = [folder for folder in sys.path if folder != str(Path.cwd())]
        return [sys.executable, "-I", "-c", _START, json.dumps(search_path)]
    if program := shutil.which("conda-lock"):
        return [program]
    raise InputError(
        "conda-lock is not installed",
        "--installer conda-lock needs it beside envkit or on PATH.",
        f'Run: "{sys.executable}" -m pip install "conda-lock>=4"',
    )


def _conda_of(session: Session, lock: Lock) -> Path:
    """Return the conda of the lock's Miniforge, after installing that in the cache if it is absent."""
    installer = lock.miniforge or installer_for(lock.target)
    prefix = session.cache / cache_layout.MINIFORGE / installer.version
    try:
        return miniforge.conda_in(miniforge.install(session, installer, prefix, any_version=True).prefix)
    except miniforge.PrefixError as error:
        hint = f"Delete {prefix} if it is there, or set ENVKIT_CACHE_DIR to another folder."
        raise error.reworded(hint=hint) from None


def _stage(session: Session, lock: Lock, files: dict[Package, Path], scratch: Path) -> Path:
    """Write a conda package cache and a lock in `scratch` for an offline install, and return the lock.

    The cache lists each file under its real URL, so that conda records where it came from.
    """
    cache = scratch / "pkgs"
    cache.mkdir()
    packages = []
    for package, file in files.items():
        if package.manager == "pip":
            packages.append(replace(package, url=file.as_uri()))
            continue
        try:
            os.link(file, cache / file.name)
        except OSError:
            shutil.copyfile(file, cache / file.name)
        with file.open("rb") as content:
            md5 = package.md5 or hashlib.file_digest(content, "md5").hexdigest()
        packages.append(replace(package, url=full_url(session, package), md5=md5))
    (cache / "urls.txt").write_text("".join(f"{p.url}\n" for p in packages if p.manager == "conda"))
    lock_file = scratch / "conda-lock.yml"
    staged = replace(lock, packages=tuple(packages), channels=())
    lock_file.write_text(dump_yaml(document([staged], {})), "utf-8")
    return lock_file


def _correct_noarch_records(prefix: Path) -> None:
    """Make the records of noarch packages list their files where they were installed.

    conda lists them as they are in the archive, so they would all be reported as missing.
    """
    site = site_packages(prefix).relative_to(prefix).as_posix()
    moved = {"site-packages": site, "python-scripts": SCRIPTS}
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        if record.get("noarch") == "python":
            for entry in record["paths_data"]["paths"]:
                top, slash, rest = entry["_path"].partition("/")
                entry["_path"] = moved.get(top, top) + slash + rest
            write_json(path, record)


def _environ(scratch: Path) -> dict[str, str]:
    """Return the variables for conda-lock. An empty home hides the user's .condarc and pip.conf."""
    homes = ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
    return (
        miniforge.plain_environ()
        | dict.fromkeys(homes, str(scratch))
        | {
            "CONDA_PKGS_DIRS": str(scratch / "pkgs"),
            "CONDA_CHANNELS": "conda-forge",
            "CONDA_OFFLINE": "true",
            "CONDA_ALLOW_SOFTLINKS": "false",
            "CONDA_REGISTER_ENVS": "false",
            "CONDA_SHORTCUTS": "false",
            "CONDA_NUMBER_CHANNEL_NOTICES": "0",
            "CONDA_REPORT_ERRORS": "false",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
        }
    )
