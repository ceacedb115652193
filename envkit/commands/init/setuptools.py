"""setup.cfg, and what setup.py writes out. It is read, not run."""

import configparser

from envkit.commands.init.found import MAIN, Found, Table
from envkit.errors import InputError
from envkit.manifest.document import read_text
from envkit.manifest.model import EVERYWHERE
from envkit.resolve.sources.setup_files import of_setup_py


def read_setup_files(found: Found) -> None:
    folder = found.source.parent
    names = ("setup.py", "setup.cfg", "requirements.txt")
    texts = {name: read_text(folder / name, name) for name in names if (folder / name).is_file()}
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(texts.get("setup.cfg", ""), "setup.cfg")
    except configparser.Error as error:
        raise InputError("cannot read setup.cfg", str(error), "Fix that line.") from None
    extras = dict(parser["options.extras_require"]) if "options.extras_require" in parser else {}
    options = dict(parser["options"]) if "options" in parser else {}
    fields: Table = options | {"extras_require": extras} | of_setup_py(texts)

    found.python = found.python or fields.get("python_requires", "")
    for key, entries in {MAIN: fields.get("install_requires", []), **fields["extras_require"]}.items():
        group, _, marker = key.partition(":")
        if isinstance(entries, str) and entries.strip().startswith("file:"):
            for name in map(str.strip, entries.strip().removeprefix("file:").split(",")):
                found.pip_lines(group).add_file(folder / name, name, EVERYWHERE)
            continue
        for text in filter(str.strip, entries.splitlines() if isinstance(entries, str) else entries):
            found.add_pip(f"{text} ; {marker}" if marker else text, group)
    if fields.get("is_computed"):
        found.leave("what setup.py computes. `-e .` still brings the requirements among it")
    if "extras_require" in texts.get("setup.py", "") and not fields["extras_require"]:
        found.leave("extras_require, which setup.py computes")
