import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


def written(envkit):
    """The manifest's conda lines and pip lines, as any YAML reader sees them."""
    lines = yaml.safe_load((envkit.folder / "environment.yml").read_bytes())["dependencies"]
    return [line for line in lines if isinstance(line, str)], lines[-1]["pip"]


def test_the_starter_declares_each_target(envkit):
    envkit("init", "--target", "M3", "--target", "linux-cuda")
    assert written(envkit) == (["python=3.12", "pip"], ["torch", "torchvision"])
    document = yaml.safe_load((envkit.folder / "environment.yml").read_bytes())
    assert list(document["envkit"]["targets"]) == ["m1", "linux-cuda"]


@pytest.mark.parametrize("name", ["environment.yml", "environment.yaml"])
def test_a_manifest_is_never_overwritten(envkit, name):
    mine = envkit.write("mine", name)
    assert f"{name} already exists" in envkit("init", code=2).err
    assert mine.read_text() == "mine"
    assert list(envkit.folder.iterdir()) == [mine]


@pytest.mark.parametrize(
    ("words", "content", "cause"),
    [
        (["--target", "linux-cdua"], "", "Did you mean 'linux-cuda'"),
        (["--from", "absent.txt"], "", "cannot read absent.txt"),
        (["--from", "in.txt"], "# nothing\n", "lists no packages"),
        (["--from", "in.txt"], "six\nnumpy=1\n", "in.txt:2: cannot read"),
        (["--from", "in.txt"], "-r gone.txt\n", "in.txt:1: there is no gone.txt"),
        (["--from", "in.toml"], "[project\n", "not valid TOML"),
        (["--from", "in.toml"], "[project]\ndependencies = 'torch'\n", "in.toml:2: dependencies must be"),
    ],
)
def test_a_failure_writes_nothing(envkit, words, content, cause):
    envkit.write(content, "in.txt")
    envkit.write(content, "in.toml")
    assert cause in envkit("init", *words, code=2).err
    assert not (envkit.folder / "environment.yml").exists()


def test_from_requirements_as_powershell_saves_them(envkit):
    lines = [
        "--extra-index-url https://me:hunter22@index.invalid/simple",
        "Torch == 2.1.0+cu118  # the paper's",
        "-r more/dev.txt",
        "-c more/pins.txt",
        "pywin32; sys_platform == 'win32'",
        "certifi @ file:///croot/certifi_1671487769961/work/certifi",
        "-e git+git://github.com/lab/tool.git@v1#egg=Tool",
        "-e .[train]",
    ]
    envkit.write("\r\n".join(lines).encode("utf-16"), "requirements.txt")
    envkit.write("pytest\\\n>=8\n", "more/dev.txt")
    envkit.write("numpy<2\n", "more/pins.txt")
    envkit.write("3.10.4\n", ".python-version")
    result = envkit("init", "--from", "requirements.txt")
    assert written(envkit) == (
        ["python=3.10", "pip"],
        [
            "--extra-index-url https://index.invalid/simple",
            "-c more/pins.txt",
            "torch==2.1.0+cu118",
            "pytest>=8",
            'pywin32 ; sys_platform == "win32"',
            "certifi",
            "-e tool @ git+https://github.com/lab/tool.git@v1",
            "-e .[train]",
        ],
    )
    assert "credentials are left out" in result.err


def test_from_condas_list_saved_as_requirements(envkit):
    envkit.write("# platform: linux-64\npython=3.9.7=h12debd9_1\ntqdm=4.64.0=pypi_0\n", "requirements.txt")
    assert "--relax" in envkit("init", "--from", "requirements.txt").err
    assert written(envkit) == (["python=3.9.7=h12debd9_1", "pip"], ["tqdm==4.64.0"])


STANDARD = """
[build-system]
requires = ["hatchling"]
[project]
requires-python = ">=3.10, <3.13"
dependencies = ["torch>=2", "Clip[all]; os_name == 'posix'"]
optional-dependencies = {docs = ["sphinx"]}
[tool.uv.sources]
clip = {git = "https://git.invalid/clip", tag = "v2"}
torch = {index = "cpu"}
[[tool.uv.index]]
name = "cpu"
url = "https://download.pytorch.org/whl/cpu"
"""
POETRY = """
[tool.poetry.dependencies]
python = "^3.10"
torch = "~2.1.1"
einops = "^0.6.1"
six = "1.16.0"
tomli = {version = "*", python = "<3.11"}
sphinx = {version = "*", optional = true}
"""


@pytest.mark.parametrize(
    ("content", "python", "pip"),
    [
        (
            STANDARD,
            ">=3.10,<3.13",
            ["torch>=2", 'clip[all] @ git+https://git.invalid/clip@v2 ; os_name == "posix"', "-e ."],
        ),
        (
            POETRY,
            ">=3.10,<4",
            ["torch<2.2,>=2.1.1", "einops<0.7,>=0.6.1", "six==1.16.0", 'tomli ; python_version < "3.11"'],
        ),
    ],
    ids=["standard", "poetry"],
)
def test_from_pyproject(envkit, content, python, pip):
    envkit.write(content, "pyproject.toml")
    envkit("init", "--from", "pyproject.toml")
    assert written(envkit) == ([f"python{python}", "pip"], pip)


def test_from_an_environment_takes_what_was_asked_for(envkit, tmp_path):
    prefix = tmp_path / "old env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    site = next(prefix.glob("**/site-packages"))

    def install(name, version, needs=(), installer="pip", **files):
        folder = site / f"{name}-{version}.dist-info"
        folder.mkdir()
        metadata = f"Name: {name}\nVersion: {version}\n" + "".join(f"Requires-Dist: {n}\n" for n in needs)
        for filename, text in {"METADATA": metadata, "INSTALLER": installer, **files}.items():
            (folder / filename).write_text(text)

    install("timm", "0.9.2", ["torch", "pyyaml", "tqdm"])
    install("torch", "2.0.1+cu118", ["triton"])
    install("triton", "2.0.0")
    install("pyyaml", "6.0")
    install("tqdm", "4.65.0", REQUESTED="")
    origin = {"url": Path(envkit.folder).as_uri(), "dir_info": {"editable": True}}
    install("mine", "1", **{"direct_url.json": json.dumps(origin)})
    archive = {"url": "https://host.invalid/clip/main.zip", "archive_info": {}, "subdirectory": "python"}
    install("clip", "1", **{"direct_url.json": json.dumps(archive)})
    on_index = {
        "url": f"https://host.invalid/packages/ab/cd/{'e' * 60}/six-1-py3-none-any.whl",
        "archive_info": {},
    }
    install("six", "1", **{"direct_url.json": json.dumps(on_index)})
    wheel = {"url": (envkit.folder / "own-1-py3-none-any.whl").as_uri(), "archive_info": {}}
    install("own", "1", **{"direct_url.json": json.dumps(wheel)})
    install("scipy", "1.11.1", installer="conda")
    (prefix / "conda-meta").mkdir()
    for name, version, depends in (("scipy", "1.11.1", ["libblas >=3"]), ("libblas", "3.9", [])):
        url = f"https://mirror.invalid/lab/linux-64/{name}-{version}-0.conda"
        record = {"name": name, "version": version, "depends": depends, "url": url}
        (prefix / "conda-meta" / f"{name}.json").write_text(json.dumps(record))

    envkit("init", "--from", prefix)
    assert written(envkit) == (
        ["python={}.{}".format(*sys.version_info), "scipy=1.11.1", "pip"],
        [
            "clip @ https://host.invalid/clip/main.zip#subdirectory=python",
            "-e .",
            "./own-1-py3-none-any.whl",
            "six==1",
            "timm==0.9.2",
            "torch==2.0.1+cu118",
            "tqdm==4.65.0",
        ],
    )
    imported = json.loads((envkit.folder / "lockfiles" / "imported.json").read_text())["versions"]["*"]
    assert (imported["pip:pyyaml"], imported["conda:libblas"]) == ("6.0", "3.9")
    assert "- https://mirror.invalid/lab\n" in (envkit.folder / "environment.yml").read_text()
