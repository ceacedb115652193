"""An output option replaces only envkit's own, unedited output of that kind."""

import os
import stat
import sys

import pytest

from envkit.bench import page
from envkit.commands.export import _checked_file
from envkit.errors import InputError
from envkit.lock.export.formats import FORMATS, ExportJob, render
from envkit.lock.model import Lock, Package
from envkit.pack.format import pack_file, write_pack
from envkit.proof.junit import Suite, junit_file, junit_xml
from envkit.targets.target import built_in

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs symlinks, modes and FIFOs.")
PACKAGES = (
    Package("conda", "python", "3.12.1", "https://host.invalid/c/linux-64/python-3.12.1-0.conda", "a" * 64),
    Package("pip", "six", "1", "https://host.invalid/six-1-py3-none-any.whl", "b" * 64),
)


def exported(kind, folder):
    job = ExportJob([Lock(built_in("linux-cpu"), PACKAGES)], folder / "environment.yml", "lab", folder)
    return render(kind, job).text


def export_file(path, kind):
    return _checked_file(path, kind, path.with_name("environment.yml"))


@pytest.fixture(params=["export", "junit", "page"])
def output(request, tmp_path):
    """The file to write, and a text of its kind."""
    path = tmp_path / "out"
    if request.param == "export":
        return export_file(path, "requirements"), exported("requirements", tmp_path)
    if request.param == "junit":
        return junit_file(path), junit_xml([Suite("cpu", [], 1, "today", "é")])
    return page.page_file(path), page.render([])


def test_only_unedited_output_is_replaced(output):
    file, text = output
    for earlier in ("", text, text.replace("\n", "\r\n")):
        file.path.write_bytes(earlier.encode())
        file.write(text)
        assert file.path.read_bytes() == text.encode()
    other_tools = '<?xml version="1.0"?>\n<testsuites><testsuite name="pytest"/></testsuites>'
    for earlier, why in ((f"{text}mine==1\n", "edited"), (other_tools, "not an earlier")):
        file.path.write_bytes(earlier.encode())
        with pytest.raises(InputError) as refusal:
            file.write(text)
        assert why in refusal.value.why
        assert file.path.read_bytes() == earlier.encode()


@posix_only
def test_a_symlink_and_the_mode_are_kept(output):
    file, text = output
    real = file.path.with_name("real")
    real.touch(0o600)
    file.path.symlink_to(real.name)
    file.write(text)
    assert file.path.is_symlink()
    assert (real.read_text("utf-8"), stat.S_IMODE(real.stat().st_mode)) == (text, 0o600)


@posix_only
def test_a_fifo_is_written_into(output):
    file, text = output
    os.mkfifo(file.path)
    with os.fdopen(os.open(file.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        file.write(text)
        assert reader.read() == text.encode()
    assert file.path.is_fifo()
    with pytest.raises(InputError, match="cannot be written"):
        pack_file(file.path)


@posix_only
def test_redirected_standard_output_is_added_to(tmp_path, capfd):
    os.write(1, b"before\n")
    junit_file(tmp_path / "/dev/fd/1").write("report\n")
    assert capfd.readouterr().out == "before\nreport\n"


@posix_only
def test_a_pack_is_written_through_a_symlink(tmp_path):
    link = tmp_path / "link.tar"
    link.symlink_to("real.tar")
    for content in (b"first", b"second"):
        write_pack(link, {}, {"lock.yml": content}, known_hashes={})
    assert link.is_symlink()
    assert b"second" in (tmp_path / "real.tar").read_bytes()


# Exports had no checksum in 0.1.0, which wrote no bills.
@pytest.mark.parametrize(
    ("kind", "has_checksum"),
    [*((kind, True) for kind in FORMATS), *((kind, False) for kind in FORMATS if kind != "cyclonedx")],
)
def test_an_export_replaces_only_its_own_format(tmp_path, kind, has_checksum):
    path, text = tmp_path / "out", exported(kind, tmp_path)
    if not has_checksum:
        text = "# Exported by envkit from the lock of linux-cpu (linux-64).\n" + text.partition("\n")[2]
    path.write_text(text)
    export_file(path, kind)
    for other in FORMATS.keys() - {kind}:
        with pytest.raises(InputError):
            export_file(path, other)
    for line in ("mine==1  # by hand", "envkit: {tasks: {a: b}}"):
        path.write_text(f"{text}{line}\n")
        with pytest.raises(InputError):
            export_file(path, kind)


def test_an_export_that_became_the_manifest_is_kept(tmp_path):
    manifest = tmp_path / "environment.yml"
    manifest.write_text(exported("environment", tmp_path))
    with pytest.raises(InputError) as refusal:
        export_file(manifest, "environment")
    assert "manifest" in refusal.value.why
