"""Reading which imports a task reaches, and in what order."""

import pytest
from support.sources import save

from envkit.project_code import files, project, statements
from envkit.project_code.commands import read_command
from envkit.project_code.project import Entries, other_code, required_scripts
from envkit.project_code.statements import imports_of

SCRIPT = """\
import first
try:
    import optional
except ImportError:
    import fallback
with suppress(ImportError):
    import suppressed
if TYPE_CHECKING:
    import typed
def never():
    import unused
def main():
    from second import a, b
    if quick:
        return
    import late
if __name__ == "__main__":
    import third as alias
    sys.exit(main())
"""


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("", ["import first"]),
        ("main", ["import first", "from second import a, b"]),
        ("__main__", ["import first", "import third", "from second import a, b"]),
    ],
)
def test_only_statements_that_always_run_count(entry, expected):
    assert [each.statement for each in imports_of(SCRIPT, entry).imports] == expected


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf\r\nimport a\r\n",
        b"# coding: latin-1\nimport a # caf\xe9",
        b"\rimport a",
        b"\x0c\nimport a",
    ],
)
def test_a_file_is_read_as_python_reads_it(content):
    assert [(each.module, each.line) for each in imports_of(content).imports] == [("a", 2)]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("python train.py other.py", ["train.py"]),
        ("CUDA_VISIBLE_DEVICES=0 python -u train.py | tee log", ["train.py"]),
        ("srun -n 2 torchrun --nproc-per-node 2 train.py", ["train.py"]),
        ("python -m torch.distributed.run train.py", ["torch.distributed.run", "train.py"]),
        ("accelerate launch \\\n  train.py && ./other.py", ["train.py", "other.py"]),
        ("cd 'my tools' && python train.py", ["my tools/train.py"]),
        ("bash job.sh", ["other.py"]),
        ("uvicorn lab.app:api --host 0.0.0.0:80", ["lab.app"]),
        ("python -m black train.py", ["black"]),
        ("ruff check train.py; cp train.py x; echo python train.py # python other.py", []),
        ("python -c 'print(1)' train.py", []),
        ("if [ $(uname) = Darwin ]; then python other.py; fi; python train.py", ["train.py"]),
        ("python other.py || true\npython train.py || exit 1", ["train.py"]),
        (
            "unused() {\n  python other.py\n}\ncase $1 in\n a) python other.py;;\nesac\n./train.py",
            ["train.py"],
        ),
        ("cat <<END\npython other.py\nEND\npython train.py", ["train.py"]),
        (f"python {'x' * 5000}.py 'unclosed", []),
    ],
)
def test_what_a_task_starts(tmp_path, task, expected):
    job = "#!/bin/sh\nfor s in 1 2; do python other.py; done\nsh job.sh"
    save({"train.py": "", "other.py": "", "my tools/train.py": "", "job.sh": job}, tmp_path)
    starts = read_command(task, tmp_path).starts
    assert [each.module or each.file.relative_to(tmp_path).as_posix() for each in starts] == expected


def test_a_script_is_followed_through_the_projects_modules_in_pythons_order(tmp_path):
    code = {
        "tools/train.py": "os.environ['KIND'] = 'x'\nimport a, sibling\nfrom lab.nets import net\nimport z",
        "tools/sibling.py": "import b",
        "src/lab/__init__.py": "import c\nfrom . import nets",
        "src/lab/nets/__init__.py": "from .. import util\nimport e",
        "src/lab/nets/net.py": "import lab, f\nif __name__ == '__main__':\n    import demo",
        "src/lab/util.py": "\n\nimport d",
        "src/lab/unused.py": "import elsewhere, lab.util",
        "alone.py": "# /// script\n# ///\nimport its_own",
    }
    save(code, tmp_path)
    entries = Entries(
        tmp_path, {"train": "PYTHONPATH=$PWD/src python tools/train.py", "alone": "envkit run alone.py"}
    )
    (script,) = required_scripts(entries)
    assert (script.order, script.variables) == (list("abcdefz"), {"KIND": "x"})
    assert (script.imports["import d"].file.name, script.imports["import d"].of.line) == ("util.py", 3)
    assert list(other_code(entries, [script]).imports) == ["import elsewhere"]


def test_a_function_that_the_script_calls_is_followed_into_its_module(tmp_path):
    code = "def main():\n    import a\ndef rows():\n    import b\n    yield\ndef other():\n    import c"
    save({"go.py": "from lab import main, rows, other\nmain(rows())", "lab.py": code}, tmp_path)
    (script,) = required_scripts(Entries(tmp_path, {"go": "python go.py"}))
    assert script.order == ["a"]


def test_a_long_chain_of_modules_is_followed(tmp_path):
    save({f"m{number}.py": f"import m{number + 1}" for number in range(1500)}, tmp_path)
    (script,) = required_scripts(Entries(tmp_path, {"go": "python m0.py"}))
    assert script.order == ["m1500"]


@pytest.mark.parametrize(("module", "limit"), [(project, "MOST_BYTES"), (files, "MOST_ENTRIES")])
def test_past_a_limit_the_reading_is_known_to_be_incomplete(tmp_path, monkeypatch, module, limit):
    save({"a.py": "import x", "deep/b.py": "import y"}, tmp_path)
    assert other_code(Entries(tmp_path), []).is_complete
    monkeypatch.setattr(module, limit, 2)
    assert not other_code(Entries(tmp_path), []).is_complete


def test_a_large_project_is_parsed_again_only_where_it_changed(tmp_path, monkeypatch):
    root, cache, padding = tmp_path / "project", tmp_path / "cache", "#" * 60_000
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(cache))
    login = "import os\nos.environ['TOKEN'] = 'hunter2'\n"
    save({"a.py": f"from x import y\n{padding}", "b.py": f"import old\n{padding}", "c.py": login}, root)
    first = other_code(Entries(root), []).imports
    parsed = []
    monkeypatch.setattr(statements, "imports_of", lambda text, _: parsed.append(text) or imports_of(text))
    assert other_code(Entries(root), []).imports == first
    assert parsed == [login.encode()]
    save({"b.py": f"import new\n{padding}"}, root)
    assert list(other_code(Entries(root), []).imports) == ["from x import y", "import new", "import os"]
    assert not any(b"hunter2" in file.read_bytes() for file in cache.rglob("*") if file.is_file())
