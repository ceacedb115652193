"""Make a folder that was installed in a scratch place work as an image's root, whatever that place was.

A conda prefix holds its own path. It is installed at ROOT/envkit, and ROOT is then taken out of every file.
"""

import csv
import hashlib
import io
import json
import mmap
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from envkit.install import layout
from envkit.install.cache.unzip import record_digest
from envkit.install.contents import conda_contents

_OF_THIS_INSTALL = (layout.INVENTORY, layout.SNAPSHOT)
"""These hold times, to catch edits that an image cannot have."""
_CACHE_KEYS = ("extracted_package_dir", "package_tarball_full_path", "link")
_UV_TIMES = ("uv_cache.json", "uv_build.json")


def entries_in(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """Yield every file, link and folder under the folder, each before its content. No link is followed."""
    for entry in list(os.scandir(folder)):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from entries_in(entry.path)


def relocate(root: Path, prefixes: list[Path]) -> None:
    """Take the root's path out of its files and links. `prefixes` are the conda prefixes in it."""
    padded = {
        prefix / file.path
        for prefix in prefixes
        for files in conda_contents(prefix).values()
        for file in files
        if file.holds_prefix
    }
    candidates = [Path(entry.path) for entry in entries_in(root) if _may_hold_the_root(entry)]
    changed = {path for path in candidates if _rewrite(path, bytes(root), path in padded)}
    for prefix in prefixes:
        for path in _OF_THIS_INSTALL:
            (prefix / path).unlink(missing_ok=True)
        replace_content(prefix / "conda-meta" / "history", b"")
        for record in prefix.glob("conda-meta/*.json"):
            _correct_conda_record(record, prefix, changed)
        for record in layout.site_packages(prefix).glob("*.dist-info/RECORD"):
            _correct_wheel_record(record, changed)


def replace_content(path: Path, content: bytes) -> None:
    """Give a file new content, without writing through a link into the cache."""
    mode = path.stat().st_mode if path.exists() else 0o644
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    path.chmod(stat.S_IMODE(mode))


def _may_hold_the_root(entry: os.DirEntry[str]) -> bool:
    """Return whether it is a link, or a file that this install wrote.

    A file with a second hard link is the cache's own, and was made before this root was.
    """
    if entry.is_symlink():
        return True
    return entry.is_file() and entry.stat().st_nlink == 1 and entry.stat().st_size > 0


def _rewrite(path: Path, root: bytes, is_padded: bool) -> bool:
    """Take the root out of a file or a link, and return whether it was there."""
    if path.is_symlink():
        destination = bytes(path.readlink())
        if not destination.startswith(root):
            return False
        path.unlink()
        path.symlink_to(os.fsdecode(destination.removeprefix(root)))
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        if mapped.find(root) < 0:
            return False
        content = mapped[:]
    replace_content(path, without_root(content, root, is_padded))
    return True


def without_root(content: bytes, root: bytes, is_padded: bool) -> bytes:
    """Return a file's content without the root. A binary file keeps its length, and so its offsets.

    With `is_padded`, the file is one of conda's, whose paths are C strings and can be padded with zeros. In
    any other binary the root is replaced by as many slashes.
    """
    if b"\0" not in content:
        return content.replace(root, b"")
    if not is_padded:
        return content.replace(root, b"/" * len(root))
    strings = re.compile(re.escape(root) + rb"[^\0]*")
    return strings.sub(lambda found: found[0].replace(root, b"").ljust(len(found[0]), b"\0"), content)


def _correct_conda_record(path: Path, prefix: Path, changed: set[Path]) -> None:
    """Take the cache's paths out of a package's record, and give it the hashes of the changed files."""
    record = {key: value for key, value in json.loads(path.read_bytes()).items() if key not in _CACHE_KEYS}
    for entry in record.get("paths_data", {}).get("paths", []):
        file = prefix / entry["_path"]
        if file in changed and not file.is_symlink():
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            entry |= {"sha256_in_prefix": digest, "size_in_bytes": file.stat().st_size}
            if not entry.get("prefix_placeholder"):  # a script that was written at the install
                entry["sha256"] = digest
    replace_content(path, json.dumps(record, indent=1, sort_keys=True).encode())


def _correct_wheel_record(path: Path, changed: set[Path]) -> None:
    """Give a RECORD the hashes of the changed files, and remove uv's notes of when it built the package."""
    before = list(csv.reader(path.read_text("utf-8", "replace").splitlines()))
    rows = []
    for row in filter(None, before):
        file = Path(os.path.normpath(path.parents[1] / row[0]))
        if file.name in _UV_TIMES and file.parent == path.parent:
            file.unlink(missing_ok=True)
        elif file in changed and file != path and not file.is_symlink():
            content = file.read_bytes()
            rows.append([row[0], record_digest(hashlib.sha256(content).digest()), str(len(content))])
        else:
            rows.append(row)
    if rows != before:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        replace_content(path, text.getvalue().encode())
