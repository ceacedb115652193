"""The paths that only a GPU takes, on the pretend ones of planted/pretend.py."""

# An Intel Mac, or the Python here would rightly be taken to run under Rosetta.
MAC = {"platform": "osx-64", "macos": "15.5", "gpus": [("mps", "Apple M2", None)]}


TORCH_ONLY = ("--skip-import", "*")


def by_name(report):
    return {check["name"]: check for check in report["checks"]}


def test_mps_names_its_fallback_and_has_no_distributed_backend(envkit, planted, on):
    on(**MAC)
    python = planted("pretend.mps", "pretend.mps_lacks_gelu")
    report = envkit("verify", "--python", python, *TORCH_ONLY, "--full", "--json").json
    checks = by_name(report)
    assert (report["device"], report["outcome"]) == ("mps", "proved")
    assert checks["cnn.placement"]["detail"] == "19 of 19 tensors are on mps"
    assert checks["autocast.float16"]["status"] == "passed"
    assert "aten::gelu.out ran on the CPU" in checks["mps.fallback"]["detail"]
    assert (checks["ddp"]["status"], checks["ddp"]["detail"]) == ("skipped", "MPS has no distributed backend")
    assert [(finding["id"], finding["severity"]) for finding in report["findings"]] == [
        ("mps-fallback", "warning")
    ]


def test_no_fallback_makes_that_a_failure(envkit, planted, on):
    on(**MAC)
    python = planted("pretend.mps", "pretend.mps_lacks_gelu")
    result = envkit(
        "verify",
        "--python",
        python,
        *TORCH_ONLY,
        "--no-fallback",
        env={"PYTORCH_ENABLE_MPS_FALLBACK": "1"},
        code=1,
    )
    assert "error: MPS has no aten::gelu.out" in result.out
    assert "aten::gelu.out would have to run on the CPU" in result.out


def test_full_checks_each_gpu_on_its_own(envkit, planted, on):
    on(driver="580.95.05", gpus=[("cuda", "Pretend A10", "sm_86")] * 2)
    python = planted("pretend.two_cuda_cards", "second_gpu_drops_biases")
    checks = by_name(envkit("verify", "--python", python, *TORCH_ONLY, "--full", "--json", code=1).json)
    assert {name for name, check in checks.items() if check["status"] == "failed"} == {
        f"cuda:1.{model}.{part}" for model in ("cnn", "transformer") for part in ("forward", "gradients")
    }
    assert checks["cuda:1.cnn.placement"]["detail"] == "19 of 19 tensors are on cuda:1"
    assert checks["ddp"]["detail"] == "this build of torch has no nccl"


def test_an_absent_device_is_not_proved(envkit, planted):
    result = envkit("verify", "--python", planted(), *TORCH_ONLY, "--device", "cuda", code=4)
    assert "Not proved: this machine has no cuda device. On the CPU," in result.out
    assert "skip  device " in result.out
    assert "Proved" not in result.out
