"""Write envkit/project_code/popular_modules.txt, which says which popular package holds a module.

    python scripts/write_module_table.py PIGAR_WHEEL TOP_PACKAGES_CSV

The wheel of pigar, from PyPI, has a database of the top-level modules of most packages. The CSV is
top-pypi-packages.csv from https://github.com/hugovk/top-pypi-packages, which lists the 15,000 packages with
the most downloads. A module is left out wherever the choice would be a guess.
"""

import argparse
import csv
import re
import sqlite3
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

from packaging.utils import canonicalize_name

TABLE = Path(__file__).parents[1] / "envkit" / "project_code" / "popular_modules.txt"
HEADER = """\
# Written by scripts/write_module_table.py. Each line is a module, and its package if that has another name.
# The modules are from the database of {pigar} (BSD 3-Clause, https://github.com/damnever/pigar), and the
# downloads that rank their packages from https://github.com/hugovk/top-pypi-packages.
"""
MOST_HOLDERS = 5
"""A name that more packages than this have at their top, such as `utils`, says nothing about the package."""
FAMOUS = 2000
"""The packages above this rank are copied into many others, and keep their name all the same."""


def package_for(module: str, holders: set[str], downloads: dict[str, int], famous: set[str]) -> str | None:
    """Return the package that people mean by the module, or None if that is not clear."""
    namesake = canonicalize_name(module)
    if namesake in holders:
        is_clear = namesake in famous or (namesake in downloads and len(holders) <= MOST_HOLDERS)
        return namesake if is_clear else None
    popular = sorted(holders & downloads.keys(), key=downloads.get, reverse=True)
    if not popular or len(holders) > MOST_HOLDERS:
        return None
    first, *others = popular
    has_rival = others and downloads[others[0]] * 10 > downloads[first]
    # As python-box is to `box`. Any other module of a package's may have been shipped by accident.
    is_named_after_it = re.fullmatch(
        rf"(py|python|pytorch|torch)?-?{namesake}-?(py|python|pytorch|torch)?", first
    )
    return first if is_named_after_it and not has_rival else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("downloads", type=Path)
    given = parser.parse_args()
    rows = csv.DictReader(given.downloads.read_text().splitlines())
    downloads = {canonicalize_name(row["project"]): int(row["download_count"]) for row in rows}
    famous = set(sorted(downloads, key=downloads.get, reverse=True)[:FAMOUS])
    database = sqlite3.connect(":memory:")
    database.deserialize(zipfile.ZipFile(given.wheel).read("pigar/.db.sqlite3"))
    holders = defaultdict(set)
    query = (
        "SELECT m.name, d.name FROM top_level_module_names m JOIN distributions d ON d.id = distribution_id"
    )
    for module, package in database.execute(query):
        if module.isidentifier() and not module.startswith("_") and module not in sys.stdlib_module_names:
            holders[module].add(canonicalize_name(package))
    lines = [
        module if package == canonicalize_name(module) else f"{module} {package}"
        for module in sorted(holders)
        if (package := package_for(module, holders[module], downloads, famous))
    ]
    TABLE.write_text(HEADER.format(pigar=" ".join(given.wheel.name.split("-")[:2])) + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
