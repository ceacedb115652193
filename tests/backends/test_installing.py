"""What envkit reads from uv's and rattler's failures and caches when installing, from the real tools."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import sources
from support.channel import conda_package
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.backends.defaults import open_session
from envkit.backends.uv import cache
from envkit.backends.uv.building import UvBuild
from envkit.backends.uv.process import NO_TORCH, UvError

_UNDER_A_FILE_SIZE_LIMIT = """
import os, resource, signal, sys
from pathlib import Path
from envkit.backends.rattler import link
from envkit.errors import DiskError
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    link.unpack(Path(sys.argv[1]), Path(sys.argv[2]))
except DiskError as error:
    print(error.hint, flush=True)
os._exit(0)  # as envkit does: rattler's threads can crash a Python that is shutting down
"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))
    return open_session()


def test_a_full_disk_is_named_when_rattler_has_no_room(tmp_path):
    large = tmp_path / "large-1-0.tar.bz2"
    large.write_bytes(conda_package("large", "1", {"share/large.txt": "x" * 5_000_000}))
    command = [sys.executable, "-B", "-c", _UNDER_A_FILE_SIZE_LIMIT, large, tmp_path / "unpacked"]
    assert subprocess.check_output(command, text=True).startswith("Free some space")


def test_a_build_tool_that_is_damaged_in_the_cache_is_fetched_again(session, tmp_path):
    files = sources.project("native", prelude="from helper import __version__")
    files["pyproject.toml"] = files["pyproject.toml"].replace("[]", '["helper"]')
    sources.save(files, tmp_path / "native")
    with SimpleIndex() as index:
        index.add(Wheel("helper"))
        build = UvBuild(session, Path(sys.executable), os.environ, index.environ["ENVKIT_PYPI_INDEX"])
        build.wheel(tmp_path / "native", tmp_path / "first")
        (folder,) = cache.unpacked(session)
        (folder / "helper" / "__init__.py").write_text("")
        build.wheel(tmp_path / "native", tmp_path / "second")
    assert list((tmp_path / "second").glob("*.whl"))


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
        build = UvBuild(
            session, Path(sys.executable), os.environ, index.environ["ENVKIT_PYPI_INDEX"], [NO_TORCH]
        )
        build.wheel(tmp_path / "native", tmp_path / "built")
    assert (failure.value.lacks_pkg_resources, failure.value.wants_environment) == expected
