import shutil
import subprocess

import pytest
from support.upstream import Upstream
from support.wheels import Wheel


def git(folder, *words):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """In a folder of a repository: m1 changed since HEAD, win-cpu is new, and linux-cpu is gone."""
    folder = tmp_path_factory.mktemp("diff")
    with Upstream(folder) as upstream:
        upstream.pypi.add(Wheel("tqdm", "4.0"))
        upstream.conda.add("_mutex_", "1.0")
        upstream.manifest(["torch==2.14.1", "tqdm"], targets=["m1", "linux-cpu"])
        upstream.envkit("lock")
        shutil.copy(upstream.path("m1"), upstream.envkit.folder / "before.yml")
        git(folder, "init")
        git(folder, "add", "project")
        git(folder, "commit", "-m", "Lock")
        upstream.path("linux-cpu").unlink()
        upstream.manifest(["torch==2.16.0"], ["python=3.12", "_mutex_"], targets=["m1", "win-cpu"])
        upstream.envkit("lock")
    return upstream.envkit


M1_CHANGES = [
    {"manager": "conda", "name": "_mutex_", "change": "added", "old": None, "new": "1.0"},
    {"manager": "pip", "name": "torch", "change": "changed", "old": "2.14.1", "new": "2.16.0"},
    {"manager": "pip", "name": "tqdm", "change": "removed", "old": "4.0", "new": None},
]


def test_every_lock_is_compared_with_head(project):
    diffs = {diff["name"]: diff["changes"] for diff in project("diff", "--json").json["diffs"]}

    assert diffs["m1"] == M1_CHANGES
    assert {change["change"] for change in diffs["win-cpu"]} == {"added"}
    assert {change["change"] for change in diffs["linux-cpu"]} == {"removed"}


@pytest.mark.parametrize(
    "words", [["HEAD", "-t", "m3"], ["--ref", "HEAD", "-t", "m1"], ["before.yml", "m1"]], ids=str
)
def test_a_ref_or_two_locks_may_be_named(project, words):
    (diff,) = project("diff", *words, "--format", "json").json["diffs"]

    assert diff["changes"] == M1_CHANGES


def test_tables_for_people_and_for_pull_requests(project):
    assert project("diff", "-t", "m1").out == (
        "m1:\n"
        "  package  from   change   old     new\n"
        "  _mutex_  conda  added            1.0\n"
        "  torch    pip    changed  2.14.1  2.16.0\n"
        "  tqdm     pip    removed  4.0\n"
    )
    markdown = project("diff", "-t", "m1", "--format", "markdown").out
    assert "| \\_mutex\\_ | conda | added |  | 1.0 |\n| torch | pip | changed | 2.14.1 | 2.16.0 |" in markdown
    assert project("diff", "m1", "m1").out == "m1 to m1: no changes\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["no-such-branch"], "git knows no ref 'no-such-branch'"),
        (["--ref=--output=written"], "git knows no ref"),
        (["missing.yml", "m1"], "there is no missing.yml"),
        (["m1", "linux-cuda"], "linux-cuda is not locked"),
        (["a", "b", "c"], "compares two things"),
    ],
    ids=str,
)
def test_what_cannot_be_compared_is_named(project, words, expected):
    assert expected in project("diff", *words, code=2).err


def test_outside_a_repository_two_files_are_offered(envkit):
    envkit.write("dependencies: [python]")
    result = envkit("diff", code=2, env={"GIT_CEILING_DIRECTORIES": str(envkit.folder.parent)})

    assert "not in a git repository" in result.err
    assert "two lock files" in result.err


def test_a_stale_lock_is_never_said_to_have_no_changes(upstream):
    upstream.manifest(["numpy"], targets=["m1"])
    upstream.envkit("lock")
    for words in (["init"], ["add", "."], ["commit", "-m", "Lock"]):
        git(upstream.envkit.folder, *words)
    upstream.manifest(["numpy", "requests"], targets=["m1"])
    for form in ("table", "markdown", "json"):
        shown = upstream.envkit("diff", "--format", form).out
        assert "pip: requests was added" in shown and "no changes" not in shown.lower()
