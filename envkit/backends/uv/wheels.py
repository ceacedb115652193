"""Install checked wheels with uv."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit.errors import LinkError
from envkit.files import discard
from envkit.install.drift import distribution_name
from envkit.install.layout import python_in
from envkit.legacy import uv


def install(wheels: Mapping[str, Path], prefix: Path) -> None:
    """`wheels` maps names to files, each alone in its folder."""
    if not wheels:
        return
    # By name rather than by path, so that `pip freeze` does not point into the cache.
    config = {"no-index": True, "find-links": [wheel.parent.as_uri() for wheel in wheels.values()]}
    try:
        pip_install(["--prerelease=allow", "--", *wheels], prefix, config)
    except uv.UvError as error:
        raise LinkError("the wheels cannot be installed", error.why) from None


def pip_install(
    arguments: Sequence[str],
    prefix: Path,
    config: Mapping[str, object],
    environ: Mapping[str, str] | None = None,
) -> None:
    """The lock is complete, so dependencies are never followed."""
    command = ["pip", "install", "--no-deps", "--python", str(python_in(prefix)), *arguments]
    uv.run(command, config=config, environ=environ)


def release_of(filename: str) -> tuple[str, str]:
    """The name and version of a wheel, or of its .dist-info folder."""
    return distribution_name(filename), filename.removesuffix(".dist-info").split("-")[1]


def unpacked() -> dict[Path, tuple[str, str]]:
    """What uv's cache holds for each release: first the entries that point to its folder, then the folder."""
    cache = uv.cache_dir()
    pointers = {
        path: (path.parent.name, path.name.split("-")[0]) for path in cache.glob("wheels-v*/index/*/*/*.rev")
    }
    return pointers | {
        info.parent: release_of(info.name) for info in cache.glob("archive-v*/*/*-*.dist-info")
    }


def forget_unpacked(wheel: Path) -> None:
    for path, release in unpacked().items():
        if release == release_of(wheel.name):
            discard(path)
