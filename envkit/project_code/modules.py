"""Look up which package holds a module. Only the table is trusted, since anyone can publish a namesake."""

from pathlib import Path

from envkit.targets.facts import load_data


def packages_for(module: str) -> list[str]:
    """Return the packages that hold the module, the usual one first, or none if the table lacks it."""
    table = load_data(Path(__file__).with_name("modules.yml"))
    parts = module.split(".")
    for name in (".".join(parts[:count]) for count in range(len(parts), 0, -1)):
        if name in table["renamed"]:
            return str(table["renamed"][name]).split()
        if name in table["namesakes"]:
            return [name.replace("_", "-").lower()]
    return []
