"""Run a source package's build, and retry it in the ways that old packages and torch extensions need."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from envkit import advice, progress
from envkit.backends.uv.building import UvBuild, was_killed
from envkit.backends.uv.process import NO_TORCH, OLD_SETUPTOOLS, UvError
from envkit.errors import EnvkitError
from envkit.install import inventory
from envkit.install.activation import activated
from envkit.install.layout import python_in
from envkit.install.source import build_progress, build_tools, build_variables
from envkit.lock.model import Lock, Package
from envkit.net.mirrors import PYPI
from envkit.net.session import Session
from envkit.targets.facts import FAMILY

_LOG_LINES = 25

_UNION_OF_RANGES = re.compile(r"(?!python\b)[^#]*\|\|")


class CannotBuildError(EnvkitError):
    """Every attempt to build the package has failed."""

    def __init__(self, package: Package, why: str, hint: str) -> None:
        super().__init__(f"{package.name} cannot be built", why, hint)
        self.package = package


@dataclass(frozen=True)
class Builder:
    """Builds source packages for one environment."""

    session: Session
    lock: Lock
    prefix: Path
    """The environment whose Python runs the builds."""
    root: Path
    """The project's folder, from which local packages are found."""

    def run(self, package: Package, source: Path, step: Callable[[UvBuild], None]) -> bool:
        """Call `step` with the build's settings, and again with other settings if those may cure a failure.

        Returns whether the attempt that succeeded was isolated from the environment.
        """
        session, lock = self.session, self.lock
        index = lock.build_index or session.mirrors.mirror(PYPI)
        variables = build_variables.for_build(lock, package, source)
        environ = activated(self.prefix, strict=False) | lock.literal_variables | variables
        with (
            build_tools.provided(session, lock, package, self.prefix, environ) as with_compilers,
            build_progress.shown(_title(lock, package, variables), source),
        ):
            build = UvBuild(
                session,
                python_in(self.prefix),
                with_compilers,
                session.credentials.with_login(index) if index else None,
                constraints=[NO_TORCH] if lock.torch else [],
                is_isolated=starts_isolated(lock, package),
            )
            while True:
                try:
                    with tempfile.TemporaryDirectory(prefix="envkit-") as tools:
                        step(build if build.is_isolated else self._with_tools(build, source, Path(tools)))
                    return build.is_isolated
                except UvError as error:
                    build = _next_attempt(build, package, source, error)

    def _with_tools(self, build: UvBuild, source: Path, folder: Path) -> UvBuild:
        """Return the build with its missing tools in `folder`, so that the environment stays as locked."""
        wanted = _build_requirements(source)
        if OLD_SETUPTOOLS in build.constraints:
            wanted.append(Requirement(OLD_SETUPTOOLS))
        present = inventory.python_versions(self.prefix)
        lacking = [str(tool) for tool in wanted if not _is_satisfied(tool, present)]
        if not lacking:
            return build
        replace(build, environ=os.environ, is_isolated=True).install_tools(lacking, folder)
        path = os.pathsep.join([str(folder / "bin"), build.environ["PATH"]])
        return replace(build, environ={**build.environ, "PYTHONPATH": str(folder), "PATH": path})


def starts_isolated(lock: Lock, package: Package) -> bool:
    """Return whether the first attempt to build the package is made apart from the environment.

    Without torch, some of its extensions would build and silently leave out their compiled part.
    """
    return package.name not in (*lock.no_build_isolation, *lock.torch_extensions)


def _title(lock: Lock, package: Package, variables: Mapping[str, str]) -> str:
    """Return the line that announces a build."""
    title = f"Building {package.name} from source"
    if package.name not in lock.torch_extensions:
        return title
    if lock.compilers[package.name] == "cuda" and (capabilities := build_variables.capabilities(lock)):
        title += " for " + ", ".join(f"sm_{capability}" for capability in capabilities)
    return f"{title} (MAX_JOBS={variables['MAX_JOBS']})"


def _next_attempt(failed: UvBuild, package: Package, source: Path, error: UvError) -> UvBuild:
    """Return the settings that may cure the failure, or raise CannotBuildError if there are none."""
    name = package.name
    if error.lacks_pkg_resources and OLD_SETUPTOOLS not in failed.constraints:
        progress.say(f"{name} needs pkg_resources, so it is built with {OLD_SETUPTOOLS}")
        return replace(failed, constraints=[*failed.constraints, OLD_SETUPTOOLS])
    if failed.is_isolated and error.wants_environment:
        progress.say(f"{name}'s build needs the environment's packages, so it is built beside them")
        return replace(failed, is_isolated=False)
    if package.is_local and "Multiple top-level packages discovered" in error.why:
        why = "setuptools takes every folder beside pyproject.toml for code, even envkit's lockfiles."
        table = f'[tool.setuptools.packages.find]\ninclude = ["{name.replace("-", "_")}*"]'
        raise CannotBuildError(package, why, f"Name its code in pyproject.toml, as in:\n{table}")
    if package.is_local and "Trailing `||" in error.why:
        lines = enumerate((source / "pyproject.toml").read_text("utf-8", "replace").splitlines(), 1)
        unions = [f"pyproject.toml:{n}: {text.strip()}" for n, text in lines if _UNION_OF_RANGES.match(text)]
        why = "\n".join(["Poetry builds a range with || into metadata that only Poetry can read.", *unions])
        raise CannotBuildError(package, why, 'Write one range that spans both sides, as ">=1.2,<4".')
    if was_killed(error):
        why = "A compiler was killed, as happens when memory runs out."
        raise CannotBuildError(package, why, "Set MAX_JOBS=1, or run this in a job that has more memory.")
    hint = "Add what its build asks for to the manifest, or pin a release that has a wheel."
    if failed.is_isolated:
        hint += f" To let the build see the environment, add:\n{advice.block(['no-build-isolation'], [name])}"
    raise CannotBuildError(package, "\n".join(error.why.splitlines()[-_LOG_LINES:]), hint)


def _build_requirements(source: Path) -> list[Requirement]:
    """Return the requirements in the project's [build-system], or those of a plain setup.py."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        pyproject = tomli.loads((source / "pyproject.toml").read_text("utf-8-sig"))
        return list(map(Requirement, pyproject["build-system"]["requires"]))
    return [Requirement("setuptools>=64"), Requirement("wheel")]  # 64 was the first to build editables


def _is_satisfied(tool: Requirement, present: dict[str, str]) -> bool:
    """Return whether the installed versions in `present` satisfy a build requirement."""
    name = canonicalize_name(tool.name)
    if name not in present:
        return False
    # An extension must compile against the torch and numpy that it will run with, whichever it asks for.
    return name in (*FAMILY, "numpy") or tool.specifier.contains(present[name], prereleases=True)
