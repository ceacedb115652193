"""Hardware probes, replayed from what the tools print."""

import sys
from dataclasses import dataclass, field

import pytest

from envkit.targets import host, needs
from envkit.targets.host import Gpu, ProbeError, System, probe

SMI = "nvidia-smi --query-gpu=name,driver_version,compute_cap --format=csv,noheader"
OLD_SMI = "nvidia-smi --query-gpu=name,driver_version --format=csv,noheader"
KFD = "/sys/class/kfd/kfd/topology/nodes"
PCI = "/sys/bus/pci/devices"
ADAPTERS = "powershell -NoProfile -Command (Get-CimInstance Win32_VideoController).PNPDeviceID"


@dataclass
class Recorded(System):
    commands: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    machine: tuple = ("linux", "x86_64")
    c_library: str = "glibc 2.35"

    def identity(self):
        return self.machine

    def variable(self, name):
        return self.variables.get(name)

    def has(self, program):
        return any(command.split()[0] == program for command in self.commands)

    def run(self, *command):
        answer = self.commands.get(" ".join(command), ProbeError(f"{command[0]} cannot be run"))
        if isinstance(answer, ProbeError):
            raise answer
        return answer

    def read(self, path):
        return self.files.get(path, "")

    def children(self, folder):
        return sorted({path.rpartition("/")[0] for path in self.files if path.startswith(f"{folder}/")})

    def libc(self):
        return self.c_library


def pci(slot, vendor, kind, device):
    return {
        f"{PCI}/{slot}/{name}": value
        for name, value in zip(("vendor", "class", "device"), (vendor, kind, device), strict=True)
    }


def kfd(*codes):
    return {
        f"{KFD}/{n}/properties": f"simd_count 4\ngfx_target_version {code}\n" for n, code in enumerate(codes)
    }


def mac(machine, version, arm, translated):
    sysctl = {"hw.optional.arm64": arm, "sysctl.proc_translated": translated}
    commands = {f"/usr/sbin/sysctl -in {key}": value for key, value in sysctl.items()}
    return Recorded(commands | {"/usr/bin/sw_vers -productVersion": version}, machine=("darwin", machine))


MACHINES = {
    "no GPU": (Recorded(), {"base": "linux-cpu"}),
    "CentOS 7": (Recorded(c_library="glibc 2.17"), {"base": "linux-cpu", "glibc": "2.17"}),
    "WSL, with nvidia-smi off the PATH": (
        Recorded({f"/usr/lib/wsl/lib/{SMI}": "NVIDIA GeForce RTX 4090, 581.29, 8.9"}),
        {"base": "linux-cuda", "driver": "581.29", "gpu": "sm_89"},
    ),
    "GB10": (
        Recorded({SMI: "NVIDIA GB10, 580.95.05, 12.1"}, machine=("linux", "aarch64")),
        {"base": "linux-arm-cuda", "driver": "580.95.05", "gpu": "sm_121"},
    ),
    "an old card for the display": (
        Recorded({SMI: "Quadro K620, 535.183.01, 5.0\nNVIDIA A100-SXM4-80GB, 535.183.01, 8.0"}),
        {"base": "linux-cuda", "driver": "535.183.01", "gpu": "sm_80"},
    ),
    "Windows": (
        Recorded(
            {SMI: "NVIDIA GeForce RTX 5090, 581.29, 12.0\r\n", ADAPTERS: ""}, machine=("win32", "AMD64")
        ),
        {"base": "win-cuda", "driver": "581.29", "gpu": "sm_120"},
    ),
    "MI250": (Recorded(files=kfd(0, 90010)), {"base": "linux-rocm", "gpu": "gfx90a"}),
    "MI300X": (Recorded(files=kfd(0, 90402)), {"base": "linux-rocm", "gpu": "gfx942"}),
    "a Ryzen's own GPU": (Recorded(files=kfd(0, 100306)), {"base": "linux-cpu"}),
    "Renoir, with no kernels": (Recorded(files=kfd(0, 90012)), {"base": "linux-cpu"}),
    "a Ryzen and a 7900 XTX": (
        Recorded(files=kfd(0, 110000, 100306)),
        {"base": "linux-rocm", "gpu": "gfx1100"},
    ),
    "a Ryzen and a 6800 XT": (
        Recorded(files=kfd(0, 100300, 100306)),
        {"base": "linux-rocm", "gpu": "gfx1030"},
    ),
    "Strix Point and a 7900 XTX": (
        Recorded(files=kfd(110500, 110000)),
        {"base": "linux-rocm", "gpu": "gfx1100"},
    ),
    "Titan V and Ada": (
        Recorded({SMI: "NVIDIA TITAN V, 570.86.15, 7.0\nNVIDIA RTX 5880 Ada Generation, 570.86.15, 8.9"}),
        {"base": "linux-cuda", "driver": "570.86.15", "gpu": "sm_89"},
    ),
    "B200": (
        Recorded({SMI: "NVIDIA B200, 610.43.02, 10.0"}),
        {"base": "linux-cuda", "driver": "610.43.02", "gpu": "sm_100"},
    ),
    "Jetson Orin with JetPack 6": (
        Recorded({SMI: "Orin (nvgpu), 540.4.0, 8.7"}, machine=("linux", "aarch64")),
        {"base": "linux-arm-cpu"},
    ),
    "Jetson Thor": (
        Recorded({SMI: "NVIDIA Thor, 580.00, 11.0"}, machine=("linux", "aarch64")),
        {"base": "linux-arm-cuda", "driver": "580.00", "gpu": "sm_110"},
    ),
    "Strix Halo": (Recorded(files=kfd(0, 110501)), {"base": "linux-rocm", "gpu": "gfx1151"}),
    "a sibling card": (
        Recorded(files=kfd(100301), variables={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}),
        {"base": "linux-rocm", "gpu": "gfx1030"},
    ),
    "ROCm's own tool": (
        Recorded({"rocm_agent_enumerator": "gfx000\ngfx906"}),
        {"base": "linux-rocm", "gpu": "gfx906"},
    ),
    "Arc": (Recorded(files=pci("03:00.0", "0x8086", "0x030000", "0x56a0")), {"base": "linux-xpu"}),
    "UHD 630": (Recorded(files=pci("00:02.0", "0x8086", "0x030000", "0x3e92")), {"base": "linux-cpu"}),
    "Intel network card": (
        Recorded(files=pci("00:1f.6", "0x8086", "0x020000", "0x56a0")),
        {"base": "linux-cpu"},
    ),
    "Arc on Windows": (
        Recorded({ADAPTERS: r"PCI\VEN_8086&DEV_E20B&SUBSYS_11008086&REV_00\6"}, machine=("win32", "AMD64")),
        {"base": "win-xpu"},
    ),
    "M3": (mac("arm64", "26.1", "1", "0"), {"base": "m1"}),
    "M1 under Rosetta": (mac("x86_64", "14.6.1", "1", "1"), {"base": "m1", "macos": "14.6"}),
    "Intel Mac": (mac("x86_64", "13", "", ""), {"base": "mac-intel", "macos": "13.0"}),
}


@pytest.mark.parametrize(("system", "settings"), MACHINES.values(), ids=MACHINES)
def test_a_machine_is_described_by_the_settings_that_fit_it(system, settings):
    found = probe(system)

    assert needs.settings_for(found) == settings
    assert found.unknown == ()


def test_rosetta_is_noticed():
    assert probe(MACHINES["M1 under Rosetta"][0]).rosetta
    assert not probe(MACHINES["M3"][0]).rosetta


NO_COLUMN = ProbeError('nvidia-smi failed: Field "compute_cap" is not a valid field to query.')
MISMATCH = ProbeError("nvidia-smi failed: Failed to initialize NVML: Driver/library version mismatch")
LOADED = {"/sys/module/nvidia/version": "550.54.14", "/proc/driver/nvidia/gpus/0000:01:00.0/information": ""}
PARTLY_KNOWN = {
    "driver 470": (
        Recorded({SMI: NO_COLUMN, OLD_SMI: "Tesla K80, 470.256.02"}),
        ("470.256.02", (Gpu("cuda", "Tesla K80"),), "compute capability of Tesla K80"),
    ),
    "N/A": (
        Recorded({SMI: "Orin (nvgpu), [N/A], 8.7"}),
        (None, (Gpu("cuda", "Orin (nvgpu)", "sm_87"),), "driver"),
    ),
    "broken tool": (
        Recorded({SMI: MISMATCH}, LOADED),
        ("550.54.14", (Gpu("cuda", "NVIDIA GPU"),), "mismatch"),
    ),
    "a GPU that fell off the bus": (
        Recorded({SMI: ProbeError("Unable to determine the device handle for GPU 0000:0B:00.0")}, LOADED),
        ("550.54.14", (Gpu("cuda", "NVIDIA GPU"),), "device handle"),
    ),
    "no tool": (
        Recorded(files=LOADED | {"/dev/nvidiactl/": ""}),
        ("550.54.14", (Gpu("cuda", "NVIDIA GPU"),), "cannot be run"),
    ),
    "a container without --gpus": (Recorded(files=LOADED), (None, (), "needs --gpus")),
    "nonsense": (Recorded({SMI: "Segmentation fault"}), (None, (), "printed 'Segmentation fault'")),
    "AMD nonsense": (Recorded({"rocm_agent_enumerator": "Traceback"}), (None, (), "AMD GPU is unknown")),
    "musl": (Recorded(c_library=""), (None, (), "glibc is unknown")),
    "macOS": (mac("x86_64", "dyld: missing", "", ""), (None, (), "macOS version is unknown")),
}


@pytest.mark.parametrize(("system", "expected"), PARTLY_KNOWN.values(), ids=PARTLY_KNOWN)
def test_what_a_probe_cannot_tell_is_unknown_and_reported(system, expected):
    found, (driver, gpus, report) = probe(system), expected

    assert (found.driver, found.gpus) == (driver, gpus)
    (sentence,) = found.unknown
    assert report in sentence


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        (Recorded({"sbatch": ""}), True),
        (Recorded({"sbatch": ""}, variables={"SLURM_JOB_ID": "7"}), False),
        (Recorded({"sbatch": "", SMI: "Tesla T4, 580.1, 7.5"}), False),
        (Recorded(), False),
    ],
)
def test_a_login_node_has_a_scheduler_but_no_job_and_no_gpu(system, expected):
    assert probe(system).login_node == expected


def test_a_program_that_hangs_is_given_up_on(monkeypatch):
    monkeypatch.setattr(host, "PROBE_SECONDS", 0.2)

    with pytest.raises(ProbeError, match="gave no answer"):
        System().run(sys.executable, "-c", "import time; time.sleep(600)")


@pytest.mark.parametrize(
    ("answer", "expected"), [("13", 13), ("0", None), ("garbage", None), (ProbeError("crashed"), None)]
)
def test_the_cuda_version_of_the_library_that_loads(answer, expected):
    ask = f"{sys.executable} -I -S -c {host._ASK_LIBCUDA}"
    found = probe(Recorded({SMI: "NVIDIA A100, 535.183.01, 8.0", ask: answer}))
    assert (found.driver, found.driver_cuda, found.unknown) == ("535.183.01", expected, ())
