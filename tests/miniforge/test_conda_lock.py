import json
import re

import pytest
from support.torch_index import SimpleIndex
from support.wheels import Wheel

MANIFEST = """\
dependencies:
  - python=3.12
  - six
  - pip: [small, ./vendored-1.0-py3-none-any.whl]
variables: {GREETING: hello}
envkit: {portable: true, targets: [linux-cpu]}
"""
HOSTILE_CONDARC = """\
channels: [http://127.0.0.1:9/defaults]
channel_alias: http://127.0.0.1:9
create_default_packages: [no-such-package]
disallowed_packages: [six]
"""


@pytest.mark.exhaustive
def test_a_portable_lock_installs_through_its_own_miniforge(
    envkit, releases, real_installer, home, shared_dir
):
    version, file = real_installer
    sha256 = releases.publish(version, file)
    envkit.write(MANIFEST)
    Wheel("vendored").save(envkit.folder)
    with SimpleIndex() as pypi:
        pypi.add(Wheel("small", "2.0"))
        envkit.environ |= pypi.environ
        envkit("lock", env={"ENVKIT_CACHE_DIR": str(shared_dir / "cache")})
        # The lock is made to record the release that is served here, as it would a newer envkit's choice.
        path = envkit.folder / "lockfiles" / "linux-cpu.conda-lock.yml"
        bundled = envkit("miniforge", "url", "--target", "linux-cpu", "--json").json
        path.write_text(
            path.read_text().replace(bundled["version"], version).replace(bundled["sha256"], sha256)
        )
        assert envkit("miniforge", "url", "--target", "linux-cpu", "--json").json["version"] == version
        (home / ".condarc").write_text(HOSTILE_CONDARC)

        steering = {"CONDA_DRY_RUN": "true", "CONDA_FLAGS": "--no-such-flag", "PIP_TARGET": str(home / "pip")}
        result = envkit("create", "--locked", "--installer", "conda-lock", env=steering)

    assert "Python starts; only imported six, small, vendored" in result.out
    assert re.search(r"pass +python +3\.12\.", envkit("verify").out)
    prefix = envkit.folder / ".envkit" / "linux-cpu"
    assert re.search(rf"cmd: \S+/{version}/bin/conda create", (prefix / "conda-meta" / "history").read_text())
    six = json.loads(next(prefix.glob("conda-meta/six-*.json")).read_bytes())
    assert re.fullmatch(r"https://.+/conda-forge/noarch/six-.+", six["url"])
    code = "import os, six, small, vendored; print(small.__version__, os.environ['GREETING'])"
    assert envkit("run", "--", "python", "-c", code).out == "2.0 hello\n"
    envkit("status", "--deep")
