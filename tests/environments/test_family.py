"""Stopping a program stops what it started."""

import subprocess
import sys

import pytest

from envkit.processes import Family

CHILD = "import time; print('started', flush=True); time.sleep(120); print('outlived')"
PARENT = "import subprocess, sys; subprocess.call([sys.executable, '-c', sys.argv[1]], stdout=1)"


@pytest.mark.parametrize("own_session", [True, False])
def test_the_child_ends_with_its_parent(own_session):
    command = [sys.executable, "-c", PARENT, CHILD]
    with Family(command, own_session=own_session, stdout=subprocess.PIPE, text=True) as family:
        assert family.stdout.readline() == "started\n"
        family.stop()
        assert family.stdout.read() == ""
