"""What only Windows does. `python scripts/emulate.py wine tests/environments/test_windows.py` runs it."""

import socket
import tempfile
import time
from contextlib import closing, suppress

import pytest
from support.system import IS_WINE, WHEEL_PLATFORM, windows_only
from support.torch_index import TorchIndex
from support.wheels import Wheel

from envkit.files import write_atomically

pytestmark = windows_only

# It leaves a child behind, which holds a connection to the test for as long as it lives.
TRIAL = """
import subprocess, sys, nearby, torch
child = "import socket, sys; s = socket.create_connection(('127.0.0.1', sys.argv[1])); print(flush=True)"
process = subprocess.Popen([sys.executable, "-c", child + "; s.recv(1)", sys.argv[1]], stdout=-1, stderr=-2)
process.stdout.readline()
sys.exit("20261221" in torch.__version__)
"""


def test_a_bisection_ends_each_trials_children(small, shared_dir):
    with (
        TorchIndex() as nightlies,
        socket.create_server(("127.0.0.1", 0)) as server,
        tempfile.TemporaryDirectory(dir=shared_dir) as on_another_drive,
    ):
        for day in ("2026-12-20", "2026-12-21"):
            nightlies.add_nightly(day, platforms=[WHEEL_PLATFORM], pythons=["3.12"])
        local = Wheel("nearby").save(on_another_drive).as_posix()
        small.write(f"dependencies: [python=3.12, {{pip: [torch, '{local}']}}]\n")
        days = ("--good", "2026-12-20", "--bad", "2026-12-21")
        trial = ("python", "-c", TRIAL, server.getsockname()[1])
        found = small("bisect", "-t", "win-cpu-nightly", *days, "--json", "--", *trial, env=nightlies.environ)
        assert found.json["first_bad"]["date"] == "2026-12-21"
        server.settimeout(60)
        for _ in range(2):
            with closing(server.accept()[0]) as connection, suppress(ConnectionError):
                connection.settimeout(60)
                assert connection.recv(1) == b""


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    path = tmp_path / "record"
    path.write_text("old")
    with path.open() as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        write_atomically(path, "new")
        assert reader.closed
    assert path.read_text() == "new"


def test_a_crash_is_given_in_hex_with_its_place(small):
    files = {"torch/__init__.py": "import faulthandler\nfaulthandler._read_null()\n"}
    small.pypi.add(Wheel("torch", "2.14.1", files=files, tag=f"cp312-cp312-{WHEEL_PLATFORM}"))
    small.ask_for_next(more="torch")
    out = small("create", code=1).out
    assert "0xC0000005" in out
    assert "__init__.py:2" in out


@pytest.mark.skipif(not IS_WINE, reason="GitHub's Windows has long paths turned on")
def test_a_long_path_is_warned_of_before_installing(small):
    small("lock")
    short = small("create", "--offline", "--prefix", "C:/" + "e" * 111, code=1).err
    long = small("create", "--offline", "--prefix", "C:/" + "e" * 113, code=1).err
    assert ("too long" in short, "2 characters too long for Windows" in long) == (False, True)
