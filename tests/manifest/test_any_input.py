"""No file gives a traceback. For speed these run in this process, and stop short of the network."""

import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from envkit.errors import EnvkitError
from envkit.lock.model import Options
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for
from envkit.resolve.torch.preview import preview

WHOLE = b"""\
name: x
channels: [pytorch, defaults]
dependencies:
  - python=3.10
  - pytorch::pytorch>=2.0,<3  # [linux and not aarch64]
  - sel(osx): numpy=1.26.4=py310_0
  - pip: &pip
      - --extra-index-url https://download.pytorch.org/whl/cu118
      - torchvision==0.16.0+cu118 ; python_version < "3.11"
      - -e git+https://git.invalid/a.git@v1#egg=a[b]&subdirectory=c
variables: {A: 1}
envkit:
  constraints: [numpy=1.26, "a>=1,<2"]  # [not cuda]
  overrides: [b>=2]
  exclude: [c]
  exclude-newer: 2026-06-01
  pypi-names: {d: [e, f]}
  imports: {also: [g.h], skip: [i]}
  groups: {dev: [j, pip: [k]]}
  tasks: {test: pytest -q}
  run-variables: {B: "${C:-d}/$$"}
  targets:
    old: {base: m1, macos: 14.10, groups: [], dependencies: [pip: *pip]}
    linux-cuda-nightly: {nightly: 2026-12-20, gpu: [sm_86], driver: 580}
"""
PIECES = [
    *("torch", "pytorch", "torchvision", "python", "numpy", "lightning", "cudatoolkit", "pytorch-cuda", "x"),
    *(
        "=",
        "==",
        "===",
        ">=",
        "<",
        "~=",
        "!=",
        "1",
        "2.1",
        "3.10",
        ".*",
        "*",
        "+cu118",
        "+cpu",
        ".dev20260101",
        "a",
    ),
    *(
        ",",
        "|",
        " ",
        "::",
        "[",
        "]",
        "(",
        ")",
        ";",
        "@",
        " @ ",
        "#",
        "#egg=",
        "'",
        '"',
        "\\",
        "/",
        ".",
        "..",
        "%00",
    ),
    *(
        "-e ",
        "-r ",
        "-c ",
        "-i ",
        "-f ",
        "--pre",
        "--hash=",
        "--no-binary ",
        "git+",
        "https://",
        "file:",
        "${A}",
    ),
    *(
        "python_version",
        "extra",
        "os_name",
        " in ",
        "version=",
        ".whl",
        "-py3-none-any.whl",
        "é",
        "\n",
        "!",
        "-",
    ),
    *("9" * 30, "9" * 5000, ":99999/"),
]
seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=400, suppress_health_check=list(HealthCheck)
)


def explain(path):
    with suppress(EnvkitError):
        manifest = read_manifest(path)
        for name in ("m1", "linux-cuda", *manifest.targets):
            request = request_for(manifest, manifest.target(name))
            assert all("\n" not in line for line in request.summary().get("pip", []))
            assert not any(line.name.startswith("-") for line in (*request.pip, *request.conda))
            preview(request, Options())


@seeded
@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join),
    st.sampled_from(PIECES[:9] + [""] * 4),
    st.booleans(),
)
def test_any_line(envkit, rest, name, for_pip):
    line = ascii(name + rest)[1:-1].replace("\\'", "'").replace('"', '\\"')
    explain(envkit.write(f'dependencies:\n- {"pip: [" * for_pip}"{line}"{"]" * for_pip}\n'))


@seeded
@given(
    st.sampled_from(["constraints", "overrides", "exclude", "exclude-newer", "targets"]),
    st.sampled_from(["", "numpy", "linux-rocm"]),
    st.lists(st.sampled_from(PIECES), max_size=4).map("".join),
)
def test_any_setting(envkit, key, name, rest):
    explain(envkit.write(json.dumps({"dependencies": ["pytorch"], "envkit": {key: name + rest}})))


@seeded
@given(
    st.integers(0, len(WHOLE)),
    st.integers(0, 30),
    st.one_of(
        st.binary(max_size=3),
        st.sampled_from([*PIECES, "{}", "[]", "~", "<<: ", "? ", "!!set "]).map(str.encode),
    ),
)
def test_any_damage(envkit, place, length, replacement):
    explain(envkit.write(WHOLE[:place] + replacement + WHOLE[place + length :]))


def test_the_undamaged_file_is_read(envkit):
    assert read_manifest(envkit.write(WHOLE)).target("old").macos == "14.10"
