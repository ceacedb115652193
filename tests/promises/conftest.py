import os
import shutil
import sys

import pytest
from packaging_.distribution import PROGRAMS, UV, once, run, uv_variables
from support.cli import REPOSITORY

RELEASE = "56bdeae"


@pytest.fixture(scope="session")
def released(shared_dir):
    """The command of the first release, installed from this repository's history."""
    git = ("git", "-C", REPOSITORY)
    if not shutil.which("git") or run(*git, "cat-file", "-e", f"{RELEASE}^{{commit}}", code=None).returncode:
        pytest.skip(f"this copy has no git history with the released commit, {RELEASE}")

    def install(folder):
        env = os.environ | uv_variables(shared_dir)
        run(*git, "archive", "--prefix=source/", "--output", folder / "source.tar.gz", RELEASE)
        run(UV, "venv", folder / "venv", env=env)
        run(UV, "pip", "install", "--python", folder / "venv", folder / "source.tar.gz", env=env)

    folder = once(shared_dir / f"released-{RELEASE}-{sys.implementation.cache_tag}", install)
    return [str(folder / "venv" / PROGRAMS / "envkit")]
