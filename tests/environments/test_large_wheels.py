"""A large wheel is unpacked as it arrives, and its archive is not kept."""

import io
import random
import re
import shutil
import zipfile

import pytest
from support.server import Response
from support.small_project import force_edit
from support.wheels import Wheel

BULK = random.Random(0).randbytes(11_000_000)


def large_wheel(version="1", method=zipfile.ZIP_DEFLATED, has_wrong_record=False):
    wheel = Wheel(
        "large", version, files={"large/__init__.py": "", "large/bulk.so": BULK, "large/last.py": "x = 1"}
    )
    original, packed = zipfile.ZipFile(io.BytesIO(wheel.content)), io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name in original.namelist():
            content = original.read(name)
            if has_wrong_record and name.endswith("RECORD"):
                content = re.sub(rb"sha256=.{43}", b"sha256=" + b"A" * 43, content)
            archive.writestr(zipfile.ZipInfo(name), content, method)
    wheel.content = packed.getvalue()
    return wheel


def lock_with(small, wheel):
    small.pypi.add(wheel)
    small.ask_for_next(f"large=={wheel.version}")
    small("lock")
    for archive in archives(small):
        shutil.rmtree(archive.parent)
    small.pypi.requests.clear()


def archives(small):
    return [
        path
        for folder in ("files", "partial")
        for path in (small.cache / folder).rglob("*")
        if path.stat().st_size > len(BULK)
    ]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
def test_it_is_fetched_by_ranges_and_then_needs_no_network(small, method):
    lock_with(small, large_wheel(method=method))
    small("create")
    assert ["Range" in each.headers for each in small.pypi.requests if "large-1" in each.path] == [
        False,
        True,
        True,
    ]
    assert (small.site_packages / "large/bulk.so").read_bytes() == BULK
    assert not archives(small)
    shutil.rmtree(small.folder / ".envkit")
    small("create", "--offline")
    (small.site_packages / "large/last.py").touch()
    small("create", "--offline", "--repair")
    small("status", "--deep")


@pytest.mark.parametrize("fault", ["no ranges", "cut short", "another directory"])
def test_a_fault_on_the_way_costs_only_a_second_download(small, fault):
    lock_with(small, large_wheel())

    def answer(request):
        span = request.headers.get("Range", "")
        if "large-1" not in request.path or not span:
            return None
        if fault == "no ranges":
            return Response(200, small.pypi.content(request.path))
        response = small.pypi.usual(request)
        if fault == "cut short":
            response.cut_after = 5_000_000 if span.startswith("bytes=0-") else None
        else:
            response.body = response.body.replace(b"large/last.py", b"large/evil.py")
        return response

    small.pypi.hook = answer
    small("create")
    assert sorted(path.name for path in (small.site_packages / "large").glob("*.*")) == [
        "__init__.py",
        "bulk.so",
        "last.py",
    ]
    assert (small.site_packages / "large/bulk.so").read_bytes() == BULK
    assert not archives(small)


def test_other_bytes_than_the_locked_ones_never_reach_the_cache(small):
    wheel = large_wheel()
    lock_with(small, wheel)
    (path,) = [path for path in small.pypi.files if path.endswith(wheel.filename)]
    small.pypi.files[path] = large_wheel(has_wrong_record=True).content
    assert "does not match its sha256" in small("create", code=1).err
    assert not list(small.cache.rglob("bulk.so"))


def test_a_wrong_record_raises_no_alarm_and_hides_no_edit(small):
    lock_with(small, large_wheel(has_wrong_record=True))
    small("create")
    small("status", "--deep")
    small("create", "--offline", "--repair")
    force_edit(small.site_packages / "large/bulk.so", "x" * len(BULK))
    assert "bulk.so changed" in small("status", code=1).text
    small("create", "--repair")
    assert (small.site_packages / "large/bulk.so").read_bytes() == BULK


def test_a_nightly_keeps_its_archive(small):
    lock_with(small, large_wheel("1.0.dev20260101"))
    small("create")
    assert len(archives(small)) == 1
