"""Warnings of markers that cannot mean what their author meant."""

import pytest

from envkit.manifest.reader import read_manifest


def warnings_of(envkit, marker):
    return read_manifest(envkit.write(f"dependencies:\n  - pip:\n    - six; {marker}\n")).warnings


@pytest.mark.parametrize(
    ("marker", "meant"),
    [
        ("platform_system == 'darwin'", 'platform_system == "Darwin"'),
        ("platform_system == 'win32'", 'platform_system == "Windows"'),
        ("sys_platform != 'Windows'", 'sys_platform != "win32"'),
        ("platform_machine == 'x64'", 'platform_machine in "x86_64 AMD64"'),
        ("os_name == 'windows'", 'os_name == "nt"'),
        ("os_name == 'linux'", 'sys_platform == "linux"'),
        ("platform_machine == 'amd64'", 'platform_machine == "AMD64"'),
        (
            "sys_platform == 'macos' and python_version < '3'",
            'sys_platform == "darwin" and python_version < "3"',
        ),
    ],
)
def test_a_value_that_no_machine_has_gets_the_marker_that_was_meant(envkit, marker, meant):
    (warning,) = warnings_of(envkit, marker)
    assert warning.startswith("environment.yml:3: ") and warning.endswith(f"as: {meant}")
    assert not warnings_of(envkit, meant)


@pytest.mark.parametrize(
    "marker",
    [
        "sys_platform == 'darwin' and platform_machine == 'aarch64'",
        "python_version < '3.9' and python_version > '3.11'",
    ],
)
def test_a_marker_that_contradicts_itself_is_named(envkit, marker):
    (warning,) = warnings_of(envkit, marker)
    assert "is true on no machine" in warning


@pytest.mark.parametrize(
    "marker",
    [
        "sys_platform == 'linux' or sys_platform == 'linux2'",
        "sys_platform == 'freebsd14'",
        "platform_machine == 'ppc64le'",
        "sys_platform == 'win32' and platform_machine == 'ARM64'",
        "'linux' in sys_platform",
        "python_version < '3'",
    ],
)
def test_markers_for_other_machines_and_harmless_spellings_get_no_warning(envkit, marker):
    assert not warnings_of(envkit, marker)
