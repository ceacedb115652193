"""A build, a driver and a GPU that do not go together. The machines are described, and torch is a sketch."""

import pytest
import yaml
from support.cli import REPOSITORY

INDEX = "--index-url https://download.pytorch.org/whl"
APPLE = {"platform": "osx-arm64", "gpus": [("mps", "Apple M1", None)]}


def available(card, kernels, error):
    """is_available() is true, and the first kernel raises."""
    return (
        "torch.cuda.is_available.return_value = True\n"
        "from types import SimpleNamespace\n"
        f"torch.cuda.get_device_properties.return_value = SimpleNamespace(name='GPU', {card})\n"
        f"torch.cuda.get_arch_list.return_value = {kernels.split()}\n"
        f"torch.tensor.side_effect = RuntimeError({error!r})\n"
    )


def first_finding(envkit, sketch, **options):
    return envkit("doctor", "--python", sketch.python, "--json", code=1, **options).json["findings"][0]


NO_IMAGE = "CUDA error: no kernel image is available for execution on the device"


@pytest.mark.parametrize(
    ("gpu", "installed", "answers", "fitting"),
    [
        (
            ("cuda", "GeForce GTX 1080 Ti", "sm_61"),
            "2.8.0+cu128",
            available("major=6, minor=1", "sm_70 sm_80 sm_90 sm_120 compute_120", NO_IMAGE),
            f"'torch==2.8.*' {INDEX}/cu126",
        ),
        (
            ("cuda", "GeForce RTX 5090", "sm_120"),
            "2.6.0+cu124",
            available("major=12, minor=0", "sm_50 sm_80 sm_90", NO_IMAGE),
            f"'torch==2.16.*' {INDEX}/cu132",
        ),
    ],
)
def test_a_card_without_kernels(envkit, sketch, on, gpu, installed, answers, fitting):
    on(driver="580.95.05", gpus=[gpu])
    sketch.add_hollow_torch(installed, answers)
    finding = first_finding(envkit, sketch)
    assert finding["problem"] == f"this torch has no kernels for the {gpu[1]}"
    assert f"no kernels for {gpu[2]}" in finding["cause"]
    assert finding["fix"].endswith(fitting)


def test_rocm_without_kernels_offers_the_override(envkit, sketch, on):
    on(gpus=[("rocm", "AMD gfx1151", "gfx1151")])
    answers = available("gcnArchName='gfx1151'", "gfx90a gfx1100", "HIP error: invalid device function")
    sketch.add_hollow_torch("2.8.0+rocm6.4", answers, hip="6.4.43482")
    finding = first_finding(envkit, sketch)
    assert finding["id"] == "no-kernels"
    assert f"{INDEX}/rocm10.0" in finding["fix"]
    assert finding["fix"].endswith("export HSA_OVERRIDE_GFX_VERSION=11.0.0")


def test_a_driver_too_old_for_the_build(envkit, sketch, on):
    on(driver="535.183.01", glibc="2.17", gpus=[("cuda", "Tesla V100", "sm_70")])
    sketch.add_hollow_torch("2.14.1+cu130!")
    diagnosis = envkit("doctor", "--python", sketch.python, "--json", code=1).json
    finding = diagnosis["findings"][0]
    assert "needs NVIDIA driver 580 or later, not 535.183.01" in finding["cause"]
    assert finding["fix"].endswith(f"'torch==2.6.*' {INDEX}/cu124")
    build = next(check for check in diagnosis["report"]["checks"] if check["name"] == "device.build")
    assert (build["status"], build["figure"]) == ("failed", 2)

    # The target that it prints goes into a manifest as it is.
    declared = yaml.safe_load(diagnosis["target"])["envkit"]["targets"]["this-machine"]
    assert declared == {"base": "linux-cuda", "glibc": "2.17", "driver": "535.183.01", "gpu": "sm_70"}
    envkit.write(f"dependencies: [python=3.11, pip: [torch]]\n{diagnosis['target']}\n")
    assert "this-machine" in envkit("targets").out


def test_a_cpu_build_on_a_windows_gpu(envkit, sketch, on):
    on(platform="win-64", driver="581.29", gpus=[("cuda", "GeForce RTX 4070", "sm_89")])
    sketch.add_hollow_torch("2.13.0+cpu!")
    finding = first_finding(envkit, sketch)
    assert finding["problem"] == "torch is a cpu build, which cannot use the GeForce RTX 4070"
    assert "PyPI's Windows wheels are CPU only" in finding["cause"]
    assert finding["fix"].endswith(f'"torch==2.13.*" {INDEX}/cu130')


def test_conda_chose_the_cpu_on_a_login_node(envkit, sketch, on):
    on(login_node=True)
    sketch.add("torch", "2.5.1", conda="2.5.1-cpu_mkl_py312_1")
    diagnosis = envkit("doctor", "--python", sketch.prefix, "--json", code=1).json
    assert "envkit create --target linux-cuda" in diagnosis["findings"][-1]["fix"]
    assert (
        diagnosis["environment"]["torch"] == "2.5.1, cpu build, from conda channel pytorch (cpu_mkl_py312_1)"
    )


def test_a_probe_that_crashes(envkit, sketch, on):
    on(gpus=[("xpu", "Intel GPU 56a0", "xe")])
    sketch.add_hollow_torch(
        "2.8.0+xpu", "import ctypes\ntorch.xpu.is_available = lambda: ctypes.string_at(0)"
    )
    finding = first_finding(envkit, sketch)
    assert finding["problem"] == "merely asking for xpu brings Python down"
    assert "SIGSEGV" in finding["cause"]


@pytest.mark.parametrize(
    ("machine", "version", "macos", "expected"),
    [
        ("x86_64", "2.2.2", "15.5", "this is an Intel Python on Apple silicon"),
        ("arm64", "2.15.0", "14.6", "MPS in this torch needs macOS 15.0 or later, and this is macOS 14.6"),
    ],
)
def test_no_mps_on_apple_silicon(envkit, sketch, on, machine, version, macos, expected):
    on(**APPLE, macos=macos)
    sketch.write("machine.pth", f"import platform; platform.machine = lambda: {machine!r}\n")
    sketch.add_hollow_torch(version)
    finding = first_finding(envkit, sketch)
    assert expected in finding["problem"] + finding["cause"]


def test_a_gpu_hidden_by_a_variable_is_a_failure_not_an_absence(envkit, sketch, on):
    on(driver="580.95.05", gpus=[("cuda", "A100", "sm_80")])
    sketch.add_hollow_torch("2.16.0+cu132!")
    result = envkit("verify", "--python", sketch.python, env={"CUDA_VISIBLE_DEVICES": ""}, code=1)
    assert "the machine has a GPU, but torch cannot use cuda" in result.out
    assert "    unset CUDA_VISIBLE_DEVICES\n" in result.out
    assert "the cu132 build covers sm_80 and driver 580.95.05" in result.out


def test_advice_for_an_old_glibc_is_what_lock_chooses(envkit, sketch, on):
    on(driver="535.183.01", glibc="2.17", gpus=[("cuda", "A100", "sm_80")])
    sketch.add_hollow_torch("2.14.1+cpu")
    diagnosis = envkit("doctor", "--python", sketch.python, "--json", code=1).json
    fix = diagnosis["findings"][0]["fix"]
    assert fix.startswith("# torch 2.6.0 for cu124 ")
    assert fix.endswith(f"'torch==2.6.*' {INDEX}/cu124")
    envkit.write(f"dependencies: [python=3.11, pip: [torch]]\n{diagnosis['target']}\n")
    planned = envkit("create", "--dry-run", "--target", "this-machine").out
    assert "2.6.0" in planned
    assert "cu124" in planned


@pytest.mark.parametrize(("driver_cuda", "fits"), [(12, False), (13, True)])
def test_verify_and_create_agree_on_forward_compatibility(envkit, sketch, on, driver_cuda, fits):
    on(driver="535.183.01", driver_cuda=driver_cuda, gpus=[("cuda", "A100", "sm_80")])
    sketch.add_hollow_torch("2.14.1+cu130!")
    checks = envkit("verify", "--python", sketch.python, "--json", code=1).json["checks"]
    build = next(check for check in checks if check["name"] == "device.build")
    assert build["status"] == ("passed" if fits else "failed")

    # With nothing in the cache, a create that accepts the machine fails at its first download.
    envkit.write((REPOSITORY / "environment.yml").read_text())
    lock = "lockfiles/linux-cuda.conda-lock.yml"
    envkit.write((REPOSITORY / lock).read_text(), lock)
    empty_cache = {"ENVKIT_CACHE_DIR": str(envkit.folder / "cache")}
    created = envkit(
        "create", "--locked", "--offline", "--target", "linux-cuda", env=empty_cache, code=1 if fits else 3
    )
    assert ("cache" if fits else "needs NVIDIA driver 580 or later") in created.err


def test_ptx_covers_a_later_card(envkit, sketch, on):
    on(driver="580.95.05", gpus=[("cuda", "GeForce RTX 5090", "sm_120")])
    sketch.add_hollow_torch("2.6.0+cu124", available("major=12, minor=0", "sm_90a compute_90", "other"))
    assert "the cu124 build covers sm_120" in envkit("verify", "--python", sketch.python, code=1).out
