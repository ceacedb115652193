"""A mirror of conda-forge on loopback that holds a Python, and whatever small packages a test adds."""

import hashlib
import io
import json
import tarfile

from envkit.lock.reader import read_lock
from support.server import Server
from support.system import SUBDIR

# They hold most of a Python's files, which each installation would link and remove.
_UNUSED = ("ncurses", "readline", "tk", "tzdata")


def conda_package(name, version, files, links=None, license=None):
    """Return the bytes of a .tar.bz2. `files` maps paths to text, and `links` to where they lead."""
    links = links or {}
    files = {path: text.encode() for path, text in files.items()}
    paths = [
        {
            "_path": path,
            "path_type": "hardlink",
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_in_bytes": len(data),
        }
        for path, data in files.items()
    ]
    paths += [{"_path": path, "path_type": "softlink"} for path in links]
    index = {
        "name": name,
        "version": version,
        "build": "0",
        "build_number": 0,
        "depends": [],
        "subdir": SUBDIR,
        **({"license": license} if license else {}),
    }
    info = {"info/index.json": index, "info/paths.json": {"paths": paths, "paths_version": 1}}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for path, data in (
            {path: json.dumps(value).encode() for path, value in info.items()} | files
        ).items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            entry.mode = 0o755 if data.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(data))
        for path, destination in links.items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, str(destination)
            archive.addfile(entry)
    return buffer.getvalue()


class Channel(Server):
    """It starts empty. Give it a Python with `add_real` or `add_stand_in_python`."""

    def __init__(self):
        super().__init__()
        self._records = {SUBDIR: {}, "noarch": {}}
        for subdir, records in self._records.items():
            self.put(f"/conda-forge/{subdir}/repodata.json", lambda records=records: _repodata(records))

    def add_real(self, lock_path, cache):
        """List the conda packages of a lock, whose archives are in `cache`."""
        for package in read_lock(lock_path).of("conda"):
            if package.name in _UNUSED:
                continue
            depends = [f"{name} {bounds}".strip() for name, bounds in package.depends if name not in _UNUSED]
            archive = cache / "files" / package.sha256 / package.filename
            self._list(
                package.url.split("/")[-2], package.filename, archive, depends, package.sha256, package.md5
            )

    @property
    def environ(self):
        return {"ENVKIT_CONDA_MIRROR": self.url}

    def add_stand_in_python(self, real_prefix):
        """List a Python of a few files, which makes a prefix a virtual environment of `real_prefix`."""
        version = next(real_prefix.glob("conda-meta/python-3*.json")).name.split("-")[1]
        files = {
            "pyvenv.cfg": f"home = {real_prefix}/bin\ninclude-system-site-packages = false\n",
            "lib/python3.12/os.py": "",  # envkit finds site-packages by it
            "lib/python3.12/site-packages/README.txt": "",
        }
        links = {"bin/python3.12": real_prefix / "bin" / "python3.12"}
        self.add("python", version, files, links | dict.fromkeys(("bin/python", "bin/python3"), "python3.12"))
        self.add("pip", "26.0", {"lib/python3.12/site-packages/pip/__init__.py": ""})

    def add(self, name, version, files, links=None, needs=(), license=None):
        content = conda_package(name, version, files, links, license)
        hashes = hashlib.sha256(content).hexdigest(), hashlib.md5(content).hexdigest()
        self._list(SUBDIR, f"{name}-{version}-0.tar.bz2", content, list(needs), *hashes)

    def _list(self, subdir, filename, content, depends, sha256, md5):
        name, version, build = filename.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        record = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir}
        self._records[subdir][filename] = record | {"depends": depends, "sha256": sha256, "md5": md5}
        self.put(f"/conda-forge/{subdir}/{filename}", content)


def _repodata(records):
    newer = {name: record for name, record in records.items() if name.endswith(".conda")}
    older = {name: record for name, record in records.items() if name not in newer}
    return json.dumps({"packages": older, "packages.conda": newer})
