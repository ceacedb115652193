"""The names that people know their processors by."""

import re
from contextlib import suppress

from envkit.targets.host import Host, ProbeError, System

_WINDOWS_CPU = r"HKLM\HARDWARE\DESCRIPTION\System\CentralProcessor\0"


def cpu_name(host: Host, system: System) -> str:
    if host.platform.startswith("osx"):
        name = _answer(system, r"(.+)", "/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")
    elif host.platform.startswith("win"):
        name = _answer(system, r"REG_SZ\s+(.+)", "reg", "query", _WINDOWS_CPU, "/v", "ProcessorNameString")
    elif listed := re.search(r"^model name\s*:(.+)", system.read("/proc/cpuinfo"), re.MULTILINE):
        name = listed[1]
    else:  # Arm kernels list part numbers only, which lscpu knows by name.
        name = _answer(system, r"^Model name:(.+)", "env", "LC_ALL=C", "lscpu")
    return " ".join(re.sub(r"\((R|TM)\)", "", name).split()) or f"{host.platform} CPU"


def apple_gpu_name(host: Host, system: System) -> str:
    """One chip name covers GPUs of several sizes, so the core count is part of the name."""
    chip = cpu_name(host, system).removeprefix("Apple ")
    cores = _answer(system, r'"gpu-core-count" = (\d+)', "/usr/sbin/ioreg", "-rc", "AGXAccelerator", "-d1")
    return f"{chip}, {cores} GPU cores" if cores else f"{chip} GPU"


def _answer(system: System, pattern: str, *command: str) -> str:
    with suppress(ProbeError):
        if found := re.search(pattern, system.run(*command), re.MULTILINE):
            return found[1]
    return ""
