"""Reading a lock in the form that conda-lock writes. tests/manifest/test_installing.py has the real tool."""

import pytest
import yaml

from envkit.errors import EnvkitError
from envkit.lock.foreign import read_any_lock


def entry(name, version, manager="conda", **changes):
    file = f"{name}-{version}-0.conda" if manager == "conda" else f"{name}-{version}-py3-none-any.whl"
    usual = {"name": name, "version": version, "manager": manager, "platform": "linux-64", "category": "main"}
    stored = {"url": f"https://index.invalid/linux-64/{file}", "hash": {"md5": "0" * 32, "sha256": "a" * 64}}
    return usual | stored | {"dependencies": {}, "optional": False} | changes


PYTHON = entry("python", "3.12.5", dependencies={"openssl": "", "__glibc": ">=2.17"})
OPENSSL = entry("openssl", "3.5.0")


def read(tmp_path, *entries, platform="linux-64"):
    document = {"version": 1, "metadata": {"platforms": ["linux-64", "win-64"]}, "package": list(entries)}
    path = tmp_path / "conda-lock.yml"
    path.write_text(yaml.safe_dump(document))
    return read_any_lock(path, platform)


def test_one_platforms_main_packages_are_read_and_torch_decides_the_device(tmp_path):
    others = entry("pytest", "8.0", category="dev"), entry("vc", "14.3", platform="win-64")
    lock = read(tmp_path, PYTHON, OPENSSL, entry("torch", "2.7.0+cu126", "pip"), *others)
    assert {package.name for package in lock.packages} == {"python", "openssl", "torch"}
    assert (lock.target.device, lock.torch.variant) == ("cuda", "cu126")
    assert read(tmp_path, PYTHON, OPENSSL).target.device == "cpu"


@pytest.mark.parametrize("label", ["cpu.cxx11.abi", "872d972e41.nv24.8"])
def test_a_torch_with_a_vendors_own_label_is_proved_on_the_cpu(tmp_path, label):
    lock = read(tmp_path, PYTHON, OPENSSL, entry("torch", f"2.5.0+{label}", "pip"))
    assert lock.target.device == "cpu"


@pytest.mark.parametrize(
    ("entries", "platform", "code", "cause"),
    [
        ([PYTHON], "linux-64", 2, "It lacks openssl"),
        ([PYTHON, OPENSSL | {"hash": {"md5": "0" * 32}}], "linux-64", 2, "no sha256 for openssl"),
        ([PYTHON, {"name": "openssl"}], "linux-64", 2, "not a whole conda-lock file"),
        ([PYTHON, OPENSSL], "osx-arm64", 3, "It holds linux-64, win-64"),
    ],
)
def test_a_lock_that_cannot_be_installed_is_refused(tmp_path, entries, platform, code, cause):
    with pytest.raises(EnvkitError) as refusal:
        read(tmp_path, *entries, platform=platform)
    assert refusal.value.exit_code == code
    assert cause in f"{refusal.value.what} {refusal.value.why}"
