"""Split an image's files into layers by the package that owns them, and write each as a blob.

A layer's bytes depend only on its own files, so a change to one package leaves the other layers as they were.
"""

import os
import posixpath
import re
import stat
import tarfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zlib_ng import gzip_ng

from envkit import progress
from envkit.files import sibling_temp
from envkit.hashing import CHUNK, HashingWriter
from envkit.image import places
from envkit.image.relocation import entries_in
from envkit.install.contents import Owner, contents_of
from envkit.lock.model import Lock

LARGEST_LAYER = 1_990_000_000
"""Under 2 GB, even if gzip makes it larger. Many registries and sites refuse more."""
_OWN_LAYER_FROM = 60_000_000
_MOST_OWN_LAYERS = 40
_BUCKETS = {"conda": 3, "pip": 8}
"""The small packages are spread over this many layers by their names, so that one more changes few bytes."""
_HEADER_BYTES = 2048
"""An allowance for the header and the padding of each entry in a tar."""
_COMPRESSION_LEVEL = 3
_NVIDIA = re.compile(
    r"nvidia-.*|cuda-.*|libcu(blas|dnn|dss|fft|file|rand|solver|sparse).*|libnv.*|cudnn|nccl"
)
_TORCH = re.compile(r"(py|lib)?torch|(pytorch-)?triton(-rocm|-xpu)?")
_BYTECODE = re.compile(r"__pycache__/([^/]+?)\.[^./]+\.pyc$")


@dataclass(frozen=True)
class Layer:
    name: str
    paths: tuple[str, ...]
    """From the root. The folders above them are added when it is written."""
    size: int


@dataclass(frozen=True)
class Blob:
    """A layer as it was written."""

    digest: str
    size: int
    diff_id: str
    """The digest of its tar, before compression."""


def plan(root: Path, lock: Lock) -> list[Layer]:
    """Return the layers from the bottom up: NVIDIA's libraries, torch, the rest, and then the project."""
    needed = filter(_needs_an_entry, entries_in(root))
    sizes = {entry.path.removeprefix(f"{root}/"): _size(entry) for entry in needed}
    owners = _owners(places.under(root, places.PREFIX))
    owned = {path: owners.get(_BYTECODE.sub(r"\1.py", path)) for path in sizes}
    totals: Counter[Owner | None] = Counter()
    for path, owner in owned.items():
        totals[owner] += sizes[path]
    large = {owner for owner, size in totals.most_common(_MOST_OWN_LAYERS) if size >= _OWN_LAYER_FROM}
    local = {("pip", package.name) for package in lock.packages if package.is_local}
    groups: dict[tuple[int, str], list[str]] = defaultdict(list)
    for path, owner in sorted(owned.items()):
        groups[_group(path, owner, owner in large, owner in local)].append(path)
    return [layer for (_, name), paths in sorted(groups.items()) for layer in _split(name, paths, sizes)]


def _needs_an_entry(entry: os.DirEntry[str]) -> bool:
    """Return whether it is a file, a link or an empty folder."""
    return not entry.is_dir(follow_symlinks=False) or not any(Path(entry.path).iterdir())


def _size(entry: os.DirEntry[str]) -> int:
    return _HEADER_BYTES + (entry.stat().st_size if entry.is_file(follow_symlinks=False) else 0)


def _owners(prefix: Path) -> dict[str, Owner]:
    """Return the package that owns each path from the root. conda's record of a package is its own."""
    contents = sorted(contents_of(prefix).items())
    owners = {f"{prefix.name}/{file.path}": owner for owner, files in contents for file in files}
    for record in prefix.glob("conda-meta/*-*-*.json"):
        owners[f"{prefix.name}/conda-meta/{record.name}"] = ("conda", record.stem.rsplit("-", 2)[0])
    return owners


def _group(path: str, owner: Owner | None, is_large: bool, is_local: bool) -> tuple[int, str]:
    """Return the position of a file's layer, counted from the bottom, and its name."""
    top = path.partition("/")[0]
    if top == places.PROJECT.name or is_local:
        return 6, "the project"
    if top == places.SELF_PROOF.name:
        return 4, "envkit verify"
    if not owner:
        return 5, "the lock and its variables"
    manager, name = owner
    if _NVIDIA.fullmatch(name):
        return 0, "NVIDIA's libraries"
    if _TORCH.fullmatch(name):
        return 1, "torch"
    if is_large:
        return 2, name
    return 3, f"{manager} packages {zlib.crc32(name.encode()) % _BUCKETS[manager] + 1}"


def _split(name: str, paths: list[str], sizes: dict[str, int]) -> Iterator[Layer]:
    """Yield the group as one layer, or as several if it is too large."""
    taken: list[str] = []
    total = 0
    for path in paths:
        if taken and total + sizes[path] > LARGEST_LAYER:
            yield Layer(name, tuple(taken), total)
            taken, total = [], 0
        taken.append(path)
        total += sizes[path]
    yield Layer(name, tuple(taken), total)


def write(root: Path, layer: Layer, blobs: Path, advance: progress.Advance) -> Blob:
    """Write the layer into the folder of blobs, under its own digest."""
    temporary = sibling_temp(blobs / "layer")
    with temporary.open("wb") as file:
        blob = HashingWriter(file.write)
        compressed = gzip_ng.GzipNGFile("", "wb", _COMPRESSION_LEVEL, blob, mtime=0)  # type: ignore[no-untyped-call]
        with compressed:
            tar = HashingWriter(compressed.write)
            _write_tar(root, layer, tar, advance)
    temporary.replace(blobs / blob.sha256)
    return Blob(f"sha256:{blob.sha256}", blob.tell(), f"sha256:{tar.sha256}")


def _write_tar(root: Path, layer: Layer, file: Any, advance: progress.Advance) -> None:
    folders = _folders_above(layer.paths)
    with tarfile.TarFile(fileobj=file, mode="w", encoding="utf-8", copybufsize=CHUNK) as archive:
        for name in sorted({*folders, *layer.paths}):
            path = root / name
            header = _header(path, name)
            if header.isfile():
                with path.open("rb") as content:
                    archive.addfile(header, content)
            else:
                archive.addfile(header)
            advance(0 if name in folders else header.size + _HEADER_BYTES)


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder = posixpath.dirname(path)
        while folder and folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders


def _header(path: Path, name: str) -> tarfile.TarInfo:
    """Describe a path with nothing of this machine: root owns it, all may read it, and its time is fixed."""
    status, header = path.lstat(), tarfile.TarInfo(name)
    header.mtime, header.mode = places.TIME, 0o755
    if stat.S_ISLNK(status.st_mode):
        header.type, header.linkname = tarfile.SYMTYPE, os.fspath(path.readlink())
    elif stat.S_ISDIR(status.st_mode):
        header.type = tarfile.DIRTYPE
    else:
        header.size, header.mode = status.st_size, 0o755 if status.st_mode & stat.S_IXUSR else 0o644
    return header
