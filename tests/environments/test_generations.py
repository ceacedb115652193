"""Running jobs, rollback, clean, and projects that move."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.cli import CLOSED_PORT, Envkit
from support.system import IS_WINDOWS, TARGET, WITHOUT_ROOTS_POWER, program_in, python_in

from envkit.files import is_link, remove_tree, set_link

NO_NETWORK = {"ENVKIT_PYPI_INDEX": CLOSED_PORT, "ENVKIT_CONDA_MIRROR": CLOSED_PORT}
JOB = f"""
import os, subprocess, sys, demo
print(demo.__version__, flush=True)
input()
import demo.late, encodings.cp1251, sqlite3
worker = "import demo; print(demo.__version__)"
print(demo.late.version, subprocess.check_output([sys.executable, "-c", worker], text=True))
print(subprocess.check_output(["demo"], text=True))
files = [getattr(module, "__file__", None) or "" for module in sys.modules.values()]
print(len([file for file in files if os.path.join(".envkit", "{TARGET}") in file]))
"""


def start_job(project, way):
    if way == "run":
        job = project.start("run", "python", "-c", JOB)
    else:
        programs = program_in(project.link, "demo").parent
        environ = project.environ | {"PATH": f"{programs}{os.pathsep}{project.environ['PATH']}"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        job = subprocess.Popen([python_in(project.link), "-c", JOB], env=environ, text=True, **pipes)
    assert job.stdout.readline() == "1\n"
    return job


def spared(project, *words):
    items = project("clean", "--json", *words).json["items"]
    return sorted(item["spared"] or "goes" for item in items if item["kind"] == "environment")


@pytest.mark.parametrize("way", ["run", pytest.param("link", marks=pytest.mark.real_python)])
def test_a_running_job_keeps_its_generation_through_an_upgrade_and_a_clean(working, way):
    job = start_job(working, way)
    working.upgrade()
    assert spared(working, "--all", "--keep-days", "0") == ["current", "in use"]
    assert job.communicate("\n")[0].split() == ["1", "1", "1", "0"]
    assert spared(working, "--all", "--keep-days", "0") == ["current", "goes"]
    assert len(working.generations()) == 1
    assert working.running_version() == 2


def test_rollback_restores_the_environment_and_its_lock_with_no_network_or_cache(working):
    assert "no earlier environment" in working("rollback", code=1).err
    first = working.lock_path.read_bytes()
    working.upgrade()
    second = working.lock_path.read_bytes()
    working("create", "--repair")
    remove_tree(working.cache)
    result = working("rollback", env=NO_NETWORK)
    assert (working.running_version(), working.lock_path.read_bytes()) == (1, first)
    assert "Undo the change to environment.yml" in result.err
    working("rollback", env=NO_NETWORK)
    assert (working.running_version(), working.lock_path.read_bytes()) == (2, second)


def test_rollback_keeps_a_lock_that_was_never_installed(working):
    working.upgrade()
    working.ask_for_next()
    working("lock")
    third = working.lock_path.read_text()
    backup = working("rollback", "--json").json["backup"]
    assert (working.folder / backup).read_text() == third


def test_clean_shows_sizes_first_and_spares_what_any_project_needs(working):
    other = Envkit(working.folder.with_name("other"), working.cache)
    other.environ = working.environ
    for _ in range(3):
        working.upgrade()
        if working.version == 2:
            other.write((working.folder / "environment.yml").read_text())
            other("lock")
    assert spared(working, "--dry-run") == ["current", "goes", "previous"]
    planned = working("clean", "--dry-run", "--keep-days", "0", "--json").json
    assert len(working.generations()) == 3
    assert planned["bytes"] > 0
    assert working("clean", "--keep-days", "0", "--json").json["bytes"] == planned["bytes"]
    assert len(working.generations()) == 2
    tools = sorted(path.read_text()[0] for path in working.cache.glob("trees/*/files/share/tool.txt"))
    assert tools == ["2", "3", "4"]
    for pattern in ("files/*/demo-*", "files/*/tool-*", "trees/*/files/demo-*"):
        kept = sorted(path.name.split("-")[1][0] for path in working.cache.glob(pattern))
        assert kept == ["2", "3", "4"], pattern
    other("create", "--offline")
    working("rollback")
    assert working.running_version() == 3
    working.write((working.folder / "environment.yml").read_text().replace("=4", "=1"))
    working("create")
    assert working.running_version() == 1


@contextmanager
def unremovable(file):
    if IS_WINDOWS:
        with file.open("rb"):
            yield
    else:
        file.parent.chmod(0o555)
        yield


def test_clean_claims_nothing_that_it_could_not_remove(working):
    old = working.link.resolve() / "share" / "tool.txt"
    (archive,) = working.cache.glob("files/*/tool-1-*")
    working.upgrade()
    working.program = (*WITHOUT_ROOTS_POWER, *working.program)
    with unremovable(old), unremovable(archive):
        out = working("clean", "--all", "--keep-days", "0").out
    stuck = [line.split(" (")[0] for line in out.splitlines() if line.endswith("could not be removed")]
    assert [label.partition(" of ")[0] for label in stuck] == [TARGET, "cache: downloads"]
    for left in (old, *working.cache.glob("files/*/tool-1-*")):
        left.parent.chmod(0o755)
    assert "could not" not in working("clean", "--all", "--keep-days", "0").out
    assert (len(working.generations()), list(working.cache.glob("files/*/tool-1-*"))) == (1, [])


def test_a_project_that_moved_is_noticed_and_rebuilt(working):
    working.upgrade()
    moved = Envkit(working.folder.rename(working.folder.with_name("renommé here")), working.cache)
    assert "has moved" in moved("run", "demo", code=1).err
    assert moved("status", "--json", code=1).json["targets"][0]["environment"] == "moved"
    assert "has moved" in moved("create", "--offline").err
    assert moved("run", "demo").out == "2\n"
    moved("rollback")
    assert moved("run", "demo").out == "1\n"


def copy_with_links(folder, copy):
    """shutil would copy what lies behind a junction."""
    links = [path for path in (*folder.glob(".envkit/*"), *folder.glob(".envkit/.g/*")) if is_link(path)]
    shutil.copytree(folder, copy, ignore=lambda at, names: [n for n in names if Path(at, n) in links])
    for link in sorted(links):
        set_link(copy / link.relative_to(folder), link.readlink())
    return copy


def test_generations_can_live_elsewhere_and_a_copy_of_the_project_does_not_clean_them(small, tmp_path):
    small.environ["ENVKIT_ENVS_DIR"] = str(tmp_path / "scratch")
    small("create")
    assert small.link.resolve().parent == tmp_path / "scratch"
    copy = Envkit(copy_with_links(small.folder, tmp_path / "copy"), small.cache)
    copy("create", "--offline")
    assert spared(copy, "--all", "--keep-days", "0") == ["current", "goes"]
    assert small.running_version() == 1
    small.upgrade()
    first = small.generations()
    small("clean", "--all", "--keep-days", "0")
    assert (len(first), len(small.generations()), len(list((tmp_path / "scratch").iterdir()))) == (2, 1, 1)
