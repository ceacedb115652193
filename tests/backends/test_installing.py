"""What envkit reads from uv's and rattler's failures and caches when installing, from the real tools."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import sources
from support.channel import conda_package
from support.cli import CLOSED_PORT
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.backends.defaults import open_session
from envkit.backends.linking import LinkError
from envkit.backends.rattler import link as conda
from envkit.backends.uv import wheels
from envkit.backends.uv.building import Build
from envkit.backends.uv.process import NO_TORCH, UvError
from envkit.lock.model import Package

_UNDER_A_FILE_SIZE_LIMIT = """
import resource, signal, sys
from pathlib import Path
import test_installing as here
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    here.conda.link(here.open_session(), [here.archive_at(Path(sys.argv[1]))], Path(sys.argv[2]), "linux-64")
except here.LinkError as error:
    print(sorted(error.damaged), error.hint)
"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))
    return open_session()


@pytest.fixture
def new_python(session, tmp_path):
    def make(name):
        wheels.make_venv(session, tmp_path / name)
        return tmp_path / name / "bin" / "python"

    return make


def archive_at(path):
    url, sha256 = f"{CLOSED_PORT}/channel/linux-64/{path.name}", hashlib.sha256(path.read_bytes()).hexdigest()
    return conda.Archive(Package("conda", path.name.split("-")[0], "1", url, sha256), path, url)


def archive(folder, name, text="text"):
    path = folder / f"{name}-1-0.tar.bz2"
    path.write_bytes(conda_package(name, "1", {f"share/{name}.txt": text}))
    return archive_at(path)


def test_rattler_names_the_package_whose_unpacked_copy_is_damaged(session, tmp_path):
    archives = [archive(tmp_path, "whole"), archive(tmp_path, "gutted")]
    conda.link(session, archives, tmp_path / "first", "linux-64")
    (folder,) = conda.unpacked_except(session, ["whole-1-0.tar.bz2"])
    (folder / "share" / "gutted.txt").unlink()
    with pytest.raises(LinkError) as failure:
        conda.link(session, archives, tmp_path / "second", "linux-64")
    assert failure.value.damaged == {"gutted-1-0.tar.bz2"}
    conda.forget_unpacked(session, "gutted-1-0.tar.bz2")
    conda.link(session, archives, tmp_path / "third", "linux-64")
    assert (tmp_path / "third" / "share" / "gutted.txt").read_text() == "text"


def test_no_package_is_blamed_when_rattler_has_no_room(session, tmp_path):
    large = archive(tmp_path, "large", "x" * 5_000_000)
    command = [sys.executable, "-B", "-c", _UNDER_A_FILE_SIZE_LIMIT, large.path, tmp_path / "prefix"]
    environ = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    assert subprocess.check_output(command, env=environ, text=True).startswith("[] Free some space")


def test_uv_names_the_wheel_whose_unpacked_copy_is_damaged(session, new_python, tmp_path):
    files = {name: Wheel(name).save(tmp_path / name) for name in ("whole", "is-gutted")}
    wheels.install(session, files, new_python("first"))
    entries = [path for path, release in wheels.unpacked(session).items() if release == ("is-gutted", "1.0")]
    assert [path.is_dir() for path in entries] == [False, True]
    (entries[1] / "is_gutted-1.0.dist-info" / "WHEEL").unlink()
    with pytest.raises(LinkError) as failure:
        wheels.install(session, files, new_python("second"))
    assert failure.value.damaged == {files["is-gutted"].name}
    wheels.forget_unpacked(session, files["is-gutted"].name)
    assert set(wheels.unpacked(session).values()) == {("whole", "1.0")}
    python = new_python("third")
    wheels.install(session, files, python)
    subprocess.run([python, "-c", "import is_gutted"], check=True)


@pytest.mark.parametrize(
    ("prelude", "requires", "expected"),
    [
        ("import pkg_resources", "", (True, True)),
        ("import torch", "", (False, True)),
        ("raise SystemExit('PyTorch is required to build this')", "", (False, True)),
        ("", '"torch"', (False, True)),
        ("raise SystemExit('no compiler')", "", (False, False)),
    ],
)
def test_a_failed_build_says_what_it_lacked(session, tmp_path, prelude, requires, expected):
    files = sources.project("native", prelude=prelude)
    files["pyproject.toml"] = files["pyproject.toml"].replace("[]", f"[{requires}]")
    sources.save(files, tmp_path / "native")
    with SimpleIndex() as index, pytest.raises(UvError) as failure:
        index.add(Wheel("torch", "2.0"))
        build = Build(
            session, Path(sys.executable), os.environ, index.environ["ENVKIT_PYPI_INDEX"], [NO_TORCH]
        )
        build.wheel(tmp_path / "native", tmp_path / "built")
    assert (failure.value.lacks_pkg_resources, failure.value.wants_environment) == expected
