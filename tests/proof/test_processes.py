"""However envkit ends, the checks end with it and leave nothing behind."""

import os
import signal
import subprocess
import time

import pytest


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_hung_check_dies_with_envkit(envkit, sketch, tmp_path, ending):
    pid_file, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    hang = f"os.symlink(str(os.getpid()), {str(pid_file)!r})\nctypes.PyDLL(None).sleep(120)"
    sketch.add("torch", "2.6.0", f"import ctypes, os\n{hang}")
    with envkit.start("verify", "--python", sketch.python, env={"TMPDIR": str(scratch)}) as process:
        wait_until(pid_file.is_symlink)
        assert is_running(str(pid_file.readlink()))
        os.kill(process.pid, ending)
    wait_until(lambda: not is_running(str(pid_file.readlink())))
    assert list(scratch.iterdir()) == []
