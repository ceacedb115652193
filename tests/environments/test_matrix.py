"""Several targets in one command, and tasks that name their target."""

from support.system import TARGET

MANIFEST = f"""\
dependencies: [python=3.12]
envkit:
  groups:
    old: [pip: [demo==1]]
    new: [pip: [demo==2]]
  targets:
    train: {{base: {TARGET}, groups: [old]}}
    serve: {{base: {TARGET}, groups: [new]}}
    mac-intel: {{groups: []}}
  tasks:
    serve: {{run: demo, target: serve}}
"""
ONLY_TWO = "import demo; assert demo.__version__ == '2'"


def test_all_covers_what_this_machine_can_run_and_a_task_keeps_its_target(small):
    small.ask_for_next()
    small.write(MANIFEST)
    small("create", "-t", "train")
    assert "serve is not installed" in small("run", "serve", code=1).err
    assert small("run", "--sync", "serve").out == "2\n"
    answer = small("create", "--all", "--json").json
    assert [(each["target"], each["installed"]) for each in answer["targets"]] == [
        ("train", False),
        ("serve", False),
    ]
    assert answer["skipped"] == {"mac-intel": "another platform"}
    assert small("run", "demo").out == "1\n"
    assert small("run", "serve", env={"ENVKIT_TARGET": "train"}).out == "2\n"
    assert small("run", "-t", "train", "serve").out == "1\n"

    result = small("run", "--all", "--", "python", "-c", ONLY_TWO, code=1)
    summary = [" ".join(line.split()) for line in result.err.splitlines()[-3:]]
    assert summary == ["train failed with exit code 1", "serve passed", "mac-intel skipped: another platform"]
    assert small("run", "-t", "serve", "-t", "train", "demo").out == "2\n1\n"

    small.write(MANIFEST.replace("demo==1", "demo==9"))
    result = small("create", "-t", "train", "-t", "serve", code=1)
    assert "train  failed: " in result.err and "serve  up to date" in result.err


def test_other_tools_commands_point_to_envkits(envkit):
    for theirs, ours in (("sync", "create"), ("install", "add NAME"), ("update", "lock --update")):
        assert f"`envkit {ours}" in envkit(theirs, "numpy", code=2).err
    assert "--group dev" in envkit("add", "--dev", "pytest", code=2).err
