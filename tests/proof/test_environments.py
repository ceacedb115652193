"""verify in environments that envkit installed, from real conda-forge."""

import json
import shutil
import subprocess

from support.small_project import SmallProject
from support.wheels import Wheel

TORCH_ONLY = ("--skip-import", "*")  # the other packages are slow to load


def by_name(report):
    return {check["name"]: check for check in report["checks"]}


def test_a_stray_pip_install_of_torch_fails_the_proof(envkit, training_project, tmp_path, on):
    shutil.copy(training_project.folder / "environment.yml", envkit.folder)
    shutil.copytree(training_project.folder / "lockfiles", envkit.folder / "lockfiles")
    envkit("create", "--locked", "--no-verify")
    report = envkit("verify", "--json", *TORCH_ONLY).json
    assert (report["target"], report["proved"]) == ("linux-cpu", True)
    assert by_name(report)["lock"]["detail"] == "as locked: torch, torchvision"
    assert report["summary"] in envkit("status").out

    elsewhere = envkit.write("", "elsewhere/torch/__init__.py").parents[1]
    on(pythonpath=elsewhere)
    assert "error: PYTHONPATH supplies torch" in envkit("verify", *TORCH_ONLY, code=1).out
    on()

    prefix = envkit.folder / ".envkit" / "linux-cpu"
    wheel = Wheel("torch", "2.1.0").save(tmp_path)
    subprocess.run([prefix / "bin" / "python", "-m", "pip", "install", "--no-index", wheel], check=True)
    out = envkit("verify", code=1).out
    assert "error: the environment no longer holds the locked torch family" in out
    assert f"torch is 2.1.0, but the lock has {report['versions']['torch']}" in out
    assert "envkit create --target linux-cpu --repair" in out
    assert "needs torch==" in out
    assert out.count("error: ") == 1
    assert "Failed: lock" in envkit("status", code=None).out


def test_all_targets_with_the_manifests_script(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as envkit:
        envkit.ask_for_next(tail="  verify: check.py\n")
        manifest = envkit.folder / "environment.yml"
        envkit.write(manifest.read_text().replace("[linux-cpu]", "{linux-cpu: , other: {base: linux-cpu}}"))
        # The first proof leaves bytecode for the cache, whatever this variable says.
        envkit.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        envkit.write("import demo, sys\nassert not sys.dont_write_bytecode\nprint(chr(0x2713))", "check.py")
        envkit.environ["PYTHONIOENCODING"] = "cp1252"  # as on Windows
        for target in ("linux-cpu", "other"):
            envkit("create", "--target", target, "--no-verify")
        (envkit.folder / "below").mkdir()
        report = envkit("verify", "--json", cwd=envkit.folder / "below").json
        assert (report["target"], report["outcome"], report["proved"]) == ("other", "no-torch", False)
        assert by_name(report)["script.check.py"]["status"] == "passed"

        (envkit.site_packages / "demo" / "__init__.py").unlink()
        envkit.write("from demo import __version__", "check.py")
        every = envkit("verify", "--all", "--json", code=1).json
        assert {each["target"]: each["exit_code"] for each in every["reports"]} == {
            "linux-cpu": 1,
            "other": 0,
        }
        kept = json.loads((envkit.link / "conda-meta" / "envkit" / "report.json").read_bytes())
        assert kept in every["reports"]
        assert kept["lock_digest"] in envkit.lock_path.read_text()
