"""Read setup.cfg, and the values that setup.py writes out. setup.py is never run."""

from dataclasses import asdict

from packaging.specifiers import SpecifierSet

from envkit.commands.init.found import MAIN, Collected, Table
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE
from envkit.manifest.pyproject.reader import python_lines
from envkit.manifest.setup_cfg import files_named_by, read_setup_cfg
from envkit.origin import Origin
from envkit.resolve.sources.setup_files import of_setup_py


def read_setup_files(found: Collected) -> None:
    """Collect the requirements, extras and range of Python from the setuptools files of a project."""
    folder = found.source.parent
    names = ("setup.py", "setup.cfg", "requirements.txt")
    texts = {name: read_text(folder / name, name) for name in names if (folder / name).is_file()}
    fields: Table = asdict(read_setup_cfg(texts.get("setup.cfg", ""))) | of_setup_py(texts)

    if fields["python_requires"] and not found.pythons:
        found.pythons += python_lines([SpecifierSet(fields["python_requires"])], Origin(found.source.name))
    for key, entries in {MAIN: fields["install_requires"], **fields["extras_require"]}.items():
        group, _, marker = key.partition(":")
        files = files_named_by(entries) if isinstance(entries, str) else []
        for name in files:
            found.pip_lines(group).add_file(folder / name, name, EVERYWHERE)
        if not files:
            for text in filter(str.strip, entries.splitlines() if isinstance(entries, str) else entries):
                found.add_pip(f"{text} ; {marker}" if marker else text, group)
    if fields.get("is_computed"):
        found.skip("what setup.py computes. `-e .` still brings the requirements among it")
    if "extras_require" in texts.get("setup.py", "") and not fields["extras_require"]:
        found.skip("extras_require, which setup.py computes")
