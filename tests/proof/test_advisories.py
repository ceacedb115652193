import pytest

from envkit.proof.report import Check, Report
from envkit.targets import facts
from envkit.targets.advisories import advisories_for
from envkit.targets.target import built_in


def test_verify_warns_of_bert_on_torch_1_12(envkit, sketch, on):
    on(platform="osx-arm64", macos="13.6", gpus=[("mps", "Apple M1", None)])
    sketch.add("torch", "1.12.1")
    out = envkit("verify", "--python", sketch.python, code=1).out
    assert "advisory: torch 1.12.1 on mps: BERT trains to wrong metrics" in out
    assert "Use a later release (1.13 fixes this one) or a nightly" in out
    assert "macOS 14.4" not in out


@pytest.mark.parametrize(
    ("version", "target", "words", "applies"),
    [
        ("1.12.0", "m1", "BERT", True),
        ("1.13.0", "m1", "BERT", False),
        ("1.12.1", "mac-intel", "BERT", False),
        ("2.4.0.dev20240520", "m1-nightly", "Adam", True),
        ("2.4.0", "m1", "Adam", False),
        ("2.4.0+cu121", "win-cuda", "fbgemm", True),
        ("2.4.1+cu121", "win-cuda", "fbgemm", False),
        ("2.4.0+cu121", "linux-cuda", "fbgemm", False),
        ("2.13.0", "m1", "macOS 26", True),
        ("2.9.1", "m1", "before macOS 15", False),
    ],
)
def test_the_bounds(version, target, words, applies):
    assert any(words in str(each) for each in advisories_for(version, built_in(target))) == applies


@pytest.mark.parametrize(("version", "is_bare"), [("1.12.1", False), ("1.13.1", False), ("2.16.0", True)])
def test_a_torch_that_is_known_to_give_wrong_numbers_is_never_just_proved(version, is_bare):
    faults = [each.problem for each in advisories_for(version, built_in("m1")) if each.gives_wrong_numbers]
    checks = (Check("cnn", "passed"),)
    report = Report("python", "mps", "mps", checks, "now", 1, target_device="mps", known_faults=tuple(faults))
    assert ("Proved" in report.summary, "wrong numbers" in report.summary) == (is_bare, not is_bare)


def test_every_row_is_complete():
    required = {"torch", "problem", "remedy", "link"}
    for row in facts.data("advisories"):
        assert required <= row.keys() <= required | {"accelerator", "system", "macos", "wrong-numbers"}
        assert {*row["torch"], *row.get("macos", {})} <= {"since", "fixed"}
