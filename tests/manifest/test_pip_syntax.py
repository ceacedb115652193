"""Every form of a pip line, to the file that is locked for it."""

import hashlib
import json

import pytest
import yaml
from support.cli import CLOSED_PORT
from support.sources import GitHost, project, save, sdist
from support.torch_index import LINUX, MAC, SimpleIndex, tag_of
from support.wheels import Wheel


@pytest.fixture
def git(upstream, tmp_path):
    host = GitHost(tmp_path / "git")
    upstream.envkit.environ |= host.environ
    return host


def publish_sdist(index, name, version, requires=(), prelude="", **listing):
    content = sdist(name, version, project(name, version, requires, prelude), requires)
    index.add_file(name, f"{name}-{version}.tar.gz", content, **listing)
    return hashlib.sha256(content).hexdigest()


def test_includes_constraints_extras_links_and_archives(upstream):
    upstream.pypi.add(Wheel("tool", requires=["numpy; extra == 'fast'", "absent; extra == 'docs'"]))
    by_url = Wheel("by-url")
    url = upstream.pypi.put(f"/files/{by_url.filename}", by_url.content)
    archive = upstream.pypi.put("/archive/main.tar.gz", sdist("snapshot", "3", project("snapshot", "3")))
    Wheel("vendored").save(upstream.envkit.folder / "reqs" / "wheels")
    upstream.envkit.write(
        "\ufeffTool [Fast]\r\n-c pins.txt\r\n-f wheels\r\nvendored\r\n", "reqs/base list.txt"
    )
    upstream.envkit.write("numpy<2\nunneeded==1\n", "reqs/pins.txt")
    upstream.manifest(["-r reqs/base list.txt", "-f ./absent", f"{url}#sha256={by_url.sha256}", archive])
    upstream.envkit("lock", "-t", "m1")
    expected = {"tool": "1.0", "numpy": "1.26.4", "by-url": "1.0", "snapshot": "3"}
    assert upstream.versions("m1") == expected
    assert upstream.packages("m1")["by-url"]["hash"]["sha256"] == by_url.sha256
    assert "path:reqs/wheels/vendored-1.0-py3-none-any.whl" in upstream.path("m1").read_text()
    assert str(upstream.envkit.folder) not in upstream.path("m1").read_text()


@pytest.mark.parametrize("option", ["-i ", "--index=", "--extra-index-url "])
def test_other_indexes(upstream, option):
    with SimpleIndex() as other:
        url = other.add(Wheel("requests", "1.0"))
        upstream.manifest(["requests", "torch", option + other.url])
        upstream.envkit("lock", "-t", "linux-cpu")
    assert upstream.packages("linux-cpu")["requests"]["url"] == url
    assert upstream.versions("linux-cpu")["torch"] == "2.16.0+cpu"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"--extra-index-url {CLOSED_PORT}/simple", "127.0.0.1:9 cannot be reached"),
        (f"-f {CLOSED_PORT}/links.html", "127.0.0.1:9 cannot be reached"),
        ("{pypi}/gone-1.0.tar.gz", "did not deliver"),
        ("{pypi}/packages/numpy-2.5.0-py3-none-any.whl --hash=sha256:" + "0" * 64, "listed hash"),
        ("numpy==2.5.0 --hash=sha256:" + "0" * 64, "listed hash"),
        ("git+https://git.invalid/gone.git", "cannot fetch a git requirement"),
        ("-e .", "nothing to install at ."),
        ("./broken", "its own fault"),
    ],
    ids=["index", "links", "archive", "url hash", "hash", "git", "folder", "build"],
)
def test_a_source_that_fails_names_its_line(upstream, git, line, cause):
    save(project("broken", prelude="raise SystemExit('its own fault')"), upstream.envkit.folder / "broken")
    line = line.format(pypi=upstream.pypi.origin)
    upstream.envkit.write(f"dependencies:\n- python=3.12\n- pip:\n  - requests\n  - {line}\n")
    error = upstream.envkit("lock", "-t", "m1", code=1, env={"UV_HTTP_RETRIES": "0"}).err
    assert "error: environment.yml:5: " in error
    assert cause in error
    assert "ENVKIT_PYPI_INDEX" not in error


def test_a_local_wheel_must_have_its_listed_hash(upstream):
    wheel = Wheel("mine", "1.0")
    upstream.envkit.write(wheel.content, wheel.filename)
    upstream.manifest([f"./{wheel.filename} --hash=sha256:{'0' * 64}"])
    assert "listed hash" in upstream.envkit("lock", "-t", "m1", code=1).err


def test_git_is_locked_to_a_commit_that_only_an_update_moves(upstream, git):
    first = git.commit("lab/one.git", project("one", requires=["torch"]))
    nested = git.commit("lab/mono", {f"pkg/{name}": text for name, text in project("two").items()})
    lines = [
        "git+https://git.invalid/lab/one.git@main",
        "-e git+https://git.invalid/lab/mono#egg=misnamed&subdirectory=pkg",
    ]
    upstream.manifest(lines)
    assert "two is editable, which other installers" in upstream.envkit("lock", "-t", "linux-cpu").err
    locked = upstream.packages("linux-cpu")
    assert locked["two"]["url"] == f"git+https://git.invalid/lab/mono@{nested}#subdirectory=pkg"
    assert locked["torch"]["version"] == "2.16.0+cpu"

    second = git.commit("lab/one.git", project("one", "2.0", ["torch"]))
    upstream.manifest([*lines, "requests"])
    for words, commit in ([[], first], [["--update", "one"], second]):
        upstream.envkit("lock", *words)
        assert upstream.packages("linux-cpu")["one"]["url"] == f"git+https://git.invalid/lab/one.git@{commit}"


def test_a_git_copy_replaces_condas(upstream, git):
    upstream.conda.add("hub", "1.0", ["python"])
    commit = git.commit("hub", project("hub", "2.0"))
    upstream.manifest(["git+https://git.invalid/hub"], ["python=3.12", "hub"])
    upstream.envkit("lock", "-t", "m1")
    assert upstream.packages("m1")["hub"]["url"].endswith(commit)
    assert "hub" not in upstream.versions("m1", "conda")


def test_a_local_project_is_kept_in_the_metadata_and_its_requirements_make_the_lock_stale(upstream):
    text = '[project]\nname = "mine"\nversion = "1"\ndependencies = ["torch==2.5.1"]\n'
    upstream.envkit.write(text, "pyproject.toml")
    upstream.manifest(["-e ."])
    assert "other installers of this lock will skip" in upstream.envkit("lock", "-t", "linux-cpu").err
    assert upstream.versions("linux-cpu") == {"torch": "2.5.1+cpu"}
    assert upstream.versions("linux-cpu", "conda")["python"] == "3.12.5"
    assert "path:." in json.dumps(yaml.safe_load(upstream.path("linux-cpu").read_text())["metadata"])
    upstream.envkit.write(text.replace("2.5.1", "2.7.0"), "pyproject.toml")
    upstream.envkit("lock", "--check", code=1)


def test_an_sdist_is_locked_by_hash_and_not_passed_over_for_an_ancient_wheel(upstream):
    upstream.pypi.add(Wheel("config", "0.1"), uploaded="2019-01-01")
    upstream.pypi.add(Wheel("config", "1.3", ["parser"]), uploaded="2026-01-01")
    upstream.pypi.add(Wheel("parser", "1.0"), uploaded="2015-01-01")
    sha256 = publish_sdist(
        upstream.pypi, "parser", "4.9", ["requests"], "import torch", uploaded="2021-01-01"
    )
    upstream.pypi.add(Wheel("x86", "0.1"), uploaded="2019-01-01")
    upstream.pypi.add(Wheel("x86", "5.0", tag=tag_of("3.12", LINUX)), uploaded="2026-01-01")
    upstream.manifest(["config", "x86"])
    result = upstream.envkit("lock", "-t", "m1")
    assert upstream.versions("m1") == {"config": "1.3", "parser": "4.9", "requests": "2.33.0", "x86": "0.1"}
    assert upstream.packages("m1")["parser"]["hash"]["sha256"] == sha256
    assert "x86 0.1 is years older than 5.0" in result.err


def test_condas_own_packages_are_not_taken_for_sdists(upstream):
    upstream.conda.add("native", "2.0", ["python"])
    for version in ("1.9", "2.0"):
        upstream.pypi.add(Wheel("native", version, tag=tag_of("3.12", MAC)))
    upstream.pypi.add(Wheel("user", requires=["native"]))
    upstream.manifest(["user"], ["python=3.12", "native"])
    upstream.envkit("lock", "-t", "m1")
    assert upstream.versions("m1") == {"user": "1.0"}
    assert len(upstream.pypi.asked("/simple/native/")) <= 1


def test_a_recent_wheel_spares_a_compiler_and_says_so(upstream):
    upstream.pypi.add(Wheel("native", "1.9", tag=tag_of("3.12", MAC)))
    upstream.pypi.add(Wheel("native", "2.0", tag=tag_of("3.13", MAC)))
    publish_sdist(upstream.pypi, "native", "2.0")
    upstream.manifest(["native"])
    assert "native is held at 1.9: 2.0 has no wheel" in upstream.envkit("lock", "-t", "m1").err
    upstream.manifest(["native", "--no-binary native"])
    upstream.envkit("lock", "-t", "m1")
    assert upstream.packages("m1")["native"]["url"].endswith("native-2.0.tar.gz")
