"""A healthy torch never fails."""

import shutil


def test_full_passes_on_20_seeds_with_room_to_spare(envkit, planted):
    python = planted("workers_are_spawned", "compiler_needs_setuptools", fresh=True)
    # As inside a cluster job, whose launcher's variables must not draw Trainer into a group.
    launched = {"WORLD_SIZE": "2", "RANK": "1", "LOCAL_RANK": "1", "MASTER_ADDR": "127.0.0.1"}
    # torch.compile would otherwise build and load a probe for each of the CPU's vector instruction sets.
    env = launched | {"TORCHINDUCTOR_VEC_ISA_OK": "0"}
    report = envkit("verify", "--python", python, "--full", "--seeds", 20, "--json", env=env).json
    checks = {check["name"]: check for check in report["checks"]}
    skipped = {name for name, check in checks.items() if check["status"] == "skipped"}
    no_compiler = set() if shutil.which("g++") else {"compile"}
    assert skipped == {"lock", "autocast.float16", "torchaudio", "other-devices"} | no_compiler
    assert checks.keys() >= {
        *("family", "device.kernel", "numpy.round-trip", "numpy.blas", "torchvision.nms", "sgd", "compile"),
        *(f"{model}.{part}" for model in ("cnn", "transformer") for part in ("gradients", "optimizer")),
        *("autocast.bfloat16", "dataloader", "checkpoint", "operator.lstm", "operator.linear-large-batch"),
        *("import-order.torch-first", "import-order.torch-last", "ddp.gradients", "trainer.metrics"),
    }
    assert "gloo" in checks["ddp"]["detail"]
    tight = [check for check in checks.values() if (check["figure"] or 0) > (check["tolerance"] or 0) / 3]
    assert not tight
    assert (report["outcome"], report["findings"]) == ("proved", [])


def test_noise_and_tf32_raise_no_alarm(envkit, planted):
    python = planted("noise", "lower_precision_by_default", fresh=True)
    result = envkit("verify", "--python", python, env={"PYTHONWARNINGS": "error::UserWarning"})
    assert result.out.splitlines()[-1].startswith("Proved: torch")
    for alarm in ("FAIL", "error", "warning", "forged", "xxx"):
        assert alarm not in result.text.replace(str(python), "")
    assert list(envkit.folder.iterdir()) == []


def test_without_torchvision_its_parts_are_skipped(envkit, planted):
    result = envkit("verify", "--python", planted("torchvision_is_absent"), "--skip-import", "*")
    rows = [line.split(None, 2) for line in result.out.splitlines() if " torchvision." in line]
    assert [row[1] for row in rows] == ["torchvision.transforms", "torchvision.nms", "torchvision.roi-align"]
    assert {(row[0], row[2]) for row in rows} == {("skip", "torchvision is not installed")}
    assert "pass  cnn.loss" in result.out


def test_an_old_torch_is_proved(envkit, planted):
    words = ("--python", planted("torch_is_1_7"), "--skip-import", "*", "--json")
    checks = {check["name"]: check for check in envkit("verify", *words).json["checks"]}
    assert checks["torch.import"]["detail"] == "1.7.0"
    assert checks["transformer.gradients"]["status"] == "passed"
