"""Find how many processors and how much memory this process may use."""

import os
import re
import sys
from pathlib import PurePosixPath

from envkit.targets.host import System

_GROUP_LIMITS = {
    "": ("/sys/fs/cgroup", "memory.max"),
    "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}
"""The folder and the file of the limit, in version 2 of control groups and in version 1."""


def usable_processors() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory(system: System | None = None) -> int | None:
    """Return the bytes of memory that are free, or None on a system other than Linux.

    A login node, a job or a container often has a limit far below the machine's memory.
    """
    system = system or System()
    available = re.search(r"MemAvailable:\s+(\d+) kB", system.read("/proc/meminfo"))
    if not available:
        return None
    limits = [int(available[1]) << 10]
    for controller, group in re.findall(r"^\d+:(memory|):/(.*)$", system.read("/proc/self/cgroup"), re.M):
        root, name = _GROUP_LIMITS[controller]
        for folder in (PurePosixPath(group), *PurePosixPath(group).parents):
            limit = system.read(str(root / folder / name))
            if limit.isdecimal():
                limits.append(int(limit))
    return min(limits)
