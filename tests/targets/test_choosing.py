"""The target that `create` picks on a described machine, and what it says of a GPU that it leaves unused."""

import json
from types import SimpleNamespace

import pytest
from support.cli import REPOSITORY

from envkit.errors import UnfitMachineError
from envkit.targets.host import Gpu, Host
from envkit.targets.needs import Needs
from envkit.targets.target import built_in
from envkit.workspace.target_choice import check_machine

ORIN = ["cuda", "Orin (nvgpu)", "sm_87"]


def plan(envkit, targets, *words, code=0, **host):
    manifest = f"dependencies: [python=3.12, pip: [torch]]\nenvkit: {{targets: {targets}}}\n"
    (envkit.folder / "environment.yml").write_text(manifest)
    described = {"DESCRIBED_HOST": json.dumps(host), "PYTHONPATH": str(REPOSITORY / "tests/proof/hosts")}
    return envkit("create", "--dry-run", *words, env=described, code=code).text


@pytest.mark.parametrize(
    ("targets", "host", "expected"),
    [
        (
            "[linux-cpu, linux-cuda]",
            {"driver": "570.86.15", "gpus": [["cuda", "RTX 5880", "sm_89"]]},
            ["linux-cpu", "needs NVIDIA driver 580", '{base: linux-cuda, driver: "570.86.15", gpu: sm_89}'],
        ),
        (
            "[linux-cpu, linux-rocm]",
            {"gpus": [["rocm", "AMD gfx1036", "gfx1036"]]},
            ["linux-cpu", "integrated"],
        ),
        (
            "[m1]",
            {"gpus": [["rocm", "AMD gfx90c", "gfx90c"]]},
            ["linux-cpu", "no build of torch has kernels"],
        ),
        ("[m1]", {"platform": "linux-aarch64", "gpus": [ORIN]}, ["linux-arm-cpu", "Jetson"]),
        ("{t: {base: linux-rocm, gpu: gfx942}}", {"gpus": [["rocm", "MI300X", "gfx942"]]}, ["rocm10.0"]),
    ],
)
def test_the_choice_and_its_reason(envkit, targets, host, expected):
    said = plan(envkit, targets, **host)
    assert [text for text in expected if text not in said] == [], said


def test_a_gpu_that_is_newer_than_its_driver_is_refused(envkit):
    said = plan(envkit, '{t: {base: linux-cuda, gpu: sm_120, driver: "535"}}', "--target", "t", code=1)
    assert "no real machine: that GPU needs driver 570" in said


@pytest.mark.parametrize(
    ("target", "needs", "variant", "host", "expected"),
    [
        ("m1-nightly", Needs(macos="15.0"), "cpu", Host("osx-arm64", "14.6"), '{base: m1, macos: "14.6"}'),
        (
            "linux-arm-cuda",
            Needs(driver="580"),
            "cu132",
            Host("linux-aarch64", gpus=(Gpu(*ORIN),)),
            "arm-cpu}",
        ),
    ],
)
def test_a_refusal_offers_a_target_that_has_a_solution(target, needs, variant, host, expected):
    torch = SimpleNamespace(version="2.17.0", variant=variant)
    with pytest.raises(UnfitMachineError) as refusal:
        check_machine(SimpleNamespace(target=built_in(target), needs=needs, torch=torch), host, with_gpu=True)
    assert refusal.value.hint.endswith(expected)
