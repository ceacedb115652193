"""What unpacking does for the speed of an install, and of the first job after it."""

import importlib.util
import io
import struct
import tarfile
import threading
import time

import pytest

from envkit.backends.rattler import link
from envkit.install.cache.scheduler import Scheduler, Unpacking


@pytest.mark.parametrize(
    ("written", "compiled_from", "size", "expected"),
    [
        (1_700_000_000.7, 1_700_000_000, 5, 1_700_000_000),
        (1_700_000_000.2, 1_700_000_000, 5, 1_700_000_000),
        (1_700_000_000.7, 1_700_000_000, 6, 1_700_000_001),
        (1_700_000_009.0, 1_700_000_000, 5, 1_700_000_009),
    ],
)
def test_a_conda_packages_bytecode_counts_unless_it_is_stale(
    tmp_path, written, compiled_from, size, expected
):
    header = importlib.util.MAGIC_NUMBER + struct.pack("<III", 0, compiled_from, size)
    files = {"m.py": b"x = 1", "__pycache__/m.cpython-312.pyc": header, "__pycache__/cut.pyc": b""}
    with tarfile.open(tmp_path / "p-1-0.tar.bz2", "w:bz2", format=tarfile.PAX_FORMAT) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"lib/{name}")
            entry.size, entry.mtime = len(content), written
            archive.addfile(entry, io.BytesIO(content))
    link.unpack(tmp_path / "p-1-0.tar.bz2", tmp_path / "p")
    assert int((tmp_path / "p/lib/m.py").stat().st_mtime) == expected


def test_the_largest_archive_is_unpacked_first():
    scheduler, order = Scheduler(cores=1), []

    def unpack(size):
        with scheduler.turn(Unpacking(size, False)):
            order.append(size)

    threads = [threading.Thread(target=unpack, args=[size]) for size in (2, 9, 1, 5)]
    with scheduler.turn(Unpacking(0, False)):
        for thread in threads:
            thread.start()
        while len(scheduler.waiting) < len(threads):
            time.sleep(0.001)
    for thread in threads:
        thread.join()
    assert order == [9, 5, 2, 1]


def test_a_third_large_conda_package_waits_however_many_cores_there_are():
    scheduler, order = Scheduler(cores=8), []

    def unpack(archive):
        with scheduler.turn(archive):
            order.append(archive.size)

    third = threading.Thread(target=unpack, args=[Unpacking(9, True)])
    with scheduler.turn(Unpacking(7, True)), scheduler.turn(Unpacking(8, True)):
        third.start()
        while not (scheduler.waiting or order):
            time.sleep(0.001)
        unpack(Unpacking(1, False))
    third.join()
    assert order == [1, 9]
