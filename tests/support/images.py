"""A small base image made of this machine's own shell and C library, and ways to look into an image."""

import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

_PROGRAMS = ("sh", "bash", "env", "id", "ls", "cat", "uname", "basename", "dirname")
_LIBRARIES = ("libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libresolv.so.2")
_TYPE = "application/vnd.oci.image"


def write_base(folder, with_glibc=True):
    """Write a base in the OCI layout, and return the value for --base."""
    files = {f"bin/{name}": Path(shutil.which(name)) for name in _PROGRAMS}
    listing = subprocess.run(["ldd", *files.values()], capture_output=True, text=True).stdout
    libraries = set(map(Path, re.findall(r"(/\S+) \(0x", listing)))
    libc = next(path for path in libraries if path.name == "libc.so.6")
    libraries |= {libc.with_name(name) for name in _LIBRARIES}
    if with_glibc:
        files |= {str(path).lstrip("/"): path for path in libraries}
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        for name in ("dev", "etc", "proc", "sys", "tmp", "usr/bin", "var/tmp"):
            header = tarfile.TarInfo(name)
            header.type, header.mode = tarfile.DIRTYPE, 0o1777 if name == "tmp" else 0o755
            archive.addfile(header)
        for name, path in sorted((files | {"usr/bin/env": files["bin/env"]}).items()):
            header = tarfile.TarInfo(name)
            header.size, header.mode = path.stat().st_size, 0o755
            archive.addfile(header, io.BytesIO(path.read_bytes()))
    (folder / "blobs" / "sha256").mkdir(parents=True)

    def blob(kind, content):
        digest = hashlib.sha256(content).hexdigest()
        (folder / "blobs" / "sha256" / digest).write_bytes(content)
        return {"mediaType": f"{_TYPE}.{kind}", "digest": f"sha256:{digest}", "size": len(content)}

    rootfs = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(tar.getvalue()).hexdigest()}"]}
    config = {"os": "linux", "architecture": "amd64", "config": {"Env": ["PATH=/bin"]}, "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(config).encode()),
        "layers": [blob("layer.v1.tar+gzip", gzip.compress(tar.getvalue(), 1, mtime=0))],
    }
    index = {"schemaVersion": 2, "manifests": [blob("manifest.v1+json", json.dumps(manifest).encode())]}
    (folder / "index.json").write_text(json.dumps(index))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return f"oci:{folder}"


class OciFolder:
    """An image in the OCI layout, read without envkit."""

    def __init__(self, folder):
        self.folder = folder
        (descriptor,) = json.loads((folder / "index.json").read_bytes())["manifests"]
        manifest = json.loads(self.blob(descriptor).read_bytes())
        self.layers = manifest["layers"]
        self.config = json.loads(self.blob(manifest["config"]).read_bytes())

    def blob(self, descriptor):
        return self.folder / "blobs" / descriptor["digest"].replace(":", "/")

    def files(self):
        """Return the content of each file above the base, by its path."""
        found = {}
        for layer in self.layers[1:]:
            with tarfile.open(self.blob(layer)) as archive:
                found |= {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
        return found
