"""Run a source package's build, and run it again in the ways that old and torch-bound packages need."""

import os
import tempfile
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envkit import progress
from envkit.errors import EnvkitError
from envkit.install import drift
from envkit.install.activation import activated
from envkit.install.layout import python_in
from envkit.legacy import credentials, mirrors, uv
from envkit.lock.model import Lock, Package
from envkit.targets.facts import FAMILY

_LOG_LINES = 25
Command = Callable[[list[str], Mapping[str, object], Mapping[str, str]], object]
"""Runs uv with further flags, a configuration and the variables."""


@dataclass(frozen=True)
class _Way:
    is_isolated: bool
    old_setuptools: bool = False


def is_isolated(package: Package, lock: Lock) -> bool:
    """As far as the manifest says; a build may yet turn out to need the environment."""
    return f"no-build-isolation {package.name}" not in lock.asked.get("settings", [])


def build(package: Package, lock: Lock, source: Path, prefix: Path, command: Command) -> bool:
    """Returns whether it was built in isolation."""
    progress.say(f"Building {package.name} from source...")
    way = _Way(is_isolated(package, lock))
    while True:
        try:
            with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
                _attempt(way, lock, source, prefix, command, Path(scratch))
            return way.is_isolated
        except uv.UvError as error:
            way = _next_way(way, package, error.why)


def _next_way(way: _Way, package: Package, failure: str) -> _Way:
    if "pkg_resources" in failure and not way.old_setuptools:
        progress.say(f"{package.name} needs pkg_resources, so it is built with {uv.OLD_SETUPTOOLS}")
        return replace(way, old_setuptools=True)
    if way.is_isolated and uv.wants_environment(failure):
        progress.say(f"{package.name}'s build needs the environment's packages, so it is built beside them")
        return replace(way, is_isolated=False)
    hint = "Add what its build asks for to the manifest, or pin a release that has a wheel."
    if way.is_isolated:
        hint += (
            f" To let the build see the environment, add:\nenvkit:\n  no-build-isolation: [{package.name}]"
        )
    raise EnvkitError(f"{package.name} cannot be built", "\n".join(failure.splitlines()[-_LOG_LINES:]), hint)


def _attempt(way: _Way, lock: Lock, source: Path, prefix: Path, command: Command, scratch: Path) -> None:
    config, environ = _index_of(lock), activated(prefix)
    constraints = scratch / "constraints.txt"
    constraints.write_text(
        "\n".join([uv.NO_TORCH] * bool(lock.torch) + [uv.OLD_SETUPTOOLS] * way.old_setuptools)
    )
    if way.is_isolated:
        command(["--build-constraints", constraints.as_uri()], config, environ)
        return
    # The build's own tools go beside the environment, not into it: it holds only what is locked.
    if tools := _tools_lacking(source, prefix, way):
        flags = [
            "--python",
            str(python_in(prefix)),
            "--target",
            str(scratch / "tools"),
            "-c",
            constraints.as_uri(),
        ]
        uv.run(["pip", "install", *flags, "--", *tools], config=config)
        environ["PYTHONPATH"] = str(scratch / "tools")
        environ["PATH"] = os.pathsep.join([str(scratch / "tools" / "bin"), environ["PATH"]])
    command(["--no-build-isolation"], config, environ)


def _tools_lacking(source: Path, prefix: Path, way: _Way) -> list[str]:
    wanted = [Requirement("setuptools>=64"), Requirement("wheel")]  # 64 was the first to build editables
    with suppress(OSError, ValueError, KeyError, TypeError):
        declared = tomllib.loads((source / "pyproject.toml").read_text("utf-8-sig"))["build-system"][
            "requires"
        ]
        wanted = [Requirement(text) for text in declared]
    wanted += [Requirement(uv.OLD_SETUPTOOLS)] * way.old_setuptools
    present = drift.inventory(prefix)["pip"]

    def is_met(tool: Requirement) -> bool:
        name = canonicalize_name(tool.name)
        # What it compiles against must be what it will run with, whatever it asks for.
        return name in present and (
            name in (*FAMILY, "numpy") or tool.specifier.contains(present[name][0], True)
        )

    return [str(tool) for tool in wanted if not is_met(tool)]


def _index_of(lock: Lock) -> dict[str, object]:
    """Where a build's own requirements come from."""
    named = [
        line.split()[1] for line in lock.asked.get("pip options", []) if line.startswith("--index-url http")
    ]
    index = named[-1] if named else mirrors.mirror(mirrors.PYPI)
    return {"index-url": credentials.with_login(index)} if index else {}
