"""Run git: to fetch requirements, and to read the history of the user's own repository."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from envkit import processes
from envkit.errors import EnvkitError
from envkit.files import remove_tree
from envkit.net.session import Session

# A git hook sets these, and they would send a command to the user's repository in place of ours.
_OUTER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_COMMITS_AT_ONCE = 500
"""Their names fit in one command line, even on Windows."""
_PATHS_AT_ONCE = 200


class GitError(EnvkitError):
    """A git command failed. `why` holds git's own message."""


class GitMissingError(EnvkitError):
    """git is not installed."""


def remote_files(session: Session, repository: str, ref: str, paths: Iterable[str]) -> dict[str, bytes]:
    """Return the content of those paths that exist at a ref. It is empty if the ref cannot be fetched."""
    found: dict[str, bytes] = {}
    if session.offline:
        return found
    remote = _remote(session, repository)
    commit = "FETCH_HEAD"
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
    """Return the day and hash of each commit on a branch, latest first; nothing if it cannot be fetched."""
    remote = _remote(session, repository)
    logins = session.credentials.for_git()
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch, suppress(GitError, GitMissingError):
        folder = Path(scratch)
        _run(folder, "init", "--bare")
        _run(folder, "fetch", "--", remote, ref or "HEAD", logins=logins)
        log = _run(folder, "log", "--no-show-signature", "--first-parent", "--format=%cs %H", "FETCH_HEAD")
        return re.findall(r"(\S+) (\w+)", log.decode())
    return []


def check_out(session: Session, repository: str, commit: str, folder: Path) -> None:
    """Fill an empty folder with a commit and its submodules. No login is left in it."""
    remote = _remote(session, repository)
    logins = session.credentials.for_git()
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
    """Return the content of the files that a folder under `root` held at a ref, by their names."""

    def run(failure: str, *arguments: str) -> bytes:
        try:
            return _run(root, *arguments, in_users_repository=True)
        except GitError as error:
            raise error.reworded(what=failure) from None

    run(f"{root} is not in a git repository", "rev-parse", "--git-dir")
    verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
    tree = run(f"git knows no ref '{ref}'", *verify, f"{ref}^{{tree}}").decode().strip()
    listing = run(f"cannot list {ref}", "ls-tree", "-z", tree, f"{folder}/").decode(errors="replace")
    return {
        Path(path).name: run(f"cannot read {ref}", "cat-file", "blob", blob)
        for blob, path in re.findall(r"\d+ blob (\w+)\t([^\0]+)\0", listing)
    }


def all_versions_in(root: Path, folder: str) -> list[bytes]:
    """Return each content that a file in a folder under `root` has had, on any branch, the latest first."""
    history = ("log", "--all", "--reflog", "--full-history", "-m", "--no-show-signature", "--no-renames")
    log = _run(root, *history, "--format=", "--raw", "--no-abbrev", "--", folder, in_users_repository=True)
    blobs = list(
        dict.fromkeys(re.findall(r"^:\d+ 100\d+ \w+ (\w+) ", log.decode(errors="replace"), re.MULTILINE))
    )
    with tempfile.TemporaryFile() as names:
        names.write("".join(f"{blob}\n" for blob in blobs).encode())
        names.seek(0)
        stream = io.BytesIO(processes.run(["git", "cat-file", "--batch"], cwd=root, stdin=names).stdout)
    versions = []
    for heading in iter(stream.readline, b""):
        if size := re.fullmatch(rb"\w+ blob (\d+)\n", heading):
            versions.append(stream.read(int(size[1])))
    return versions


def merge_base_of(path: Path) -> bytes | None:
    """Return what a file with an unresolved merge conflict held before either side changed it."""
    try:
        return _run(path.parent, "cat-file", "blob", f":1:./{path.name}", in_users_repository=True)
    except (GitError, GitMissingError):
        return None


def commit_days(root: Path, pathspec: str) -> list[str]:
    """Return the days of the commits that touched the paths, latest first; nothing outside a repository."""
    history = ("log", "--no-show-signature", "--format=%cd", "--date=short")
    try:
        log = _run(root, *history, "--", pathspec, in_users_repository=True)
    except (GitError, GitMissingError):
        return []
    return sorted(log.decode().split(), reverse=True)


def share_history(original: Path, copy: Path) -> None:
    """Give a folder's copy a repository of its own that reads the original's objects, for setuptools-scm."""
    source, destination = original / ".git", copy / ".git"
    if source.is_file():  # a worktree or a submodule, which names its repository
        named = source.read_text("utf-8").removeprefix("gitdir:").strip()
        source = source.parent / named
    if not (source / "HEAD").is_file() or destination.exists():
        return
    common = source / "commondir"
    shared = (source / common.read_text("utf-8").strip() if common.exists() else source).resolve()
    (destination / "objects" / "info").mkdir(parents=True)
    (destination / "objects" / "info" / "alternates").write_bytes(bytes(shared / "objects") + b"\n")
    shutil.copytree(shared / "refs", destination / "refs")
    for path in (source / "HEAD", source / "index", shared / "packed-refs", shared / "shallow"):
        if path.is_file():
            shutil.copy2(path, destination)


def assume_unchanged(work_tree: Path, paths: Iterable[Path]) -> None:
    """Tell git not to look at the tracked files in or under these relative paths, if git works there."""
    wanted = {PurePosixPath(path.as_posix()) for path in paths}
    if not wanted:
        return
    with suppress(GitError, GitMissingError):
        tracked = map(PurePosixPath, os.fsdecode(_run(work_tree, "ls-files", "-z")).split("\0"))
        names = [str(file) for file in tracked if file in wanted or not wanted.isdisjoint(file.parents)]
        for start in range(0, len(names), _PATHS_AT_ONCE):
            batch = names[start : start + _PATHS_AT_ONCE]
            _run(work_tree, "update-index", "--assume-unchanged", "--", *batch)


def unignored_files(folder: Path) -> list[Path]:
    """Return the files and links under the folder that git does not ignore, with those of its submodules.

    Outside a repository, its .gitignore files count all the same.
    """
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if _is_in_repository(folder):
        printed = _run(folder, *listing)
    else:
        with tempfile.TemporaryDirectory(prefix="envkit-") as empty:
            _run(Path(empty), "init", "--bare")
            printed = _run(folder, f"--git-dir={empty}", "--work-tree=.", *listing)
    found = []
    for name in filter(None, os.fsdecode(printed).split("\0")):
        path = folder / name
        if path.is_symlink() or path.is_file():
            found.append(path)
        elif (path / ".git").exists():
            found += unignored_files(path)
    return found


def search_all_refs(root: Path, pattern: str, folder: str) -> str:
    """Return the lines in `folder` that match an extended regular expression, on every branch, tag and stash.

    The result is empty if `root` is not in a repository.
    """
    if not _is_in_repository(root):
        return ""
    commits = _run(root, "rev-list", "--no-walk", "--all", in_users_repository=True).decode().split()
    lines: set[bytes] = set()
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        search = ("grep", "-h", "-E", "-e", pattern, *commits[start : start + _COMMITS_AT_ONCE])
        try:
            lines.update(_run(root, *search, "--", folder, in_users_repository=True).splitlines())
        except GitError as error:
            if error.why:  # git grep also fails, without a word, when nothing matches
                raise
    return b"\n".join(sorted(lines)).decode(errors="replace")


def _is_in_repository(folder: Path) -> bool:
    return any((each / ".git").exists() for each in (folder, *folder.parents))


def _remote(session: Session, repository: str) -> str:
    """Return the repository's URL with its variables, and any credentials that `for_git` cannot pass."""
    return session.credentials.with_login(f"git+{repository}").removeprefix("git+")


def _run(
    folder: Path, *arguments: str, in_users_repository: bool = False, logins: dict[str, str] | None = None
) -> bytes:
    """Run git in the folder, and return its output. `logins` are variables from `Credentials.for_git`."""
    environ = {
        name: value
        for name, value in os.environ.items()
        if in_users_repository or name not in _OUTER_REPOSITORY
    }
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
