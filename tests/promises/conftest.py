import os
import shutil
import sys

import pytest
from packaging_.distribution import PROGRAMS, UV, once, run, uv_variables
from support.cli import REPOSITORY
from support.small_project import SmallProject

LAST_RELEASE, FIRST_RELEASE = "1cc2cf3", "56bdeae"


@pytest.fixture(scope="session")
def last_release(shared_dir):
    return installed(LAST_RELEASE, shared_dir)


@pytest.fixture(
    scope="session", params=[LAST_RELEASE, pytest.param(FIRST_RELEASE, marks=pytest.mark.exhaustive)]
)
def released(request, shared_dir):
    """Each release's command in turn."""
    return installed(request.param, shared_dir)


@pytest.fixture
def for_released(request, released, tmp_path, shared_dir):
    """A small project that the release can create. The first release cannot lock the stand-in Python."""
    real_python = bool(request.node.get_closest_marker("exhaustive"))
    with SmallProject(tmp_path / "small", shared_dir, real_python) as project:
        project.pypi.has_upload_times = True  # nor can it lock without these
        yield project


def installed(commit, shared_dir):
    """Install envkit from this repository's history, and return its command."""
    git = ("git", "-C", REPOSITORY)
    if not shutil.which("git") or run(*git, "cat-file", "-e", f"{commit}^{{commit}}", code=None).returncode:
        pytest.skip(f"this copy has no git history with the released commit, {commit}")

    def install(folder):
        env = os.environ | uv_variables(shared_dir)
        run(*git, "archive", "--prefix=source/", "--output", folder / "source.tar.gz", commit)
        run(UV, "venv", folder / "venv", env=env)
        run(UV, "pip", "install", "--python", folder / "venv", folder / "source.tar.gz", env=env)

    folder = once(shared_dir / f"released-{commit}-{sys.implementation.cache_tag}", install)
    return (str(folder / "venv" / PROGRAMS / "python"), "-m", "envkit")
