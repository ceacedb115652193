"""Each fault planted in a real torch is caught, under the name of the part that has it and no other."""

import pytest


def failures(report):
    return {check["name"]: check for check in report["checks"] if check["status"] == "failed"}


def verify(envkit, python, *words, code=1, **options):
    # These faults are torch's, and the other packages are slow to load.
    words = (*words, "--skip-import", "*")
    return envkit("verify", "--python", python, "--json", *words, code=code, **options).json


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("convolution_gradient_off_by_1_percent", {"cnn.gradients": "conv"}),
        ("embedding_gradient_off_by_1_percent", {"transformer.gradients": "words.weight"}),
        ("every_gradient_off_by_1_percent", {"cnn.autograd": "finite", "transformer.autograd": "finite"}),
        (
            "linear_drops_its_bias",
            {
                "cnn.forward": "logits",
                "cnn.gradients": "step",
                "transformer.forward": "logits",
                "transformer.gradients": "step",
            },
        ),
        ("attention_is_scaled_wrongly", {"transformer.forward": "logits", "transformer.gradients": "layer"}),
        (
            "adam_skips_non_contiguous_tensors",
            {
                "cnn.optimizer": "Adam: head.weight (non-contiguous)",
                "transformer.optimizer": "AdamW: head.weight (non-contiguous)",
            },
        ),
        ("sgd_forgets_its_momentum", {"sgd": "momentum"}),
        ("nan_after_ten_steps", {"cnn.forward": "step 25", "cnn.loss": "to nan"}),
        ("nms_keeps_every_box", {"torchvision.nms": "boxes"}),
    ],
)
def test_a_silently_wrong_result_is_named(envkit, planted, fault, named):
    report = verify(envkit, planted(fault))
    failed = failures(report)
    assert failed.keys() == named.keys()
    for name, words in named.items():
        assert words in failed[name]["detail"]
        assert failed[name]["figure"] is None or failed[name]["figure"] > failed[name]["tolerance"]
    assert [finding["id"] for finding in report["findings"]] == ["wrong-results"]
    assert not report["proved"]


def test_a_wrong_matrix_product_fails_the_kernel_check(envkit, planted):
    assert "device.kernel" in failures(verify(envkit, planted("matrix_product_is_wrong")))


@pytest.mark.parametrize(
    ("fault", "check", "cause"),
    [
        ("layer_norm_is_missing", "transformer", "Could not run 'aten::native_layer_norm'"),
        ("convolution_segfaults", "cnn", "crashed with SIGSEGV"),
        ("pooling_exits_with_0", "cnn", "exited before it had finished"),
    ],
)
def test_an_error_or_crash_fails_one_check_and_the_rest_still_run(envkit, planted, fault, check, cause):
    report = verify(envkit, planted(fault))
    assert list(failures(report)) == [check]
    assert cause in failures(report)[check]["detail"]
    assert cause in report["findings"][0]["cause"]
    assert report["checks"][-1]["name"] == "sgd"
    assert report["checks"][-1]["status"] == "passed"


def test_a_hang_is_named_with_its_place_but_a_slow_import_is_no_hang(envkit, planted):
    report = verify(envkit, planted("slow_imports", "embedding_hangs", fresh=True), "--timeout", 6)
    assert list(failures(report)) == ["transformer"]
    assert "hung: no progress in 6 s, in stuck_kernel at faults.py" in report["checks"][-2]["detail"]
    assert report["checks"][-1]["status"] == "skipped"
    assert report["checks"][-1]["detail"] == "not run: transformer hung"


def test_a_device_that_is_silently_the_cpu(envkit, planted):
    report = verify(envkit, planted("mps_is_silently_the_cpu"), "--device", "mps")
    assert failures(report)["device.kernel"]["detail"] == "a tensor made on mps is on cpu"
    assert [finding["id"] for finding in report["findings"]] == ["misplaced"]


def test_a_model_that_silently_stays_on_the_cpu(envkit, planted):
    report = verify(envkit, planted("pretend.mps", "modules_stay_on_the_cpu"), "--device", "mps")
    assert list(failures(report)) == ["cnn.placement", "transformer.placement"]
    assert failures(report)["cnn.placement"]["detail"] == "1 of 19 tensors are on mps"


def test_full_catches_what_the_quick_checks_cannot(envkit, planted):
    named = {
        "large_batches_lose_their_bias": {"operator.linear-large-batch"},
        "random_fills_skip_non_contiguous_tensors": {"operator.normal-strided"},
        "autocast_does_nothing": {"autocast.bfloat16"},
        "workers_repeat_a_sample": {"dataloader"},
        "checkpoints_lose_the_optimizer": {"checkpoint"},
        "compiled_code_is_wrong": {"compile"},
        "trainer_steps_too_far": {"trainer.metrics"},
        "all_reduce_does_nothing": {"ddp.all-reduce"},
        "ddp_does_not_average": {"ddp.gradients", "ddp.weights"},
    }
    report = verify(envkit, planted(*named), "--full", env={"CXX": "true"})
    assert failures(report).keys() == set().union(*named.values())
