"""Say what a lock holds that an export format cannot."""

from collections.abc import Iterator

from envkit.lock.model import Lock, Package
from envkit.secrets import variables_in
from envkit.wording import counted

_NAMES_SHOWN = 6


def losses_of(kind: str, lock: Lock) -> Iterator[str]:
    """Yield a phrase for each thing that the format leaves out, with what the user can do about it."""
    conda, pip = lock.of("conda"), lock.of("pip")
    if kind == "explicit" and pip:
        yield f"{_counted_names(pip, 'pip package', lock)}; --format requirements has them"
    if kind in ("requirements", "pylock"):
        yield f"{_counted_names(conda, 'conda package', lock)}; --format explicit has them"
    if kind == "environment":
        yield "the hashes of conda packages, which are pinned by version and build"
    unset = [*lock.secret_variables, *lock.run_variables]
    if kind != "environment":
        unset += lock.literal_variables
    if unset:
        yield f"variables ({', '.join(sorted(unset))}); set them yourself"
    overruled = _overruled(lock)
    if overruled and kind == "requirements":
        yield f"{overruled}; install with --no-deps, or pip and uv go by the packages' own metadata"
    if overruled and kind == "environment":
        yield (
            f"{overruled}; create it with PIP_NO_DEPS=1 set, or pip goes by the packages' own metadata. "
            "For conda's packages, --format explicit needs no solver"
        )
    if kind != "explicit":
        yield from _pip_losses(kind, lock)


def _pip_losses(kind: str, lock: Lock) -> Iterator[str]:
    """Yield what a format that has pip packages cannot say about them."""
    pip = lock.of("pip")
    local = [package for package in pip if package.is_local]
    if local and kind == "conda-lock":
        yield f"{_counted_names(local, 'local path', lock)}; install them with pip afterwards"
    if clones := [package.name for package in pip if package.editable and not package.is_local]:
        yield f"the editable mode of {', '.join(clones)}"
    if unisolated := [package.name for package in pip if package.name in lock.no_build_isolation]:
        yield f"no-build-isolation for {', '.join(unisolated)}"
    if lock.build_tools:
        yield f"the compilers that build {', '.join(sorted(lock.compilers))}; the machine must have its own"
    variables = sorted({name for package in pip for name in variables_in(package.url)})
    if variables and kind == "pylock":
        yield f"the meaning of {', '.join(variables)} in URLs, as the format has no variables"


def _overruled(lock: Lock) -> str:
    """Name the settings by which the lock contradicts its packages' metadata. Constraints never do."""
    titles = {"overrides": "overrides", "exclude": "exclusions", "rivals": "stand-ins for rivals"}
    present = [key for key in titles if lock.overrules.get(key)]
    return " and ".join(f"{titles[key]} ({', '.join(lock.overrules[key])})" for key in present)


def _counted_names(packages: list[Package], noun: str, lock: Lock) -> str:
    """Count the packages and name the first few, starting with the torch family and Python."""
    first = [*(package.name for package in lock.family().values()), "python"]
    names = sorted((package.name for package in packages), key=lambda name: (name not in first, name))
    shown = [*names[:_NAMES_SHOWN], "..."] if len(names) > _NAMES_SHOWN else names
    return f"{counted(len(names), noun)} ({', '.join(shown)})"
