"""status, and create --repair."""

import io
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support.small_project import force_edit
from support.system import IS_WINE, program_in, python_in
from support.wheels import Wheel

from envkit.files import remove_file


def pip(project, *words):
    command = [python_in(project.link), "-m", "pip", "--isolated", "--quiet", *words]
    subprocess.run(command, check=True, capture_output=True)


def drift(project, *words):
    (target,) = project("status", "--json", *words, code=1).json["targets"]
    return {(each["name"].rpartition("site-packages/")[2], each["change"]) for each in target["drift"]}


def test_status_follows_the_lock_and_the_environment(small):
    def state(code):
        (target,) = small("status", "--json", code=code).json["targets"]
        return target["lock"], target["environment"], target["proof"] and target["proof"]["outcome"]

    assert state(0) == ("missing", "absent", None)
    small("create", "--no-verify")
    assert state(0) == ("fresh", "current", None)
    assert "up to date" in small("create").out
    assert state(0) == ("fresh", "current", "no-torch")
    small.ask_for_next()
    assert state(1) == ("stale", "current", "no-torch")
    assert "demo==2 was added" in small("status", code=1).out
    small("lock")
    assert state(1) == ("fresh", "behind", "no-torch")


@pytest.mark.real_python
def test_packages_added_removed_and_replaced_are_named_and_repaired(small, tmp_path):
    small.pypi.add(Wheel("spare"))
    small.upgrade(more="spare")
    pip(
        small,
        "install",
        "--no-index",
        "--force-reinstall",
        Wheel("stray").save(tmp_path),
        Wheel("demo", "2").save(tmp_path),
    )
    pip(small, "uninstall", "--yes", "spare")
    assert drift(small) == {("stray", "added"), ("spare", "removed"), ("demo", "replaced")}
    assert "create --repair" in small("create", code=1).err
    small("create", "--repair", "--offline")
    small("status", "--deep")
    assert small("run", "demo").out == "2\n"


@pytest.mark.skipif(sys.platform == "darwin" or IS_WINE, reason="files are not hard links there")
def test_an_edit_that_reached_the_cache_is_found_by_hash_and_repaired(working):
    for path in (working.site_packages / "demo" / "__init__.py", working.link / "share" / "tool.txt"):
        before = path.stat()
        assert before.st_nlink > 1
        force_edit(path, path.read_text().replace("1", "7", 1))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree(working.site_packages / "demo" / "__pycache__")  # Python would not notice such an edit
    working("status")  # neither size nor time shows this edit
    remove_file(working.site_packages / "demo" / "ballast.txt")
    (working.site_packages / "sitecustomize.py").touch()
    assert working.running_version() == 7
    assert drift(working, "--deep") == {
        ("demo/__init__.py", "changed"),
        ("share/tool.txt", "changed"),
        ("demo/ballast.txt", "missing"),
        ("sitecustomize.py", "added"),
    }
    assert "unpacked again" in working("create", "--repair", "--offline").err
    assert working.running_version() == 1
    working("status", "--deep")


def test_an_edit_does_not_spread_through_the_cache_to_a_new_environment(working, tmp_path):
    path = working.site_packages / "demo" / "late.py"
    force_edit(path, path.read_text().replace("1", "7"))
    working("create", "--prefix", tmp_path / "new")
    assert subprocess.check_output([program_in(tmp_path / "new", "demo")], text=True) == "1\n"


def test_a_wheel_that_lists_its_own_files_wrongly_is_not_drift(small):
    wheel, patched = Wheel("sloppy"), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(wheel.content)) as source, zipfile.ZipFile(patched, "w") as archive:
        for entry in source.infolist():
            archive.writestr(
                entry, "patched = True" if entry.filename.endswith(".py") else source.read(entry)
            )
    small.pypi.add_file("sloppy", wheel.filename, patched.getvalue())
    small.upgrade(more="sloppy")
    small("status", "--deep")
    assert "unpacked again" not in small.upgrade(more="sloppy").err


def test_a_damaged_record_of_variables_shows_in_status_and_is_repaired(working):
    (working.link / "conda-meta" / "state").write_text("{")
    assert "conda-meta/state damaged" in working("status", code=1).out
    working("create", "--repair")
    working("status")
