"""A real Python, with stand-in wheels that break as real ones do."""

import shutil
from datetime import date

import pytest
from support.small_project import SmallProject
from support.sources import project, project_with_code, save, sdist
from support.wheels import Wheel

MANIFEST = "channels: [conda-forge]\ndependencies:\n  - python=3.12\n  - pip:\n      - {}  # ours\n"


@pytest.fixture
def envkit(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as envkit:
        envkit.environ["ENVKIT_TARGET"] = "linux-cpu"
        yield envkit


def publish(envkit, name, sources, requires=(), year=2020):
    for minor, source in enumerate(sources):
        files = {f"{name}/__init__.py": source}
        envkit.pypi.add(Wheel(name, f"1.{minor}", requires, files), uploaded=f"{year + minor}-01-01")


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_missing_package_is_added_and_an_indirect_one_moved_back(envkit):
    publish(envkit, "models", ["from hub import fetch\nNet = 1"], ["hub"])
    publish(envkit, "hub", ["", "fetch = 1", "fetch = 1", "", ""])
    envkit.pypi.add(Wheel("pyyaml", files={"yaml.py": ""}))
    train = "import yaml\nfrom models import Net\nopen('ran', 'w')"
    save({"requirements.txt": "models==1.0\n", "train.py": train}, envkit.folder)

    before = files_in(envkit.folder)
    dry = envkit("revive", "--dry-run", "--json")
    assert files_in(envkit.folder) == before
    assert [change["text"] for change in dry.json["changes"]] == ["pyyaml", "hub<1.3"]
    assert "from requirements.txt" in dry.err
    assert "installs and runs code that this repository names" in dry.err

    result = envkit("revive")
    assert "Trying the imports" not in result.err  # it resumed
    assert "+    - hub<1.3  # later ones give: cannot import name 'fetch' from 'hub'" in result.out
    assert not (envkit.folder / "ran").exists()
    envkit("lock", "--check")

    shutil.rmtree(envkit.folder / "lockfiles")
    shutil.rmtree(envkit.folder / ".envkit")
    envkit("create")
    envkit("run", "python", "train.py")


def test_what_is_added_waits_though_the_manifest_has_no_cooldown(envkit):
    envkit.pypi.add(Wheel("pyyaml", "1.1", files={"yaml.py": ""}), uploaded="2021-01-01")
    envkit.pypi.add(Wheel("pyyaml", "2.0", files={"yaml.py": ""}), uploaded=date.today().isoformat())
    save({"environment.yml": "dependencies: [python=3.12]\n", "train.py": "import yaml"}, envkit.folder)
    envkit("revive")
    envkit("lock", "--check")
    assert envkit("list", "--json", "pyyaml").json["packages"][0]["version"] == "1.1"


def test_a_pyproject_that_is_the_manifest_is_edited_in_place(envkit):
    publish(envkit, "models", ["from hub import fetch\nNet = 1"], ["hub"])
    publish(envkit, "hub", ["fetch = 1", ""])
    envkit.pypi.add(Wheel("pyyaml", files={"yaml.py": ""}))
    files = project_with_code("lab", "import yaml\nfrom models import Net\n")
    files["pyproject.toml"] += '[project]\nname = "lab"\nversion = "1"\ndependencies = [\n    "models",\n]\n'
    save(files | {"train.py": "import lab"}, envkit.folder)
    envkit("revive")
    written = (envkit.folder / "pyproject.toml").read_text()
    assert '    "models",\n    "pyyaml",  # ' in written and 'constraints = [\n    "hub<1.1",  # ' in written
    assert not (envkit.folder / "environment.yml").exists()
    envkit("run", "--locked", "train.py")


def test_trials_cannot_touch_the_projects_files(envkit, tmp_path):
    publish(envkit, "hub", ["fetch = 1"])
    empties = "import hub, pathlib\nfor name in ('results.csv', 'data/kept.csv'):\n"
    empties += "    (pathlib.Path(__file__).parents[1] / name).write_text('')\n"
    save(project_with_code("lab", empties), envkit.folder)
    save({"results.csv": "1", "train.py": "import hub", "requirements.txt": "hub\n-e .\n"}, envkit.folder)
    save({"kept.csv": "2"}, tmp_path / "data")
    (envkit.folder / "data").symlink_to(tmp_path / "data")
    before = files_in(envkit.folder), files_in(tmp_path / "data")

    result = envkit("revive", "--dry-run", "--check", "python -c 'import lab'")

    assert "Running the check" in result.err
    assert (files_in(envkit.folder), files_in(tmp_path / "data")) == before


def test_a_failure_leaves_another_manifests_environment(envkit):
    publish(envkit, "hub", ["fetch = 1"])
    envkit.write(MANIFEST.format("hub") + "envkit: {verify: check.py}\n")
    save({"check.py": "raise SystemExit(1)", "train.py": "import hub"}, envkit.folder)
    envkit.write(MANIFEST.format("hub"), "other.yml")
    envkit("create", "--file", "other.yml")

    assert "failed its proof" in envkit("revive", code=1).err

    envkit("run", "--file", "other.yml", "--locked", "python", "train.py")


def test_the_diff_shows_no_secret(envkit):
    publish(envkit, "hub", ["fetch = 1", ""])
    envkit.write(MANIFEST.format("hub") + "variables: {WANDB_KEY: s3cr3t-value}\n")
    envkit.write("from hub import fetch", "train.py")
    diff = envkit("revive", "--dry-run").out
    assert ("WANDB_KEY" in diff, "s3cr3t" in diff) == (True, False)


def test_a_bounds_reason_is_what_the_next_release_gives(envkit):
    publish(envkit, "hub", ["fetch = 1", "fetch = 1", "raise ValueError('no cache')", "", ""])
    save({"requirements.txt": "hub\n", "train.py": "from hub import fetch"}, envkit.folder)
    (change,) = envkit("revive", "--dry-run", "--json").json["changes"]
    assert (change["text"], change["reason"]) == ("hub<1.2", "later ones give: no cache")


def test_an_unknown_module_is_never_installed_and_the_rest_is_kept(envkit):
    publish(envkit, "lab", ["old = 1", ""])
    publish(envkit, "mystery", [""])
    path = envkit.write(MANIFEST.format("lab"))
    save({"train.py": "import mystery\nfrom lab import old"}, envkit.folder)
    result = envkit("revive", code=1)
    assert "Still fails: mystery (train.py)" in result.out
    assert "error: train.py does not run" in result.err
    assert not any("mystery" in str(request) for request in envkit.pypi.requests)
    assert path.read_text().startswith(MANIFEST.format("lab"))
    envkit("run", "python", "-c", "from lab import old")

    # The proof reads the imports itself, so the manifest needs no list of them.
    assert "also" not in path.read_text()
    path.write_text(path.read_text().replace("lab<1.1", "lab>=1.1"))
    assert "cannot import name 'old'" in envkit("create").out


def test_where_nothing_helps_the_project_is_as_it_was(envkit):
    publish(envkit, "lab", [""] * 3)
    envkit.write(MANIFEST.format("lab"))
    save({"train.py": "from lab import never"}, envkit.folder)
    before = files_in(envkit.folder)
    assert "reached its limit after 1 trials" in envkit("revive", "--max-trials", "1", code=1).err
    answer = envkit("revive", "--max-trials", "3", "--json", code=1).json
    assert (answer["outcome"], answer["failures"][0]["import"]) == ("failed", "lab:never")
    assert files_in(envkit.folder) == before


def test_without_a_manifest_the_part_that_imports_is_worth_one(envkit):
    publish(envkit, "lab", [""])
    save({"requirements.txt": "lab\n", "train.py": "import lab, mystery"}, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json", code=1).json
    assert (answer["outcome"], answer["changes"]) == ("partial", [])


def test_a_check_is_cured_by_the_day_of_the_authors_pin(envkit):
    publish(envkit, "models", ["import tok\ndef build(): tok.make(1)"], ["tok"], year=2021)
    publish(envkit, "tok", ["def make(size): pass", "def make(size): pass", "def make(): pass"])
    envkit.write(MANIFEST.format("models==1.0"))
    answer = envkit("revive", "--json", "--check", "python -c 'import models; models.build()'").json
    assert [(each["kind"], each["text"]) for each in answer["changes"]] == [("exclude-newer", "2021-01-01")]


def test_a_pin_that_does_not_build_moves_to_the_nearest_that_does(envkit):
    files = project("fast", "1.0", prelude="raise SystemExit('no compiler')")
    envkit.pypi.add_file("fast", "fast-1.0.tar.gz", sdist("fast", "1.0", files))
    for version in ("1.1", "2.0"):
        envkit.pypi.add(Wheel("fast", version))
    path = envkit.write(MANIFEST.format("fast==1.0"))
    envkit("revive")
    assert "- fast==1.1  # ours" in path.read_text()
    assert "fast 1.0 does not build" in path.read_text()


def test_pins_that_conflict_are_relaxed_in_the_manifest_itself(envkit):
    publish(envkit, "core", [""] * 3)
    envkit.pypi.add(Wheel("lab", requires=["core>=1.1"], scripts={"lab-a": "core:a", "lab-b": "core:b"}))
    path = envkit.write(MANIFEST.format("lab==1.0\n      - core==1.0"))
    envkit("revive")
    assert "core==1.1" in path.read_text()
    assert "relax" not in envkit.lock_path.read_text()
    # Scripts that the project does not use are worth no search.
    assert "core==1.2" not in path.read_text()
    assert "warning: the script lab-a of lab 1.0 does not load" in envkit("verify").out


def test_wheels_that_lack_a_system_library_give_way_to_builds_that_do_not(envkit):
    lacks = "raise ImportError('{}: cannot open shared object file: No such file or directory')"
    envkit.pypi.add(Wheel("opencv-python", "4.1", files={"cv2/__init__.py": lacks.format("libGL.so.1")}))
    for version in ("4.1", "4.2"):
        envkit.pypi.add(Wheel("opencv-python-headless", version, files={"cv2/__init__.py": ""}))
    publish(envkit, "mpi4py", [lacks.format("libmpi.so.40")])
    envkit.channel.add("mpi4py", "1.0", {"lib/python3.12/site-packages/mpi4py/__init__.py": ""})
    envkit.write(MANIFEST.format("opencv-python\n      - mpi4py==1.0"))
    save({"train.py": "import cv2, mpi4py"}, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json").json
    assert [(each["kind"], each["text"]) for each in answer["changes"]] == [
        ("line", "opencv-python-headless==4.1"),
        ("exclude", "opencv-python"),
        ("line", None),
        ("line", "mpi4py==1.0"),
    ]
    assert "\n+  - mpi4py==1.0  # its wheel needs libmpi.so.40, which is absent" in answer["diff"]


def test_a_library_that_ctypes_cannot_find_comes_with_condas_package_of_another_name(envkit):
    publish(envkit, "soundfile", ["raise OSError('sndfile library not found')"])
    envkit.channel.add("pysoundfile", "1.0", {"lib/python3.12/site-packages/soundfile.py": ""})
    envkit.write(MANIFEST.format("soundfile==1.0"))
    save({"train.py": "import soundfile"}, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json").json
    assert [each["text"] for each in answer["changes"]] == [None, "pysoundfile==1.0"]


def test_a_module_that_no_table_knows_is_added_if_the_authors_list_it_for_the_default_index(envkit):
    for name in ("models", "listed_here", "private", "linked"):
        publish(envkit, name, [""])
    envkit.write(MANIFEST.format("models"))
    files = {
        "train.py": "import listed_here, private, linked",
        "requirements.txt": "Listed_Here>=1  # ours\nlinked @ http://127.0.0.1:9/linked-1.0.tar.gz\n",
        "requirements-lab.txt": "--extra-index-url http://127.0.0.1:9/simple\nprivate\n",
    }
    save(files, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json", code=1).json
    assert [each["text"] for each in answer["changes"]] == ["listed-here>=1"]
    assert {each["import"] for each in answer["failures"]} == {"private", "linked"}


def test_a_pin_that_another_has_left_behind_moves_to_the_release_of_that_ones_day(envkit):
    publish(envkit, "base", [""], year=2020)
    publish(envkit, "models", ["from base import gone"] * 4 + [""] * 3, ["base"], year=2015)
    envkit.write(MANIFEST.format("base==1.0\n      - models==1.0"))
    save({"train.py": "import models"}, envkit.folder)
    answer = envkit("revive", "--dry-run", "--json").json
    assert [each["text"] for each in answer["changes"]] == ["models==1.5"]


def test_an_editable_folder_without_packages_is_on_the_path_as_it_once_was(envkit):
    del envkit.environ["ENVKIT_PYPI_INDEX"]  # for the real setuptools
    setup = "from setuptools import setup, find_packages\nsetup(name='old-lab', packages=find_packages())"
    save({"vendor/setup.py": setup, "vendor/nets/layers.py": ""}, envkit.folder)
    envkit.write(MANIFEST.format("-e ./vendor"))
    envkit("create")
    envkit("run", "python", "-I", "-c", "import nets.layers")


@pytest.mark.parametrize(
    ("words", "message"), [([], "nothing to revive"), (["--check", "'"], "cannot read --check")]
)
def test_bad_input_is_refused(envkit, words, message):
    assert message in envkit("revive", *words, code=2).err
    assert not files_in(envkit.folder)
