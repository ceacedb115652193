"""A package must work at its first use, and what the user may never touch only gives a warning."""

import json
import sys

import pytest
from support.loading import Loaded, install
from support.sources import save

from envkit.proof.plan import Kept

# Enough of Pillow for its exercise. What follows it changes one part.
PILLOW = """
class Picture:
    size = (32, 32)
    def save(self, path): pass
    def convert(self, mode): return self
def open(path): return Picture()
"""
LAZY = """
import importlib
__all__ = {names!r}
def __getattr__(name):
    if name not in __all__:
        raise AttributeError(name)
    return importlib.import_module("." + name, __name__)
"""


def pillow(sketch, change="", **options):
    install(sketch, "pillow", None, {"PIL/__init__.py": "", "PIL/Image.py": PILLOW + change}, **options)


@pytest.mark.parametrize(
    ("change", "status", "detail"),
    [
        ("", "passed", "converted a PNG file to JPEG"),
        ("def open(path): raise OSError('no decoder')", "failed", "OSError: no decoder"),
        ("def open(path): return sys.gone\nimport sys", "failed", "AttributeError: module 'sys' has no"),
        ("Picture.size = (1, 1)", "failed", "the image has the wrong size"),
        ("def open(path): import os; os.abort()", "failed", "crashed with SIGABRT"),
        ("del open", "skipped", "not checked: this release has another API"),
        ("def open(path, mode): pass", "skipped", "not checked: this release has another API"),
    ],
)
def test_an_exercise_fails_on_a_fault_and_not_on_an_api_that_the_release_lacks(
    sketch, change, status, detail
):
    pillow(sketch, change)
    loaded = Loaded(sketch, environ={"PYTHONOPTIMIZE": "2"})
    assert (loaded.checks["pillow"].status, loaded.uses["pillow"].status) == ("passed", status)
    assert loaded.uses["pillow"].detail.startswith(detail)
    assert ("pillow" in loaded.failures) == (status == "failed")


def test_the_advice_skips_the_exercise_alone(sketch):
    pillow(sketch, "def open(path): 1 / 0")
    assert "--skip-import use.pillow " in Loaded(sketch).findings["load-error"].fix
    loaded = Loaded(sketch, skip_once=["use.pillow"])
    assert (loaded.passed, loaded.uses) == ({"pillow"}, {})


def test_only_a_package_that_was_asked_for_is_exercised(sketch):
    pillow(sketch, "def open(path): 1 / 0")
    install(sketch, "viewer", requires=["pillow"])
    assert not Loaded(sketch).failures


@pytest.mark.skipif(sys.platform != "linux", reason="Windows opens no compiled files")
@pytest.mark.parametrize(("change", "is_failure"), [("", False), ("del open", True)])
def test_a_broken_compiled_file_only_warns_where_the_exercise_passes(sketch, compiled, change, is_failure):
    pillow(sketch, change)
    sketch.write("PIL/_C.so", "").write_bytes(compiled(needs="libtorch_cpu.so"))
    with (sketch.site / "pillow-1.0.dist-info" / "RECORD").open("a") as record:
        record.write("\nPIL/_C.so,,\n")
    loaded = Loaded(sketch)
    assert (loaded.failures if is_failure else loaded.warnings)["pillow"].what == "_C.so"
    assert bool(loaded.failures) == is_failure


@pytest.mark.skipif(sys.platform != "linux", reason="Windows opens no compiled files")
def test_a_compiled_file_that_its_package_only_tries_to_import_only_warns(sketch, compiled):
    code = "NAME = 'rl._C'\ntry:\n    from . import _C\nexcept ImportError:\n    pass"
    install(sketch, "rl", code, {"rl/_C.so": compiled(needs="libtorch_cpu.so")})
    loaded = Loaded(sketch)
    assert (list(loaded.failures), list(loaded.warnings)) == ([], ["rl"])


def test_an_extension_gets_torch_first_also_where_torchs_checks_were_kept(sketch):
    install(sketch, "torch")
    install(
        sketch, "ops", "import sys\nif 'torch' not in sys.modules: raise ImportError('libc10.so: absent')"
    )
    kept = Kept("then", (), {"id": "cpu"}, must_start_torch=False, looked_for={"torch": []})
    assert Loaded(sketch, kept=kept).passed == {"ops"}


def test_a_console_script_is_loaded_as_its_launcher_does(sketch):
    install(sketch, "mesh", files={"mesh/cli.py": "main = 1"}, scripts={"mesh": "mesh:cli.main"})
    assert Loaded(sketch).checks["mesh"].detail == "mesh; 1 script"


def test_lazy_names_fail_a_package_when_half_of_the_sample_does(sketch):
    broken = "from hub import gone"
    install(sketch, "hub")
    for name, texts in {
        "mostly": [broken, broken, ""],
        "partly": [broken, "", ""],
        "undeclared": ["import plotly"] * 3,
        "optional": ["import plotly", "raise ImportError('run pip install jax')", ""],
    }.items():
        files = {f"{name}/Part{number}.py": text for number, text in enumerate(texts)}
        install(sketch, name, LAZY.format(names=["Part0", "Part1", "Part2"]), files)
    loaded = Loaded(sketch)
    assert {name: (each.what, each.at_fault) for name, each in loaded.failures.items()} == {
        "mostly": ("mostly.Part0", "hub")
    }
    assert list(loaded.warnings) == ["partly", "undeclared"]
    assert loaded.checks["optional"].detail == "optional; 1 lazy name"


def test_the_subpackages_of_an_empty_package_for_torch_are_its_lazy_names(sketch):
    files = {"detect/models/__init__.py": "import json\njson.gone", "detect/tests/__init__.py": ""}
    install(sketch, "detect", files=files, requires=["torch"])
    assert Loaded(sketch).failures["detect"].what == "detect.models"


def test_a_package_that_downloads_as_it_loads_is_not_checked_and_reaches_nothing(sketch):
    install(sketch, "fetcher", "import urllib.request\nurllib.request.urlopen('http://models.invalid/a')")
    check = Loaded(sketch).checks["fetcher"]
    assert (check.status, check.cause) == ("skipped", "cannot-check")
    assert "models.invalid" in check.detail


def test_a_wrapper_names_the_conda_package_of_its_absent_program(sketch, tmp_path):
    install(sketch, "pytesseract")
    assert "tesseract" in Loaded(sketch).findings["absent-program"].fix.split()
    sketch.write(tmp_path / "bin" / "tesseract", "").chmod(0o755)
    assert "absent-program" not in Loaded(sketch, environ={"PATH": str(tmp_path / "bin")}).findings


def test_a_missing_compiler_is_named(envkit, planted):
    words = ("verify", "--python", planted(), "--skip-import", "*", "--json")
    (finding,) = envkit(*words, env={"CXX": "no-such-compiler"}).json["findings"]
    assert (finding["severity"], finding["fix"].split()[-1]) == ("warning", "cxx-compiler")


def test_a_culprit_on_pythonpath_is_named_once_the_package_loads_without_it(sketch, tmp_path):
    install(sketch, "helpers", "Sentinel = 1", version="4.15")
    install(sketch, "models", "from helpers import Sentinel", requires=["helpers>=4.14"])
    install(sketch, "broken", "1 / 0")
    save({"helpers.py": "", "helpers-4.12.dist-info/METADATA": ""}, tmp_path / "old")
    findings = Loaded(sketch, environ={"PYTHONPATH": str(tmp_path / "old")}).findings
    assert (findings["outside"].problem, findings["outside"].fix) == (
        "PYTHONPATH breaks models",
        "unset PYTHONPATH",
    )
    assert "hides the environment's helpers" in findings["outside"].cause
    assert findings["load-error"].problem == "broken 1.0 does not import"
    assert "constraints" not in json.dumps([finding.fix for finding in findings.values()])


def test_a_culprit_in_the_users_site_packages_is_named(sketch, tmp_path):
    configuration = sketch.prefix / "pyvenv.cfg"
    configuration.write_text(configuration.read_text().replace("packages = false", "packages = true"))
    install(sketch, "models", "import sys\nassert not hasattr(sys, 'meddled')")
    user_site = tmp_path / "user" / sketch.site.relative_to(sketch.prefix)
    save({"meddle.pth": "import sys; sys.meddled = 1"}, user_site)
    loaded = Loaded(sketch, environ={"PYTHONUSERBASE": str(tmp_path / "user")}, skip_once=["[!m]*", "m[!o]*"])
    assert loaded.findings["outside"].fix == "export PYTHONNOUSERSITE=1"


def test_the_real_libraries_are_used(envkit, planted):
    summary = envkit("verify", "--python", planted(), "--json", env={"SLURM_NTASKS": "4"}).json["summary"]
    assert "; used accelerate, datasets, torchvision, transformers; only imported " in summary
