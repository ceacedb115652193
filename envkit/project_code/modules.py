"""Look up which package holds a module. Only the tables are trusted, since anyone can publish a namesake."""

from functools import cache
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit.targets.facts import load_data


def packages_for(module: str) -> list[str]:
    """Return the packages that hold the module, the usual one first, or none if both tables lack it."""
    popular = _popular().get(module.partition(".")[0])
    return well_known_packages_for(module) or ([popular] if popular else [])


def well_known_packages_for(module: str) -> list[str]:
    """Do as `packages_for`, by the short table alone. Its packages need no confirming."""
    table = load_data(Path(__file__).with_name("modules.yml"))
    parts = module.split(".")
    for name in (".".join(parts[:count]) for count in range(len(parts), 0, -1)):
        if name in table["renamed"]:
            return str(table["renamed"][name]).split()
        if name in table["namesakes"]:
            return [canonicalize_name(name)]
    return []


@cache
def _popular() -> dict[str, str]:
    """Return the package of each module in the generated table."""
    lines = Path(__file__).with_name("popular_modules.txt").read_text("utf-8").splitlines()
    misleading = load_data(Path(__file__).with_name("modules.yml"))["misleading"]
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {row[0]: canonicalize_name(row[-1]) for row in rows if row[0] not in misleading}
