"""A git requirement's files at its locked commit."""

import os
import subprocess
from pathlib import Path

from envkit import settings
from envkit.errors import EnvkitError
from envkit.files import remove_tree, sibling_temp
from envkit.legacy import credentials
from envkit.lock.model import Package


def cached_checkout(package: Package) -> Path:
    return settings.cache_dir() / "git" / package.sha256


def checkout(package: Package) -> Path:
    """A folder in the cache. Copy it before building in it."""
    folder = cached_checkout(package)
    if folder.exists():
        os.utime(folder)
        return folder
    url = package.url.removeprefix("git+").partition("#")[0].removesuffix(f"@{package.sha256}")
    temporary = sibling_temp(folder)
    temporary.mkdir(parents=True)
    try:
        _git(package, temporary, "init")
        _git(package, temporary, "remote", "add", "--", "origin", url)
        # Tags too: many projects take their version from them.
        everything = ("--tags", "--", credentials.with_login(url), "+refs/heads/*:refs/remotes/origin/*")
        _git(package, temporary, "fetch", "--no-write-fetch-head", *everything)
        try:
            _git(package, temporary, "cat-file", "-e", package.sha256)
        except EnvkitError:  # on no branch, as a pull request's commit
            _git(
                package,
                temporary,
                "fetch",
                "--no-write-fetch-head",
                "--",
                credentials.with_login(url),
                package.sha256,
            )
        _git(package, temporary, "checkout", "--detach", package.sha256)
        _git(package, temporary, "submodule", "update", "--init", "--recursive")
        remove_tree(temporary / ".git" / "logs")  # they quote the command, login included
        if not folder.exists():
            temporary.rename(folder)
    finally:
        remove_tree(temporary)
    return folder


def _git(package: Package, folder: Path, *arguments: str) -> None:
    what = f"{package.name} cannot be fetched from {package.url}"
    outer = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # set when envkit runs in a git hook
    environ = {name: value for name, value in os.environ.items() if name not in outer}
    try:
        subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=True,
        )
    except FileNotFoundError:
        raise EnvkitError(what, "git is not installed.", "Install git.") from None
    except subprocess.CalledProcessError as error:
        hint = f"Check your access. If the commit is gone, run `envkit lock --update {package.name}`."
        raise EnvkitError(what, error.stderr.strip(), hint) from None
