"""envkit as it is handed out, and the tools that users install it with. Each is made once for all workers."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from support.cli import REPOSITORY
from uv import find_uv_bin

UV = find_uv_bin()
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
_SOURCE = ("envkit", "pyproject.toml", "README.md", "LICENSE", ".gitignore", ".pre-commit-hooks.yaml")


def run(*words, cwd=None, env=None, code=0):
    done = subprocess.run(
        list(map(str, words)),
        cwd=cwd,
        env=os.environ if env is None else env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert code is None or done.returncode == code, f"{words}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def git(folder, *words):
    settings = ("user.name=Test", "user.email=test@example.invalid", "commit.gpgsign=false")
    return run(
        "git", *(f for setting in settings for f in ("-c", setting)), *words, cwd=folder
    ).stdout.strip()


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change")


def uv_variables(shared_dir):
    return {
        "UV_CACHE_DIR": str(shared_dir / "uv-cache"),
        "UV_SYSTEM_CERTS": "1",
        "UV_PYTHON": sys.executable,
        "UV_PYTHON_DOWNLOADS": "never",
    }


def source_files():
    found = (path for name in _SOURCE for path in [REPOSITORY / name, *(REPOSITORY / name).rglob("*")])
    return sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)


def once(folder, make):
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / "done").touch()
    return folder


def release(shared_dir):
    """The working tree as a git repository, and the wheel built from its sdist."""
    files = {path.relative_to(REPOSITORY): path.read_bytes() for path in source_files()}

    def make(folder):
        for name, content in files.items():
            (folder / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "repository" / name).write_bytes(content)
        commit_all(folder / "repository")
        run(
            UV, "build", "--out-dir", folder, folder / "repository", env=os.environ | uv_variables(shared_dir)
        )

    folder = once(shared_dir / f"release-{hashlib.sha256(repr(files).encode()).hexdigest()[:8]}", make)
    return folder / "repository", next(folder.glob("*.whl"))


def installers(shared_dir) -> Path:
    """A Python with today's pip, pipx and pre-commit, whose pins clash with conda-lock's."""

    def make(folder):
        env = os.environ | uv_variables(shared_dir)
        run(UV, "venv", folder / "venv", env=env)
        packages = ("pip>=26.1", "pipx", "pre-commit")
        run(UV, "pip", "install", "--compile-bytecode", "--python", folder / "venv", *packages, env=env)

    return once(shared_dir / "installers", make) / "venv" / PROGRAMS / "python"
