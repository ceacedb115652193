"""Everything that envkit asks of git."""

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from envkit import processes
from envkit.errors import EnvkitError
from envkit.files import remove_tree
from envkit.net.session import Session

# A git hook sets these, and they would send a command to the user's repository in place of ours.
_OUTER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_COMMITS_AT_ONCE = 500
"""Their names fit in one command line, even on Windows."""


class GitError(EnvkitError):
    """`why` holds git's own words."""


class GitMissingError(EnvkitError):
    pass


def remote_files(session: Session, repository: str, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Those of the paths that the repository has at the ref. Empty where it cannot be fetched."""
    found: dict[str, bytes] = {}
    if session.offline:
        return found
    remote, commit = _remote(session, repository), "FETCH_HEAD"
    logins = session.credentials.for_git()
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch, suppress(GitError, GitMissingError):
        folder = Path(scratch)
        _run(folder, "init", "--bare")
        try:
            _run(folder, "fetch", "--depth=1", "--", remote, ref or "HEAD", logins=logins)
        except GitError:
            if not re.fullmatch(r"[0-9a-f]+", ref):
                raise
            # A shortened commit can only be found in the whole history.
            _run(folder, "fetch", "--", remote, "+refs/heads/*:refs/heads/*", logins=logins)
            commit = ref
        for path in paths:
            with suppress(GitError):
                found[path] = _run(folder, "cat-file", "blob", f"{commit}:{path}")
    return found


def remote_history(session: Session, repository: str, ref: str) -> list[tuple[str, str]]:
    """The day and the commit of each step of a branch, the latest first. Empty where it cannot be fetched."""
    remote, logins = _remote(session, repository), session.credentials.for_git()
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch, suppress(GitError, GitMissingError):
        folder = Path(scratch)
        _run(folder, "init", "--bare")
        _run(folder, "fetch", "--", remote, ref or "HEAD", logins=logins)
        log = _run(folder, "log", "--no-show-signature", "--first-parent", "--format=%cs %H", "FETCH_HEAD")
        return re.findall(r"(\S+) (\w+)", log.decode())
    return []


def check_out(session: Session, repository: str, commit: str, folder: Path) -> None:
    """Fill an empty folder with a commit and its submodules. No login is left in it."""
    remote, logins = _remote(session, repository), session.credentials.for_git()
    fetch = ("fetch", "--no-write-fetch-head")
    _run(folder, "init")
    _run(folder, "remote", "add", "--", "origin", repository)
    # Many projects take their version from their tags.
    _run(folder, *fetch, "--tags", "--", remote, "+refs/heads/*:refs/remotes/origin/*", logins=logins)
    try:
        _run(folder, "cat-file", "-e", commit)
    except GitError:  # it is on no branch, as a pull request's commit may be
        _run(folder, *fetch, "--", remote, commit, logins=logins)
    _run(folder, "checkout", "--detach", commit)
    _run(folder, "submodule", "update", "--init", "--recursive", logins=logins)
    remove_tree(folder / ".git" / "logs")  # they quote the URL with its variables filled in


def files_at(root: Path, ref: str, folder: str) -> dict[str, bytes]:
    """By name, the files that a folder under `root` held at a ref of the user's own repository."""

    def ask(failure: str, *arguments: str) -> bytes:
        try:
            return _run(root, *arguments, is_users=True)
        except GitError as error:
            raise error.reworded(what=failure) from None

    ask(f"{root} is not in a git repository", "rev-parse", "--git-dir")
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    tree = ask(f"git knows no ref '{ref}'", *verify, f"{ref}^{{tree}}").decode().strip()
    listing = ask(f"cannot list {ref}", "ls-tree", "-z", tree, f"{folder}/").decode(errors="replace")
    return {
        Path(path).name: ask(f"cannot read {ref}", "cat-file", "blob", blob)
        for blob, path in re.findall(r"\d+ blob (\w+)\t([^\0]+)\0", listing)
    }


def merge_base_of(path: Path) -> bytes | None:
    """What a file with an unresolved conflict held before either side changed it."""
    try:
        return _run(path.parent, "cat-file", "blob", f":1:./{path.name}", is_users=True)
    except (GitError, GitMissingError):
        return None


def commit_days(root: Path, pathspec: str) -> list[str]:
    """The days of the commits that touched those files, the latest first. Empty outside a repository."""
    try:
        log = _run(
            root, "log", "--no-show-signature", "--format=%cd", "--date=short", "--", pathspec, is_users=True
        )
    except (GitError, GitMissingError):
        return []
    return sorted(log.decode().split(), reverse=True)


def search_all_refs(root: Path, pattern: str, folder: str) -> str:
    """Return the lines in `folder` that match an extended regular expression, on every branch, tag and stash.

    The result is empty if `root` is not in a repository.
    """
    if not any((parent / ".git").exists() for parent in (root, *root.parents)):
        return ""
    commits = _run(root, "rev-list", "--no-walk", "--all", is_users=True).decode().split()
    lines: set[bytes] = set()
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        search = ("grep", "-h", "-E", "-e", pattern, *commits[start : start + _COMMITS_AT_ONCE])
        try:
            lines.update(_run(root, *search, "--", folder, is_users=True).splitlines())
        except GitError as error:
            if error.why:  # git grep also fails, without a word, when nothing matches
                raise
    return b"\n".join(sorted(lines)).decode(errors="replace")


def _remote(session: Session, repository: str) -> str:
    return session.credentials.with_login(f"git+{repository}").removeprefix("git+")


def _run(
    folder: Path, *arguments: str, is_users: bool = False, logins: dict[str, str] | None = None
) -> bytes:
    environ = {name: value for name, value in os.environ.items() if is_users or name not in _OUTER_REPOSITORY}
    try:
        done = processes.run(
            ["git", *arguments],
            cwd=folder,
            env=environ | {"GIT_TERMINAL_PROMPT": "0"} | (logins or {}),
        )
    except FileNotFoundError:
        raise GitMissingError("git is not installed", hint="Install git.") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]} failed", done.stderr.decode(errors="replace").strip())
    return bytes(done.stdout)
