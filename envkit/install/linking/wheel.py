"""Install an unpacked wheel, as the wheel format lays down."""

import configparser
import csv
import hashlib
import io
import posixpath
import shlex
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from installer.scripts import Script
from installer.utils import get_launcher_kind, parse_entrypoints

from envkit.errors import EnvkitError
from envkit.install import layout
from envkit.install.cache.unpacked import Unpacked
from envkit.install.cache.unzip import record_digest
from envkit.install.layout import SCRIPTS
from envkit.install.linking.overlaps import Claims
from envkit.install.linking.placing import Placer

_LONGEST_SHEBANG = 127


class WheelLinker:
    """For a prefix that holds its Python already."""

    def __init__(self, prefix: Path, claims: Claims) -> None:
        self._claims, self._placer = claims, Placer(prefix)
        self._python = str(layout.python_in(prefix))
        self._site = layout.site_packages(prefix).relative_to(prefix).as_posix()
        self.programs: list[str] = []
        """The paths that were made executable."""

    def link(self, name: str, wheel: Unpacked, notes: Mapping[str, str]) -> None:
        """`notes` are more files for its .dist-info folder."""
        info = _info_folder(name, wheel)
        made = {f"{self._site}/{info}/{file}": text.encode() for file, text in notes.items()}
        made[f"{self._site}/{info}/INSTALLER"] = b"envkit"
        made |= self._launchers(name, wheel.folder / info / "entry_points.txt")
        record = f"{self._site}/{info}/RECORD"
        rows: dict[str, tuple[str, int | str]] = {record: ("", "")}
        for member, entry in wheel.files.items():
            source, path = f"{wheel.folder}/{member}", self._path_of(name, member)
            if path in made or path == record:
                continue
            if path.startswith(f"{SCRIPTS}/") and (script := self._with_our_python(source)):
                made[path] = script
                continue
            rows[path] = entry.digest, entry.size
            if self._claims.claim(path, ("pip", name), source):
                self._placer.link(source, path)
                if entry.mode & 0o100:
                    self.programs.append(path)
        for path, content in made.items():
            rows[path] = record_digest(hashlib.sha256(content).digest()), len(content)
            if self._claims.claim(path, ("pip", name), content):
                is_program = path.startswith(f"{SCRIPTS}/")
                self._placer.write(content, path, is_program)
                if is_program:
                    self.programs.append(path)
        self._placer.write(self._record(rows), record, is_program=False)

    def _path_of(self, name: str, member: str) -> str:
        top, _, rest = member.partition("/")
        if not top.endswith(".data") or "/" not in rest:
            return f"{self._site}/{member}"
        kind, _, path = rest.partition("/")
        headers = "include" if sys.platform == "win32" else f"include/{self._site.split('/')[1]}"
        folders = {"scripts": f"{SCRIPTS}/", "data": "", "headers": f"{headers}/{name}/"}
        return folders.get(kind, f"{self._site}/") + path

    def _launchers(self, name: str, entry_points: Path) -> Iterator[tuple[str, bytes]]:
        if not entry_points.exists():
            return
        try:
            for command in parse_entrypoints(entry_points.read_text("utf-8")):
                filename, content = Script(*command).generate(self._python, get_launcher_kind())
                if Path(filename).name != filename:
                    raise ValueError(f"{filename} is not a command's name.")
                yield f"{SCRIPTS}/{filename}", content
        except (ValueError, AssertionError, configparser.Error) as error:
            why = f"Its entry_points.txt is not valid. {error}".strip()
            raise EnvkitError(f"{name} cannot be installed", why, "Pin another release of it.") from None

    def _with_our_python(self, script: str) -> bytes | None:
        """None for a script that does not ask for the environment's Python."""
        with Path(script).open("rb") as file:
            if file.read(len(b"#!python")) != b"#!python":
                return None
            file.readline()
            shebang = f"#!{self._python}\n"
            if sys.platform != "win32" and (" " in shebang or len(shebang.encode()) > _LONGEST_SHEBANG):
                # The shell runs the second line, which Python reads as a string.
                shebang = f"#!/bin/sh\n'''exec' {shlex.quote(self._python)} \"$0\" \"$@\"\n' '''\n"
            return shebang.encode() + file.read()

    def _record(self, rows: Mapping[str, tuple[str, int | str]]) -> bytes:
        def from_site(path: str) -> str:
            inside = path.removeprefix(f"{self._site}/")
            return inside if inside != path else posixpath.relpath(f"/{path}", f"/{self._site}")

        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows((from_site(p), *rows[p]) for p in sorted(rows))
        return text.getvalue().encode()


def _info_folder(name: str, wheel: Unpacked) -> str:
    for member in wheel.files:
        if member.endswith(".dist-info/METADATA") and member.count("/") == 1:
            return member.partition("/")[0]
    why = "Its wheel has no .dist-info/METADATA."
    raise EnvkitError(f"{name} cannot be installed", why, "Pin another release of it.")
