"""A project of a real Python, one small conda package and one small wheel, each served on loopback."""

import os
import random
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from support.channel import Channel
from support.cli import Envkit
from support.torch_index import SimpleIndex
from support.wheels import Wheel

MANIFEST = """\
channels: [conda-forge]
dependencies:
  - python=3.12
  - tool={version}
  - pip: [demo=={version}{more}]
envkit:
  targets: [linux-cpu]
"""
_VERSIONS = """
import pathlib, sys, demo
print(demo.__version__, pathlib.Path(sys.prefix, "share", "tool.txt").read_text().split()[0])
"""


def python_only(shared_dir):
    """A project that holds Python from real conda-forge, with a cache of its own."""
    envkit = Envkit(shared_dir / "python-only", shared_dir / "python-only-cache")
    with FileLock(shared_dir / "python-only.lock"):
        if not (envkit.folder / ".envkit" / "linux-cpu").exists():
            envkit.write("dependencies: [python=3.12]\n")
            envkit("create", "--target", "linux-cpu")
    return envkit


def _link_or_copy(source, destination):
    """Packages are shared. Locks and stamps are written in place, so each cache has its own."""
    is_state = source.endswith((".lock", ".checked"))
    (shutil.copy2 if is_state else os.link)(source, destination)


class SmallProject(Envkit):
    """Its cache is its own, and starts with Python in it. Use it in a `with`."""

    def __init__(self, folder, shared_dir):
        self.cache = folder / "cache"
        super().__init__(folder / "project", self.cache)
        seed = python_only(shared_dir)
        seed_cache = Path(seed.environ["ENVKIT_CACHE_DIR"])
        for part in ("files", "trees"):
            shutil.copytree(seed_cache / part, self.cache / part, symlinks=True, copy_function=_link_or_copy)
        self.channel = Channel(seed.folder / "lockfiles" / "linux-cpu.conda-lock.yml", seed_cache)
        self.pypi = SimpleIndex()
        self.environ |= self.channel.environ | self.pypi.environ
        self.link = self.folder / ".envkit" / "linux-cpu"
        self.lock_path = self.folder / "lockfiles" / "linux-cpu.conda-lock.yml"
        self.version = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.stop()
        self.pypi.stop()
        shutil.rmtree(self.cache.parent, ignore_errors=True)

    def ask_for_next(self, more="", tail=""):
        """Publish the next version of both packages, and pin it. `more` adds wheels, and `tail` settings."""
        self.version += 1
        version = str(self.version)
        ballast = random.Random(self.version).randbytes(50_000).hex()
        files = {
            "demo/__init__.py": f"__version__ = {version!r}\n",
            "demo/late.py": f"version = {version!r}\ndef main():\n    print(version)\n",
            "demo/ballast.txt": ballast,
        }
        self.pypi.add(Wheel("demo", version, files=files, scripts={"demo": "demo.late:main"}))
        self.channel.add("tool", version, {"share/tool.txt": f"{version} {ballast}"})
        self.write(MANIFEST.format(version=version, more=more and f", {more}") + tail)

    def upgrade(self, *words, **asked):
        self.ask_for_next(**asked)
        return self("create", *words)

    def running_version(self):
        """Of the environment behind the link, whose two packages must agree."""
        words = subprocess.check_output([self.link / "bin" / "python", "-c", _VERSIONS], text=True).split()
        assert words[0] == words[1]
        return int(words[0])

    @property
    def site_packages(self):
        return self.link / "lib" / "python3.12" / "site-packages"

    def generations(self):
        return sorted((self.folder / ".envkit" / ".g").iterdir())
