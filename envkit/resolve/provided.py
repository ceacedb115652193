"""Conda's packages as pip sees them."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from envkit.manifest import names
from envkit.manifest.model import CondaSpec
from envkit.resolve import conda
from envkit.resolve.conda import Record
from envkit.resolve.intent import Intent


def distributions(records: Sequence[Record]) -> dict[str, Record]:
    """The Python distributions that conda installs, by their names on PyPI."""
    pythonic = (record for record in records if record.needs & {"python", "python_abi"})
    return {name: record for record in pythonic for name in names.pypi_names(record.package.name)}


def versions(records: Sequence[Record]) -> dict[str, str]:
    """Their versions, where pip can read them."""
    found = {}
    for name, record in distributions(records).items():
        with suppress(InvalidVersion):
            found[name] = str(Version(record.package.version))
    return found


def movable(intent: Intent, records: Sequence[Record], unwanted: Collection[str]) -> list[CondaSpec]:
    """The lines that bring any of the `unwanted` conda packages, and that pip could supply instead."""
    pythonic = {record.package.name for record in records if record.needs & {"python", "python_abi"}}
    bringing = conda.needing(records, unwanted) & pythonic - {"pip"}
    return [spec for spec in intent.conda if spec.name in bringing and names.pypi_name(spec.name)]
