"""Each name comes from one place, and no environment holds two torches."""

import hashlib
import io
import tarfile

import pytest
from support.cli import CLOSED_PORT
from support.conda_index import SUBDIRS
from support.sources import project, save
from support.torch_index import MAC, R2_HOST, SimpleIndex, tag_of
from support.upstream import Upstream
from support.wheels import Wheel

INDEX = "https://download.pytorch.org/whl"


def test_a_transitive_torch_and_its_triton_come_from_the_torch_index(upstream):
    upstream.pypi.add(Wheel("trainer", "1.0", ["torchvision"]))
    upstream.manifest(["trainer"])
    upstream.envkit("lock", "--target", "linux-cu126")

    packages = upstream.packages("linux-cu126")
    assert packages["torch"]["version"] == "2.14.1+cu126"
    assert {name for name, entry in packages.items() if entry["url"].startswith(INDEX)} == {
        "torch",
        "torchvision",
        "triton",
    }


def test_other_names_come_from_pypi_and_are_never_asked_of_the_torch_index(upstream):
    upstream.pypi.add(Wheel("tqdm", "4.0"))
    upstream.manifest(["torch", "numpy", "requests", "tqdm"])
    upstream.envkit("lock", "--target", "linux-cpu")

    assert upstream.versions("linux-cpu") == {
        "torch": "2.16.0+cpu",
        "numpy": "2.5.0",
        "requests": "2.33.0",
        "tqdm": "4.0",
    }
    assert not upstream.torch.asked("numpy|requests|tqdm")
    assert not upstream.torch.asked(r"\.whl$"), "a hashed wheel with metadata need not be fetched"


def test_links_to_the_second_file_host_go_through_the_mirror_and_are_locked_upstream(tmp_path):
    with Upstream(tmp_path, r2=True) as upstream:
        version = upstream.torch.add_nightly("2026-12-20", pythons=["3.12"])
        assert R2_HOST.encode() in upstream.torch.content("/whl/nightly/cpu/torch/")
        upstream.manifest(["torch"])
        upstream.envkit("lock", "--target", "m1-nightly")

        url = upstream.packages("m1-nightly")["torch"]["url"]
        assert url == f"{INDEX}/nightly/cpu/torch-{version}-{tag_of('3.12', MAC)}.whl"


def test_condas_pytorch_is_pips_torch(upstream):
    upstream.conda.add("pytorch", "2.13.0", ["python"], SUBDIRS, "cpu_generic_0")
    upstream.pypi.add(Wheel("trainer", "1.0", ["torch>=2"]))
    upstream.manifest(
        ["trainer"], ["python=3.12", "pytorch"], targets={"linux-cpu": {"source": "conda-forge"}, "m1": None}
    )
    upstream.envkit("lock")

    assert upstream.versions("linux-cpu") == {"trainer": "1.0"}
    assert upstream.versions("linux-cpu", "conda")["pytorch"] == "2.13.0"
    assert upstream.versions("m1") == {"trainer": "1.0", "torch": "2.16.0"}
    assert "pytorch" not in upstream.versions("m1", "conda")


def test_condas_tzdata_is_not_pips_but_its_numpy_is(upstream):
    upstream.conda.add("tzdata", "2026a")
    upstream.conda.add("numpy", "2.4.9", ["python"])
    upstream.pypi.add(Wheel("tzdata", "2026.1"))
    upstream.pypi.add(Wheel("frames", "1.0", ["tzdata", "numpy"]))
    upstream.manifest(["frames"], ["python=3.12", "tzdata", "numpy"])
    upstream.envkit("lock", "--target", "linux-cpu")

    assert upstream.versions("linux-cpu") == {"frames": "1.0", "tzdata": "2026.1"}
    assert {"tzdata", "numpy"} <= upstream.versions("linux-cpu", "conda").keys()


def test_an_extra_of_a_conda_package_brings_its_requirements(upstream):
    upstream.conda.add("files", "1.0", ["python"])
    upstream.pypi.add(Wheel("files", "1.0", ['requests; extra == "http"']))
    upstream.manifest(["files[http]"], ["python=3.12", "files"])
    upstream.envkit("lock", "--target", "linux-cpu")

    assert upstream.versions("linux-cpu") == {"requests": "2.33.0"}


def test_an_old_torchvision_that_names_no_torch_version_is_still_paired(upstream):
    tag = tag_of("3.10", "macosx_11_0_arm64")
    for torch, vision in [("1.12.1", "0.13.1"), ("1.13.1", "0.14.1")]:
        upstream.pypi.add(Wheel("torch", torch, tag=tag))
        upstream.pypi.add(Wheel("torchvision", vision, ["torch"], tag=tag))
    for name in ("pillow", "typing-extensions"):
        upstream.pypi.add(Wheel(name, "10.0"))
    upstream.manifest(["torch==1.12.1", "torchvision"], ["python<3.11"])
    result = upstream.envkit("lock", "--target", "m1")

    assert upstream.versions("m1")["torchvision"] == "0.13.1"
    assert "BERT" in result.err


def test_a_users_own_uv_and_pip_settings_change_nothing(upstream):
    upstream.manifest(["torch", "numpy"])
    upstream.envkit("lock", "--target", "linux-cpu")
    clean = upstream.path("linux-cpu").read_bytes()
    upstream.path("linux-cpu").unlink()
    config = upstream.envkit.write('resolution = "lowest"\n', "uv.toml")
    settings = {
        "UV_CONFIG_FILE": str(config),
        "UV_RESOLUTION": "lowest",
        "UV_NO_SOURCES": "1",
        "UV_INDEX": CLOSED_PORT,
        "PIP_INDEX_URL": CLOSED_PORT,
        "MACOSX_DEPLOYMENT_TARGET": "11.0",
        "CONDA_OVERRIDE_GLIBC": "2.12",
    }

    upstream.envkit("lock", "--target", "linux-cpu", env=settings)
    assert upstream.path("linux-cpu").read_bytes() == clean


@pytest.mark.parametrize("portable", [False, True])
def test_no_mirror_of_conda_or_torch_and_no_login_is_written(upstream, portable):
    upstream.manifest(["torch", "numpy"], portable=portable)
    logins = {
        name: value.replace("://", "://me:hunter2secret@")
        for name, value in (upstream.conda.environ | upstream.pypi.environ | upstream.torch.environ).items()
    }
    upstream.envkit("lock", "--target", "linux-cpu", env=logins)

    text = upstream.path("linux-cpu").read_text()
    for private in (
        "hunter2secret",
        upstream.conda.origin,
        upstream.torch.origin,
        str(upstream.envkit.folder),
    ):
        assert private not in text
    assert (upstream.pypi.origin in text) != portable
    assert upstream.packages("linux-cpu", "conda")["python"]["url"].startswith("envkit-conda://") == portable
    for server in (upstream.conda, upstream.pypi, upstream.torch):
        assert any("Authorization" in request.headers for request in server.requests)


def test_a_package_with_an_index_of_its_own_stays_there_and_pypi_never_hears_its_name(upstream):
    with SimpleIndex() as own:
        url = own.add(Wheel("private"))
        settings = {"portable": True, "package-indexes": {"private": own.url}, "targets": ["m1"]}
        upstream.manifest(["private", "requests"], **settings)
        upstream.envkit("lock")
        upstream.manifest(["private==9"], **settings)
        upstream.envkit("lock", code=1)
    packages = upstream.packages("m1")
    assert packages["private"]["url"] == url
    assert packages["requests"]["url"].startswith("envkit-pypi://")
    assert not upstream.pypi.asked("private")


@pytest.mark.parametrize("place", ["wheel", "folder", "url with a query"])
def test_a_torch_that_is_given_without_its_name_is_the_only_torch(upstream, place):
    wheel = Wheel("torch", "2.5.0a0+lab")
    wheel.save(upstream.envkit.folder)
    save(project("torch", wheel.version), upstream.envkit.folder / "fork")
    url = upstream.pypi.put(f"/lab/{wheel.filename}", wheel.content)
    lines = {"wheel": f"./{wheel.filename}", "folder": "./fork", "url with a query": f"{url}?build=1"}
    upstream.manifest([lines[place]])
    torch = upstream.envkit("lock", "--target", "linux-cpu", "--json").json["targets"][0]["torch"]
    assert torch["source"] == "url"
    assert not upstream.torch.requests
    upstream.manifest([lines[place], "torch"])
    torch = upstream.envkit("lock", "--json").json["targets"][0]["torch"]
    assert torch["source"] == "url"


def test_rocms_own_packages_come_from_its_index_the_sdist_without_a_hash_included(upstream):
    metadata = b"Metadata-Version: 2.4\nName: rocm\nVersion: 7.14.0\nRequires-Dist: rocm-sdk-core==7.14.0\n"
    sdist = Sdist("rocm", "7.14.0", metadata)
    upstream.torch.add(sdist, variant="rocm7.14", hashed=False)
    upstream.torch.add(Wheel("rocm-sdk-core", "7.14.0"), variant="rocm7.14")
    upstream.torch.add_torch("2.15.0", ["rocm7.14"], "stable", pythons=["3.12"], requires=["rocm==7.14.*"])
    upstream.torch.has_metadata = False
    upstream.pypi.add(Wheel("rocm", "7.14.1"))
    upstream.manifest(["torch"])
    upstream.envkit("lock", "--target", "linux-rocm7.14")

    packages = upstream.packages("linux-rocm7.14")
    assert packages["rocm"]["url"] == f"{INDEX}/rocm7.14/rocm-7.14.0.tar.gz"
    assert packages["rocm"]["hash"] == {"sha256": sdist.sha256}
    assert packages["rocm-sdk-core"]["url"].startswith(INDEX)


class Sdist:
    def __init__(self, name, version, metadata):
        self.name, self.version, self.filename = name, version, f"{name}-{version}.tar.gz"
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for path, data in {"PKG-INFO": metadata, "setup.py": b"raise SystemExit(1)"}.items():
                entry = tarfile.TarInfo(f"{name}-{version}/{path}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        self.content = buffer.getvalue()
        self.sha256 = hashlib.sha256(self.content).hexdigest()
