"""Everything that was asked for must load. Small wheels and C libraries fail here as real ones did."""

import json
import os
import py_compile
import sys
from dataclasses import replace

import pytest
from support.loading import Loaded, install
from support.small_project import SmallProject
from support.wheels import Wheel

from envkit.install.runtime import runtime_of_python
from envkit.proof.imports import Imports
from envkit.proof.loading.survey import survey
from envkit.targets import host

TORCH_SYMBOL = "_ZN3c106detail14torchCheckFailEv"
# As LLVM's and Intel's do, it aborts when it starts and finds that another has.
OPENMP = """
#include <stdio.h>
#include <stdlib.h>
int omp_get_max_threads(void) {
    static int started;
    if (!started && getenv("STARTED_OPENMP")) {
        fputs("OMP: Error #15: Initializing libomp.so, but found libiomp5.so already initialized.", stderr);
        abort();
    }
    setenv("STARTED_OPENMP", "1", 1);
    return started = 1;
}
"""
LOADS = "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), {!r}))"


def test_modules_are_taken_from_the_metadata(sketch, tmp_path):
    broken = "raise ImportError('must not be imported')"
    install(
        sketch, "py-yaml", None, {"yaml/__init__.py": "", "tests/__init__.py": broken, "_yaml.py": broken}
    )
    install(sketch, "proto", None, {"google/protobuf/__init__.py": "", "google/protobuf/extra.py": broken})
    install(sketch, "two", files={"second.py": "1 / 0", "samples/run.py": broken})
    source = tmp_path / "source"
    sketch.write(source / "lab" / "__init__.py", "import lost")
    sketch.write(source / "train.py", broken)
    editable = {"my_lab-1.0.dist-info/direct_url.json": json.dumps({"dir_info": {"editable": True}})}
    install(sketch, "my-lab", None, {"my_lab.pth": f"{source}\n", **editable})
    loaded = Loaded(sketch)
    assert {name: loaded.checks[name].detail for name in loaded.passed} == {
        "py-yaml": "yaml",
        "proto": "google.protobuf",
        "two": "two",
    }
    assert {name: failure.what for name, failure in loaded.failures.items()} == {"my-lab": "import lab"}
    assert {name: warning.what for name, warning in loaded.warnings.items()} == {"two": "import second"}


def test_without_a_lock_the_records_say_what_was_asked_for(sketch):
    install(sketch, "top", requires=["indirect", "by-pip", "by-uv", "optional; extra == 'all'"])
    for name in ("indirect", "optional"):
        install(sketch, name)
    for installer in ("pip", "uv"):
        info = f"by_{installer}-1.0.dist-info"
        install(sketch, f"by-{installer}", files={f"{info}/REQUESTED": "", f"{info}/INSTALLER": installer})
    site = sketch.site.relative_to(sketch.prefix)
    for name, module, depends in [
        ("plot", None, ["plot-base 1"]),
        ("plot-base", "plt", ["kiwi", "fonts"]),
        ("kiwi", "kiwi", []),
        ("fonts", "fonts", []),
    ]:
        files = [f"{site}/{sketch.write(f'{module}.py', '').name}"] if module else []
        record = json.dumps({"version": "1", "files": files, "depends": depends})
        sketch.write(sketch.prefix / "conda-meta" / f"{name}-1-0.json", record)
    sketch.write(sketch.prefix / "conda-meta" / "history", "# update specs: ['conda-forge::fonts>=1']\n")
    assert Loaded(sketch).passed == {"top", "optional", "by-pip", "plot-base", "fonts"}


def test_a_failure_names_the_package_at_fault_and_only_a_bound_that_is_known(sketch):
    install(sketch, "huggingface-hub", version="2.8.0")
    install(sketch, "numpy", version="2.4.6")
    install(sketch, "diffusers", "from huggingface_hub import cached_download", requires=["huggingface-hub"])
    install(sketch, "unknown", "import huggingface_hub\nhuggingface_hub.gone")
    install(sketch, "stated", "import huggingface_hub.old", requires=["huggingface_hub<1; extra == 'hub'"])
    install(sketch, "pandas", "raise ValueError('numpy.dtype size changed, may indicate binary...')")
    install(sketch, "board", "import pkg_resources")
    assert {
        name: (each.kind, each.at_fault, each.cure) for name, each in Loaded(sketch).failures.items()
    } == {
        "diffusers": ("missing-name", "huggingface-hub", "constraints: [huggingface-hub<0.26]"),
        "unknown": ("missing-name", "huggingface-hub", None),
        "stated": ("missing-name", "huggingface-hub", "constraints: [huggingface-hub<1]"),
        "pandas": ("error", "numpy", "constraints: [numpy<2]"),
        "board": ("missing-module", "setuptools", "- setuptools<82"),
    }


def test_scripts_are_loaded_and_never_run(sketch, tmp_path):
    ran = tmp_path / "ran"
    scripts = {"lab": "lab:main", "hub": "lab.hub:main", "serve": "lab.serve:main", "d": "lab.no:main [d]"}
    files = {"lab/hub.py": "import jupyterhub", "lab/serve.py": "import uvicorn"}
    code = f"def main(): open({str(ran)!r}, 'w')"
    install(sketch, "lab", code, files, scripts=scripts, requires=["uvicorn; extra == 'serve'"])
    install(sketch, "renamed", scripts={"one": "renamed:gone"})
    install(
        sketch,
        "tool",
        files={"tool/cli.py": "import lost"},
        scripts={"tool-cli": "tool.cli:f", "b": "os:stat"},
    )
    loaded = Loaded(sketch)
    assert not loaded.failures
    assert {name: each.what for name, each in loaded.warnings.items()} == {
        "renamed": "one",
        "tool": "tool-cli",
    }
    assert loaded.checks["lab"].detail == "lab; 1 script"
    assert loaded.checks["lab.serve"].detail == "script not checked: it needs lab[serve]"
    assert "it needs jupyterhub" in loaded.checks["lab.hub"].detail
    assert not ran.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries are built for ELF")
def test_extensions_that_load_lazily_fail_and_optional_back_ends_do_not(sketch, compiled):
    sound, for_cuda = compiled(), compiled(needs="libcudart.so.99")
    lacks_library = compiled("void PyInit__fast(void) {}", needs="libgone.so.1")
    lacks_symbol = compiled(f"void {TORCH_SYMBOL}(void); void f(void) {{ {TORCH_SYMBOL}(); }}")
    lazily = "def run():\n    from . import _fast"
    guarded = "try:\n    from . import _fast\nexcept ImportError:\n    pass"
    install(sketch, "lazy", lazily, {"lazy/_fast.so": lacks_library, "lazy/_core.so": sound})
    install(sketch, "old-ops", files={"old_ops/_C.so": lacks_symbol, "old_ops/_core.so": sound})
    install(sketch, "cuda-only", files={"cuda_only/_C.so": compiled(needs="libtorch_cpu.so")})
    install(sketch, "brought-in", "1 / 0", {"brought_in/_C.so": lacks_symbol}, requires=["torch"])
    install(sketch, "speedups", guarded, {"speedups/_fast.so": lacks_library}, requires=["brought-in"])
    install(sketch, "bits", files={"bits/libbits_cpu.so": sound, "bits/libbits_cuda99.so": for_cuda})
    install(sketch, "codec", files={"codec/libcore6.so": lacks_symbol, "codec/libcore7.so": sound})
    install(sketch, "runtime", files={"runtime/_core.so": sound, "runtime/libprovider_trt.so": for_cuda})
    for_gpu_torch = compiled('char *linked = "libc10.so";', needs="libc10_cuda.so")
    install(sketch, "ao", "PATTERN = '_C*.so'", {"ao/_C_cutlass.so": for_gpu_torch})
    install(sketch, "formers", lazily, {"formers/_fast.so": for_gpu_torch})
    needs_driver = compiled("void PyInit__fast(void) {}", needs="libnvidia-absent.so.1")
    install(sketch, "kernels", lazily, {"kernels/_fast.so": needs_driver})
    install(sketch, "torch", "__version__ = '1.0'")
    loaded = Loaded(sketch)
    assert {name: (each.kind, each.what, each.at_fault) for name, each in loaded.failures.items()} == {
        "lazy": ("missing-library", "_fast.so", None),
        "old-ops": ("torch-symbol", "_C.so", "torch"),
        "cuda-only": ("missing-library", "_C.so", "torch"),
        "formers": ("missing-library", "_fast.so", "torch"),
        "brought-in": ("torch-symbol", "_C.so", "torch"),
    }
    assert loaded.passed == {"torch", "speedups", "bits", "codec", "runtime", "ao"}
    assert "needs a GPU's driver" in loaded.checks["kernels"].detail


def test_a_library_that_turns_torch_off(sketch):
    install(sketch, "torch", "__version__ = '2.3.0'", version="2.3.0")
    utils = {"models/utils.py": "def is_torch_available(): return False"}
    install(sketch, "models", "from . import utils", utils, requires=["torch>=2.4; extra == 'torch'"])
    install(sketch, "tuner", "import models", requires=["models"])
    install(sketch, "content", "def is_torch_available(): return True")
    loaded = Loaded(sketch)
    failure = loaded.failures["tuner"]
    assert (failure.kind, failure.at_fault, failure.cure) == ("torch-off", "torch", "- models[torch]")
    assert loaded.passed == {"torch", "content"}


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries are built for ELF")
def test_a_second_openmp_runtime_names_the_pair(envkit, sketch, compiled):
    for name, library in (("b-intel", "libiomp5.so"), ("d-llvm", "libomp.so")):
        install(
            sketch, name, LOADS.format(library), {f"{name.replace('-', '_')}/{library}": compiled(OPENMP)}
        )
    for name in "ace":
        install(sketch, name)
    result = envkit("doctor", "--python", sketch.python, "--json", code=1).json
    (failure,) = result["report"]["load_failures"]
    assert (failure["package"], failure["kind"], failure["at_fault"]) == ("d-llvm", "clash", "b-intel")
    (finding,) = (each for each in result["findings"] if each["id"] != "torch-missing")
    assert finding["problem"] == "d-llvm 1.0 and b-intel load alone, but not together"
    assert "OpenMP" in finding["cause"]
    assert "--skip-import d-llvm" in finding["fix"]


def test_doctor_finds_a_pair_that_clashes_only_in_the_other_order(sketch):
    install(sketch, "a", "import os, sys\nif 'c' in sys.modules: os.abort()")
    install(sketch, "b")
    install(sketch, "c")
    assert Loaded(sketch, import_orders=True).failures["a"].at_fault == "c"


def test_a_crash_a_hang_or_a_prompt_names_its_package_and_the_rest_still_load(sketch):
    install(sketch, "a-crash", "import ctypes\nctypes.string_at(0)")
    install(sketch, "b-hang", "import time\ntime.sleep(600)")
    install(sketch, "c-exit", "import os\nos._exit(0)")
    install(sketch, "d-prompt", "input()")
    install(sketch, "e-at-exit", "import atexit, os\natexit.register(os.abort)")
    install(sketch, "f-sound")
    loaded = Loaded(sketch, timeout=3)
    assert {name: (each.kind, each.part) for name, each in loaded.failures.items()} == {
        "a-crash": ("crashed", "import"),
        "b-hang": ("hung", "import"),
        "c-exit": ("crashed", "import"),
        "d-prompt": ("error", "import"),
        "e-at-exit": ("crashed", "exit"),
    }
    assert loaded.passed == {"f-sound"}


def test_a_driver_or_a_display_excuses_only_a_machine_without_one(sketch):
    install(sketch, "kernels", "raise ImportError('libcuda.so.1: cannot open shared object file')")
    install(sketch, "clicker", "import os\nos.environ['DISPLAY']\nraise OSError('cannot open display')")
    assert {name: check.detail for name, check in Loaded(sketch).checks.items()} == {
        "kernels": "not checked: it needs a GPU's driver, and this machine has none",
        "clicker": "not checked: it needs a display, and there is none",
    }
    equipped = Loaded(sketch, gpus=(host.Gpu("cuda", "A100", "sm_80"),), environ={"DISPLAY": ":0"})
    assert equipped.failures.keys() == {"kernels", "clicker"}


def test_without_a_known_bound_the_message_gives_a_guess_and_says_so(envkit, sketch):
    install(sketch, "hub", version="2.8")
    install(sketch, "models", "from hub import gone")
    out = envkit("verify", "--python", sketch.python, code=1).out
    assert "The package at fault is hub 2.8, which lacks that name." in out
    assert "A guess, not tried" in out
    assert "pip install 'hub<2.8'" in out


def test_a_second_module_that_needs_an_extra_leaves_the_rest_checked(sketch):
    install(
        sketch,
        "db",
        files={"adbc_db.py": "import adbc"},
        requires=["adbc; extra == 'all'"],
        scripts={"db": "os:stat"},
    )
    assert {name: check.detail for name, check in Loaded(sketch).checks.items()} == {
        "db": "db; 1 script",
        "db.adbc_db": "module not checked: it needs db[all]",
    }


def test_skip_takes_a_packages_name_or_a_modules(sketch):
    install(sketch, "Py_Auto", None, {"auto/__init__.py": "1 / 0"})
    install(sketch, "opencv", None, {"cv2/__init__.py": "1 / 0"})
    loaded = Loaded(sketch, imports=Imports(skip=("py-auto", "cv2")))
    assert {name: check.status for name, check in loaded.checks.items()} == {
        "py-auto": "skipped",
        "opencv": "skipped",
    }


def test_statements_can_be_tried_by_themselves(sketch):
    install(sketch, "hub", "new = 1", version="2.0")
    statements = ["hub:old", "hub:new", "absent"]
    failures = survey(runtime_of_python(str(sketch.python)), statements, [], sketch.python.parent)
    assert [(each.package, each.at_fault, each.at_fault_version, each.missing) for each in failures] == [
        ("hub:old", "hub", "2.0", None),
        ("absent", None, None, "absent"),
    ]


def test_create_proves_the_manifests_packages_and_its_imports(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as envkit:
        envkit.pypi.add(Wheel("broken", files={"broken.py": "from demo import gone"}))
        envkit.ask_for_next(more="broken")
        failed = envkit("create", code=1)
        assert "The package at fault is demo 1" in failed.out
        assert "imports: {skip: [broken]}" in failed.out
        assert "`envkit revive`" in failed.out
        assert not envkit.link.exists()

        manifest = (envkit.folder / "environment.yml").read_text()
        envkit.write(manifest + "  imports: {skip: [broken]}\n")
        passed = envkit("create").out
        assert "only imported demo." in passed
        assert "import.demo" not in passed
        assert "pass  import.demo" in envkit("verify").out
        assert "skip  import.demo" in envkit("verify", "--skip-import", "demo").out
        again = envkit("verify", "--python", envkit.link).out
        assert "skip  import.broken" in again
        assert "pass  import.demo" in again

        generations = envkit.generations()
        envkit.write(manifest + "  imports: {skip: [broken], also: [mylab.train]}\n")
        envkit.write("import lost", "mylab/train.py")
        envkit("lock", "--check")
        assert "mylab.train does not import" in envkit("create", code=1).out
        envkit.write("import demo", "mylab/train.py")
        assert "only imported demo, mylab.train; ran the imports of mylab.train" in envkit("create").out
        assert "only imported" not in envkit("create").out
        assert envkit.generations() == generations


def test_a_keyword_is_checked_without_a_call(sketch):
    code = "class Block:\n def __init__(self, dim): 1 / 0\ndef make(**any): 1 / 0\nTable = dict\nsize = 1"
    install(sketch, "nets", code)
    entries = [f"nets:{name}:scale" for name in ("Block", "make", "Table", "size")] + ["nets:Block:dim"]
    failures = survey(runtime_of_python(str(sketch.python)), entries, [], sketch.python.parent)
    assert [(each.package, each.error) for each in failures] == [
        ("nets:Block:scale", "TypeError: Block() takes no argument 'scale'")
    ]


def test_an_edit_that_keeps_size_and_time_is_seen_and_no_bytecode_is_left(sketch, tmp_path):
    root = tmp_path / "lab"
    root.mkdir()
    (root / "helper.py").write_text("")
    module = root / "train.py"
    module.write_text("import absent")
    stale, before = py_compile.compile(module), module.stat()
    module.write_text("import helper")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))

    runtime = replace(runtime_of_python(str(sketch.python)), environ={})
    assert survey(runtime, ["train"], [], root) == []
    assert [str(path) for path in root.rglob("*.pyc")] == [stale]
