"""Read setuptools' setup.cfg."""

import configparser
from dataclasses import dataclass, field

from envkit.errors import InputError


@dataclass(frozen=True)
class SetupCfg:
    """The fields that say what a project is and what it needs. Each value is the file's own text."""

    name: str = ""
    version: str = ""
    python_requires: str = ""
    install_requires: str = ""
    extras_require: dict[str, str] = field(default_factory=dict)


def read_setup_cfg(text: str) -> SetupCfg:
    """Parse the text of a setup.cfg. Raise InputError if it is malformed."""
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text, "setup.cfg")
    except configparser.Error as error:
        raise InputError("cannot read setup.cfg", str(error), "Fix that line.") from None
    has_extras = parser.has_section("options.extras_require")
    return SetupCfg(
        name=parser.get("metadata", "name", fallback=""),
        version=parser.get("metadata", "version", fallback=""),
        python_requires=parser.get("options", "python_requires", fallback=""),
        install_requires=parser.get("options", "install_requires", fallback=""),
        extras_require=dict(parser["options.extras_require"]) if has_extras else {},
    )


def files_named_by(value: str) -> list[str]:
    """Return the paths in a `file: a.txt, b.txt` directive. Any other value names none."""
    directive, _, paths = value.strip().partition(":")
    if directive != "file":
        return []
    return [path.strip() for path in paths.split(",")]
