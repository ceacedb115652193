import hashlib
import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from support.cli import Envkit
from support.server import Server
from support.tools import conda_tool

RECIPE = """\
name: Miniforge3
version: "0"
installer_type: sh
channels:
  - conda-forge
specs:
  - python 3.12.*
  - conda
  - pip
# Half of the files, which no test uses and each run of the installer would link.
exclude:
  - ncurses
  - readline
  - setuptools
  - tk
  - tzdata
  - wheel
"""


class Releases(Server):
    """Miniforge's releases page. Each installer has its .sha256 beside it."""

    def path(self, version, suffix="Linux-x86_64.sh"):
        return f"/download/{version}/Miniforge3-{version}-{suffix}"

    def publish(self, version, content, suffix="Linux-x86_64.sh", ending="\n"):
        path = self.path(version, suffix)
        self.put(path, content)
        sha256 = hashlib.sha256(self.content(path)).hexdigest()
        self.put(f"{path}.sha256", f"{sha256}  ./{path.rpartition('/')[2]}{ending}")
        return sha256


@pytest.fixture
def releases():
    with Releases() as server:
        yield server


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "home"
    folder.mkdir()
    return folder


@pytest.fixture
def envkit(tmp_path, releases, home):
    command = Envkit(tmp_path / "project", tmp_path / "cache")
    command.environ |= {"ENVKIT_MINIFORGE_MIRROR": releases.url, "HOME": str(home)}
    return command


@pytest.fixture(scope="session")
def real_installer(shared_dir):
    """Built as Miniforge is, by constructor from conda-forge's packages. Returns its tag and its path."""
    folder = shared_dir / "constructor"
    constructor = Path(conda_tool(shared_dir, "constructor"))
    with FileLock(shared_dir / "constructor.lock"):
        if not (folder / "version").exists():
            folder.mkdir(exist_ok=True)
            (folder / "construct.yaml").write_text(RECIPE)
            done = subprocess.run(
                [constructor, folder, "--output-dir", folder, "--cache-dir", folder / "packages"],
                env=os.environ | {"HOME": str(folder)},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            conda = next(folder.glob("packages/*/conda-[0-9]*.conda"))
            # A build number that no release has, so no bundled hash applies.
            (folder / "version").write_text(f"{conda.name.split('-')[1]}-99")
    return (folder / "version").read_text(), next(folder.glob("Miniforge3-*.sh"))
