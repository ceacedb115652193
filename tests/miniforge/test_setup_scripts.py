"""The set-up scripts, in a copy of the repository, on a PATH that has no Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import REPOSITORY, Result
from support.tools import conda_tool

VERSION = "25.1.1-99"


@pytest.fixture(scope="session")
def no_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for program in (*Path("/usr/bin").iterdir(), *Path("/bin").iterdir()):
        if not program.name.startswith(("python", "pip")) and not (folder / program.name).is_symlink():
            (folder / program.name).symlink_to(program)
    return folder


class Clone:
    def __init__(self, folder, environ):
        self.folder, self.environ = folder, environ
        for name in ("envkit", "scripts"):
            shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(REPOSITORY / name, folder)
        (folder / "environment.yml").write_text("dependencies:\n  - python=3.12\n  - pip: [torch]\n")

    def run(self, *command, code, **variables):
        done = subprocess.run(
            command, cwd=self.folder.parent, env=self.environ | variables, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def sh(self, *arguments, code=0, **variables):
        return self.run("/bin/sh", self.folder / "scripts" / "setup.sh", *arguments, code=code, **variables)


@pytest.fixture
def clone(tmp_path, envkit, no_python):
    # pip's own settings, such as its index, are the machine's.
    environ = {k: v for k, v in envkit.environ.items() if k != "PYTHON"} | {"HOME": str(Path.home())}
    return Clone(tmp_path / "clone", environ | {"PATH": str(no_python), "PIP_COMPILE": "0"})


@pytest.fixture
def powershell(clone, shared_dir, home):
    program = conda_tool(shared_dir, "powershell", "pwsh")
    quiet = {
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "XDG_CACHE_HOME": str(home),
    }

    def run(*arguments, code=0, **variables):
        script = clone.folder / "scripts" / "setup.ps1"
        return clone.run(program, "-NoProfile", "-File", script, *arguments, code=code, **quiet, **variables)

    return run


@pytest.mark.parametrize("name", ["setup.sh", "test.sh"])
def test_the_scripts_are_clean_posix_shell(shared_dir, name):
    script = REPOSITORY / "scripts" / name
    done = subprocess.run([conda_tool(shared_dir, "shellcheck"), script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.exhaustive
def test_with_no_python_it_bootstraps_miniforge_then_creates(clone, releases, real_installer):
    version, file = real_installer
    releases.publish(version, file)

    result = clone.sh("--dry-run", "--target", "m1", ENVKIT_MINIFORGE_VERSION=version)

    assert "osx-arm64" in result.out
    assert f"Call it as {clone.folder}/.venv/bin/envkit" in result.err
    assert f"home = {clone.folder}/.miniforge/bin" in (clone.folder / ".venv" / "pyvenv.cfg").read_text()
    releases.stop()
    (pth,) = clone.folder.glob(".venv/lib/*/site-packages/*envkit*.pth")
    pth.unlink()  # as good as hidden by iCloud
    again = clone.sh("--target", "m1-nightyl", code=2)
    assert "'m1-nightly'" in again.err
    assert "Installing" not in again.err


@pytest.mark.parametrize(
    ("uname", "macos", "rosetta", "version", "suffix"),
    [
        ("Linux aarch64", "", "", "26.7.2-0", "Linux-aarch64.sh"),
        ("Darwin x86_64", "26.0.1", "1", "26.7.2-0", "MacOSX-arm64.sh"),
        ("Darwin x86_64", "10.15.7", "", "26.1.1-3", "MacOSX-x86_64.sh"),
    ],
)
def test_it_chooses_the_installer_as_envkit_does(
    clone, releases, home, uname, macos, rosetta, version, suffix
):
    system, machine = uname.split()
    replayed = {
        "uname": f'[ "$1" = -s ] && echo {system} || echo {machine}',
        "sw_vers": f"echo {macos}",
        "sysctl": f"echo {rosetta}",
    }
    for name, script in replayed.items():
        (home / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / name).chmod(0o755)
    result = clone.sh(code=1, PATH=f"{home}{os.pathsep}{clone.environ['PATH']}")
    assert f"cannot download {releases.url}{releases.path(version, suffix)}" in result.err
    assert "ENVKIT_MINIFORGE_MIRROR" in result.err


@pytest.mark.parametrize("version", ["26.7.2-0", VERSION])
def test_a_bad_installer_is_never_run(clone, releases, tmp_path, version):
    releases.publish(version, f"touch {tmp_path}/ran\n")
    if version == VERSION:
        releases.put(f"{releases.path(version)}.sha256", "")
    assert "does not match its sha256" in clone.sh(code=1, ENVKIT_MINIFORGE_VERSION=version).err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("folder", [".miniforge", ".venv"])
def test_folders_of_the_users_own_are_kept(clone, folder):
    (clone.folder / folder).mkdir()
    (clone.folder / folder / "notes.txt").write_text("mine")
    assert f"{folder} holds no working Python" in clone.sh(code=1).err
    assert (clone.folder / folder / "notes.txt").read_text() == "mine"


@pytest.mark.exhaustive
def test_powershell_installs_envkit_and_passes_its_arguments_and_exit_code(powershell, clone):
    clone.folder = clone.folder.rename(clone.folder.with_name("it's a clone"))
    result = powershell("--dry-run", "--target", "win-cuda", PYTHON=sys.executable)
    assert "win-64" in result.out
    assert "it''s a clone/.venv/bin/envkit'" in result.err
    assert "Installing" not in powershell("--target", "nonsense", code=2).err


def test_powershell_checks_the_installer(powershell, releases):
    releases.publish("26.7.2-0", "MZ", "Windows-x86_64.exe")
    releases.publish(VERSION, "MZ", "Windows-x86_64.exe", ending="\r\n")
    assert "expected 71cf9519087be74f" in powershell(code=1).err
    # With the right hash it gets as far as running it.
    assert "runs only on Windows" in powershell(code=1, ENVKIT_MINIFORGE_VERSION=VERSION).err
