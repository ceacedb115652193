"""Programs that tests run, taken from conda-forge where the machine lacks them."""

import shutil
import subprocess
import sys

from filelock import FileLock

# In a process of its own: rattler's threads do not belong in a test worker.
_INSTALL = """
import asyncio, os, sys
from pathlib import Path
import rattler

async def main(prefix, cache, *specs):
    gateway = rattler.Gateway(Path(cache, "repodata"))
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=virtual)
    await rattler.install(records, Path(prefix), cache_dir=Path(cache, "packages"), show_progress=False)

asyncio.run(main(*sys.argv[1:]))
os._exit(0)
"""


def conda_tool(shared_dir, package, program=None):
    """The path of `program`: the one on PATH, or else one installed once for the whole run."""
    program = program or package
    if found := shutil.which(program):
        return found
    folder = shared_dir / "tools"
    prefix = folder / package
    with FileLock(shared_dir / f"tool-{package}.lock"):
        if not (prefix / ".installed").exists():
            subprocess.run([sys.executable, "-c", _INSTALL, prefix, folder / ".cache", package], check=True)
            (prefix / ".installed").touch()
    places = (prefix / "bin", prefix, prefix / "Scripts", prefix / "Library" / "bin")
    found = next(filter(None, (shutil.which(program, path=place) for place in places)), None)
    assert found, f"conda-forge's {package} has no {program}"
    return found
