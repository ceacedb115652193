"""Another envkit holds a lock in rattler's or uv's part of the cache."""

import os
import threading
import time

import pytest
from support.sources import project, sdist

from envkit import cache_layout, file_locks, progress
from envkit.backends.defaults import open_session
from envkit.backends.rattler import index_cache
from envkit.backends.rattler.solve import Channels
from envkit.file_locks import exclusively
from envkit.manifest.model import CondaSpec
from envkit.targets.target import built_in

fcntl = pytest.importorskip("fcntl")


def test_a_channels_index_that_another_holds_is_waited_for_and_then_fetched_again(
    upstream, tmp_path, monkeypatch
):
    said, cache = [], cache_layout.claim(tmp_path / "cache")
    for name, value in (upstream.conda.environ | {"ENVKIT_CACHE_DIR": str(cache)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(progress, "say", said.append)
    monkeypatch.setattr(index_cache, "_LONGEST_WAIT", 1.5)

    def solved():
        records = Channels(open_session()).solve(built_in("linux-cpu"), ["conda-forge"], [CondaSpec("pip")])
        return [record.package.name for record in records]

    with exclusively(cache / "leases" / "another.lock", ""):
        assert "pip" in solved()
        assert not said
        with next(cache.glob("repodata/*.lock")).open() as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            assert "pip" in solved()
    assert f"an index (process {os.getpid()} on" in said[0]
    assert "fetched again" in said[1]


def test_a_slow_build_holds_up_only_a_lock_that_needs_it_which_is_told_for_whom(upstream, tmp_path):
    started, release = tmp_path / "started", tmp_path / "release"
    prelude = (
        f"import time; pathlib.Path({str(started)!r}).touch()\n"
        f"while not pathlib.Path({str(release)!r}).exists(): time.sleep(0.05)"
    )
    upstream.pypi.add_file("slow", "slow-1.0.tar.gz", sdist("slow", "1.0", project("slow", prelude=prelude)))

    def lock(name, pip):
        text = f"dependencies: [python=3.12, pip: [{pip}]]\nenvkit: {{targets: [linux-cpu]}}\n"
        (tmp_path / name).mkdir()
        (tmp_path / name / "environment.yml").write_text(text)
        return upstream.envkit.start("lock", "--file", tmp_path / name / "environment.yml")

    first = lock("first", "slow")
    try:
        while not started.exists():
            assert first.poll() is None, first.communicate()
            time.sleep(0.05)
        second, third = lock("second", "slow"), lock("third", "numpy")
        assert "Waiting" not in third.communicate()[1]
        told = next(line for line in second.stderr if "Waiting" in line)
    finally:
        release.touch()
    assert f"process {first.pid} on" in told
    first.communicate(), second.communicate()
    assert [each.returncode for each in (first, second, third)] == [0, 0, 0]


def test_a_thread_does_not_announce_that_it_waits_for_its_own_process(tmp_path, monkeypatch):
    said, entered = [], threading.Event()
    monkeypatch.setattr(progress, "say", said.append)
    monkeypatch.setattr(file_locks, "_SILENT_WAIT", 0)

    def enter():
        with exclusively(tmp_path / "file.lock", "Waiting"):
            entered.set()

    with exclusively(tmp_path / "file.lock", "Waiting"):
        threading.Thread(target=enter).start()
        assert not entered.wait(0.2)
    assert entered.wait(60)
    assert not said
