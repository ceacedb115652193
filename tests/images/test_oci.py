"""A container image: its layers, its digest, what stays out of it, and its push to a real registry."""

import base64
import json
import shutil
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import sources
from support.images import OciFolder, write_base
from support.server import Response, Server
from support.wheels import Wheel

from envkit.image import relocation
from envkit.image.oci import config, layers, secret_scan, writer
from envkit.image.oci.base import Base
from envkit.image.staging import Stage
from envkit.lock.model import Lock, Torch
from envkit.targets.target import built_in

OCI = ("image", "--format", "oci", "--no-verify", "--json")
TOKEN = "hf_abcdefghijklmnop"


def digests(folder):
    image = OciFolder(folder)
    names = [each.get("created_by") for each in image.config["history"]]
    return dict(zip(names, (layer["digest"] for layer in image.layers), strict=True))


def changed(before, after):
    return sorted(name for name in after if before.get(name) != after[name])


def test_the_same_lock_gives_the_same_digest_and_a_change_few_new_layers(small, base, tmp_path):
    sources.save(sources.project_with_code("lab", "VALUE = 1\n"), small.folder / "lab")
    small.ask_for_next("-e ./lab")
    output = small.folder / "linux-cpu.oci"
    first = small("image", "--format", "oci", "--base", base, "--json").json
    before = digests(output)
    elsewhere = shutil.copytree(small.folder, tmp_path / "another place")
    other_cache = {"ENVKIT_CACHE_DIR": str(tmp_path / "a cache")}
    assert small(*OCI, "--base", base, cwd=elsewhere, env=other_cache).json["digest"] == first["digest"]

    small.write("VALUE = 2\n", "lab/lab/__init__.py")
    small(*OCI, "--base", base)
    assert changed(before, digests(output)) == ["envkit: the project"]
    small.pypi.add(Wheel("six"))
    small("add", "six", "--no-verify")
    small(*OCI, "--base", base)
    new = changed(before, digests(output))
    assert [name.split()[1] for name in new] == ["pip", "the", "the"]
    assert OciFolder(output).files()["envkit/lib/python3.12/site-packages/lab.pth"] == b"/project/lab"


@pytest.mark.parametrize("is_repository", [True, False])
def test_no_secret_and_nothing_ignored_gets_in(small, base, is_repository):
    small.ask_for_next(tail=f"variables: {{STAGE: test, HF_TOKEN: {TOKEN}}}\n")
    files = {"train.py": "", ".gitignore": "data\n", "data/big": "", ".env": "A=1", "keys/id_rsa": ""}
    files |= {".a.sqfs.2350226b.tmp": "", ".a.oci.0b8146de.tmp/blobs/a": ""}
    sources.save(files, small.folder)
    if is_repository:
        subprocess.run(["git", "init", "-q"], cwd=small.folder, check=True)
    small(*OCI, "--base", base)
    image = OciFolder(small.folder / "linux-cpu.oci")
    files, settings = image.files(), image.config["config"]
    assert {name.removeprefix("project/") for name in files if name.startswith("project/")} == {
        *(".gitignore", "environment.yml", "train.py", "lockfiles/linux-cpu.conda-lock.yml")
    }
    everything = b"".join(files.values()) + json.dumps(image.config).encode()
    assert TOKEN.encode() not in everything
    assert bytes(small.folder) not in everything
    assert (settings["User"], "STAGE=test" in settings["Env"]) == ("1000:1000", True)
    assert "demo" in files["envkit/conda-meta/envkit/sbom.cdx.json"].decode()
    small.write(f"token = '{TOKEN}'\n".encode("utf-8" if is_repository else "utf-16"), "train.py")
    assert "train.py:1 holds" in small(*OCI, "--base", base, code=2).err
    small(*OCI, "--base", base, "--exclude", "train.py")
    assert "project/train.py" not in OciFolder(small.folder / "linux-cpu.oci").files()


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ('f"postgresql://{user}:{pw}@{host}/db"', None),
        ('"https://%s:%s@example.invalid"', None),
        ("https://x:${TOKEN}@example.invalid https://x:$MY_TOKEN@example.invalid", None),
        ("redis://<user>:<password>@host https://me:API_TOKEN@host", None),
        ("postgresql://user:password@localhost/db postgres://postgres:postgres@db", None),
        (f'login(token="hf_{"x" * 34}")', None),
        (f'login(token="{TOKEN}")  # pragma: allowlist secret', None),
        (f'login(token="{TOKEN}")', "a token"),
        ("postgresql://lab:k3Qz81vLw@db/runs", "a URL's password"),
        ("key = 'tr0ub4dor-and-3'", "a secret variable's value"),
        ("-----BEGIN PRIVATE KEY-----\n" + "MIIEvQ1b" * 8, "a private key"),
    ],
)
def test_an_example_is_no_secret(line, kind):
    assert secret_scan.first_secret(f"first\n{line}\n", ["tr0ub4dor-and-3"]) == (kind and (kind, 2))


def test_a_pyproject_is_a_manifest_like_any_other(small, base):
    (small.folder / "environment.yml").unlink()
    project = (
        '[project]\nname = "lab"\nversion = "1"\nrequires-python = "==3.12.*"\ndependencies = ["demo"]\n'
    )
    small.write(project + '[tool.envkit]\ntargets = ["linux-cpu"]\nverify = "check.py"\n', "pyproject.toml")
    small.write("import demo", "check.py")
    assert small("image", "--format", "oci", "--base", base, "--json").json["proof"]["exit_code"] == 0
    small.write("check.py", ".gitignore")
    assert "needs check.py, which is left out" in small(*OCI, "--base", base, code=2).err


def test_a_link_that_would_dangle_is_named(small, base):
    sources.save({"conf/a.yml": "", "data/big": "", ".gitignore": "data/"}, small.folder)
    links = {"inside": small.folder / "conf", "ignored": "data/big", "outside": "../cache"}
    for name, destination in links.items():
        (small.folder / name).symlink_to(destination)
    said = small(*OCI, "--base", base).err
    assert "not in the image: ignored -> data/big, outside -> ../cache\n" in said
    image = OciFolder(small.folder / "linux-cpu.oci")
    with tarfile.open(image.blob(image.layers[-1])) as layer:
        assert layer.getmember("project/inside").linkname == "conf"


def test_the_containers_copy_of_envkit_has_all_that_verify_imports(small, base, tmp_path):
    small(*OCI, "--base", base)
    small("create", "--no-verify", "--prefix", tmp_path / "env")
    for name, content in OciFolder(small.folder / "linux-cpu.oci").files().items():
        if name.startswith("envkit-proof/"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
    alone = small.with_program((sys.executable, "-I", "-S", str(tmp_path / "envkit-proof" / "lib")))
    assert alone("verify", "--python", tmp_path / "env", "--json").json["exit_code"] == 0
    small("create", "--no-verify")
    alone("verify")


def test_a_push_sends_only_what_is_new_and_a_tag_of_a_base_stays_pinned(
    small, base, registry, tools, tmp_path
):
    def push(folder):
        command = [f"{tools[2]}/bin/crane", "push", folder.removeprefix("oci:"), f"{registry}/base:1"]
        subprocess.run(command, check=True, capture_output=True)

    push(base)
    words = (*OCI, "--base", f"{registry}/base:1", "--push", f"{registry}/lab/train:v1")
    small("lock")
    assert "is not pinned" in small(*words, "--locked", code=1).err
    first = small(*words).json
    assert first["path"] is None
    assert first["base_digest"] in (small.folder / "lockfiles" / "base-images.json").read_text()
    push(write_base(tmp_path / "moved", with_glibc=False))
    small.write("print(1)", "train.py")
    second = small(*words, "--locked").json
    assert second["base_digest"] == first["base_digest"]
    assert 0 < second["sent"] < first["sent"] / 20
    served = subprocess.check_output([f"{tools[2]}/bin/crane", "digest", words[-1]], text=True)
    assert served.strip() == second["digest"]
    assert "it has none" in small(*OCI, "--base", f"oci:{tmp_path / 'moved'}", code=2).err
    assert "has no" in small(*OCI, "--base", f"{registry}/base:2", code=2).err


def test_a_refused_login_is_said_and_sets_no_tag(small, base):
    with Server() as server:
        server.hook = lambda request: Response(401, headers={"WWW-Authenticate": 'Basic realm="lab"'})
        login = {"ENVKIT_REGISTRY_USER": "me", "ENVKIT_REGISTRY_PASSWORD": "wrong-password"}
        name = f"{server.origin.removeprefix('http://')}/train:v1"
        said = small(*OCI, "--base", base, "--push", name, env=login, code=1).text
        sent = {request.headers.get("Authorization") for request in server.requests}
        assert "Basic " + base64.b64encode(b"me:wrong-password").decode() in sent
        assert not server.asked("manifests", "PUT")
    assert "refused the login" in said
    assert "wrong-password" not in said


def test_a_damaged_base_and_a_foreign_folder_are_refused(small, tmp_path):
    given = write_base(tmp_path / "base")
    assert "will not replace" in small(*OCI, "--base", given, "-o", tmp_path / "base", code=2).err
    largest = max((tmp_path / "base" / "blobs" / "sha256").iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(b"cut")
    assert "is damaged" in small(*OCI, "--base", given, code=1).err


def test_layers_follow_packages_and_stay_under_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "LARGEST_LAYER", 30_000)
    monkeypatch.setattr(layers, "_OWN_LAYER_FROM", 20_000)
    site = tmp_path / "envkit" / "lib" / "site-packages"
    sizes = {"torch": [9000] * 3, "nvidia_cublas": [90_000], "scipy": [19_000], "six": [1]}
    for name, parts in sizes.items():
        files = {f"{name}/{number}.py": "x" * size for number, size in enumerate(parts)}
        record = f"{name}-1.dist-info/RECORD"
        sources.save(files | {record: "".join(f"{path},,\n" for path in [*files, record])}, site)
    sources.save({"torch/__pycache__/0.cpython-312.pyc": ""}, site)
    sources.save({"project/train.py": "", "envkit/lock.yml": ""}, tmp_path)
    planned = layers.plan(tmp_path, Lock(built_in("linux-cuda"), ()))
    names = list(dict.fromkeys(layer.name.rstrip(" 12345678") for layer in planned))
    assert names == [
        "NVIDIA's libraries",
        "torch",
        "scipy",
        "pip packages",
        "the lock and its variables",
        "the project",
    ]
    assert all(layer.size <= 30_000 or len(layer.paths) == 1 for layer in planned)
    assert [layer.name for layer in planned if any(path.endswith(".pyc") for path in layer.paths)] == [
        "torch"
    ]


def test_an_interruption_between_the_two_renames_keeps_the_earlier_image(tmp_path, monkeypatch):
    output, rename = tmp_path / "out", Path.rename
    sources.save({"index.json": "earlier"}, output)
    monkeypatch.setattr(writer, "check_output", lambda folder: None)

    def interrupted(path, destination):
        if (path / "new").exists():
            raise KeyboardInterrupt
        return rename(path, destination)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), writer.replacing_output(output) as folder:
        sources.save({"new": ""}, folder)
    assert list(tmp_path.iterdir()) == [output]
    assert (output / "index.json").read_text() == "earlier"


def test_nvidias_runtime_is_told_what_a_cuda_image_needs(tmp_path):
    lock = Lock(built_in("linux-cuda"), (), torch=Torch("2.14.1", "cu126", "pypi", None, None))
    base = Base(tmp_path, "sha256:0", [], {})
    cuda = config.run_config(Stage(None, lock, tmp_path), base, Path("/project"))
    assert {"NVIDIA_VISIBLE_DEVICES=all", "NVIDIA_REQUIRE_CUDA=cuda>=12.0"} <= set(cuda["Env"])
    cpu = config.run_config(
        Stage(None, replace(lock, target=built_in("linux-cpu")), tmp_path), base, Path("/")
    )
    assert "NVIDIA" not in str(cpu).upper()


@pytest.mark.parametrize(
    ("content", "is_padded", "moved"),
    [
        (b"#!/tmp/r/envkit/bin/python\n", False, b"#!/envkit/bin/python\n"),
        (b"/tmp/r/envkit/a:/tmp/r/envkit/b\0next", True, b"/envkit/a:/envkit/b" + bytes(13) + b"next"),
        (b"\0/tmp/r/envkitnext", False, b"\0///////envkitnext"),
    ],
)
def test_a_binary_file_keeps_its_length(content, is_padded, moved):
    assert relocation.without_root(content, b"/tmp/r", is_padded) == moved


def test_a_prefix_has_bytecode_and_an_entry_point(small, tmp_path):
    script = "export FROM_SCRIPT=$CONDA_PREFIX STAGE=script KEPT=script\n"
    small.channel.add("active", "1", {"etc/conda/activate.d/active.sh": script})
    tail = """  run-variables: {DATA: '${PLACE:-/a "b}/$$'}\nvariables: {STAGE: "it's", KEPT: manifest}\n"""
    small.ask_for_next(tail=tail)
    small.write((small.folder / "environment.yml").read_text().replace("  - tool", "  - active\n  - tool"))
    prefix = tmp_path / "env"
    small("create", "--no-verify", "--prefix", prefix)
    assert list(prefix.glob("lib/*/site-packages/demo/__pycache__/late.*.pyc"))
    command = [
        prefix / "bin" / "envkit-entrypoint",
        "sh",
        "-c",
        'demo; echo "$FROM_SCRIPT|$STAGE|$KEPT|$DATA"',
    ]
    printed = subprocess.check_output(command, env={"PATH": "/usr/bin:/bin", "KEPT": "caller"}, text=True)
    assert printed == f"""2\n{prefix}|it's|caller|/a "b/$\n"""
    assert small("verify", "--python", prefix).code == 0
