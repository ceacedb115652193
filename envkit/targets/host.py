"""Probe this machine. The result chooses or checks a target, and never changes what a lock holds."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROBE_SECONDS = 10
_NVIDIA_SMI = ("nvidia-smi", "/usr/lib/wsl/lib/nvidia-smi")
"""Under WSL its folder is not on the PATH of ssh, sudo or a service, and no kernel module shows the GPU."""
_SCHEDULERS = ("sbatch", "qsub", "bsub")
_JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
_ASK_LIBCUDA = """import ctypes
version = ctypes.c_int()
ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
print(version.value // 1000)"""


@dataclass(frozen=True)
class Gpu:
    accelerator: str
    """cuda, rocm, xpu or mps."""
    name: str
    architecture: str | None = None
    """As sm_86 or gfx90a; None when unknown."""


@dataclass(frozen=True)
class Host:
    platform: str
    """The hardware's conda platform, even under Rosetta."""
    macos: str | None = None
    glibc: str | None = None
    driver: str | None = None
    """NVIDIA's driver version."""
    gpus: tuple[Gpu, ...] = ()
    rosetta: bool = False
    login_node: bool = False
    unknown: tuple[str, ...] = ()
    """One sentence for each probe that failed."""
    driver_cuda: int | None = None
    """The CUDA major version of the libcuda that loads, which a forward-compatibility package raises."""

    def gpus_for(self, accelerator: str) -> tuple[Gpu, ...]:
        return tuple(gpu for gpu in self.gpus if gpu.accelerator == accelerator)


class ProbeError(Exception):
    pass


class System:
    """The probes' only way to the machine, so that tests can replay recorded answers."""

    def identity(self) -> tuple[str, str]:
        """Return Python's names for the operating system and the processor."""
        return sys.platform, platform.machine()

    def variable(self, name: str) -> str | None:
        return os.environ.get(name)

    def has(self, program: str) -> bool:
        return shutil.which(program) is not None

    def run(self, *command: str) -> str:
        """Return a program's output. Raise ProbeError if it fails or hangs."""
        # A file, not a pipe: a process stuck in the driver cannot be killed, and would hold a pipe open.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            try:
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            except OSError as error:
                raise ProbeError(f"{command[0]} cannot be run: {error.strerror}") from error
            try:
                process.wait(PROBE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise ProbeError(f"{command[0]} gave no answer in {PROBE_SECONDS} s") from None
            output.seek(0)
            text = output.read(1 << 20).strip()
        if process.returncode:
            raise ProbeError(f"{command[0]} failed: {text[:200]}")
        return text

    def read(self, path: str) -> str:
        """Return a file's text, or nothing if it cannot be read."""
        try:
            return Path(path).read_text(errors="replace").strip()
        except OSError:
            return ""

    def children(self, folder: str) -> list[str]:
        """Return the paths in a folder, or nothing if it cannot be read."""
        try:
            return sorted(str(child) for child in Path(folder).iterdir())
        except OSError:
            return []

    def libc(self) -> str:
        if sys.platform != "linux":
            return ""
        try:
            return os.confstr("CS_GNU_LIBC_VERSION") or ""
        except (OSError, ValueError):
            return ""


def host_platform(system: System | None = None) -> str:
    """Return the hardware's conda platform, such as osx-arm64, even under Rosetta."""
    system = system or System()
    name, machine = system.identity()
    arm = machine.lower() in ("arm64", "aarch64")
    if name == "darwin":
        return "osx-arm64" if arm or _sysctl(system, "hw.optional.arm64") == "1" else "osx-64"
    if name == "win32":
        return "win-arm64" if arm else "win-64"
    return f"{name}-{'64' if machine == 'x86_64' else machine}"


def probe(system: System | None = None) -> Host:
    """Describe this machine's system, driver and GPUs. A probe that fails is listed under `unknown`."""
    system = system or System()
    subdir = host_platform(system)
    if subdir.startswith("osx"):
        return _mac(system, subdir)
    unknown: list[str] = []
    driver, gpus = _nvidia(system, unknown)
    glibc = driver_cuda = None
    if subdir.startswith("linux"):
        driver_cuda = _driver_cuda(system) if driver else None
        gpus += _amd(system, unknown) + _intel_on_linux(system)
        if version := re.fullmatch(r"glibc (\d+\.\d+).*", system.libc()):
            glibc = version[1]
        else:
            unknown.append("glibc is unknown: this system's C library does not report one")
    else:
        gpus += _intel_on_windows(system, unknown)
    on_cluster = any(map(system.has, _SCHEDULERS))
    login_node = on_cluster and not gpus and not any(map(system.variable, _JOB_VARIABLES))
    return Host(
        subdir,
        glibc=glibc,
        driver=driver,
        gpus=tuple(gpus),
        login_node=login_node,
        unknown=tuple(unknown),
        driver_cuda=driver_cuda,
    )


def _sysctl(system: System, key: str) -> str:
    try:
        return system.run("/usr/sbin/sysctl", "-in", key)
    except ProbeError:
        return ""


def _mac(system: System, subdir: str) -> Host:
    macos, unknown = None, []
    try:
        # Python's own answer is 10.16 when it was built against an old SDK.
        answer = system.run("/usr/bin/sw_vers", "-productVersion")
        if not re.fullmatch(r"\d+(\.\d+)*", answer):
            raise ProbeError(f"sw_vers printed {answer[:80]!r}")
        macos = answer
    except ProbeError as error:
        unknown.append(f"The macOS version is unknown: {error}")
    chip = Gpu("mps", _sysctl(system, "machdep.cpu.brand_string") or "Apple silicon")
    return Host(
        subdir,
        macos=macos,
        gpus=(chip,) if subdir == "osx-arm64" else (),
        rosetta=_sysctl(system, "sysctl.proc_translated") == "1",
        unknown=tuple(unknown),
    )


def _nvidia(system: System, unknown: list[str]) -> tuple[str | None, list[Gpu]]:
    """Return the NVIDIA driver's version and the GPUs. What cannot be found out is added to `unknown`."""
    module = re.fullmatch(r"\d+(\.\d+)+", system.read("/sys/module/nvidia/version"))
    loaded_driver = module[0] if module else None
    program = next(filter(system.has, _NVIDIA_SMI), None)
    if not program and not loaded_driver:
        return None, []
    if not program and "/dev/nvidiactl" not in system.children("/dev"):
        # A container sees the host's /sys and /proc whether or not it was given the GPUs.
        unknown.append("An NVIDIA driver is loaded, but no GPU is in reach; a container needs --gpus")
        return None, []
    try:
        rows = _nvidia_rows(system, program or "nvidia-smi")
    except ProbeError as error:
        unknown.append(f"The NVIDIA GPU is unknown: {error}")
        present = system.children("/proc/driver/nvidia/gpus")
        return loaded_driver, [Gpu("cuda", "NVIDIA GPU") for _ in present]
    gpus = [Gpu("cuda", row["name"], row["major"] and f"sm_{row['major']}{row['minor']}") for row in rows]
    unknown += [f"The compute capability of {gpu.name} is unknown" for gpu in gpus if not gpu.architecture]
    driver = rows[0]["driver"] or loaded_driver
    if not driver:
        unknown.append("The NVIDIA driver's version is unknown")
    return driver, gpus


def _nvidia_rows(system: System, program: str) -> list[re.Match[str]]:
    """Ask nvidia-smi for each GPU's name, driver and compute capability."""

    def query(columns: str) -> str:
        return system.run(program, f"--query-gpu={columns}", "--format=csv,noheader")

    try:
        answer = query("name,driver_version,compute_cap")
    except ProbeError as error:
        if "compute_cap" not in str(error):
            raise
        answer = query("name,driver_version")  # drivers before 510 lack that column
    row = (
        r"(?P<name>[^,]+), *(?:(?P<driver>\d+(?:\.\d+)+)|\[N/A\])"
        r"(?:, *(?:(?P<major>\d+)\.(?P<minor>\d)|\[N/A\]))?"
    )
    rows = [match for line in answer.splitlines() if (match := re.fullmatch(row, line.strip()))]
    if not rows:
        raise ProbeError(f"nvidia-smi printed {answer[:80]!r}")
    return rows


def _driver_cuda(system: System) -> int | None:
    """Return the CUDA major version of libcuda. A child process asks, since a broken driver can hang."""
    try:
        return int(system.run(sys.executable, "-I", "-S", "-c", _ASK_LIBCUDA)) or None
    except (ProbeError, ValueError):
        return None


def _gfx(major: int, minor: int, step: int) -> str:
    return f"gfx{major}{minor:x}{step:x}"


def _amd(system: System, unknown: list[str]) -> list[Gpu]:
    """Return the AMD GPUs, from the kernel's topology or else rocm_agent_enumerator."""
    targets = []
    for node in system.children("/sys/class/kfd/kfd/topology/nodes"):
        found = re.search(r"^gfx_target_version (\d+)$", system.read(f"{node}/properties"), re.MULTILINE)
        if found and (code := int(found[1])):  # 0 is a CPU
            targets.append(_gfx(code // 10000, code // 100 % 100, code % 100))
    if not targets and system.has("rocm_agent_enumerator"):
        try:
            answer = system.run("rocm_agent_enumerator")
            if not (agents := re.findall(r"^gfx[0-9a-f]+", answer, re.MULTILINE)):
                raise ProbeError(f"rocm_agent_enumerator printed {answer[:80]!r}")
            targets = [agent for agent in agents if agent != "gfx000"]
        except ProbeError as error:
            unknown.append(f"The AMD GPU is unknown: {error}")
    override = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)", system.variable("HSA_OVERRIDE_GFX_VERSION") or "")
    return [
        Gpu("rocm", f"AMD {target}", _gfx(*map(int, override.groups())) if override else target)
        for target in targets
    ]


def _intel(device_id: str) -> Gpu:
    # The xpu build has no kernels for older integrated GPUs. These PCI id ranges are Arc, Core Ultra and Max.
    is_xe = device_id.lower().startswith(("56", "e2", "7d", "64", "b0", "0b"))
    return Gpu("xpu", f"Intel GPU {device_id.lower()}", "xe" if is_xe else None)


def _intel_on_linux(system: System) -> list[Gpu]:
    return [
        _intel(system.read(f"{device}/device").removeprefix("0x"))
        for device in system.children("/sys/bus/pci/devices")
        if system.read(f"{device}/vendor") == "0x8086" and system.read(f"{device}/class").startswith("0x03")
    ]


def _intel_on_windows(system: System, unknown: list[str]) -> list[Gpu]:
    query = "(Get-CimInstance Win32_VideoController).PNPDeviceID"
    try:
        adapters = system.run("powershell", "-NoProfile", "-Command", query)
    except ProbeError as error:
        unknown.append(f"Intel GPUs are unknown: {error}")
        return []
    return [_intel(device_id) for device_id in re.findall(r"VEN_8086&DEV_(\w{4})", adapters)]
