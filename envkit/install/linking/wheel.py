"""Install a wheel from its unpacked files in the cache, as the wheel specification describes.

PyPA's `installer` parses the metadata, and generates the launchers. Its own `install` is not
used, because that reads each file as a stream, where envkit links them without opening them.
"""

import configparser
import hashlib
import posixpath
import shlex
import stat
import sys
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from installer.scripts import Script
from installer.utils import (
    canonicalize_name,
    get_launcher_kind,
    parse_entrypoints,
    parse_metadata_file,
)

from envkit.errors import EnvkitError
from envkit.files import WRITE_BITS
from envkit.install import layout
from envkit.install.cache.unpacked import Unpacked
from envkit.install.cache.unzip import record_digest
from envkit.install.contents import as_record
from envkit.install.layout import SCRIPTS
from envkit.install.linking.overlaps import Claims
from envkit.install.linking.placing import Placer
from envkit.install.snapshot import Snapshot

_LONGEST_SHEBANG = 127
_PYTHON_SHEBANG = b"#!python"


class WheelLinker:
    """Links wheels into a prefix that already holds its Python."""

    def __init__(self, prefix: Path, claims: Claims) -> None:
        self._claims = claims
        self._placer = Placer(prefix)
        self._python = str(layout.python_in(prefix))
        self._site = layout.site_packages(prefix).relative_to(prefix).as_posix()
        self.executables: list[str] = []
        """The paths of the executable files that have been installed."""
        self.protected: Snapshot = {}
        """The installed files that are read-only links into the cache, which need no second look."""
        self.crcs: dict[str, int] = {}
        """The CRC-32 of each installed file whose digest is the one that its wheel states."""

    def link(self, name: str, wheel: Unpacked) -> None:
        """Link the wheel's files, and write its launchers, INSTALLER and RECORD."""
        owner = ("pip", name)
        info = _info_folder(name, wheel.files)
        _check_wheel_version(name, (wheel.folder / info / "WHEEL").read_bytes())
        generated = dict(self._launchers(name, wheel.folder / info / "entry_points.txt"))
        generated[f"{self._site}/{info}/INSTALLER"] = b"envkit"
        record = f"{self._site}/{info}/RECORD"
        digests_and_sizes: dict[str, tuple[str, int]] = {}

        for member, path in self._destinations(name, wheel, info).items():
            if path in generated or path == record:
                continue
            source, entry = f"{wheel.folder}/{member}", wheel.files[member]
            script = self._with_real_shebang(source) if path.startswith(f"{SCRIPTS}/") else None
            if script:
                generated[path] = script
                continue
            digests_and_sizes[path] = entry.digest, entry.size
            if self._claims.claim(path, owner, source):
                self._placer.link(source, path)
                if (
                    self._placer.makes_hard_links
                    and not entry.mode & WRITE_BITS
                    and not path.endswith(".pyc")
                ):
                    self.protected[path] = entry.size, entry.mtime_ns
                else:
                    self.protected.pop(path, None)
                if entry.mode & stat.S_IXUSR:
                    self.executables.append(path)
                if member in wheel.crcs:
                    self.crcs[path] = wheel.crcs[member]

        for path, content in generated.items():
            digests_and_sizes[path] = record_digest(hashlib.sha256(content).digest()), len(content)
            if self._claims.claim(path, owner, content):
                is_executable = path.startswith(f"{SCRIPTS}/")
                self._placer.write(content, path, is_executable)
                self.protected.pop(path, None)
                if is_executable:
                    self.executables.append(path)
        self._placer.write(self._record(record, digests_and_sizes), record, is_executable=False)

    def _destinations(self, name: str, wheel: Unpacked, info: str) -> dict[str, str]:
        """Return the path in the prefix for each of the wheel's files."""
        python_folder = self._site.split("/")[1]
        headers = "include" if sys.platform == "win32" else f"include/{python_folder}"
        scheme_folders = {
            "purelib": f"{self._site}/",
            "platlib": f"{self._site}/",
            "scripts": f"{SCRIPTS}/",
            "headers": f"{headers}/{name}/",
            "data": "",
        }
        # Some tools spell the name differently in the two folders, such as Demo-1.data and demo-1.dist-info.
        data_folder = canonicalize_name(info.removesuffix(".dist-info") + ".data")
        destinations = {}
        for member in wheel.files:
            top, _, rest = member.partition("/")
            if not (rest and top.endswith(".data") and canonicalize_name(top) == data_folder):
                destinations[member] = f"{self._site}/{member}"
                continue
            scheme, _, path = rest.partition("/")
            if scheme not in scheme_folders or not path:
                raise _invalid(name, f"Its file {member} is not in one of: {', '.join(scheme_folders)}.")
            destinations[member] = scheme_folders[scheme] + path
        return destinations

    def _launchers(self, name: str, entry_points: Path) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of a launcher for each console and GUI script."""
        if not entry_points.exists():
            return
        try:
            for command in parse_entrypoints(entry_points.read_text("utf-8")):
                filename, content = Script(*command).generate(self._python, get_launcher_kind())
                if Path(filename).name != filename:
                    raise ValueError(f"{filename} is not a command's name.")
                yield f"{SCRIPTS}/{filename}", content
        except (ValueError, AssertionError, configparser.Error) as error:
            raise _invalid(name, f"Its entry_points.txt is not valid. {error}".strip()) from None

    def _with_real_shebang(self, script: str) -> bytes | None:
        """Return the script with `#!python` pointed at the prefix's Python, or None if it has no such line.

        `installer.utils.fix_shebang` cannot handle a path that is long or holds a space.
        """
        with Path(script).open("rb") as file:
            if file.read(len(_PYTHON_SHEBANG)) != _PYTHON_SHEBANG:
                return None
            file.readline()
            body = file.read()
        shebang = f"#!{self._python}\n"
        if sys.platform != "win32" and (" " in shebang or len(shebang.encode()) > _LONGEST_SHEBANG):
            # The shell runs the second line, which Python reads as a string.
            shebang = f"#!/bin/sh\n'''exec' {shlex.quote(self._python)} \"$0\" \"$@\"\n' '''\n"
        return shebang.encode() + body

    def _record(self, record: str, digests_and_sizes: Mapping[str, tuple[str, int]]) -> bytes:
        rows = [(self._from_site(path), *entry) for path, entry in digests_and_sizes.items()]
        return as_record([(self._from_site(record), "", ""), *rows])

    def _from_site(self, path: str) -> str:
        """Turn a path from the prefix into a path from site-packages."""
        if path.startswith(f"{self._site}/"):
            return path.removeprefix(f"{self._site}/")
        return posixpath.relpath(f"/{path}", f"/{self._site}")


def check_archive(name: str, wheel: Path) -> None:
    """Raise the error that installing would, if the file is not a wheel of a version that envkit installs."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            _check_wheel_version(name, archive.read(f"{_info_folder(name, archive.namelist())}/WHEEL"))
    except zipfile.BadZipFile as error:
        raise _invalid(name, f"{wheel.name} is damaged: {error}.") from None


def _info_folder(name: str, members: Collection[str]) -> str:
    """Return the name of the wheel's own .dist-info folder. A wheel may bundle those of other packages."""
    candidates = [
        member.removesuffix("/METADATA")
        for member in members
        if member.endswith(".dist-info/METADATA") and member.count("/") == 1
    ]
    folders = [folder for folder in candidates if f"{folder}/WHEEL" in members]
    if not folders:
        raise _invalid(name, "Its wheel has no .dist-info folder with METADATA and WHEEL.")
    return next((each for each in folders if canonicalize_name(each.partition("-")[0]) == name), folders[0])


def _check_wheel_version(name: str, wheel_file: bytes) -> None:
    """Refuse a wheel in a newer major version of the format, whose files might belong elsewhere."""
    version = parse_metadata_file(wheel_file.decode(errors="replace")).get("Wheel-Version", "").strip()
    if version.partition(".")[0] != "1":
        raise _invalid(name, f"Its Wheel-Version is '{version[:20]}', and envkit installs only version 1.")


def _invalid(name: str, why: str) -> EnvkitError:
    return EnvkitError(f"{name} cannot be installed", why, "Pin another release of it.")
