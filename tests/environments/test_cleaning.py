"""`clean` frees what is envkit's and no longer needed, and nothing else. These tests install nothing."""

import hashlib
import shutil
import subprocess
import zlib
from functools import partial

import pytest
from support.system import posix_only
from support.wheels import Wheel

from envkit import cache_layout
from envkit.backends.defaults import open_session
from envkit.commands.clean import Keep, Spared, clean
from envkit.files import write_json
from envkit.install.cache import unpacked
from envkit.workspace.generation import Generation
from envkit.workspace.links import followed
from envkit.workspace.project import Project

USERS_FILES = [
    "git/thesis/chapter.tex",
    f"git/{'a' * 40}/README",
    "conda/envs/mine/bin/python",
    "miniforge/envs/mine/bin/python",
    "indexes/faiss.index",
    f"files/{'b' * 64}/data.bin",
    "trees/oak/leaves.csv",
    "built/model.pt",
    "pages/index.html",
    "revive/notes.txt",
    "leases/flat.pdf",
    "projects/deadbeef",
    "uv/archive-v0/abc/module.py",
    "results/.table.tmp",
    ".pack-of-cards/ace",
]
NIGHTLY = "torch-2.17.0.dev20261220+cpu-cp312-cp312-linux_x86_64.whl"
TRITON = "triton-3.9.0+git1a2b3c4d-cp312-cp312-linux_x86_64.whl"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "scratch"))
    monkeypatch.setenv("ENVKIT_ENVS_DIR", str(tmp_path / "envs"))
    return tmp_path / "scratch"


def run_clean(project=None, nightlies=True):
    return clean(project, open_session(), Keep(days=-1, previous=False, nightlies=nightlies), dry_run=False)


def write_all(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def assert_intact(folder, names):
    assert [(folder / name).read_text() for name in names] == list(names)


def stored(filename, content=None):
    store, content = open_session().store, content or filename.encode()
    partial = store.partial_path("new")
    partial.write_bytes(content)
    return store.admit(partial, hashlib.sha256(content).hexdigest(), filename)


@pytest.mark.parametrize("is_users_first", [True, False])
def test_the_users_files_beside_the_cache_are_kept(scratch, is_users_first):
    if is_users_first:
        write_all(scratch, USERS_FILES)
    unused = stored("old-1.0-py3-none-any.whl")
    write_all(scratch, USERS_FILES)
    assert [item.label for item in run_clean()] == ["downloads"]
    assert not unused.exists()
    assert_intact(scratch, USERS_FILES)


def test_a_folder_of_the_users_with_the_caches_name_is_not_taken(scratch):
    write_all(scratch / cache_layout.NAME, USERS_FILES)
    assert stored("old-1.0-py3-none-any.whl").is_relative_to(scratch / f"{cache_layout.NAME}2")
    run_clean()
    assert_intact(scratch / cache_layout.NAME, USERS_FILES)


def make_old_cache(scratch):
    """Cache a wheel and a project as envkit 0.1 did, straight in the folder. Return the wheel."""
    wheel = Wheel("old")
    archive = stored(wheel.filename, wheel.content)
    cache = open_session().cache
    unpacked.ensure(
        cache,
        wheel.sha256,
        "old",
        partial(unpacked.from_file, archive, filename=archive.name),
        thorough=False,
    )
    for name in ("files", "trees"):
        (cache / name).rename(scratch / name)
    shutil.rmtree(cache)
    (scratch / "projects").mkdir()
    (scratch / "projects" / f"{zlib.crc32(b'/gone'):08x}").write_bytes(b"/gone")
    return wheel


def test_an_older_cache_among_the_users_files_is_still_used_and_then_freed(scratch):
    wheel = make_old_cache(scratch)
    write_all(scratch, USERS_FILES)
    session = open_session(offline=True)
    assert session.store.cached(wheel.sha256, wheel.filename)
    assert unpacked.ensure(session.cache, wheel.sha256, "old", pytest.fail, thorough=False).files
    assert {item.label for item in run_clean()} == {"downloads", "unpacked packages"}
    assert not list(scratch.rglob("old*"))
    assert_intact(scratch, USERS_FILES)


def test_an_older_cache_with_a_folder_to_itself_keeps_its_build_tools_too(scratch):
    make_old_cache(scratch)
    write_all(scratch, ["uv/archive-v0/abc/module.py"])
    assert_intact(open_session().cache, ["uv/archive-v0/abc/module.py"])
    assert [path.name for path in scratch.iterdir()] == [cache_layout.NAME]


def project_in(folder):
    folder.mkdir(exist_ok=True)
    (folder / "environment.yml").write_text("dependencies: [python]\n")
    return Project(folder / "environment.yml")


def lock_naming(project, *filenames):
    with project.exclusive():
        urls = [f"  url: https://torch.invalid/whl/nightly/{name.replace('+', '%2B')}" for name in filenames]
        project.lock_path("m1").parent.mkdir(exist_ok=True)
        project.lock_path("m1").write_text("\n".join(urls))


@posix_only
def test_a_nightly_is_kept_while_any_branch_locks_it(scratch, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@git.invalid"]
        subprocess.run(["git", "-C", tmp_path / "repo", *identity, *words], check=True, capture_output=True)

    (tmp_path / "repo").mkdir()
    project = project_in(tmp_path / "repo" / "lab")
    git("init", "-b", "experiment")
    lock_naming(project, NIGHTLY, TRITON)
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", "Try a nightly")
    git("checkout", "-b", "main")
    lock_naming(project)
    git("commit", "--no-gpg-sign", "-am", "Go back")
    files = [stored(name) for name in (NIGHTLY, TRITON, NIGHTLY.replace("1220", "1221"))]
    run_clean(project)
    assert [file.exists() for file in files] == [True, True, False]
    git("branch", "-D", "experiment")
    run_clean(project)
    assert not any(file.exists() for file in files)


def test_a_nightly_is_kept_for_a_project_that_is_not_mounted(scratch, tmp_path):
    lock_naming(project_in(tmp_path / "lab"), NIGHTLY)
    (tmp_path / "lab").rename(tmp_path / "unmounted")
    (tmp_path / "lab").mkdir()  # a mount point stays
    locked, other = stored(NIGHTLY), stored(NIGHTLY.replace("1220", "1221"))
    assert {item.spared for item in run_clean()} == {Spared.NIGHTLY, None}
    assert (locked.exists(), other.exists()) == (True, False)
    run_clean(nightlies=False)
    assert not locked.exists()


def new_generation(project):
    """Make an empty generation the current one, and return its prefix."""
    with project.exclusive(), project.home.new_entry("m1") as entry:
        prefix = followed(entry)
        record = {"target": "m1", "digest": entry.name, "prefix": str(prefix), "project": str(project.root)}
        write_json(prefix / "conda-meta/envkit/generation.json", {"format": 1, "created": 0, **record})
        project.home.switch(Generation.at(entry))
    return prefix


def copy_of(project, folder):
    return Project(shutil.copytree(project.root, folder, symlinks=True) / "environment.yml")


@posix_only
def test_a_copy_keeps_the_environment_of_an_original_that_is_not_mounted(scratch, tmp_path):
    original = project_in(tmp_path / "original")
    prefix = new_generation(original)
    copy = copy_of(original, tmp_path / "copy")
    own = new_generation(copy)
    new_generation(copy)
    original.root.rename(tmp_path / "unmounted")
    assert {item.spared for item in run_clean(copy)} == {Spared.CURRENT, Spared.OTHER_PROJECT, None}
    assert (Generation.at(prefix) is not None, own.exists()) == (True, False)
    shutil.rmtree(prefix)  # as `clean` advises, if the project was moved
    run_clean(copy)
    assert len(copy.home.entries()) == 1


@posix_only
def test_a_copy_keeps_what_the_original_is_still_installing(scratch, tmp_path):
    original = project_in(tmp_path / "original")
    with original.exclusive(), original.home.new_entry("m1") as entry:
        write_all(followed(entry), ["bin/python"])
        copy_of(original, tmp_path / "copy").home.prepare("m1")
        assert_intact(followed(entry), ["bin/python"])
    original.home.prepare("m1")
    assert not list((tmp_path / "envs").iterdir())


@posix_only
def test_environments_on_a_disk_that_is_not_mounted_keep_their_links(scratch, tmp_path):
    project = project_in(tmp_path / "lab")
    for _ in range(2):
        new_generation(project)
    (tmp_path / "envs").rename(tmp_path / "unmounted")
    assert [item.spared for item in run_clean(project)] == [Spared.UNREACHABLE] * 2
