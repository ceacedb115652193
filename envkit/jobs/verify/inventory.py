"""Read what is installed from the disk, without importing it, so that it works where torch crashes."""

from __future__ import annotations

import ast
import json
import os
import platform
import re
import site
import stat
import sys
import sysconfig
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .job import Job

PACKAGES = ("torch", "torchvision", "torchaudio", "numpy")


def describe(job: Job) -> None:
    """Report this Python, the torch family and NumPy."""
    packages = {name: _package(name) for name in PACKAGES}
    job.tell(
        python={"version": platform.python_version(), "machine": platform.machine(), "prefix": sys.prefix},
        packages={name: package for name, package in packages.items() if package},
        site_packages=sysconfig.get_path("purelib"),
        user_site=site.getusersitepackages() if site.ENABLE_USER_SITE else None,
        hidden_pth=_hidden_pth_files(),
        # Asking the import system for pip would switch off setuptools' distutils, and break torch.compile.
        has_pip=PathFinder.find_spec("pip") is not None,
    )
    job.passed("python", f"{platform.python_version()} on {platform.machine()}")


def _hidden_pth_files() -> list[str]:
    """Return the .pth files that Python skips because macOS has marked them hidden."""
    if hasattr(site, "envkit_reads_hidden_pth"):
        return []
    files = sorted(Path(sysconfig.get_path("purelib")).glob("*.pth"))
    return [str(file) for file in files if getattr(os.lstat(file), "st_flags", 0) & stat.UF_HIDDEN]


def is_installed(name: str) -> bool:
    try:
        spec = find_spec(name)
    except ImportError:
        return False
    except ValueError:  # it is imported, and has replaced itself with an object that has no spec
        return True
    # An uninstall can leave an empty folder, which Python takes for a namespace package.
    return bool(spec and spec.has_location)


def _package(name: str) -> dict[str, Any] | None:
    """Return a package's version, folder and installers' records, or None if it is not installed."""
    spec = find_spec(name) if is_installed(name) else None
    if not spec or not spec.origin:
        return None
    folder = Path(spec.origin).parent
    stated = _constants(folder / "version.py")
    records = [_record(info) for info in sorted(folder.parent.glob(f"{name}-[0-9]*.*-info"))]
    version = stated.get("__version__") or stated.get("version") or (records and records[-1]["version"])
    return {
        "version": str(version or ""),
        "folder": str(folder),
        "toolkits": {key: str(stated[key]) for key in ("cuda", "hip", "xpu") if stated.get(key)},
        "records": records,
        "conda": _conda_record("pytorch" if name == "torch" else name),
    }


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (TypeError, ValueError):
        return {}


def _constants(path: Path) -> dict[str, Any]:
    """Return the literal values that a Python file assigns at its top level, without running it."""
    found = {}
    for name, value in re.findall(r"^(\w+)(?::[^=\n]+)? *= *(.+)$", read_text(path), re.MULTILINE):
        try:
            found[name] = ast.literal_eval(value)
        except (SyntaxError, ValueError):
            continue
    return found


def _record(info: Path) -> dict[str, Any]:
    """Return what the installer recorded in a .dist-info or .egg-info folder."""
    metadata = read_text(info / "METADATA") or read_text(info / "PKG-INFO")
    version = re.search(r"^Version: *(\S+)", metadata, re.MULTILINE)
    return {
        "version": version.group(1) if version else info.stem.split("-")[1],
        "requires": re.findall(r"^Requires-Dist: *(torch(?![\w.-]).*)$", metadata, re.MULTILINE),
        "installer": read_text(info / "INSTALLER").strip(),
        "url": str(read_json(info / "direct_url.json").get("url", "")).partition("?")[0],
    }


def _conda_record(name: str) -> dict[str, str] | None:
    """Return the version, build and channel of conda's package of this name, if there is one."""
    for path in Path(sys.prefix, "conda-meta").glob(f"{name}-[0-9]*.json"):
        _, version, build = path.stem.rsplit("-", 2)
        # The record lists every file and is slow to parse; only the channel is wanted.
        channel = re.search(r'"url": *"[^"]*/([^/"]+)/[^/"]+/[^/"]+"', read_text(path))
        return {"version": version, "build": build, "channel": channel.group(1) if channel else ""}
    return None
