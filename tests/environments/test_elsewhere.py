"""Scripts with a header, `run --with` and `run --at`, which leave the project alone."""

import shutil
import subprocess

import pytest
from support.system import TARGET, posix_only
from support.wheels import Wheel

from envkit import cache_layout

SHOW = "import demo, os, sys; print(demo.__version__, sys.prefix, os.environ['ENVKIT_LOCK_DIGEST'])"
HEADER = '# /// script\n# requires-python = "==3.12.*"\n# dependencies = [{}]\n# ///\n'


def shown(project, *flags, **options):
    return project("run", *flags, "python", "-c", SHOW, **options).out.split()


def kept(project):
    return sorted(path for path in (project.cache / cache_layout.ENVIRONMENTS).glob("*") if path.is_dir())


def files_of(project):
    paths = (path for path in project.folder.rglob("*") if path.is_file() and ".g" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def git(project, *words):
    user = ("-c", "user.name=test", "-c", "user.email=t@git.invalid", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *user, *words], cwd=project.folder, check=True, capture_output=True)


def commit(project):
    git(project, "add", ".")
    git(project, "commit", "-m", "Change")


def test_a_script_gets_its_own_environment_which_follows_its_header_alone(small):
    small.ask_for_next()
    small.write(HEADER.format('"demo==1"') + SHOW + "; print(*sys.argv[1:])", "train.py")
    before = files_of(small)
    version, prefix, _, argument = small("run", "train.py", "--lr").out.split()
    assert (version, argument) == ("1", "--lr") and files_of(small) == before

    small.write(HEADER.format('"demo==1"') + SHOW, "train.py")
    again = small("run", "train.py", env={"PYTHONPROFILEIMPORTTIME": "1", "ENVKIT_TARGET": "the-projects"})
    assert again.out.split()[1] == prefix
    again = small("run", "train.py", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "envkit.lock" not in again.err and "envkit.workspace.memo" in again.err

    small.write(HEADER.format('"demo>=2"') + SHOW, "train.py")
    assert small("run", "train.py").out.split()[0] == "2"
    small.write(HEADER.format('"demo=2"'), "train.py")
    assert "train.py:3: cannot read" in small("run", "train.py", code=2).err


@posix_only
def test_a_file_without_a_header_runs_in_the_project_and_a_shebang_does_not_loop(working):
    working.write(SHOW, "plain.py")
    assert working("run", "plain.py").out.split() == shown(working)
    working.write("#!/usr/bin/env -S envkit run\n" + HEADER.format("") + "print('ran')", "tool").chmod(0o755)
    assert working("run", "./tool").out == "ran\n"


def test_with_adds_packages_and_keeps_the_projects_versions(small, tmp_path):
    small.write(f"dependencies: [python=3.12, pip: [demo]]\nenvkit: {{targets: [{TARGET}]}}\n")
    small("create")
    small.pypi.add(Wheel("demo", "2", files={"demo/__init__.py": "__version__ = '2'"}))
    small.pypi.add(Wheel("extra", "1", requires=["demo"]))
    before = files_of(small)
    small("run", "--with", "extra", "python", "-c", "import extra, demo; assert demo.__version__ == '1'")
    assert shown(small, "--with", "demo==2")[0] == "2"
    assert shown(small, "--with", "demo")[1] == shown(small)[1]
    assert files_of(small) == before and len(kept(small)) == 2

    shutil.rmtree(small.cache / cache_layout.MEMOS)  # as on another node
    assert shown(small, "--offline", "--with", "demo==2")[0] == "2" and len(kept(small)) == 2
    (tmp_path / "nowhere").mkdir()
    assert shown(small, "--with", "demo", "--with", "python=3.12", cwd=tmp_path / "nowhere")[0] == "2"
    assert not any((tmp_path / "nowhere").iterdir())


def test_a_kept_environment_that_was_changed_by_hand_is_not_used_again(working):
    working.pypi.add(Wheel("extra", "1"))
    remove = "import importlib.metadata as m, shutil; shutil.rmtree(m.distribution('extra')._path)"
    working("run", "--with", "extra", "python", "-c", remove)
    (changed,) = kept(working)
    assert shown(working, "--with", "extra")[1] != str(changed)


def test_at_finds_a_ref_a_saved_lock_and_the_digest_of_a_part(small, tmp_path):
    small.pypi.add(Wheel("extra", "1"))
    small.upgrade("--no-group", "dev", tail="  groups: {dev: [pip: [extra]]}\n")
    version, _, digest = shown(small)
    small(
        "run",
        "python",
        "-c",
        f"import os, shutil; shutil.copy(os.environ['ENVKIT_LOCK_FILE'], r'{tmp_path}/saved')",
    )
    git(small, "init")
    commit(small)
    git(small, "tag", "paper")
    small.upgrade(tail="  groups: {dev: [pip: [extra]]}\n")
    commit(small)
    small("clean", "--all", "--keep-days", "0")
    assert digest not in subprocess.check_output(["git", "log", "-p"], cwd=small.folder, text=True)

    before = files_of(small)
    for word in (digest, digest[:12], "paper", "HEAD~1", tmp_path / "saved"):
        assert shown(small, "--at", word)[::2] == [version, digest]
    assert files_of(small) == before and len(kept(small)) == 1
    git(small, "tag", "--force", "paper")
    assert shown(small, "--at", "paper")[0] == str(small.version)
    small.write("dependencies: [")
    assert "changed by hand" in small("run", "--at", f"{digest}+drifted", "demo").err
    assert "no lock has the digest" in small("run", "--at", "0" * 64, "demo", code=2).err
    assert "pass --target" in small("run", "--at", digest, "-t", "m1", "demo", code=2).err
    assert "--repair" not in small("run", "--at", small.write("[[package]]", "uv.lock"), "demo", code=2).err
    assert "git knows no ref" in small("run", "--at", "nope", "demo", code=2).err


def test_a_script_goes_back_to_its_own_locks_and_advice_names_it(working):
    working.write(HEADER.format('"demo"') + SHOW, "tools/s.py")
    git(working, "init")
    commit(working)
    assert "put `python` before it" in working("run", "--at", "HEAD", "-t", TARGET, "tools/s.py", code=2).err
    refusal = working("lock", "--file", "tools/s.py", "-t", TARGET, "--check", code=1).err
    working(*refusal.split("`")[1].split()[1:])
    commit(working)
    assert working("run", "--at", "HEAD", "tools/s.py").out.split()[0] == "1"


def test_clean_frees_kept_environments_but_never_one_in_use(working):
    working.pypi.add(Wheel("extra", "1"))
    job = working.start("run", "--with", "extra", "python", "-uc", "print(); input(); import extra")
    job.stdout.readline()
    assert "in use" in working("clean", "--keep-days", "0").out
    job.communicate("\n")
    assert job.returncode == 0 and "recent" in working("clean").out and kept(working)
    working("clean", "--keep-days", "0")
    assert not kept(working)
    working("run", "--with", "extra", "python", "-c", "import extra")


@pytest.mark.parametrize("flags", [["--with", "a", "--at", "b"], ["--at", ""], ["--all", "-t", "m1"]])
def test_flags_that_contradict_are_refused(envkit, flags):
    assert flags[0] in envkit("run", *flags, "x", code=2).err
