"""Names from the answers that each system's tools give."""

import pytest

from envkit.bench.hardware import apple_gpu_name, cpu_name
from envkit.targets.host import Host, ProbeError, System

IOREG = """\
+-o AGXAcceleratorG13X  <class AGXAcceleratorG13X, id 0x1000004a1, registered, matched, active, busy 0>
    {
      "model" = "Apple M1 Pro"
      "gpu-core-count" = 16
      "IOClass" = "AGXAcceleratorG13X"
    }
"""
REGISTRY = """\
HKEY_LOCAL_MACHINE\\HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0
    ProcessorNameString    REG_SZ    AMD Ryzen 7 5800X 8-Core Processor    \n"""


class Answering(System):
    def __init__(self, **answers):
        self.answers = answers

    def run(self, *command):
        for program, answer in self.answers.items():
            if any(word.endswith(program) for word in command):
                return answer
        raise ProbeError("no such program")

    def read(self, path):
        return self.answers.get("cpuinfo", "")


@pytest.mark.parametrize(
    ("answers", "expected"), [({"ioreg": IOREG}, "M1 Pro, 16 GPU cores"), ({}, "M1 Pro GPU")]
)
def test_an_apple_gpu_is_named_with_its_cores(answers, expected):
    assert apple_gpu_name(Host("osx-arm64"), Answering(sysctl="Apple M1 Pro", **answers)) == expected


@pytest.mark.parametrize(
    ("platform", "answers", "expected"),
    [
        ("linux-64", {"cpuinfo": "model\t: 85\nmodel name\t: Intel(R) Xeon(R)  6248"}, "Intel Xeon 6248"),
        ("linux-aarch64", {"lscpu": "Vendor ID:  ARM\nModel name:   Neoverse-V2\n"}, "Neoverse-V2"),
        ("linux-aarch64", {}, "linux-aarch64 CPU"),
        ("win-64", {"reg": REGISTRY}, "AMD Ryzen 7 5800X 8-Core Processor"),
    ],
)
def test_the_cpu_is_named(platform, answers, expected):
    assert cpu_name(Host(platform), Answering(**answers)) == expected
