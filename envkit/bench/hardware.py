"""Find the names that people know their processors by."""

import re
from contextlib import suppress

from envkit.targets.host import Host, ProbeError, System

_WINDOWS_CPU = r"HKLM\HARDWARE\DESCRIPTION\System\CentralProcessor\0"


def cpu_name(host: Host, system: System) -> str:
    """Return the processor's marketing name, or a generic one if the system does not tell."""
    if host.platform.startswith("osx"):
        name = _find_in_output(system, r"(.+)", "/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")
    elif host.platform.startswith("win"):
        name = _find_in_output(
            system, r"REG_SZ\s+(.+)", "reg", "query", _WINDOWS_CPU, "/v", "ProcessorNameString"
        )
    elif listed := re.search(r"^model name\s*:(.+)", system.read("/proc/cpuinfo"), re.MULTILINE):
        name = listed[1]
    else:  # Arm kernels list part numbers only, which lscpu knows by name.
        name = _find_in_output(system, r"^Model name:(.+)", "env", "LC_ALL=C", "lscpu")
    return " ".join(re.sub(r"\((R|TM)\)", "", name).split()) or f"{host.platform} CPU"


def apple_gpu_name(host: Host, system: System) -> str:
    """Return the chip's name with its GPU's core count, as one chip name covers GPUs of several sizes."""
    chip = cpu_name(host, system).removeprefix("Apple ")
    cores = _find_in_output(
        system, r'"gpu-core-count" = (\d+)', "/usr/sbin/ioreg", "-rc", "AGXAccelerator", "-d1"
    )
    return f"{chip}, {cores} GPU cores" if cores else f"{chip} GPU"


def _find_in_output(system: System, pattern: str, *command: str) -> str:
    """Run a command and return the pattern's first group, or an empty string if either fails."""
    with suppress(ProbeError):
        if found := re.search(pattern, system.run(*command), re.MULTILINE):
            return found[1]
    return ""
