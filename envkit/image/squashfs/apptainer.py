"""Run this command again through Apptainer, on a node where envkit cannot mount an image itself.

Apptainer makes the mount, and the image's own squashfuse serves it. The one that Apptainer would start exits
at the signals that Slurm sends to a whole step, and outlives a `kill -9`.
"""

import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from envkit.errors import EnvkitError
from envkit.image import places
from envkit.image.squashfs import serving

_ITS_OWN_FOLDERS = ("dev", "proc", "sys")
_NOT_BOUND = (*_ITS_OWN_FOLDERS, "environment", "singularity", places.PREFIX.name)
_FILES_THAT_IT_BINDS = ("etc/group", "etc/hosts", "etc/localtime", "etc/passwd", "etc/resolv.conf")
_MARK = "ENVKIT_IN_APPTAINER"
_RESET_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "LD_PRELOAD")


def find() -> str | None:
    """Return the path of Apptainer, or of Singularity, from which it comes."""
    return shutil.which("apptainer") or shutil.which("singularity")


def has_restarted() -> bool:
    """Return whether `restart_in` started this very process. Its children are not told."""
    return bool(os.environ.pop(_MARK, None))


def restart_in(program: str, image: Path) -> NoReturn:
    """Run this command in a container that has all the node's folders, and the image."""
    folders = [
        path
        for path in sorted(Path("/").glob("[!.]*"))
        if path.name not in _NOT_BOUND and os.access(path, os.X_OK) and path.is_dir()
    ]
    environ = {**os.environ, _MARK: "1"}
    tool = "APPTAINER" if Path(program).resolve().name == "apptainer" else "SINGULARITY"
    environ |= {f"{tool}ENV_{name}": environ[name] for name in _RESET_VARIABLES if name in environ}
    # Apptainer splits this at its spaces, so the image's path is spelled in hexadecimal.
    server = f"host:{sys.executable} -P -m {serving.__name__} {bytes(image).hex()} {places.PREFIX}"
    command = [program, "--quiet", "exec", "--fusemount", server, "--pwd", str(Path.cwd())]
    command += ["--bind", ",".join(map(str, folders)), str(_empty_root(folders))]
    os.execve(program, [*command, sys.executable, "-P", "-m", "envkit", *sys.argv[1:]], environ)


def _empty_root(folders: list[Path]) -> Path:
    """Return a folder of this user's, on the node's own disk, that holds only the places to mount on."""
    root = Path(tempfile.gettempdir(), f"envkit-root-{os.geteuid()}")
    root.mkdir(0o755, exist_ok=True)
    status = root.lstat()
    if status.st_uid != os.geteuid() or not stat.S_ISDIR(status.st_mode):
        raise EnvkitError(f"{root} is not a folder of yours", hint="Set TMPDIR to a folder that is.")
    for name in (*_ITS_OWN_FOLDERS, "etc", "var/tmp", places.PREFIX.name, *(path.name for path in folders)):
        (root / name).mkdir(parents=True, exist_ok=True)
    for name in _FILES_THAT_IT_BINDS:
        (root / name).touch()
    return root
