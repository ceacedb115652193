"""Files that environments share are read-only, and an edit that is forced through is found and cured."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.cli import Envkit
from support.small_project import SmallProject, force_edit
from support.system import TARGET, posix_only, program_in, python_in
from support.wheels import Wheel

from envkit.files import remove_file
from envkit.install import contents
from envkit.install.layout import SNAPSHOT
from envkit.workspace.drift import edited_files

NOBODY = 65534
IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
# The user may read anything, since the tests' own Python may lie in root's home. It may write only its own.
AS_ORDINARY_USER = (
    f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "
    "--inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
).split() * IS_ROOT


@pytest.fixture
def ordinary(shared_dir):
    """A project of a user who is not root. Its folder is outside pytest's, which only its owner may enter."""
    folder = Path(tempfile.mkdtemp())
    with SmallProject(folder, shared_dir, real_python=True, cold=True) as project:
        project.program = (*AS_ORDINARY_USER, *project.program)
        project.environ["HOME"] = str(folder)
        project.ask_for_next()
        for path in (folder, *folder.rglob("*")) if IS_ROOT else ():
            os.chown(path, NOBODY, NOBODY)
        yield project


def changes(prefix):
    return {(each.name.rpartition("site-packages/")[2], each.change) for each in edited_files(prefix)}


@posix_only
def test_an_ordinary_user_cannot_edit_a_shared_file_but_can_use_pip_and_clean(ordinary):
    def python(*words):
        command = [*AS_ORDINARY_USER, python_in(ordinary.link), *words]
        return subprocess.run(command, capture_output=True, text=True, env=ordinary.environ)

    script = 'echo " edited" >> "$PREFIX/share/settings.txt"'
    ordinary.channel.add("hook", "1", {"share/settings.txt": "plain", "bin/.hook-post-link.sh": script})
    manifest = ordinary.folder / "environment.yml"
    ordinary.write(manifest.read_text().replace("  - pip:", "  - hook\n  - pip:"))
    ordinary("create", "--no-verify")
    for path in (ordinary.site_packages / "demo" / "late.py", ordinary.link / "share" / "tool.txt"):
        if path.stat().st_nlink == 1:
            pytest.skip("this disk clones files, so none is shared")
        assert "PermissionError" in python("-c", f"open({str(path)!r}, 'a')").stderr

    pip = ("-m", "pip", "--isolated")
    assert python(*pip, "install", "--no-index", Wheel("demo", "9").save(ordinary.folder)).returncode == 0
    assert python("-c", "import demo; print(demo.__version__)").stdout == "9\n"
    assert python(*pip, "uninstall", "--yes", "demo").returncode == 0
    assert "ModuleNotFoundError" in python("-c", "import demo").stderr

    assert "unpacked again" not in ordinary("create", "--repair", "--no-verify").err
    assert (ordinary.link / "share" / "settings.txt").read_text() == "plain edited\n"
    assert (ordinary.running_version(), changes(ordinary.link)) == (1, set())
    assert "could not" not in ordinary("clean", "--all", "--keep-days", "0").out
    assert len(ordinary.generations()) == 1


@posix_only
def test_only_a_real_edit_is_reported_and_only_suspects_are_hashed(working, tmp_path, monkeypatch):
    hashed, sha256_of = [], contents.sha256_of
    monkeypatch.setattr(contents, "sha256_of", lambda path: hashed.append(Path(path).name) or sha256_of(path))
    prefix = tmp_path / "restored"
    subprocess.run(["cp", "-a", working.link.resolve(), prefix], check=True)
    demo = prefix / working.site_packages.relative_to(working.link) / "demo"
    subprocess.run([python_in(prefix), "-m", "compileall", "-qf", demo], check=True)
    (demo / "late.py").chmod(0o666)
    os.utime(demo / "late.py", (0, (demo / "late.py").stat().st_mtime_ns // 10**9))  # as tar restores it
    assert (changes(prefix), hashed) == (set(), [])
    (demo / "ballast.txt").touch()
    assert (changes(prefix), changes(prefix), hashed) == (set(), set(), ["ballast.txt"])

    force_edit(demo / "late.py", (demo / "late.py").read_text().replace("1", "7"))
    remove_file(prefix / "share" / "tool.txt")
    expected = {("demo/late.py", "changed"), ("share/tool.txt", "missing")}
    assert changes(prefix) == changes(prefix) == expected
    (prefix / SNAPSHOT).unlink()  # as in a generation of an earlier release
    assert changes(prefix) == expected


def test_repair_cures_each_project_that_a_forced_edit_reached(working):
    other = Envkit(working.folder.with_name("other"), working.cache)
    other.environ = working.environ
    other.write((working.folder / "environment.yml").read_text())
    other("create", "--no-verify")
    late = working.site_packages / "demo" / "late.py"
    if late.stat().st_nlink == 1:
        pytest.skip("this disk clones files, so none is shared")
    force_edit(late, late.read_text().replace("1", "77"))
    for project in (working, other):
        link = project.folder / ".envkit" / TARGET
        assert changes(link) == {("demo/late.py", "changed")}
        for command in ("status", "create", "verify"):
            assert "late.py changed" in project(command, code=1).text
        project("create", "--repair", "--offline", "--no-verify")
        assert (changes(link), project("run", "demo").out) == (set(), "1\n")


@pytest.mark.real_python
def test_the_manuals_way_to_patch_a_package_changes_one_project(working, tmp_path):
    download = ("pip", "download", "--no-deps", "--dest", "patched", "demo==1")
    working("run", "python", "-m", *download, env={"PIP_INDEX_URL": working.pypi.url})
    (wheel,) = working.folder.glob("patched/*.whl")
    working("run", "python", "-m", "zipfile", "-e", wheel, "patched/files")
    late = working.folder / "patched/files/demo/late.py"
    late.write_text(late.read_text().replace("1", "7"))
    working("run", "python", "-m", "zipfile", "-c", wheel, *working.folder.glob("patched/files/*"))
    first = working.link.resolve()
    working("add", f"demo @ ./patched/{wheel.name}")
    assert working("run", "demo").out == "7\n"
    working("status", "--deep")
    assert subprocess.check_output([program_in(first, "demo")], text=True) == "1\n"


def test_rollback_does_not_restore_an_edited_environment(working):
    late = working.site_packages.resolve() / "demo" / "late.py"
    working.upgrade("--no-verify")
    force_edit(late, late.read_text().replace("1", "7"))
    assert "late.py changed" in working("rollback").err
    assert working("run", "demo").out == "1\n"
