"""Tie a Python to its environment as it starts. envkit installs this module in every environment.

The project's link moves when the environment is upgraded. A Python that was started through it would then
import the new packages beside the old, so every path that it holds is turned into the real one here.
"""

import os
import site
import sys


def _pin(link: str, real: str) -> None:
    """Replace the link with the real prefix in every path that this process holds."""

    def pinned(path: str) -> str:
        return real + path[len(link) :] if (path + os.sep).startswith(link + os.sep) else path

    sys.path[:] = map(pinned, sys.path)
    site.PREFIXES[:] = map(pinned, site.PREFIXES)
    sys.path_importer_cache.clear()
    for name in (
        "executable",
        "_base_executable",
        "prefix",
        "base_prefix",
        "exec_prefix",
        "base_exec_prefix",
        "_stdlib_dir",
    ):
        if getattr(sys, name, None):
            setattr(sys, name, pinned(getattr(sys, name)))
    for module in list(sys.modules.values()):
        attributes = getattr(module, "__dict__", {})
        if isinstance(attributes.get("__path__"), list):
            attributes["__path__"][:] = map(pinned, attributes["__path__"])
        if isinstance(attributes.get("__file__"), str):
            attributes["__file__"] = pinned(attributes["__file__"])
    # `conda activate` puts the link in these, and child processes would follow it.
    for name in ("PATH", "CONDA_PREFIX"):
        if link in os.environ.get(name, ""):
            os.environ[name] = os.pathsep.join(map(pinned, os.environ[name].split(os.pathsep)))


def _mark_in_use(records: str) -> None:
    """Keep envkit from removing or updating the environment, as `workspace/entering/in_use.py` does."""
    try:
        descriptor = os.open(os.path.join(records, "in-use"), os.O_RDONLY)
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_SH)
    except OSError:
        pass
    machine = os.environ.get("COMPUTERNAME", "")
    if sys.platform != "win32":
        machine = os.uname()[1]
    try:
        mark = os.path.join(records, "used-on", machine)
        os.close(os.open(mark, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666))
    except OSError:
        pass


def _stop_if_updated(records: str) -> None:
    """End a job that was given this environment while it had other packages."""
    digest = os.environ.get("ENVKIT_LOCK_DIGEST", "").partition("+")[0]
    if not digest or os.environ.get("ENVKIT_LOCK_FILE") != os.path.join(records, "lock.yml"):
        return
    try:
        with open(os.path.join(records, "former-digests")) as file:
            is_former = digest in file.read().split()
    except OSError:
        return
    if is_former:
        sys.stderr.write(
            "error: this environment has been updated since the shell or job entered it\n"
            "For today's packages, start the command with `envkit run`.\n"
            "For the earlier ones, start it with `envkit run --at " + digest + " --`.\n"
        )
        sys.stderr.flush()
        os._exit(1)  # `site` would report an exception, and go on


def _load_own_libstdcxx(prefix: str) -> None:
    """Load the environment's C++ runtime before a wheel can load the system's.

    A process gets only the first of that name, and the system's is often too old for conda's packages.
    """
    path = os.path.join(prefix, "lib", "libstdc++.so.6")
    if sys.platform == "linux" and os.access(path, os.F_OK):
        try:
            import _ctypes  # ctypes itself would take longer than the library

            _ctypes.dlopen(path, os.RTLD_LOCAL)
        except (ImportError, OSError):
            pass


_real = os.path.realpath(sys.base_prefix)
if _real != sys.base_prefix:
    _pin(sys.base_prefix, _real)
_records = os.path.join(_real, "conda-meta", "envkit")
_stop_if_updated(_records)
_mark_in_use(_records)
_load_own_libstdcxx(_real)
