"""An old generation is updated or removed only when nothing needs it, and the result equals a new install."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from support import sources
from support.cli import Envkit
from support.small_project import force_edit
from support.system import SITE_PACKAGES, TARGET, python_in
from support.wheels import Wheel

from envkit.install import layout
from envkit.workspace.entering.in_use import this_machine

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")


def install(project, *wheels, **options):
    """Make these the project's other wheels, and return the prefix that it then has."""
    lines = ", ".join(["demo==1", *wheels])
    project.write(
        f"dependencies: [python=3.12, tool=1, {{pip: [{lines}]}}]\nenvkit: {{targets: [{TARGET}]}}\n"
    )
    project("create", "--no-verify", **options)
    return project.link.resolve()


def move_on(project, **options):
    """Change the environment until the one that is current now would have been used again."""
    return [install(project, name, **options) for name in ("one", "two", "three", "one, two")]


def files_of(prefix):
    """Return the prefix's folders, and its files with their modes and contents, less its own path."""
    found = {}
    for path in prefix.rglob("*"):
        name = path.relative_to(prefix).as_posix()
        if "__pycache__" in name or name.startswith("conda-meta") or path.name == "RECORD":
            continue
        is_plain = path.is_file() and not path.is_symlink()
        found[name] = is_plain and (path.stat().st_mode, path.read_bytes().replace(bytes(prefix), b""))
    return found


@pytest.fixture
def project(small):
    for name in ("one", "two", "three"):
        files = {f"{name}/__init__.py": "def main(): pass\n", f"space/{name}.py": "", f"{name}_alone.py": ""}
        small.pypi.add(Wheel(name, "1", files=files, scripts={name: f"{name}:main"}))
    return small


def test_ten_changes_leave_three_generations_and_every_lock_can_still_be_run(project):
    install(project)
    digest = project("run", "python", "-c", "import os; print(os.environ['ENVKIT_LOCK_DIGEST'])").out.strip()
    prefixes = [*move_on(project), *move_on(project), install(project, "two"), install(project, "three")]
    assert len(set(prefixes)) == len(project.generations()) == 3
    project("status", "--deep")
    project(
        "run",
        "--at",
        digest,
        "--",
        "python",
        "-c",
        "import demo, importlib.util as u; assert not u.find_spec('three')",
    )
    project("rollback")
    project("run", "python", "-c", "import two")
    freed = project("clean", "--dry-run", "--json").json
    assert [item["files"] > 10 for item in freed["items"] if not item["spared"]] == [True]
    project("clean")
    assert len(project.generations()) == 2


@posix_only
@pytest.mark.parametrize(
    ("before", "after", "by_difference"),
    [
        ("one, two", "three", True),
        ("edited==1", "edited==2", True),
        ("./lib", "one", True),
        ("one", "one, clash", False),
        ("one, clash", "one", False),
        ("clash, one", "clash", False),
        ("one, needs-clash", "one, needs-clash, clash", False),
    ],
)
def test_an_updated_generation_equals_a_new_one(project, before, after, by_difference, tmp_path):
    project.pypi.add(Wheel("clash", "1", files={"one/__init__.py": "clash = True\n"}))
    project.pypi.add(Wheel("needs-clash", "1", requires=["clash"]))
    for version in "12":
        project.pypi.add(
            Wheel("edited", version, files={"edited.py": f"v = {version}\n", f"only{version}/a.py": ""})
        )
    sources.save(sources.project("lab"), project.folder / "lib")
    first = install(project, before)
    subprocess.run([python_in(first), "-m", "compileall", "-q", first / SITE_PACKAGES], check=True)
    install(project, "two")
    install(project, "two, three")
    installer = first / SITE_PACKAGES / "demo-1.dist-info" / "INSTALLER"
    written = installer.stat().st_mtime_ns
    assert install(project, after) == first
    assert (installer.stat().st_mtime_ns == written) == by_difference
    project("status", "--deep")
    project("create", "--no-verify", "--prefix", tmp_path / "new")
    new = files_of(tmp_path / "new")
    del new["bin/envkit-entrypoint"]
    assert files_of(first) == new
    for bytecode in (first / SITE_PACKAGES).rglob("*.pyc"):
        source = bytecode.parent.with_name(bytecode.name.partition(".")[0] + ".py")
        assert source.exists()
        assert source.name != "edited.py"


def test_a_failed_update_costs_neither_the_environment_nor_the_rollback(project):
    project.pypi.add(Wheel("broken", "1", files={"broken.py": "raise RuntimeError\n"}))
    for name in ("one", "two", "three"):
        install(project, name)
    project("add", "broken", code=1)
    project("run", "python", "-c", "import three")
    project("rollback")
    project("run", "python", "-c", "import two")


@pytest.mark.parametrize("change", ["an added file", "an edit"])
def test_a_generation_with_the_users_work_is_left_alone(project, change):
    first = install(project, "two, three")
    work = (
        first / "data" / "results.csv"
        if change == "an added file"
        else first / SITE_PACKAGES / "demo/late.py"
    )
    time.sleep(0.02)  # a disk's clock moves in steps
    work.parent.mkdir(exist_ok=True)
    work.touch()
    force_edit(work, "mine")
    assert first not in move_on(project)
    project("clean")
    assert work.read_text() == "mine"


@pytest.mark.real_python
@pytest.mark.parametrize("start", ["pass", "import os; os.closerange(3, 99)"])
def test_a_running_job_keeps_its_files_until_it_ends(project, start):
    first = install(project, "two, three")
    code = f"{start}; print(flush=True); input(); import two, three"
    with subprocess.Popen([python_in(project.link), "-c", code], stdin=-1, stdout=-1) as job:
        job.stdout.readline()
        assert first not in move_on(project)
        job.communicate(b"\n")
    assert job.returncode == 0
    install(project, "three")
    assert len(project.generations()) == 3


@posix_only
def test_a_job_that_a_launcher_has_detached_keeps_its_files(project):
    first = install(project, "two, three")
    launcher = "from subprocess import *; print(Popen(['sleep', '600'], stdout=DEVNULL, stderr=DEVNULL).pid)"
    job = psutil.Process(int(project("run", "python", "-c", launcher).out))
    try:
        assert first not in move_on(project)
        project("clean", "--keep-days", "0")
        assert (first / SITE_PACKAGES / "two").exists()
    finally:
        job.kill()


@posix_only
@pytest.mark.parametrize(
    "change", ["chmod -x bin/two", "ln -sf true bin/python3", f"mkdir {SITE_PACKAGES}/x"]
)
def test_a_change_that_touches_no_content_does_not_come_back(project, change):
    first = install(project, "two, three")
    time.sleep(0.02)  # a disk's clock moves in steps
    subprocess.run(change.split(), cwd=first, check=True)
    assert first not in move_on(project)


@posix_only
def test_a_link_that_leads_elsewhere_is_drift(project):
    project.channel.add("linked", "1", {"share/a.txt": ""}, links={"share/link": "a.txt"})
    project.write(f"dependencies: [python=3.12, linked]\nenvkit: {{targets: [{TARGET}]}}\n")
    project("create", "--no-verify")
    subprocess.run(["ln", "-sf", "a.txt", project.link / "share/link"], check=True)
    project("status")
    subprocess.run(["ln", "-sf", "elsewhere", project.link / "share/link"], check=True)
    assert "share/link changed" in project("status", code=1).out


@pytest.mark.real_python
def test_what_another_machine_used_stays_until_the_user_says_that_its_jobs_have_ended(project):
    first = install(project, "two, three")
    subprocess.run([python_in(project.link), "-c", ""], check=True)
    (first / layout.USE_MARKS / this_machine()).rename(first / layout.USE_MARKS / "node17")
    before = files_of(first)
    move_on(project)
    assert "--keep-days 0" in project("clean").err
    project("clean", "--keep-days", "1")
    assert files_of(first) == before
    project("clean", "--keep-days", "0")
    assert not first.exists()


@posix_only
def test_a_shell_keeps_its_generation_and_so_does_what_it_left_running(project):
    first = install(project, "two, three")
    hook = f'eval "$({sys.executable} -m envkit shell-hook)"'
    script = f"{hook}; echo; read x; sleep 600 & echo $!; {hook}; echo; read x"
    options = {"cwd": project.folder, "env": project.environ, "stdin": -1, "stdout": -1, "bufsize": 0}
    with subprocess.Popen(["bash", "-c", script], **options) as shell:
        shell.stdout.readline()
        assert first not in move_on(project)
        shell.stdin.write(b"\n")
        left_running = psutil.Process(int(shell.stdout.readline()))
        shell.stdout.readline()
        install(project, "three")
        assert (first / SITE_PACKAGES / "two").exists()
        left_running.kill()
        install(project, "one")
        assert not (first / SITE_PACKAGES / "two").exists()


@posix_only
@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        ("echo {now} N/A", True),
        ("echo 1000 2000", False),
        ("echo Unable to contact slurm controller >&2; exit 1", True),
        ("echo Could not establish a configuration source >&2; exit 1", False),
    ],
)
def test_a_job_in_slurms_queue_keeps_the_generation_that_it_was_submitted_from(
    project, tmp_path, answer, is_kept
):
    first = install(project, "two, three")
    (tmp_path / "squeue").write_text("#!/bin/sh\n" + answer.format(now=int(time.time())))
    (tmp_path / "squeue").chmod(0o755)
    later = move_on(project, env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"})
    assert (first not in later) == is_kept


@pytest.mark.real_python
def test_a_job_that_envkit_could_not_see_stops_and_is_told_how_to_get_its_packages(project):
    first = install(project, "two, three")
    environ = project("run", "python", "-c", "import json, os; print(json.dumps(dict(os.environ)))").json
    assert first in move_on(project)
    late = subprocess.run([python_in(first), "-c", "print(1)"], env=environ, capture_output=True, text=True)
    assert (late.returncode, late.stdout) == (1, "")
    project(*late.stderr.split("`")[-2].split()[1:], "python", "-c", "import two, three", env=environ)


@pytest.mark.real_python
def test_any_run_leaves_its_bytecode_for_the_next_environment(project, tmp_path):
    def compiles(envkit):
        code = "import sys; sys.addaudithook(lambda e, a: e == 'compile' and print(a[1])); import one"
        envkit("create", "--no-verify")
        return "one" in envkit("run", "python", "-c", code, env={"PYTHONDONTWRITEBYTECODE": ""}).out

    def copy(name):
        other = Envkit(tmp_path / name, project.cache)
        other.environ = project.environ
        other.write((project.folder / "environment.yml").read_text())
        return other

    install(project, "one")
    assert compiles(project)
    assert not compiles(copy("b"))
    (stored,) = project.cache.glob("trees/*/bytecode-*/*%one%*")
    force_edit(stored, "damaged")
    assert compiles(copy("c"))
    assert not compiles(copy("d"))


@pytest.mark.real_python
@pytest.mark.parametrize("is_shared_file", [False, True])
def test_the_bytecode_of_an_edit_that_kept_size_and_time_does_not_spread(project, tmp_path, is_shared_file):
    project.pypi.add(Wheel("said", "1", files={"said.py": "print('good')"}))
    source = install(project, "said") / SITE_PACKAGES / "said.py"
    status = source.stat()

    def write(word):
        force_edit(source, f"print('{word}')")
        os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))

    if not is_shared_file:
        source.unlink()
        source.touch()
    write("evil")
    assert "evil" in project("run", "python", "-c", "import said", env={"PYTHONDONTWRITEBYTECODE": ""}).out
    if is_shared_file:
        write("good")
        project("create", "--repair", "--no-verify")
    project("create", "--no-verify", "--prefix", tmp_path / "new")
    assert b"good" in subprocess.check_output([python_in(tmp_path / "new"), "-c", "import said"])
