"""add, remove, list and tree, against stand-ins and with nothing installed."""

import shutil
from pathlib import Path

import pytest
from support.conda_index import SUBDIRS
from support.torch_index import LINUX, tag_of
from support.wheels import Wheel

MANIFEST = (
    "# ours\r\ndependencies:\r\n- python=3.12  # keep\r\n- pip:\r\n  - torch\r\n"
    "envkit:\r\n  targets: [m1, linux-cpu]"
).encode("utf-8-sig")


@pytest.fixture
def project(upstream):
    for wheel in (Wheel("base"), Wheel("app", "1", requires=["base"]), Wheel("app", "2", requires=["base"])):
        upstream.pypi.add(wheel)
    upstream.pypi.add(Wheel("linux-only", tag=tag_of("3.12", LINUX)))
    upstream.conda.add("program", "7", subdirs=SUBDIRS)
    upstream.envkit.write(MANIFEST)
    upstream.envkit("lock")
    return upstream


def files(project):
    return {path.name: path.read_bytes() for path in project.envkit.folder.rglob("*.yml*")}


def test_a_wheel_comes_and_goes_with_no_word_to_conda(project):
    before, asked = files(project), len(project.conda.requests)
    added = project.envkit("add", "app")
    assert "app comes from pip: it has wheels" in added.err
    assert "other packages: 1 added" in added.err and "base" not in added.err
    assert files(project)["environment.yml"] == MANIFEST.replace(b"torch\r\n", b"torch\r\n  - app\r\n")
    assert project.versions("m1")["app"] == project.versions("linux-cpu")["app"] == "2"

    assert project.envkit("add", "app=1", "--json").json["edits"][0] == {
        **{"action": "replaced", "manager": "pip", "line": "app==1.*"},
        **{"group": None, "target": None, "reason": "it was listed there"},
    }
    assert "Already listed: app==1.*" in project.envkit("add", "App").out
    assert "other packages need it" in project.envkit("remove", "base", code=2).err
    project.envkit("remove", "app")
    assert files(project) == before
    assert len(project.conda.requests) == asked


def test_groups_and_targets_show_in_the_list_and_the_tree(project):
    before = files(project)
    assert "program comes from conda" in project.envkit("add", "program", "app", "--group", "dev").err
    project.envkit("add", "linux-only", "--target", "linux-cpu")
    asked = project.requests()
    listed = {p["name"]: p for p in project.envkit("list", "-t", "m1", "--json").json["packages"]}
    assert [(listed[name]["direct"], listed[name]["groups"]) for name in ("program", "base", "torch")] == [
        (True, ["dev"]),
        (False, ["dev"]),
        (True, []),
    ]
    assert "linux-only" not in listed and "linux-only" in project.envkit("list", "-t", "linux-cpu").out
    assert project.envkit("tree", "--invert", "base").out.splitlines()[1:] == [
        "`- app 2 (pip, direct, group dev)"
    ]
    tree = {root["name"]: root for root in project.envkit("tree", "--json").json["tree"]}
    assert [need["name"] for need in tree["app"]["needs"]] == ["base"]
    assert "Did you mean 'base'" in project.envkit("tree", "--invert", "bose", code=2).err
    assert project.requests() == asked
    project.envkit("remove", "program", "app", "linux_only")
    assert files(project) == before


def test_a_refusal_changes_nothing(project):
    before = files(project)
    refusal = project.envkit("add", "--pip", "app", "linux-only", code=1).err
    assert "It locks for linux-cpu" in refusal and "the new line: linux-only" in refusal
    for words in (
        ["a b c"],
        [""],
        ["app", "-g", "main"],
        ["app", "-t", "win-cpu"],
        ["https://me:pw@x.test/a.zip"],
    ):
        project.envkit("add", *words, code=2)
    assert "cannot find absent" in project.envkit("add", "absent", code=1).err
    project.envkit("remove", "torch", "absent", code=2)
    assert files(project) == before
    assert "Added linux-only # [linux] (pip)" in project.envkit("add", "linux-only # [linux]").out
    assert "linux-only" in project.versions("linux-cpu")


def test_a_stale_lock_is_not_passed_off_as_current(project):
    project.envkit.write(MANIFEST.replace(b"- torch", b"- app"))
    assert "is stale: pip: app was added" in project.envkit("list").err


def test_the_tree_of_a_format_1_lock_says_what_it_lacks(envkit):
    shutil.copytree(Path(__file__).with_name("data") / "format-1", envkit.folder, dirs_exist_ok=True)
    result = envkit("tree", "--json")
    assert result.json["complete"] is False
    assert "does not record what each wheel needs" in result.err


def test_a_warning_about_the_manifest_is_given_once(project):
    project.envkit.write(MANIFEST + b"\r\nnmae: lab\r\n")
    assert project.envkit("add", "app").err.count("ignoring the unknown key 'nmae'") == 1
    assert project.envkit("remove", "app").err.count("ignoring the unknown key 'nmae'") == 1
