"""One team, one set of versions: across targets, groups and branches."""

import subprocess

import pytest
from support.conda_index import SUBDIRS
from support.torch_index import LINUX, MAC, tag_of
from support.wheels import Wheel

from envkit.lock.differences import differences
from envkit.lock.merge import merged
from envkit.lock.model import Lock, Package
from envkit.lock.reader import read_lock
from envkit.lock.writer import render
from envkit.targets.target import built_in


def publish(upstream, version, *names):
    for name in names:
        upstream.pypi.add(Wheel(name, version))
        upstream.conda.add(f"c-{name}", version, subdirs=SUBDIRS)


def test_a_new_target_takes_its_siblings_versions(upstream):
    publish(upstream, "4.66", "tqdm")
    lines, conda = ["torchvision", "tqdm"], ["python", "c-tqdm"]
    upstream.manifest([*lines, "torch==2.14.0"], conda, targets=["m1"])
    upstream.envkit("lock")
    publish(upstream, "4.70", "tqdm")
    upstream.envkit.environ["ENVKIT_CACHE_DIR"] += "-2"
    upstream.manifest([*lines, "torch"], conda, targets=["m1", "win-cuda"])
    result = upstream.envkit("lock", "--json")
    assert upstream.versions("win-cuda") == {
        "torch": "2.14.0+cu130",
        "torchvision": "0.29.0+cu130",
        "tqdm": "4.66",
    }
    assert upstream.versions("win-cuda", "conda") == upstream.versions("m1", "conda")
    assert (result.json["differences"], result.json["alignment"]) == ([], None)
    assert "the other targets have this one" in result.err

    moved = upstream.envkit("lock", "-t", "m1", "--update", "tqdm").err
    assert "win-cuda has tqdm 4.66, not 4.70: its lock keeps that pin" in moved


def test_each_difference_has_its_cause(upstream):
    publish(upstream, "1", "pinned", "held")
    publish(upstream, "2", "pinned", "held")
    upstream.pypi.add(Wheel("holder", requires=["held<2"]))
    for version, platform in (("1", MAC), ("2", LINUX)):
        upstream.pypi.add(Wheel("native", version, tag=tag_of("3.12", platform)))
    targets = {"m1": {"dependencies": [{"pip": ["pinned==1", "holder"]}]}, "linux-cpu": None}
    upstream.manifest(["pinned", "held", "native"], targets=targets)
    found = upstream.envkit("lock", "--json").json["differences"]
    assert {(each["target"], each["name"]): each["cause"] for each in found} == {
        ("m1", "held"): "holder 1.0 needs held <2",
        ("m1", "native"): "the index has nothing newer for its platform and Python 3.12",
        ("m1", "pinned"): "its line is pinned==1",
    }


def test_groups_come_from_one_solve_and_a_target_can_leave_them_out(upstream):
    upstream.conda.add("linter", "1", ["lintlib"])
    upstream.conda.add("lintlib", "1")
    upstream.pypi.add(Wheel("tester", requires=["torch<2.15", "requests", "numpy"]))
    groups = {"dev": ["linter", {"pip": ["tester"]}], "docs": [{"pip": ["requests"]}]}
    targets = {"m1": None, "production": {"base": "m1", "groups": []}}
    upstream.manifest(["torch", "numpy"], groups=groups, targets=targets)
    upstream.envkit("lock")
    assert upstream.versions("production") == {"torch": "2.14.1", "numpy": "2.5.0"}
    lock = read_lock(upstream.path("m1"))
    assert lock.groups["dev"] == ["conda:linter", "conda:lintlib", "pip:requests", "pip:tester"]
    assert lock.without(["dev"]).find("requests")
    assert lock.without(["dev", "docs"]).digest == read_lock(upstream.path("production")).digest


@pytest.mark.parametrize("style", ["merge", "diff3", "no git"])
def test_a_merge_conflict_keeps_what_both_sides_changed(upstream, style):
    def git(*words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        how = ["-c", f"merge.conflictStyle={'diff3' if style == 'diff3' else 'merge'}"]
        return subprocess.run(["git", *who, *how, *words], cwd=upstream.envkit.folder, capture_output=True)

    def commit_after(*words):
        upstream.envkit("lock", *words)
        assert git("add", "-A").returncode == git("commit", "-m", "lock").returncode == 0

    publish(upstream, "1", "a", "b", "c")
    upstream.manifest(["a", "b", "c"], ["python=3.12", "c-a", "c-b"], targets=["m1"])
    git("init", "-b", "main")
    commit_after()
    publish(upstream, "2", "a", "b", "c")
    upstream.envkit.environ["ENVKIT_CACHE_DIR"] += "-2"
    git("checkout", "-b", "theirs")
    commit_after("--update", "a", "--update", "c-b")
    git("checkout", "main")
    commit_after("--update", "b")
    publish(upstream, "3", "a", "b", "c")
    assert git("merge", "theirs").returncode == 1
    if style == "no git":
        (upstream.envkit.folder / ".git").rename(upstream.envkit.folder / "away")

    assert "Run `envkit lock`, which keeps" in upstream.envkit("lock", "--check", code=1).err
    upstream.envkit("lock")
    assert upstream.versions("m1") == {"a": "2", "b": "2", "c": "1"}
    assert [upstream.versions("m1", "conda")[name] for name in ("c-a", "c-b")] == ["1", "2"]
    upstream.envkit("lock", "--check")


def test_what_a_local_project_requires_is_direct_and_compared_between_targets(upstream):
    envkit = upstream.envkit
    upstream.pypi.add(Wheel("web", "1.0", ["helper"]))
    upstream.pypi.add(Wheel("web", "2.0", ["helper"]))
    upstream.pypi.add(Wheel("helper"))
    requires = '["web", "web<2; sys_platform == \'win32\'"]'
    envkit.write(f'[project]\nname = "lab"\nversion = "1"\ndependencies = {requires}\n', "lab/pyproject.toml")
    upstream.manifest(["-e ./lab"], targets=["m1", "win-cpu"])
    assert "win-cpu has web 1.0, not 2.0: lab needs web <2" in envkit("lock").err
    listed = envkit("list", "--direct", "--json", "-t", "m1").json["packages"]
    assert {each["name"] for each in listed} == {"lab", "python", "web"}
    (report,) = envkit("outdated", "--json", "-t", "win-cpu").json["targets"]
    (web,) = [each for each in report["newer"] if each["name"] == "web"]
    assert (web["direct"], web["pin"]) == (True, "lab: web<2")


def lock_with(version, target="m1"):
    package = Package(
        "pip", "lib", version, f"https://index.invalid/lib-{version}-py3-none-any.whl", "0" * 64
    )
    return Lock(built_in(target), (package,), named=(package.key,))


@pytest.mark.parametrize(("earlier", "later"), [("1.0rc1", "1.0"), ("1.0.dev5", "1.0"), ("1.0b1", "1.0rc1")])
def test_a_pre_release_is_earlier_than_what_it_leads_to(earlier, later):
    (found,) = differences([lock_with(earlier), lock_with(later, "linux-cpu")], {})
    assert (found.version, found.highest) == (earlier, later)
    for ours, theirs in ((earlier, later), (later, earlier)):
        conflict = f"<<<<<<< a\n{render(lock_with(ours))}=======\n{render(lock_with(theirs))}>>>>>>> b\n"
        assert merged(conflict.encode(), "m1", base=None).find("lib").version == later
