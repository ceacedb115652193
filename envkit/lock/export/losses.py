"""What a lock holds that an export format cannot."""

from collections.abc import Iterator

from envkit.lock.model import Lock, Package
from envkit.secrets import variables_in
from envkit.wording import counted

_NAMES_SHOWN = 6


def losses_of(kind: str, lock: Lock) -> Iterator[str]:
    conda, pip = lock.of("conda"), lock.of("pip")
    if kind == "explicit" and pip:
        yield f"{_named(pip, 'pip package', lock)}; --format requirements has them"
    if kind in ("requirements", "pylock"):
        yield f"{_named(conda, 'conda package', lock)}; --format explicit has them"
    if kind == "environment":
        yield "the hashes of conda packages, which are pinned by version and build"
    unset = [*lock.secret_variables, *lock.run_variables]
    if kind != "environment":
        unset += lock.literal_variables
    if unset:
        yield f"variables ({', '.join(sorted(unset))}); set them yourself"
    if overruled := _overruled(lock):
        if kind == "requirements":
            yield f"{overruled}; install with --no-deps, or pip and uv go by the packages' own metadata"
        if kind == "environment":
            yield (
                f"{overruled}; create it with PIP_NO_DEPS=1 set, or pip goes by the packages' own metadata. "
                "For conda's packages, --format explicit needs no solver"
            )

    if kind == "conda-lock" and (local := [p for p in pip if p.is_local]):
        yield f"{_named(local, 'local path', lock)}; install them with pip afterwards"
    if kind != "explicit":
        if clones := [p for p in pip if p.editable and not p.is_local]:
            yield f"the editable mode of {', '.join(p.name for p in clones)}"
        if unisolated := [p.name for p in pip if p.name in lock.no_build_isolation]:
            yield f"no-build-isolation for {', '.join(unisolated)}"
    if kind == "pylock" and (variables := sorted({name for p in pip for name in variables_in(p.url)})):
        yield f"the meaning of {', '.join(variables)} in URLs, as the format has no variables"


def _overruled(lock: Lock) -> str:
    """Where the lock disagrees with metadata. A constraint never does: it only narrows a choice."""
    titles = {"overrides": "overrides", "exclude": "exclusions", "rivals": "stand-ins for rivals"}
    return " and ".join(
        f"{title} ({', '.join(lines)})" for key, title in titles.items() if (lines := lock.overrules.get(key))
    )


def _named(packages: list[Package], noun: str, lock: Lock) -> str:
    """Those whose absence matters most come first."""
    first = [*(package.name for package in lock.family().values()), "python"]
    names = sorted((package.name for package in packages), key=lambda name: (name not in first, name))
    shown = [*names[:_NAMES_SHOWN], "..."] if len(names) > _NAMES_SHOWN else names
    return f"{counted(len(names), noun)} ({', '.join(shown)})"
