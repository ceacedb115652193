"""Locking a pyproject.toml as it stands."""

import pytest
from support.server import Server
from support.sources import GitHost, project
from support.torch_index import SimpleIndex
from support.wheels import Wheel

from envkit.lock.reader import read_lock

PROJECT = """\
[build-system]
requires = ["never-built"]
[project]
name = "lab"
dynamic = ["version"]
requires-python = ">=3.10"
dependencies = [{}]
"""
FORKS = """
[[package]]
name = "lab"
source = {editable = "."}
dev-dependencies = {train = [{name = "base", version = "1"}], serve = [{name = "app"}]}
[[package]]
name = "app"
version = "1"
dependencies = [
  {name = "base", version = "1", marker = "extra == 'group-3-lab-train'"},
  {name = "base", version = "3", marker = "extra == 'group-3-lab-serve' or extra != 'group-3-lab-train'"},
]
[[package]]
name = "base"
version = "1"
[[package]]
name = "base"
version = "3"
"""


def test_the_first_lock_keeps_uvs_versions_and_later_edits_make_it_stale(upstream, tmp_path):
    envkit, host = upstream.envkit, GitHost(tmp_path / "git")
    envkit.environ |= host.environ
    first = host.commit("clip", project("clip"))
    host.commit("clip", project("clip", "2.0"))
    url = "https://git.invalid/clip"
    upstream.pypi.add(Wheel("plugin", "1", requires=["lab>=2"]))
    text = PROJECT.format(f'"torch", "numpy", "clip @ git+{url}"') + '[dependency-groups]\ndev = ["plugin"]\n'
    envkit.write(text, "pyproject.toml")
    packages = [("numpy", "1.26.4", ""), ("torch", "2.14.0", ""), ("clip", "1.0", f'git = "{url}#{first}"')]
    entries = [f'[[package]]\nname = "{n}"\nversion = "{v}"\nsource = {{{s}}}\n' for n, v, s in packages]
    envkit.write("".join(entries), "uv.lock")
    assert "m1 keeps the versions of uv.lock\n" in envkit("lock", "-t", "m1").err
    assert upstream.versions("m1").items() > {"numpy": "1.26.4", "torch": "2.14.0", "plugin": "1"}.items()
    assert first in upstream.packages("m1")["clip"]["url"]
    assert not (envkit.folder / "environment.yml").exists()

    envkit.write(text + '[tool.ruff]\nx = 1\n[tool.envkit.tasks]\nt = "pytest"\n', "pyproject.toml")
    envkit("lock", "--check")
    envkit.write(text.replace('["plugin"]', '["plugin", "requests"]'), "pyproject.toml")
    stale = envkit("lock", "--check", code=1).text
    assert "requests was added" in stale and "--file" not in stale
    envkit("lock")
    assert first in upstream.packages("m1")["clip"]["url"]


def test_an_explicit_index_gives_only_its_package_and_a_supplemental_one_comes_last(upstream):
    with SimpleIndex() as own, SimpleIndex() as spare:
        for index, version in ((upstream.pypi, "9"), (own, "1"), (spare, "5")):
            index.add(Wheel("private", version))
            index.add(Wheel("common", version))
        spare.add(Wheel("rare", "5"))
        sources = "".join(
            f'[[tool.poetry.source]]\nname = "{kind}"\nurl = "{index.url}"\npriority = "{kind}"\n'
            for kind, index in (("explicit", own), ("supplemental", spare))
        )
        text = '[tool.poetry.dependencies]\nprivate = {version = "*", source = "explicit"}\ncommon = "*"\n'
        upstream.envkit.write(text + 'rare = "*"\n' + sources, "pyproject.toml")
        upstream.envkit("lock", "-t", "m1")
        assert upstream.versions("m1") == {"private": "1", "common": "9", "rare": "5"}
        upstream.envkit("init", "--from", "pyproject.toml", "-t", "m1", "-f", "copy.yml")
        upstream.envkit("lock", "-f", "copy.yml")
        assert upstream.versions("copy@m1") == upstream.versions("m1")

        upstream.envkit.write(text + 'requests = {source = "explicit"}\n' + sources, "pyproject.toml")
        assert "cannot find requests" in upstream.envkit("lock", code=1).err


def test_a_lock_stays_fresh_when_a_group_that_it_did_not_install_is_no_longer_solved(upstream):
    groups, bare = {"dev": [{"pip": ["numpy"]}]}, {"base": "m1", "groups": []}
    upstream.manifest(["requests"], groups=groups, targets={"bare": bare, "m1": None})
    upstream.envkit("lock", "-t", "bare")
    upstream.manifest(["requests"], groups=groups, targets={"bare": bare})
    upstream.envkit("lock", "--check")


def test_a_poetry_lock_stays_fresh_where_only_the_manifest_was_copied(upstream):
    envkit = upstream.envkit
    envkit.write('[tool.poetry]\nname = "lab"\nversion = "1"\ndependencies.numpy = "*"\n', "pyproject.toml")
    code = envkit.write("", "lab.py")
    envkit("lock", "-t", "m1")
    assert "lab" in envkit("list").out
    code.unlink()
    envkit("lock", "--check")


def test_add_never_looks_for_a_package_on_the_pytorch_index_that_the_project_names(upstream):
    index = '[[tool.uv.index]]\nurl = "https://download.pytorch.org/whl/cpu"\n'
    upstream.envkit.write(PROJECT.format("") + index + "[tool.envkit.targets.m1]\n", "pyproject.toml")
    result = upstream.envkit("add", "requests")
    assert "requests" in upstream.versions("m1") and "local path" not in result.err


def test_a_member_is_added_with_its_source_and_never_looked_for_on_an_index(upstream):
    envkit = upstream.envkit
    upstream.pypi.add(Wheel("other", "9"))
    envkit.write(
        '[project]\nname = "other"\nversion = "1"\n[build-system]\nrequires = []\n',
        "pkgs/other/pyproject.toml",
    )
    text = PROJECT.format("") + '[tool.uv.workspace]\nmembers = ["pkgs/*"]\n[tool.envkit.targets.m1]\n'
    path = envkit.write(text, "pyproject.toml")
    for words in (["other"], ["-e", "pkgs/other"]):
        envkit("add", *words)
        assert "other = { workspace = true }" in path.read_text() and "path =" not in path.read_text()
        assert "other" not in upstream.versions("m1") and "other" in envkit("list").out
        envkit("remove", "other")
        assert path.read_text() == text
    assert "a member of the workspace" in envkit("add", "other", "-t", "m1", code=2).err


def test_each_of_two_conflicting_groups_keeps_its_own_fork_of_uvs_lock(upstream):
    for version in "1234":
        upstream.pypi.add(Wheel("base", version))
    upstream.pypi.add(Wheel("app", "1", requires=["base"]))
    groups = '[dependency-groups]\ntrain = ["base<3"]\nserve = ["app"]\n[tool.envkit.targets]\n'
    targets = "".join(f'{name} = {{base = "m1", groups = ["{name}"]}}\n' for name in ("train", "serve"))
    upstream.envkit.write(PROJECT.format("") + groups + targets, "pyproject.toml")
    upstream.envkit.write(FORKS, "uv.lock")
    for name, version in (("train", "1"), ("serve", "3")):
        assert "but for" not in upstream.envkit("lock", "-t", name).err
        assert upstream.versions(name)["base"] == version


@pytest.mark.parametrize("is_remote", [False, True], ids=["folder", "page without hashes"])
def test_a_flat_index_alone_supplies_its_package(upstream, is_remote):
    envkit, own = upstream.envkit, Wheel("private", "1")
    upstream.pypi.add(Wheel("private", "9"))
    with Server() as server:
        links = ""
        for wheel in (own, Wheel("requests", "99")):
            envkit.write(wheel.content, f"wh/{wheel.filename}")
            server.put(f"/{wheel.filename}", wheel.content)
            links += f'<a href="{wheel.filename}">x</a>'
        server.put("/all.html", links.encode())
        url = f"{server.url}/all.html" if is_remote else "./wh"
        index = f'index = [{{name = "own", url = "{url}", format = "flat", explicit = true}}]\n'
        uv = f'[tool.uv]\nsources.private = {{index = "own"}}\n{index}'
        envkit.write(PROJECT.format('"private", "requests"') + uv, "pyproject.toml")
        envkit("lock", "-t", "m1")
    lock = read_lock(upstream.path("m1"))
    assert (lock.find("private").sha256, lock.find("requests").version) == (own.sha256, "2.33.0")


def test_adding_the_project_itself_changes_nothing(upstream):
    text = PROJECT.format("") + "[tool.envkit.targets.m1]\n"
    path = upstream.envkit.write(text, "pyproject.toml")
    assert "Already listed" in upstream.envkit("add", "-e", ".").out and path.read_text() == text
    upstream.envkit.write(text + "[tool.uv]\npackage = false\n", "pyproject.toml")
    assert "package = true" in upstream.envkit("add", "-e", ".", code=2).err


def test_a_bound_under_an_extra_moves_nothing_that_uvs_lock_has_together(upstream):
    for name, version, *needs in (("core", "1"), ("core", "2"), ("lib", "1", "core<2; extra == 'core'")):
        upstream.pypi.add(Wheel(name, version, needs))
    envkit = upstream.envkit
    envkit.write(PROJECT.format('"lib", "core"') + "[tool.envkit.targets.m1]\n", "pyproject.toml")
    envkit.write('package = [{name = "lib", version = "1"}, {name = "core", version = "2"}]', "uv.lock")
    for words, version in ((["lock"], "2"), (["add", "requests"], "2"), (["lock", "--update"], "1")):
        envkit(*words)
        assert upstream.versions("m1")["core"] == version


def test_a_torch_that_a_target_asks_for_gets_no_warning(upstream):
    old = {"base": "m1", "dependencies": [{"pip": ["torch==2.14.0"]}]}
    upstream.manifest(["torch"], targets={"m1": None, "old": old})
    result = upstream.envkit("lock", "--json")
    assert "different torch" not in result.err and len(result.json["alignment"]["releases"]) == 2


def test_groups_of_different_targets_may_conflict(upstream):
    upstream.manifest(
        [],
        groups={"train": [{"pip": ["numpy<2"]}], "serve": [{"pip": ["numpy>=2"]}]},
        targets={name: {"base": "m1", "groups": [name]} for name in ("train", "serve")},
    )
    assert "warning" not in upstream.envkit("lock").err
    assert [upstream.versions(name)["numpy"] for name in ("train", "serve")] == ["1.26.4", "2.5.0"]
