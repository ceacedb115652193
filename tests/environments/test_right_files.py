"""One lock gives one set of files, whatever has happened to the cache and whoever else is at work."""

import hashlib
import os
import random
import subprocess
import sys

import pytest
from support.cli import Envkit
from support.small_project import force_edit
from support.system import IS_WINDOWS, SITE_PACKAGES, TARGET, through_link
from support.wheels import Wheel

from envkit import cache_layout
from envkit.file_locks import exclusively
from envkit.files import remove_file, remove_tree
from envkit.net import leases


def neighbour(project):
    other = Envkit(project.folder.with_name("other"), project.cache)
    other.environ = project.environ
    return other


def files_of(prefix):
    """Bytes and modes of what the tests' own packages install."""
    site = prefix / SITE_PACKAGES
    paths = [*prefix.glob("share/*.txt"), *(p for name in ("demo", "shared") for p in site.glob(f"{name}/*"))]
    return {
        path.relative_to(prefix): (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mode)
        for path in paths
        if path.is_file()
    }


def keep_to_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def test_a_shared_file_has_one_winner_on_one_core_or_all_and_cold_or_warm(small, tmp_path):
    for name, requires in (("aaa", ()), ("zzz", ["aaa"])):
        files = {
            "shared/core.py": f"owner = {name!r}\n",
            "shared/__init__.py": f"# {name}\nfrom pkgutil import extend_path\n",
            "tests/test_it.py": f"# {name}\n",
        }
        small.pypi.add(Wheel(name, requires=requires, files=files))
    for name in ("early", "late"):
        small.channel.add(name, "1", {"share/both.txt": name})
    small.ask_for_next(more="zzz")
    manifest = small.folder / "environment.yml"
    small.write(manifest.read_text().replace("  - pip:", "  - late\n  - early\n  - pip:"))
    said = small("create", "--no-verify").err
    assert said.count("both write") == 2
    assert "zzz (pip) and aaa (pip) both write shared/core.py, with" in said
    assert (small.site_packages / "shared" / "core.py").read_text() == "owner = 'zzz'\n"
    assert (small.link / "share" / "both.txt").read_text() == "early"
    small("status", "--deep")
    words = ("create", "--no-verify", "--prefix", tmp_path / "warm")
    process = small.start(*words, preexec_fn=keep_to_one_core if sys.platform == "linux" else None)
    assert process.communicate()[1].count("both write") == 2
    assert files_of(tmp_path / "warm") == files_of(small.link)
    force_edit(small.site_packages / "shared" / "core.py", "owner = 'aaa'\n")
    assert "core.py changed" in small("status", "--deep", code=1).out


@pytest.mark.parametrize("seed", [1])
def test_a_new_environment_equals_its_lock_whatever_came_before(working, seed):
    right, dice, other = {1: files_of(working.link)}, random.Random(seed), neighbour(working)
    working.upgrade("--no-verify")
    right[2] = files_of(working.link)
    other.write((working.folder / "environment.yml").read_text())
    other("create", "--no-verify")
    steps = ["edit", "chmod", "listing", "repair", "rollback", "clean", "create"] * 2
    dice.shuffle(steps)
    for step in steps:
        project = dice.choice([working, other])
        link = through_link(project.folder / ".envkit" / TARGET)
        victim, before = link / dice.choice(sorted(right[1])), link.resolve()
        if step == "edit":
            force_edit(victim, victim.read_text() + "\n# edited\n")
        elif step == "chmod":
            victim.chmod(0o600)
        elif step == "listing":
            for share in working.cache.glob("trees/*/files/share/tool.txt"):
                (share.parents[2] / "listing").write_bytes(b"")
        elif step == "rollback":
            project("rollback", code=None)
        elif step == "clean":
            project("clean", "--keep-days", "0")
        else:
            if step == "create":
                remove_tree(project.folder / ".envkit")
            project("create", "--no-verify", *(["--repair"] if step == "repair" else []))
            link = through_link(project.folder / ".envkit" / TARGET)
            assert link.resolve() != before
            assert files_of(link) == right[2], (step, steps)


def test_each_manifest_has_its_own_lock_and_environment(working):
    usual, lock = (working.folder / "environment.yml").read_text(), working.lock_path.read_bytes()
    working.ask_for_next()
    (working.folder / "environment.yml").rename(working.folder / "environment-dev.yml")
    working.write(usual)
    dev = ("--file", "environment-dev.yml")
    working("create", "--no-verify", *dev)
    assert (working("run", "demo").out, working("run", *dev, "demo").out) == ("1\n", "2\n")
    assert working.lock_path.read_bytes() == lock
    (checked,) = working("lock", "--check", "--json", *dev).json["targets"]
    assert checked["path"] == f"lockfiles/environment-dev@{TARGET}.conda-lock.yml"
    # As an older release left it: the plain names, and no word of whose they are.
    remove_tree(working.folder / ".envkit" / "@environment-dev")
    for gone in (checked["path"], ".envkit/.manifest"):
        (working.folder / gone).unlink()
    (working.folder / "environment-dev.yml").rename(working.folder / "environment.yml")
    working.write(usual, "environment-dev.yml")
    assert working("run", *dev, "demo").out == "1\n"


def test_a_gutted_or_damaged_environment_is_refused_or_rebuilt(working):
    first = working.link.resolve()
    working.upgrade("--no-verify")
    pythons = "python.exe" if IS_WINDOWS else "bin/python*"
    for python in (*first.glob(pythons), *working.link.glob(pythons)):
        remove_file(python)
    for words in (("run", "python", "-V"), ("create",)):
        assert "create --repair" in working(*words, code=1).err
    second = working.link.resolve()
    assert "is rebuilt" in working("rollback").err
    assert working.running_version() == 1
    (second / "conda-meta" / "envkit" / "lock.yml").write_text("{")
    assert "lock.yml" in working("rollback", code=1).err
    assert "lock.yml is damaged" in working("clean").err
    next(working.link.glob("conda-meta/tool-*.json")).write_text("")
    assert "tool-1-0.json damaged" in working("status", "--deep", code=1).out
    no_cache = {"ENVKIT_CACHE_DIR": str(working.lock_path), "SHELL": "" if IS_WINDOWS else "/bin/bash"}
    assert working("run", "demo", env=no_cache).out == "1\n"
    assert "1\n" in working("shell", env=no_cache, input="demo\nexit\n").out


def test_awkward_paths_and_a_failing_post_link_script_are_refused(small, tmp_path):
    for name in ["a;b"] if IS_WINDOWS else ["a:b", "a $b"]:
        assert "cannot live" in small("create", "--prefix", tmp_path / name / "env", code=2).err
    scripts = {
        "bin/.tool-post-link.sh": 'echo "no licence for $PKG_NAME"; exit 1',
        "Scripts/.tool-post-link.bat": "@echo no licence for %PKG_NAME%\r\n@exit /b 1\r\n",
    }
    small.channel.add("tool", "9", scripts)
    small.write((small.folder / "environment.yml").read_text().replace("tool=1", "tool=9"))
    assert "no licence for tool" in small("create", code=1).err


def test_clean_waits_for_whoever_uses_the_cache_and_says_who(tmp_path):
    cache = cache_layout.claim(tmp_path / "cache")
    envkit = Envkit(tmp_path / "project", cache)
    with leases.using(cache):
        process = envkit.start("clean")
        assert f"process {os.getpid()} on" in process.stderr.readline()
        with exclusively(cache / "leases.lock", ""), pytest.raises(subprocess.TimeoutExpired):
            process.wait(0)
    assert "Freed" in process.communicate()[0]
