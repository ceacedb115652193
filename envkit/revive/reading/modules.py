"""Which package holds a module. Only the table says: a namesake on an index may be anybody's."""

from pathlib import Path

from envkit.targets.facts import load_data


def packages_for(module: str) -> list[str]:
    """The usual one first. Empty for a module that the table does not know."""
    table = load_data(Path(__file__).parents[1] / "data" / "modules.yml")
    parts = module.split(".")
    for name in (".".join(parts[:count]) for count in range(len(parts), 0, -1)):
        if name in table["renamed"]:
            return str(table["renamed"][name]).split()
        if name in table["namesakes"]:
            return [name.replace("_", "-").lower()]
    return []
