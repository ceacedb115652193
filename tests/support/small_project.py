"""A project of a Python, one small conda package and one small wheel, each served on loopback."""

import os
import random
import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from envkit import cache_layout
from envkit.net import cache_upgrade
from support.channel import Channel
from support.cli import Envkit
from support.system import IS_WINE, LOCK_FILE, SITE_PACKAGES, TARGET, python_in, through_link
from support.torch_index import SimpleIndex
from support.wheels import Wheel

MANIFEST = """\
channels: [conda-forge]
dependencies:
  - python=3.12
  - tool={version}
  - pip: [demo=={version}{more}]
envkit:
  targets: [{target}]
"""
_VERSIONS = """
import pathlib, sys, demo
print(demo.__version__, pathlib.Path(sys.prefix, "share", "tool.txt").read_text().split()[0])
"""


def python_archives(shared_dir, target=TARGET):
    """Return the lock of a real conda-forge Python, and a cache with its archives, on any machine."""
    envkit = Envkit(shared_dir / "python-only", shared_dir / "python-only-cache")
    with FileLock(shared_dir / "python-only.lock"):
        if not (envkit.folder / "python.pack.tar").exists():
            envkit.write("dependencies: [python=3.12]\n")
            envkit("pack", "--target", target, "--output", "python.pack.tar")
    lock = envkit.folder / "lockfiles" / f"{target}.conda-lock.yml"
    return lock, _cache_in(shared_dir / "python-only-cache")


def _cache_in(location):
    """Return the cache in a folder, which an earlier release may have filled under ENVKIT_TEST_DIR."""
    cache = cache_layout.claim(location)
    cache_upgrade.adopt_once(cache)
    return cache


def _real_python(shared_dir):
    """Return a prefix with a real Python, and the cache that it was installed from."""
    envkit = Envkit(shared_dir / "small-python", shared_dir / "small-python-cache")
    link = envkit.folder / ".envkit" / TARGET
    with FileLock(shared_dir / "small-python.lock"):
        if not link.exists():
            envkit.write("dependencies: [python=3.12]\n")
            with Channel() as channel:
                channel.add_real(*python_archives(shared_dir))
                envkit("create", "--target", TARGET, env=channel.environ)
    return link.resolve(), _cache_in(shared_dir / "small-python-cache")


def force_edit(path, text):
    """Write into a read-only file of an environment, as an editor does when it is told to."""
    path.chmod(path.stat().st_mode | stat.S_IWUSR)
    path.write_text(text)


def _link_or_copy(source, destination):
    """Share a package's file with the seed cache. Locks and stamps are written in place, so copy those."""
    if not source.endswith((".lock", ".checked")):
        with suppress(OSError):  # as from another drive
            return os.link(source, destination)
    return shutil.copy2(source, destination)


class SmallProject(Envkit):
    """A project with a cache of its own. Use it in a `with`.

    On Linux its Python is a stand-in of a few files, unless `real_python`. A real one has thousands, which
    are already in the cache unless `cold`. `base` is another prefix for the stand-in to run on.
    """

    def __init__(self, folder, shared_dir, real_python=False, cold=False, base=None):
        self._top = folder
        self.cache = cache_layout.claim(folder / "cache")
        super().__init__(folder / "project", self.cache)
        self.channel = Channel()
        if real_python or sys.platform != "linux":
            self.channel.add_real(*python_archives(shared_dir))
            for part in () if cold else ("files", "trees"):
                seed = _real_python(shared_dir)[1] / part
                shutil.copytree(seed, self.cache / part, symlinks=True, copy_function=_link_or_copy)
        else:
            self.channel.add_stand_in_python(base or _real_python(shared_dir)[0])
        self.pypi = SimpleIndex()
        self.environ |= self.channel.environ | self.pypi.environ
        self.lock_path = self.folder / "lockfiles" / LOCK_FILE
        self.version = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.stop()
        self.pypi.stop()
        if not IS_WINE:  # where it is slow, and scripts/emulate.py does it from outside
            shutil.rmtree(self._top, ignore_errors=True)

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
        self.write(MANIFEST.format(target=TARGET, version=version, more=more and f", {more}") + tail)

    def upgrade(self, *words, **asked):
        self.ask_for_next(**asked)
        return self("create", *words)

    def running_version(self):
        """Return the version that the current environment runs, and check that its two packages agree."""
        words = subprocess.check_output([python_in(self.link), "-c", _VERSIONS], text=True).split()
        assert words[0] == words[1]
        return int(words[0])

    @property
    def link(self):
        return through_link(self.folder / ".envkit" / TARGET)

    @property
    def up_to_date(self):
        """What `create` says when it has nothing to do."""
        link = Path(".envkit", TARGET)
        return f"{TARGET} is up to date in {link if (self.folder / link).is_dir() else self.link.resolve()}"

    @property
    def site_packages(self):
        return self.link / SITE_PACKAGES

    def generations(self):
        return sorted((self.folder / ".envkit" / ".g").iterdir())
