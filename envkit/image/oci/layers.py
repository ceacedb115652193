"""Split an image's files into layers by the package that owns them, and write each as a blob.

A layer's bytes depend only on its own files, so a change to one package leaves the other layers as they were.
"""

import gzip
import hashlib
import os
import re
import stat
import tarfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from envkit import progress
from envkit.files import sha256_of, sibling_temp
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
    sizes = {str(path.relative_to(root)): _size(path) for path in entries_in(root) if _needs_an_entry(path)}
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


def _needs_an_entry(path: Path) -> bool:
    """Return whether the path is a file, a link or an empty folder."""
    return path.is_symlink() or not path.is_dir() or not any(path.iterdir())


def _size(path: Path) -> int:
    status = path.lstat()
    return _HEADER_BYTES + (status.st_size if stat.S_ISREG(status.st_mode) else 0)


def _owners(prefix: Path) -> dict[str, Owner]:
    """Return the package that owns each path from the root. conda's record of a package is its own."""
    contents = sorted(contents_of(prefix).items())
    owners = {f"{prefix.name}/{file.path}": owner for owner, files in contents for file in files}
    for record in prefix.glob("conda-meta/*-*-*.json"):
        owners[f"{prefix.name}/conda-meta/{record.name}"] = ("conda", record.stem.rsplit("-", 2)[0])
    return owners


def _group(path: str, owner: Owner | None, is_large: bool, is_local: bool) -> tuple[int, str]:
    """Return the height and the name of a file's layer."""
    top = Path("/", path.partition("/")[0])
    if top == places.PROJECT or is_local:
        return 6, "the project"
    if top == places.SELF_PROOF:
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


class _Hashing:
    """A file for tarfile to write to, which hashes what passes through it."""

    def __init__(self, file: gzip.GzipFile) -> None:
        self._file, self.digest = file, hashlib.sha256()

    def write(self, data: bytes) -> int:
        self.digest.update(data)
        return self._file.write(data)

    def tell(self) -> int:
        return self._file.tell()


def write(root: Path, layer: Layer, blobs: Path, advance: progress.Advance) -> Blob:
    """Write the layer into the folder of blobs, under its own digest."""
    temporary = sibling_temp(blobs / "layer")
    with temporary.open("wb") as file:
        diff_id = _write_tar(root, layer, file, advance)
    digest = sha256_of(temporary)
    size = temporary.stat().st_size
    temporary.replace(blobs / digest)
    return Blob(f"sha256:{digest}", size, f"sha256:{diff_id}")


def _write_tar(root: Path, layer: Layer, file: BinaryIO, advance: progress.Advance) -> str:
    """Write the compressed tar, and return the sha256 of the tar itself."""
    folders = {str(parent) for path in layer.paths for parent in Path(path).parents} - {"."}
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as compressed:
        hashing: Any = _Hashing(compressed)
        with tarfile.TarFile(fileobj=hashing, mode="w", encoding="utf-8", copybufsize=1 << 20) as archive:
            for name in sorted({*folders, *layer.paths}):
                header = _header(root, name)
                if header.isfile():
                    with (root / name).open("rb") as content:
                        archive.addfile(header, content)
                else:
                    archive.addfile(header)
                advance(0 if name in folders else header.size + _HEADER_BYTES)
    return str(hashing.digest.hexdigest())


def _header(root: Path, name: str) -> tarfile.TarInfo:
    """Describe a path with nothing of this machine: root owns it, all may read it, and its time is fixed."""
    status, header = (root / name).lstat(), tarfile.TarInfo(name)
    header.mtime, header.mode = places.TIME, 0o755
    if stat.S_ISLNK(status.st_mode):
        header.type, header.linkname = tarfile.SYMTYPE, os.fspath((root / name).readlink())
    elif stat.S_ISDIR(status.st_mode):
        header.type = tarfile.DIRTYPE
    else:
        header.size, header.mode = status.st_size, 0o755 if status.st_mode & stat.S_IXUSR else 0o644
    return header
