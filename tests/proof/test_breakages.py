"""Real broken installs, recorded once from real packages by recorded/tape.py and replayed."""

import pytest


@pytest.mark.parametrize("command", ["verify", "doctor"])
def test_cpu_torch_beside_pypi_torchvision(envkit, replayed, command):
    python = replayed("torch-2.13.0-cpu-with-pypi-torchvision")
    out = envkit(command, "--python", python, code=1).out
    assert "error: mismatch between torch and torchvision" in out
    assert "torchvision 0.28.0 is a cu130 build, but torch 2.13.0 is a cpu build" in out
    assert "operator torchvision::nms does not exist" in out
    reinstall = f"{python} -m pip install --force-reinstall torch==2.13.0 torchvision"
    assert f"{reinstall} --index-url https://download.pytorch.org/whl/cpu\n" in out
    assert "Failed on cpu: family, torchvision.import." in out


@pytest.mark.parametrize("command", ["verify", "doctor"])
def test_torch_2_2_with_numpy_2(envkit, replayed, command):
    python = replayed("torch-2.2.2-with-numpy-2")
    out = envkit(command, "--python", python, code=1).out
    assert "error: NumPy 2.4.6 is too new" in out
    assert f"{python} -m pip install 'numpy<2'\n" in out
    assert "Failed on cpu: numpy.round-trip." in out


def test_a_cuda_build_with_no_driver_proves_only_the_cpu(envkit, replayed):
    report = envkit("verify", "--python", replayed("torch-2.16.0-cuda-with-no-driver"), "--json").json
    assert (report["outcome"], report["proved"]) == ("other-device", False)
    assert report["summary"].startswith("Proved only the CPU, not cuda")
    (finding,) = report["findings"]
    assert finding["problem"] == "torch is a cu132 build, and this machine has no GPU for it"
    assert finding["fix"].endswith("--device cuda")


def test_on_a_login_node_the_fix_asks_for_a_gpu_node(envkit, replayed, on):
    on(login_node=True)
    out = envkit("doctor", "--python", replayed("torch-2.16.0-cuda-with-no-driver")).out
    assert "This looks like a login node" in out
    assert "srun --gpus 1 envkit verify --python" in out


def test_doctor_says_where_each_build_came_from(envkit, replayed):
    python = replayed("torch-2.13.0-cpu-with-pypi-torchvision")
    described = envkit("doctor", "--python", python, "--json", code=1).json["environment"]
    assert described["Python"] == f"3.11.7 for x86_64, at {python}"
    assert described["torch"] == "2.13.0+cpu, cpu build, from a PyTorch index or a local build, by pip"
    assert described["torchvision"] == "0.28.0+cu130, cu130 build, from PyPI or a mirror of it, by pip"
