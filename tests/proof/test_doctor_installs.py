"""Installed but broken. The messages are those of upstream reports, raised by a sketch of torch."""

import os
import subprocess

import pytest

OMP = "OMP: Error #15: Initializing {0}, but found {0} already initialized."


def raises(message, kind="ImportError"):
    return f"raise {kind}({message!r})"


def aborts(message):
    return f"import os, sys\nprint({message!r}, file=sys.stderr)\nos.abort()"


def findings(envkit, sketch, **options):
    return envkit("doctor", "--python", sketch.python, "--json", code=1, **options).json["findings"]


@pytest.mark.parametrize(
    ("platform", "version", "code", "found", "fix"),
    [
        (
            "osx-64",
            "2.2.2",
            aborts(OMP.format("libomp.dylib")),
            "duplicate-openmp",
            "'libblas=*=*accelerate'",
        ),
        (
            "win-64",
            "2.13.0",
            aborts(OMP.format("libiomp5md.dll")),
            "duplicate-openmp",
            '"libblas=*=*openblas"',
        ),
        (
            "linux-64",
            "2.3.0",
            raises("libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent"),
            "mkl-too-new",
            "'mkl<2024.1'",
        ),
        (
            "win-64",
            "2.4.0+cu121",
            raises('[WinError 126] Module not found. Error loading "C:\\lib\\fbgemm.dll" or more', "OSError"),
            "missing-dll",
            '--upgrade "torch>=2.4.1" --index-url https://download.pytorch.org/whl/cu121',
        ),
        (
            "win-64",
            "2.9.0",
            raises('[WinError 1114] A routine failed. Error loading "C:\\lib\\c10.dll" or more', "OSError"),
            "missing-dll",
            "winget install Microsoft.VCRedist",
        ),
        (
            "linux-64",
            "2.3.0",
            raises("libtorch_cpu.so: cannot enable executable stack as shared object requires: Invalid"),
            "executable-stack",
            "patchelf --clear-execstack",
        ),
        (
            "linux-64",
            "2.6.0+cu124",
            raises("libcudnn.so.9: cannot open shared object file: No such file or directory"),
            "missing-library",
            "--force-reinstall torch==2.6.0 --index-url https://download.pytorch.org/whl/cu124",
        ),
        ("linux-64", "2.6.0+cpu", "import a_lost_dependency", "missing-module", "--force-reinstall"),
        ("linux-64", "2.6.0+cpu", "import ctypes; ctypes.string_at(0)", "unrecognised", "--force-reinstall"),
    ],
)
def test_an_import_that_fails(envkit, sketch, on, platform, version, code, found, fix):
    on(platform=platform)
    sketch.add("torch", version, code)
    sketch.add("numpy", "1.26.4", conda="1.26.4-py_0")
    (finding,) = findings(envkit, sketch)
    assert (finding["id"], finding["severity"]) == (found, "error")
    assert fix in finding["fix"]
    assert "KMP_DUPLICATE_LIB_OK" not in finding["fix"]


def test_an_error_only_when_torch_comes_first(envkit, planted, tmp_path):
    out = envkit(
        "doctor", "--python", planted("libstdcxx_is_old_if_torch_loads_it"), "--skip-import", "*", code=1
    ).out
    assert "Failed on cpu: import-order.torch-first." in out
    assert "error: libstdc++ lacks GLIBCXX_3.4.29" in out


def test_numpy_2_breaks_torch_2_4_0_on_windows_alone(envkit, sketch, on):
    sketch.add("torch", "2.4.0")
    sketch.add("numpy", "2.0.1")
    assert "numpy-2" not in [finding["id"] for finding in findings(envkit, sketch)]
    on(platform="win-64")
    numpy = next(finding for finding in findings(envkit, sketch) if finding["id"] == "numpy-2")
    assert numpy["fix"].endswith('pip install "numpy<2"')


@pytest.mark.parametrize(
    ("torch", "name", "companion", "needs", "objection"),
    [
        ("2.14.1+cu130", "torchvision", "0.29.2+cu132", "torch>=2.14.0", None),
        ("2.14.1+cu126", "torchvision", "0.29.2+cu132", "torch>=2.14.0", "is a cu132 build"),
        ("2.14.1+cu130", "torchvision", "0.29.1+cpu", "torch>=2.14.0", "is a cpu build"),
        ("2.14.1+cpu", "torchvision", "0.28.0+cpu", "torch (==2.13.0)", "needs torch (==2.13.0)"),
        ("2.12.0+cu132", "torchaudio", "2.11.0+cu130", None, "is a cu130 build"),
        ("2.17.0.dev20261220+cpu", "torchvision", "0.30.0.dev20261220+cpu", "torch>=2.14.0", None),
    ],
)
def test_which_family_members_fit(envkit, sketch, torch, name, companion, needs, objection):
    sketch.add("torch", torch)
    sketch.add(name, companion, needs=needs)
    report = envkit("verify", "--python", sketch.python, "--json", code=1).json
    family = next(check for check in report["checks"] if check["name"] == "family")
    assert family["status"] == ("failed" if objection else "passed")
    assert (objection or "fit each other") in family["detail"]


@pytest.mark.parametrize("wheel", ["2.9.0+cu128!", "2.5.1+cu124!"])
def test_pip_replaced_condas_torch(envkit, sketch, wheel):
    sketch.conda_record("pytorch", "2.5.1-py3.11_cuda12.1_0")
    sketch.add("torch", wheel)
    finding = findings(envkit, sketch)[0]
    assert finding["problem"] == "one torch was installed over another"
    assert "conda's 2.5.1 is also recorded" in finding["cause"]
    assert finding["fix"].endswith("--force-reinstall pytorch=2.5.1")


def test_ld_library_path_shadows_a_library_and_the_fix_can_be_pasted(envkit, sketch, tmp_path):
    sketch.add("torch", "2.6.0+cu124", raises("version `libnvJitLink.so.12' not found"))
    own = sketch.write("nvidia/nvjitlink/lib/libnvJitLink.so.12", "").parent
    old = sketch.write(tmp_path / "cuda-12.1" / "libnvJitLink.so.12", "").parent
    driver = sketch.write(tmp_path / "my $driver" / "libcuda.so.1", "").parent
    (finding,) = findings(envkit, sketch, env={"LD_LIBRARY_PATH": f"{driver}:{old}"})
    assert finding["problem"] == "LD_LIBRARY_PATH shadows the environment's libnvJitLink.so.12"
    assert finding["severity"] == "error"
    pasted = subprocess.check_output(["sh", "-c", finding["fix"] + '\necho "$LD_LIBRARY_PATH"'], text=True)
    assert pasted == f"{driver}\n"
    behind_its_own = findings(envkit, sketch, env={"LD_LIBRARY_PATH": f"{own}:{old}"})
    assert [finding["id"] for finding in behind_its_own] == ["unrecognised"]


def test_findings_come_worst_first(envkit, sketch, on, tmp_path):
    on(pythonpath=tmp_path / "elsewhere")
    sketch.add("torch", "2.6.0+cpu")
    sketch.write(tmp_path / "elsewhere" / "torch" / "__init__.py", "import a_lost_dependency")
    found = findings(envkit, sketch, env={"KMP_DUPLICATE_LIB_OK": "TRUE"})
    assert [(finding["severity"], finding["id"]) for finding in found] == [
        ("error", "missing-module"),
        ("warning", "pythonpath"),
        ("warning", "openmp-check-off"),
    ]


def test_with_no_project_it_takes_the_python_on_path(envkit, sketch):
    result = envkit("doctor", env={"PATH": f"{sketch.python.parent}{os.pathsep}{os.defpath}"}, code=1)
    assert f"{sketch.python} finds no torch" in result.out
    assert "this-machine: {base: linux-cpu}" in result.out


def test_markdown_holds_no_credentials_or_user_name(envkit, sketch, tmp_path):
    home = tmp_path / "homes" / "jo_doe"
    message = f"{home}/x.py asked https://jo:hunter22@mirror.example/w?sig=abc123 with hf_s3cretvalue ```"
    sketch.add("torch", "2.6.0+cpu", raises(message))
    sketch.write(
        "torch-2.6.0+cpu.dist-info/direct_url.json", '{"url": "https://jo:hunter22@mirror.example/t"}'
    )
    variables = {
        "HOME": str(home),
        "USER": "jo_doe",
        "LOGNAME": "jo_doe",
        "HF_TOKEN": "hf_s3cretvalue",
        "LD_LIBRARY_PATH": "/scratch/jo_doe/lib|<b>",
    }
    out = envkit("doctor", "--python", sketch.python, "--markdown", env=variables, code=1).out
    for private in ("doe", "hunter22", "abc123", "s3cretvalue"):
        assert private not in out
    assert "ImportError: ~/x.py asked https://mirror.example/w with ${HF_TOKEN} ```\n````" in out
    assert "| /scratch/USER/lib\\|\\<b\\> |" in out


def test_a_python_too_old_for_the_checks(envkit, sketch):
    sketch.write("old.pth", "import sys; sys.version_info = (3, 6, 15)\n")
    findings = envkit("doctor", "--python", sketch.python, "--json", code=1).json["findings"]
    assert [finding["id"] for finding in findings] == ["old-python"]


MARK_AS_MACOS_DOES = """
import os, stat, types
real = os.lstat
hidden = types.SimpleNamespace(st_flags=stat.UF_HIDDEN)
os.lstat = lambda path, **more: hidden if str(path).endswith("lab.pth") else real(path, **more)
"""


def test_a_pth_file_that_icloud_has_hidden(envkit, sketch):
    sketch.write("lab.pth", "")
    sketch.write("mark.py", MARK_AS_MACOS_DOES)
    sketch.write("mark.pth", "import mark")
    findings = envkit("doctor", "--json", "--python", sketch.python, code=1).json["findings"]
    (finding,) = (each for each in findings if each["id"] == "hidden-pth")
    assert finding["problem"].startswith("Python skips lab.pth,")
    assert "chflags -R nohidden" in finding["fix"]
