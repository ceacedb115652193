"""envkit, installed as users install it, does its main job far from the checkout."""

import sys
import zipfile

import pytest
from filelock import FileLock
from packaging_.distribution import PROGRAMS, UV, installers, release, run, source_files, uv_variables
from support.cli import REPOSITORY
from support.small_project import SmallProject

from envkit import __version__

# Off Linux, PyPI's torch is already a small build.
MANIFEST = """\
dependencies: [python=3.12, {pip: [torch]}]
envkit:
  targets: {linux-cpu: {source: conda-forge}, m1: {}, win-cpu: {}}
"""


def test_the_wheel_holds_every_file_of_the_package_and_nothing_else(shared_dir):
    names = zipfile.ZipFile(release(shared_dir)[1]).namelist()
    ours = [path for path in source_files() if path.is_relative_to(REPOSITORY / "envkit")]
    assert {name for name in names if ".dist-info/" not in name} == {
        path.relative_to(REPOSITORY).as_posix() for path in ours
    }


def install(envkit, shared_dir, tmp_path, installer, origin):
    """Install envkit, and return a function that runs it in the project."""
    repository, wheel = release(shared_dir)
    spec = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    home = tmp_path / "an installed tool"
    programs = home / PROGRAMS
    env = {name: value for name, value in envkit.environ.items() if not name.startswith("PYTHON")}
    env |= uv_variables(shared_dir) | {
        "UV_TOOL_DIR": str(home),
        "UV_TOOL_BIN_DIR": str(programs),
        "PIPX_HOME": str(tmp_path / "pipx"),
        "PIPX_BIN_DIR": str(programs),
        "PIPX_MAN_DIR": str(home / "man"),
        "PIPX_COMPLETION_DIR": str(home / "completion"),
        "PIPX_DEFAULT_BACKEND": "pip",
        "PIPX_SHARED_LIBS": str(shared_dir / "pipx-shared"),
    }
    if installer == "pip":
        run(sys.executable, "-m", "venv", "--without-pip", home)
        run(installers(shared_dir), "-m", "pip", "--python", home, "install", "--no-compile", spec, env=env)
    elif installer == "pipx":
        with FileLock(shared_dir / "pipx.lock"):
            run(installers(shared_dir), "-m", "pipx", "install", "--pip-args=--no-compile", spec, env=env)
    else:
        run(UV, "tool", "install", spec, env=env)

    def installed(*words):
        return run(programs / "envkit", *words, cwd=envkit.folder, env=env).stdout

    assert installed("--version") == f"envkit {__version__}\n"
    return installed


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("installer", "origin"),
    [("pip", "wheel"), ("pip", "git"), ("pipx", "wheel"), ("pipx", "git"), ("uv", "git")],
)
def test_each_installer_gives_an_envkit_that_locks_installs_and_checks(
    shared_dir, tmp_path, installer, origin
):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        project.ask_for_next()
        installed = install(project, shared_dir, tmp_path, installer, origin)
        assert "Python starts; only imported demo" in installed("create")
        assert project.running_version() == 1


def test_an_installed_envkit_locks_installs_and_trains(envkit, shared_dir, tmp_path):
    installed = install(envkit, shared_dir, tmp_path, "uv", "wheel")
    envkit.write(MANIFEST)
    if sys.platform == "darwin":  # the MPS of a virtual Mac is not to be trusted
        installed("create", "--no-verify")
        assert "cnn.gradients" in installed("verify", "--device", "cpu")
    else:
        assert "Proved: torch" in installed("create")
