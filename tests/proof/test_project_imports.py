"""`create` runs the project's import statements, and never its scripts."""

import json

import pytest
from support.small_project import SmallProject
from support.wheels import Wheel

TASK = "  tasks: {train: python train.py}\n"
RAN = "open(__file__ + '.ran', 'w')\n"


@pytest.fixture
def envkit(tmp_path, shared_dir):
    with SmallProject(tmp_path / "small", shared_dir) as project:
        yield project


def test_what_a_task_reaches_must_work_and_the_rest_only_warns(envkit):
    envkit.write(RAN + "import demo\nimport lab.data", "train.py")
    envkit.write(RAN + "import json\nimport yaml\nimport lost", "lab/data.py")
    envkit.write("import demo\nfrom demo import gone", "tools/plot.py")
    envkit.pypi.add(Wheel("pyyaml", files={"yaml.py": ""}))
    envkit.ask_for_next(tail=TASK)
    failed = envkit("create", code=1).out
    assert "the task train would fail at lab/data.py:3, in `import yaml`" in failed
    assert "lab/data.py:4: ModuleNotFoundError: No module named 'lost'" in failed
    assert "envkit add pyyaml\n" in failed

    envkit.write(RAN + "import yaml", "lab/data.py")
    envkit("add", "pyyaml")
    passed = envkit("create").text
    assert "ran the imports of train.py." in passed
    assert passed.count("warning:") == 1
    assert "tools/plot.py:2: ImportError: cannot import name 'gone'" in passed
    assert not [
        *envkit.folder.glob("*.ran"),
        *envkit.folder.glob("lab/*.ran"),
        *envkit.folder.glob("lab/__py*"),
    ]

    # A proof stands through an edit, unless that changes what the task imports.
    envkit.write("import demo\nimport lab.data\nprint(1)", "train.py")
    assert "Python starts" not in envkit("create").out
    envkit.write("from demo import gone", "train.py")
    assert "train.py:1" in envkit("create", code=1).out


def test_a_statement_does_not_depend_on_a_package_that_is_loaded_only_for_its_own_check(envkit):
    envkit.pypi.add(Wheel("aside"))
    envkit.pypi.add(Wheel("used", files={"used/__init__.py": "", "used/part.py": "import unstated"}))
    envkit.pypi.add(Wheel("unstated"))
    envkit.write("import used.part", "plot.py")
    envkit.ask_for_next(more="aside, unstated, used")
    envkit("create")
    (proof,) = envkit.folder.glob(".envkit/[!.]*/conda-meta/envkit/proofs/*.json")
    looked_for = json.loads(proof.read_bytes())["facts"]["looked_for"]["(project)"]
    assert {"aside", "unstated", "used"}.intersection(looked_for) == {"unstated", "used"}


@pytest.mark.parametrize(("tail", "code"), [(TASK, 1), ("", 0)])
def test_a_script_is_tried_in_its_own_order(envkit, tail, code):
    envkit.pypi.add(Wheel("early", files={"early.py": "import sys\nassert 'late' not in sys.modules"}))
    envkit.pypi.add(Wheel("late"))
    envkit.write("import late\nimport early", "train.py")
    envkit.ask_for_next(more="early, late", tail=tail)
    assert "train.py:2" in envkit("create", code=code).out


def test_a_script_gets_the_variables_that_it_sets(envkit):
    envkit.pypi.add(
        Wheel("nets", files={"nets/__init__.py": "", "nets/a.py": "import os; os.environ['KIND']"})
    )
    envkit.write("import os\nos.environ['KIND'] = 'torch'\nimport nets.a", "train.py")
    assert "ran the imports of train.py" in envkit.upgrade(more="nets", tail=TASK).out


@pytest.mark.parametrize(
    ("code", "tail", "words", "said"),
    [
        (
            "import plots",
            "  groups: {dev: [pip: [plots]]}\n",
            ["--no-group", "dev"],
            "it needs plots, which this",
        ),
        ("import sys\nsys.path.append('..')\nimport neighbour", "", [], "warning: 1 import"),
        ("import json\njson.old = 1\nfrom json import old", "", [], "warning: 1 import"),
        ("import sys\nif sys.platform != 'aix': sys.exit()\nimport lost", "", [], "ran the imports of"),
        ("print 'two'", "", [], "train.py was not checked: envkit's Python cannot parse train.py"),
        ("import lost", "  imports: {skip: [lost]}\n", [], "only imported demo"),
        ("import lost", "  imports: {skip: [train.py]}\n", [], "only imported demo"),
    ],
)
def test_what_cannot_be_known_is_no_failure(envkit, code, tail, words, said):
    envkit.pypi.add(Wheel("plots"))
    envkit.write(code, "train.py")
    assert said in envkit.upgrade(*words, tail=TASK + tail).out


def test_the_projects_own_modules_must_be_where_python_looks(envkit):
    tasks = {
        "forgot": ("python tools/a.py", "import lab", "No module named 'lab'"),
        "gone": ("python b.py", "import lab.gone", "No module named 'lab.gone'"),
        "relative": ("python lab/c.py", "from . import b", "a relative import needs `python -m`"),
        "path": ("PYTHONPATH=. python tools/d.py", "import lab, lost", "No module named 'lost'"),
        "edited": ("python e.py", "import sys\nsys.path.append('.')\nimport yaml", "No module named 'yaml'"),
        "later": ("python f.py", "import absent\nwhat Python 4 allows", "No module named 'absent'"),
    }
    envkit.write("", "lab/__init__.py")
    for command, code, _ in tasks.values():
        envkit.write(code, command.split()[-1])
    listed = {name: command for name, (command, _, _) in tasks.items()} | {"typo": "python trian.py"}
    envkit.upgrade("--no-verify", tail=f"  tasks: {json.dumps(listed)}\n")
    checks = {check["name"]: check for check in envkit("verify", "--json", code=1).json["checks"]}
    for command, _, error in tasks.values():
        check = checks[f"project.{command.split()[-1]}"]
        assert (check["status"], check["detail"].endswith(error)) == ("failed", True)
    assert "runs trian.py, which is not there" in checks["project.typo"]["detail"]


def test_a_proof_that_needed_pythonpath_does_not_stand_without_it(envkit):
    envkit.write("import borrowed", "train.py")
    elsewhere = envkit.write("", "../elsewhere/borrowed.py").parent
    envkit.ask_for_next(tail=TASK)
    envkit("create", env={"PYTHONPATH": str(elsewhere)})
    assert "train.py:1" in envkit("create", code=1).out


def test_a_console_script_must_load_only_if_a_task_runs_it(envkit):
    envkit.pypi.add(Wheel("board", scripts={"board": "board:gone"}))
    assert "warning: the script board of board" in envkit.upgrade(more="board").out
    envkit.ask_for_next(more="board", tail="  tasks: {watch: board --logdir runs}\n")
    assert "error: the script board of board" in envkit("create", code=1, env={"CI": "1"}).out


def test_the_cure_that_is_offered_has_been_tried_and_works_when_applied(envkit):
    for version, code in (("1.0", "old = 1"), ("1.1", "old = 1"), ("2.0", ""), ("2.1", "")):
        envkit.pypi.add(Wheel("hub", version, files={"hub.py": code}))
    envkit.write("from hub import old", "train.py")
    envkit.ask_for_next(more="hub", tail=TASK)
    manifest = envkit.folder / "environment.yml"
    before = manifest.read_text()
    offer = envkit("create", code=1).err.partition("was tried, and works")[2]
    assert manifest.read_text() == before
    assert not envkit.lock_path.exists()
    added = [line.strip()[1:] for line in offer.splitlines() if line.strip().startswith("+")]
    assert "hub<2.0" in "".join(added)
    envkit.write(before + "\n".join(added))
    assert "ran the imports of train.py" in envkit("create").out


def test_an_offered_cure_shows_no_secret_of_the_lines_beside_it(envkit):
    for version, code in (("1.0", "old = 1"), ("2.0", "")):
        envkit.pypi.add(Wheel("hub", version, files={"hub.py": code}))
    envkit.write("from hub import old", "train.py")
    envkit.ask_for_next(more="hub", tail=TASK.rstrip() + "  # password=Xk29fLq07mPzR4vb\n")
    said = envkit("create", code=1).err
    assert "python train.py" in said.partition("was tried, and works")[2]
    assert "Xk29fLq07mPzR4vb" not in said


def test_run_warns_when_pythonpath_hides_a_locked_package(envkit):
    envkit.upgrade()
    for name in ("old/demo.py", "mine/lab.py", "mine/demo/notes.txt"):
        envkit.write("", name)
    assert "PYTHONPATH hides the locked demo" in envkit("run", "true", env={"PYTHONPATH": "mine:old"}).err
    assert not envkit("run", "true", env={"PYTHONPATH": "mine"}).err
