from support.wheels import Wheel


def jobs(envkit):
    return {job["target"]: job for job in envkit("ci", "matrix").json["include"]}


def test_a_hosted_runner_proves_only_the_cpu(envkit):
    envkit.write("""\
dependencies: [python=3.12]
envkit:
  targets:
    m2:
    mac-intel:
    linux-cpu:
    linux-arm-cuda:
    win-xpu:
    new-mac: {base: m1, macos: "26.0"}
    new-linux: {base: linux-rocm, glibc: "2.41"}
    cluster: {base: linux-rocm, runner: [self-hosted, mi300]}
""")
    assert {name: (*job["runner"], job["proves"], job["label"]) for name, job in jobs(envkit).items()} == {
        "m1": ("macos-15", "cpu", "m1 on cpu only (mps not proved)"),
        "mac-intel": ("macos-15-intel", "cpu", "mac-intel on cpu"),
        "linux-cpu": ("ubuntu-24.04", "cpu", "linux-cpu on cpu"),
        "linux-arm-cuda": ("ubuntu-24.04-arm", "cpu", "linux-arm-cuda on cpu only (cuda not proved)"),
        "win-xpu": ("windows-2025", "cpu", "win-xpu on cpu only (xpu not proved)"),
        "new-mac": ("macos-26", "cpu", "new-mac on cpu only (mps not proved)"),
        "new-linux": ("ubuntu-26.04", "cpu", "new-linux on cpu only (rocm not proved)"),
        "cluster": ("self-hosted", "mi300", "cuda", "cluster on cuda"),
    }


def test_only_small_builds_on_hosted_runners_are_cached_and_by_their_digest(upstream):
    targets = {
        "linux-cpu": {},
        "m1": {},
        "linux-cuda": {},
        "heavy": {"base": "linux-cpu", "source": "pypi"},
        "own": {"base": "linux-cpu", "runner": "lab"},
    }
    upstream.manifest(pip=["torch", "requests"], targets=targets)
    digests = {t["target"]: t["digest"] for t in upstream.envkit("lock", "--json").json["targets"]}
    asked = upstream.requests()
    keys = {name: job["cache_key"] for name, job in jobs(upstream.envkit).items() if job["cache_key"]}
    assert list(keys) == ["linux-cpu", "m1"]
    assert all(key.endswith(digests[name]) for name, key in keys.items())
    assert upstream.requests() == asked

    upstream.pypi.add(Wheel("requests", "2.34.0"))
    upstream.envkit("lock", "--target", "m1", "--update")
    after = jobs(upstream.envkit)
    assert after["m1"]["cache_key"] != keys["m1"]
    assert after["linux-cpu"]["cache_key"] == keys["linux-cpu"]


def test_many_targets_do_not_overrun_the_cache(upstream):
    upstream.manifest(pip=[], targets={f"cpu{number}": {"base": "linux-cpu"} for number in range(7)})
    upstream.envkit("lock")
    assert [bool(job["cache_key"]) for job in jobs(upstream.envkit).values()] == [True] * 5 + [False] * 2


def test_with_nothing_declared_the_locked_targets_are_listed(upstream):
    upstream.manifest(pip=[])
    assert "declares no targets" in upstream.envkit("ci", "matrix", code=2).err
    upstream.envkit("lock", "--target", "win-cpu")
    assert jobs(upstream.envkit)["win-cpu"]["lock"] == "lockfiles/win-cpu.conda-lock.yml"
