"""Source packages: folders, sdists and git repositories."""

import io
import subprocess
import tarfile
from pathlib import Path

from support.wheels import Wheel

_PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
_BACKEND = """\
import pathlib
{prelude}
def build_wheel(folder, config_settings=None, metadata_directory=None):
    pathlib.Path(folder, {wheel.filename!r}).write_bytes({wheel.content!r})
    return {wheel.filename!r}
build_editable = build_wheel
"""


def project(name, version="1.0", requires=(), prelude=""):
    """The files of a project that builds with nothing from an index. `prelude` runs first."""
    return project_of(Wheel(name, version, requires), prelude)


def project_of(wheel, prelude=""):
    """Return the files of a project whose build gives this wheel."""
    return {"pyproject.toml": _PYPROJECT, "backend.py": _BACKEND.format(wheel=wheel, prelude=prelude)}


_PACKAGING_BACKEND = """\
import glob, os, zipfile
def build_wheel(folder, *_, editable=False, **__):
    info = "{name}-1.dist-info/"
    files = {{path: open(path).read() for path in glob.glob("{name}/*.py")}}
    if editable:
        files = {{"{name}.pth": os.getcwd()}}
    files[info + "METADATA"] = "Metadata-Version: 2.1\\nName: {name}\\nVersion: 1\\n"
    files[info + "WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[info + "RECORD"] = "".join(path + ",,\\n" for path in [*files, info + "RECORD"])
    with zipfile.ZipFile(os.path.join(folder, "{name}-1-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return "{name}-1-py3-none-any.whl"
def build_editable(folder, *_, **__):
    return build_wheel(folder, editable=True)
"""


def project_with_code(name, code):
    """Return the files of a project whose build takes its package's code from the folder."""
    backend = _PACKAGING_BACKEND.format(name=name)
    return {"pyproject.toml": _PYPROJECT, "backend.py": backend, f"{name}/__init__.py": code}


def sdist(name, version, files, requires=()):
    """Its bytes. Like most on PyPI, its metadata is of a version that installers may not rely on."""
    info = {
        "PKG-INFO": f"Metadata-Version: 1.1\nName: {name}\nVersion: {version}\n",
        f"{name}.egg-info/requires.txt": "\n".join(requires),
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in (files | info).items():
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def save(files, folder):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


class GitHost:
    """Repositories in a folder, which git takes for https://git.invalid/ under `environ`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.environ = {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{self.folder.as_uri()}/.insteadOf",
            "GIT_CONFIG_VALUE_0": "https://git.invalid/",
        }

    def commit(self, repository, files):
        """Commit the files on main, and return the commit."""
        save(files, self.folder / repository)
        git = [
            "git",
            "-C",
            self.folder / repository,
            "-c",
            "user.name=test",
            "-c",
            "user.email=t@git.invalid",
        ]
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Change"]):
            subprocess.run([*git, *words], check=True, capture_output=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
