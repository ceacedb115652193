"""`revive` judges by the scripts that people run."""

import pytest
from support.small_project import SmallProject
from support.sources import project_with_code, save
from support.wheels import Wheel

from envkit.project_code.modules import packages_for
from envkit.revive.reading.entry_scripts import entry_scripts
from envkit.revive.reading.instructions import instructions_in

PARSES = "\nimport argparse\nargparse.ArgumentParser().parse_args()\n"
GUARD = "\nif __name__ == '__main__':\n    pass\n"
MODEL = "class Net(nn.Module): pass"


@pytest.fixture
def envkit(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as envkit:
        envkit.environ["ENVKIT_TARGET"] = "linux-cpu"
        yield envkit


def statuses(answer):
    return {each["name"]: each["status"] for each in answer["scripts"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "train.py": "",
                "train_big.py": "",
                "eval.py": "",
                "demo.py": "",
                "tf/train.py": "",
                "trainer.py": "",
            },
            {
                "train.py": "main",
                "train_big.py": "other",
                "eval.py": "other",
                "demo.py": "aside",
                "tf/train.py": "aside",
            },
        ),
        (
            {
                "README.md": "```\n$ cd lab\n$ python fit_all.py\n```\nRun `python -m lab.train`.",
                "lab/fit_all.py": "",
                "lab/train.py": "",
            },
            {"lab/train.py": "main", "lab/fit_all.py": "other"},
        ),
        (
            {"README.md": "`python go.py`", "go.py": "", "old/train.py": ""},
            {"go.py": "main", "old/train.py": "other"},
        ),
        (
            {"README.md": "`python eval.py`", "eval.py": "", "train.py": ""},
            {"train.py": "main", "eval.py": "other"},
        ),
        ({"infer.py": GUARD, "predict.py": "import cog"}, {"infer.py": "main", "predict.py": "aside"}),
        (
            {"README.md": "    from nets.vit import Net", "nets/vit.py": MODEL, "nets/cnn.py": MODEL},
            {"nets/vit.py": "main", "nets/cnn.py": "model"},
        ),
        ({"setup.cfg": "console_scripts =\n  go = lab.go:main", "lab/go.py": ""}, {"lab/go.py": "main"}),
    ],
)
def test_the_main_scripts_are_told_from_the_rest(tmp_path, files, expected):
    save(files, tmp_path)
    assert {
        each.name: each.role for each in entry_scripts(tmp_path, instructions_in(tmp_path), {})
    } == expected


def test_the_authors_install_lines_and_versions_are_read(tmp_path):
    readme = (
        "\ufeffNeeds Python 3.6+.\r\n```sh\r\nconda create -n lab python=3.8\r\n"
        "conda install pytorch==1.7.1 torchvision -c pytorch\r\n"
        "pip install 'timm==0.3.2' -r requirements.txt \\\r\n  einops\r\n"
        "pip install private -i http://127.0.0.1:9\r\n```\r\n"
    )
    (tmp_path / "README.md").write_bytes(readme.encode())
    save(
        {"Dockerfile": "FROM pytorch/pytorch:1.13.1-cuda11.6\nRUN pip3 install timm six && echo done"},
        tmp_path,
    )
    told = instructions_in(tmp_path)
    assert (told.python, told.torch) == ("3.8", "1.7")
    assert list(told.packages.values()) == ["torch==1.7.1.*", "torchvision", "timm==0.3.2", "einops", "six"]


@pytest.mark.parametrize(
    ("module", "packages"),
    [
        ("bert_score", ["bert-score"]),
        ("mcp.server", ["mcp"]),
        ("usb", ["pyusb"]),
        ("utils", []),
        ("models", []),
    ],
)
def test_the_generated_table_has_popular_modules_and_no_ambiguous_ones(module, packages):
    assert packages_for(module) == packages


def test_a_demo_gets_no_trials_and_does_not_change_the_exit_code(envkit):
    files = {
        "train.py": "import json" + PARSES,
        "eval.py": "open('data/test.csv')",
        "demo.py": "import gradio" + GUARD,
        "old.py": "print 'two'",
    }
    save({"requirements.txt": "six", **files}, envkit.folder)
    envkit.pypi.add(Wheel("six"))
    answer = envkit("revive", "--json").json
    assert (answer["outcome"], answer["trials"], answer["unchecked"]) == ("revived", 1, ["old.py"])
    assert statuses(answer) == {"train.py": "runs", "eval.py": "starts", "demo.py": "fails"}


def test_a_script_that_dies_in_its_own_code_is_cured_and_writes_only_in_the_copy(envkit):
    for version, code in (("1.0", "class Base: pass"), ("2.0", "")):
        envkit.pypi.add(Wheel("layers", version, files={"layers.py": code}))
    train = "open('log.txt', 'w')\nimport lab.net" + PARSES
    files = {"tools/train.py": train, "lab/net.py": "import layers\nclass Net(layers.Base): pass"}
    save({"requirements.txt": "layers", **files}, envkit.folder)
    answer = envkit("revive", "--json", env={"PYTHONPATH": str(envkit.folder)}).json
    assert [each["text"] for each in answer["changes"]] == ["${ENVKIT_ROOT}", "layers<2.0"]
    assert not (envkit.folder / "log.txt").exists()
    envkit("run", "python", "train.py", cwd=envkit.folder / "tools")
    # The losing release was downloaded for the first trial alone.
    assert [path.name for path in envkit.cache.glob("files/*/layers*")] == ["layers-1.0-py3-none-any.whl"]


def test_a_script_that_insists_on_a_release_gets_it(envkit):
    for version in ("1.0", "1.1", "2.0"):
        envkit.pypi.add(Wheel("nets", version, files={"nets.py": f"__version__ = {version!r}"}))
    save(
        {"requirements.txt": "nets", "train.py": 'import nets\nassert nets.__version__ == "1.0"' + PARSES},
        envkit.folder,
    )
    assert [each["text"] for each in envkit("revive", "--dry-run", "--json").json["changes"]] == ["nets==1.0"]


def test_a_script_only_starts_if_what_it_lacks_is_no_package(envkit, tmp_path):
    late = "def main():\n    ArgumentParser().parse_args()\n    import engine\nmain()"
    expected = {
        "eval_variable.py": ("import os\nos.environ['NO_SUCH_RANK']", "starts"),
        "eval_arguments.py": ("import sys\nsys.argv[3]", "starts"),
        "eval_gpu.py": ("raise AssertionError('Torch not compiled with CUDA enabled')", "starts"),
        "eval_percent.py": (
            "p = ArgumentParser()\np.add_argument('-x', help='9% of')\np.parse_args()",
            "runs",
        ),
        "eval_home.py": ("import os\nopen(os.environ.get('TORCH_HOME', '.') + '/mark', 'w')", "runs"),
        "eval_late.py": ("ArgumentParser().parse_args()\nfrom collections import Iterable", "fails"),
        "eval_type.py": ("raise TypeError('type torch.cuda.FloatTensor not available')", "starts"),
        "eval_slip.py": ("{}['rate']", "fails"),
        "eval_asks.py": ("try:\n    import lost\nexcept ImportError:\n    exit('install it')", "fails"),
        "server_train.py": (late, "fails"),
    }
    files = {name: f"from argparse import *\n{code}" for name, (code, _) in expected.items()}
    save({"requirements.txt": "six", "engine.py": "print 'two'", **files}, envkit.folder)
    envkit.pypi.add(Wheel("six"))
    answer = envkit("revive", "--dry-run", "--json", env={"TORCH_HOME": str(tmp_path)}, code=1).json
    assert statuses(answer) == {name: status for name, (_, status) in expected.items()}
    assert (answer["trials"], (tmp_path / "mark").exists()) == (1, False)


def test_a_popular_name_is_added_only_if_its_wheel_has_the_module(envkit):
    envkit.pypi.add(Wheel("gguf"))
    envkit.pypi.add(Wheel("skorch", files={"something_else.py": ""}))
    save({"train.py": "import gguf, skorch"}, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json", code=1).json
    assert [each["text"] for each in answer["changes"]] == ["gguf"]


def test_no_pin_of_the_authors_moves_for_a_package_that_was_added(envkit):
    for version in ("1.0", "2.0"):
        envkit.pypi.add(Wheel("core", version))
    envkit.pypi.add(Wheel("gguf", requires=["core>=2"]))
    save({"requirements.txt": "core==1.0", "train.py": "import core, gguf"}, envkit.folder)
    assert "core" not in str(envkit("revive", "--dry-run", "--json", code=1).json["changes"])


def test_an_empty_pyproject_gives_way_and_extras_and_the_readme_name_modules(envkit):
    for name in ("pinned", "lab_extra", "lab_told"):
        envkit.pypi.add(Wheel(name))
    files = {
        "pyproject.toml": '[project]\nname = "lab"\nversion = "1"\noptional-dependencies.all = ["lab-extra"]',
        "code/requirements.txt": "pinned==1.0",
        "README.md": "    pip install lab-told==1.0",
        "code/train.py": "import pinned, lab_extra, lab_told",
    }
    save(files, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json").json
    assert answer["source"] == "code/requirements.txt"
    assert [each["text"] for each in answer["changes"]] == ["lab-extra", "lab-told==1.0"]


def test_a_package_that_only_an_unused_extra_lists_is_added_to_a_pyproject(envkit):
    for name in ("six", "gguf"):
        envkit.pypi.add(Wheel(name))
    files = project_with_code("lab", "")
    files["pyproject.toml"] += '\n[project]\nname = "lab"\nversion = "1.0"\ndependencies = ["six"]\n'
    files["pyproject.toml"] += 'optional-dependencies.examples = ["gguf"]\n'
    save(files | {"train.py": "import lab, gguf"}, envkit.folder)
    assert [each["text"] for each in envkit("revive", "--json").json["changes"]] == ["gguf"]
    envkit("run", "--locked", "train.py")


def test_the_parser_of_an_imported_modules_own_main_block_does_not_count(tmp_path):
    save(
        {"train.py": "import rows", "rows.py": "\nif __name__ == '__main__':\n    ArgumentParser()"}, tmp_path
    )
    assert entry_scripts(tmp_path, instructions_in(tmp_path), {})[0].is_only_imported
