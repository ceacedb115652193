"""The git runner, against real repositories in a folder."""

import pytest
from support.sources import GitHost

from envkit.backends import git
from envkit.backends.defaults import open_session

URL = "https://git.invalid/lab"


@pytest.fixture
def commits(tmp_path, monkeypatch):
    """Two commits of one repository. The variables are as inside another repository's hook."""
    host = GitHost(tmp_path / "host")
    made = [host.commit("lab", {"lib/setup.py": text}) for text in ("first", "second")]
    for name, value in (host.environ | {"GIT_DIR": str(tmp_path / "outer")}).items():
        monkeypatch.setenv(name, value)
    yield made
    assert not (tmp_path / "outer").exists()


def test_named_files_are_read_at_a_branch_a_commit_or_a_short_commit(commits):
    refs = {"": b"second", "main": b"second", commits[0]: b"first", commits[0][:8]: b"first"}
    for ref, content in refs.items():
        found = git.remote_files(open_session(), URL, ref, ["lib/setup.py", "lib/absent.cfg"])
        assert found == {"lib/setup.py": content}


def test_nothing_is_read_offline_or_at_an_unknown_ref(commits):
    assert git.remote_files(open_session(offline=True), URL, "main", ["lib/setup.py"]) == {}
    assert git.remote_files(open_session(), URL, "no-such-branch", ["lib/setup.py"]) == {}


def test_a_commit_is_checked_out_and_a_lost_one_is_an_error(commits, tmp_path):
    for name in ("found", "lost"):
        (tmp_path / name).mkdir()
    git.check_out(open_session(), URL, commits[0], tmp_path / "found")
    assert (tmp_path / "found" / "lib" / "setup.py").read_text() == "first"
    with pytest.raises(git.GitError) as failure:
        git.check_out(open_session(), URL, "1" * 40, tmp_path / "lost")
    assert "1" * 40 in failure.value.why


def test_a_machine_without_git_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(git.GitMissingError):
        git.files_at(tmp_path, "HEAD", "lockfiles")
