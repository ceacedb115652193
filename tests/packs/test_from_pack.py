import hashlib
import json
import tarfile

import pytest
from support.system import SITE_PACKAGES, SUBDIR, TARGET, WHEEL_PLATFORM

SMALL = "packages/small/small-2.0-py3-none-any.whl"


def described(content):
    return {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def with_index(entries, **changes):
    """The entries under a pack.json that vouches for them as they now are."""
    files = {name: content for name, content in entries.items() if name != "pack.json"}
    index = json.loads(entries["pack.json"]) | {"files": {n: described(c) for n, c in files.items()}}
    return {"pack.json": json.dumps(index | changes).encode(), **files}


def refused(remote, content, code):
    result = remote("create", "--from-pack", remote.write(content, "../given.tar"), code=code)
    assert not list(remote.folder.iterdir())
    return result.err


def test_it_installs_with_no_network_and_an_empty_cache(remote, pack):
    remote("create", "--from-pack", pack)

    code = "import attached, cloned, mine, native, pure, small; print(small.__version__)"
    assert remote("run", "--", "python", "-c", code).out == "2.0\n"
    assert (remote.folder / "requirements" / "base.txt").read_text() == "small\npure\nnative\nattached\n"
    checks = remote("verify", "--json").json["checks"]
    assert any("check.py" in check["name"] and check["status"] == "passed" for check in checks)


def test_format_1_is_what_is_written(entries):
    index = json.loads(entries["pack.json"])
    assert list(entries)[:2] == ["pack.json", "lock.yml"]
    assert index == {
        "format": 1,
        "envkit": index["envkit"],
        "target": TARGET,
        "platform": SUBDIR,
        "manifest": "environment.yml",
        "built": {
            "attached": "built/attached-1.0-py3-none-any.whl",
            "cloned": "built/cloned-1.0-py3-none-any.whl",
            "mine": "built/mine-1.0-py3-none-any.whl",
            "native": f"built/native-1.0-cp312-cp312-{WHEEL_PLATFORM}.whl",
            "pure": "built/pure-1.0-py3-none-any.whl",
        },
        "files": {name: described(content) for name, content in entries.items() if name != "pack.json"},
    }
    assert {"project/environment.yml", "project/check.py", SMALL, "packages/pure/pure-1.0.tar.gz"} < {
        *entries
    }
    assert any(name.startswith("packages/python/python-3.12.") for name in entries)


def test_a_pack_that_was_extracted_and_tarred_again_still_installs(remote, entries, tar):
    folder = tarfile.TarInfo("./")
    folder.type = tarfile.DIRTYPE
    files = [(f"./{name}", entries[name]) for name in sorted(entries, reverse=True)]
    path = remote.write(tar([(folder, b""), ("./._pack.json", b"macOS adds these"), *files]), "again.tar")
    remote("create", "--from-pack", path, "--no-verify", "--prefix", "env")
    assert (remote.folder / "env" / SITE_PACKAGES / "small").is_dir()


@pytest.mark.parametrize("entry", [SMALL, "lock.yml", "project/check.py", "built/pure-1.0-py3-none-any.whl"])
def test_every_entry_is_checked(remote, entries, tar, entry):
    error = refused(remote, tar((entries | {entry: entries[entry] + b"\n"}).items()), 1)
    assert f"{entry} in" in error
    assert "does not match its sha256" in error


def test_a_package_must_be_the_locks_whatever_the_index_says(remote, entries, tar):
    assert "The lock has" in refused(remote, tar(with_index(entries | {SMALL: b"other"}).items()), 1)
    del entries[SMALL]
    assert SMALL in refused(remote, tar(with_index(entries).items()), 1)


@pytest.mark.parametrize(
    "name", ["../escaped", "project/../../escaped", "{folder}/escaped", "project/..\\escaped", "C:escaped"]
)
def test_an_entry_that_would_land_outside_is_refused(remote, entries, tar, tmp_path, name):
    files = with_index(entries | {name.format(folder=tmp_path): b"x"})
    assert "would land outside" in refused(remote, tar(files.items()), 2)
    assert not list(tmp_path.rglob("*escaped"))


def test_links_repeats_and_names_in_the_index_are_refused(remote, entries, tar):
    link = tarfile.TarInfo("project/link")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    assert "is a link" in refused(remote, tar([*entries.items(), (link, b"")]), 2)
    assert "occurs twice" in refused(remote, tar([*entries.items(), (SMALL, b"")]), 2)
    assert "would land outside" in refused(remote, tar(with_index(entries, manifest="../m.yml").items()), 2)


def test_cut_newer_and_foreign_files_are_named_as_such(remote, pack, entries, tar):
    whole = pack.read_bytes()
    assert "cut short" in refused(remote, whole[: len(whole) // 2], 1)
    assert "cut short" in refused(remote, tar(list(entries.items())[:-1]), 1)
    assert "pack.json cannot be read" in refused(remote, tar([("pack.json", b"[1]")]), 1)
    assert "newer envkit" in refused(remote, tar([("pack.json", b'{"format": 2}')]), 2)
    for content in (b"", b"<html>Sign in</html>", tar([("notes.txt", b"")])):
        assert "is not a pack" in refused(remote, content, 2)
