"""Install checked wheels with uv."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit import uv
from envkit.errors import EnvkitError, disk_hint
from envkit.install.layout import python_in


def install(wheels: Mapping[str, Path], prefix: Path) -> None:
    """`wheels` maps names to files, each alone in its folder."""
    if not wheels:
        return
    # By name rather than by path, so that `pip freeze` does not point into the cache.
    config = {"no-index": True, "find-links": [wheel.parent.as_uri() for wheel in wheels.values()]}
    try:
        pip_install(["--prerelease=allow", "--", *wheels], prefix, config)
    except uv.UvError as error:
        raise EnvkitError("the wheels cannot be installed", error.why, disk_hint(error.why)) from None


def pip_install(
    arguments: Sequence[str],
    prefix: Path,
    config: Mapping[str, object],
    environ: Mapping[str, str] | None = None,
) -> None:
    """The lock is complete, so dependencies are never followed."""
    command = ["pip", "install", "--no-deps", "--python", str(python_in(prefix)), *arguments]
    uv.run(command, config=config, environ=environ)


def forget_unpacked(wheel: Path) -> None:
    """uv unpacks a file again once its time has changed."""
    wheel.touch()
