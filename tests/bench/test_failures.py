import subprocess
import sys

import pytest

DIES_ON_IMPORT = """
import sys
class Finder:
    def find_spec(self, name, path, target=None):
        if name == "torch.version":
            {}
sys.meta_path.insert(0, Finder())
"""


def test_a_refused_allocation_gives_a_smaller_batch_size(bench):
    shown = bench("vision", "--image-size", 10**7, "--batch-size", 64, code=1)

    assert "out of memory at batch size 64" in shown.err
    assert "--batch-size 32" in shown.err
    assert "Traceback" not in shown.err


@pytest.mark.parametrize(
    ("ending", "batch_size", "expected"),
    [
        ("import os; os.kill(os.getpid(), 9)", 10, "--batch-size 5"),
        ("raise RuntimeError('CUDA out of memory. Tried to allocate 2.00 GiB')", 6, "--batch-size 3"),
        ("raise RuntimeError('MPS backend out of memory (MPS allocated: 9 GB)')", 1, "smaller --image-size"),
        ("raise OSError('libgomp.so.1: cannot open shared object file')", 4, "libgomp.so.1"),
        ("import os; os._exit(0)", 4, "Python ended early"),
    ],
)
def test_a_job_that_dies_is_explained_and_saves_nothing(
    bench, envkit, python_after, ending, batch_size, expected
):
    python = python_after(DIES_ON_IMPORT.format(ending), fresh=True)

    assert expected in bench("vision", "--batch-size", batch_size, python=python, code=1).err
    assert not list(envkit.folder.iterdir())


def test_missing_packages_give_the_lines_to_add(bench, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    shown = bench("bert", "--wandb", python=tmp_path / "bare", code=1)

    assert "environment.yml" in shown.err
    assert shown.err.endswith("    - torch\n    - transformers\n    - wandb\n")


def test_an_unknown_model_gets_the_nearest_names(bench):
    assert "resnet50" in bench("vision", "--model-name", "resnet5", code=2).err


@pytest.mark.parametrize(
    ("workload", "words", "expected"),
    [
        ("vision", ("--batch-size", 0), "--batch-size"),
        ("vision", ("--learning-rate", "nan"), "finite"),
        ("vision", ("--device", "gpu"), "cuda:1"),
        ("vision", ("--dataset", "./photos"), "there is no './photos'"),
        ("vision", ("--dataset", "notes.txt"), "is a file"),
        ("vision", ("--dataset", "."), "no class folders"),
        ("vision", ("--output", "notes.txt/runs"), "cannot save runs"),
        ("bert", ("--dataset", "reviews.csv"), "there is no 'reviews.csv'"),
        ("bert", ("--dataset", "pets"), "bench vision"),
        ("bert", ("--model-name", "."), "config.json"),
        ("bert", ("--model-name", "./my-model"), "there is no './my-model'"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(bench, envkit, workload, words, expected):
    envkit.write("", "notes.txt")
    shown = bench(workload, *words, code=2)

    assert expected in shown.err
    assert "Preparing" not in shown.err
