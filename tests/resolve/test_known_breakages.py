"""The one file of known breakages, and the explainer that uses it."""

import pytest

from envkit import breakages
from envkit.backends.uv.process import OLD_SETUPTOOLS
from envkit.proof.loading.model import Owner
from envkit.proof.loading.tracebacks import explain_output


@pytest.mark.parametrize(
    ("error", "requirement"),
    [
        ("ValueError: numpy.dtype size changed", "numpy<2"),
        ("ImportError: cannot import name 'Inf' from 'numpy'", "numpy<2"),
        ("AttributeError: module 'numpy' has no attribute 'float'.", "numpy<1.24"),
        ("ModuleNotFoundError: No module named 'pkg_resources'", OLD_SETUPTOOLS),
        ("ImportError: cannot import name 'packaging' from 'pkg_resources'", "setuptools<70"),
        ("ModuleNotFoundError: No module named 'torch._six'", "torch<2"),
        (
            "ModuleNotFoundError: No module named 'torchvision.transforms.functional_tensor'",
            "torchvision<0.17",
        ),
        ("ImportError: cannot import name 'cached_download' from 'huggingface_hub'", "huggingface-hub<0.26"),
        ("TypeError: Descriptors cannot not be created directly.", "protobuf<3.21"),
        ("ValueError: a bug", None),
    ],
)
def test_a_commands_traceback_gets_the_known_cure(error, requirement):
    output = f'Traceback (most recent call last):\n  File "/env/site-packages/old/a.py", line 1\n{error}\nBye'
    failure = explain_output("check", output, 1, {"old": Owner("old-lib", "1", [])})
    assert (failure.error, failure.requirement) == (error, requirement)
    assert failure.at_fault == (requirement or "old-lib").partition("<")[0]


@pytest.mark.parametrize(("output", "error"), [("", "exit 3"), ("one\ntwo\n", "two")])
def test_a_command_without_a_traceback_is_known_by_its_last_line(output, error):
    assert explain_output("check", output, 3, {}).error == error


@pytest.mark.parametrize(
    ("torch", "system", "is_affected"),
    [("2.2.2+cpu", "linux", True), ("2.3.0.dev20240101", "osx", False), ("2.4.0", "win", True)],
)
def test_the_torch_that_numpy_2_breaks_depends_on_the_system(torch, system, is_affected):
    assert breakages.named("numpy-2-abi").affects_torch(torch, system) == is_affected


def test_removed_names():
    assert [breakages.was_in_standard_library(name) for name in ("distutils.core", "json")] == [True, False]
    assert [breakages.was_in_numpy(name) for name in ("NaN", "nan")] == [True, False]
