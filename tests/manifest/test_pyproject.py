"""A pyproject.toml is read as it stands, with the meaning that uv or Poetry gives it."""

import pytest
import tomli
from packaging.specifiers import SpecifierSet

from envkit.errors import InputError
from envkit.manifest.model import EVERYWHERE, PackageIndex
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for
from envkit.manifest.selectors import scope_of, selector_for
from envkit.manifest.toml_document import TomlDocument
from envkit.origin import NOWHERE
from envkit.workspace.finding import nearest_manifest

PROJECT = '[project]\nname = "lab"\nversion = "1"\n'
BUILT = "[build-system]\nrequires = []\n"
TORCH_EXTRAS = (
    PROJECT
    + """\
optional-dependencies = {cpu = ["torch"], cu118 = ["torch"], cu126 = ["torch", "fast"]}
[tool.uv]
conflicts = [[{extra = "cpu"}, {extra = "cu118"}, {extra = "cu126"}]]
sources.torch = [{index = "a", extra = "cpu"}, {index = "b", extra = "cu118"}, {index = "c", extra = "cu126"}]
index = [
  {name = "a", url = "https://download.pytorch.org/whl/cpu", explicit = true},
  {name = "b", url = "https://download.pytorch.org/whl/cu118", explicit = true},
  {name = "c", url = "https://download.pytorch.org/whl/cu126/", explicit = true},
]
[tool.envkit.targets]
bare = {base = "linux-cuda", groups = []}
old = {base = "linux-cuda", groups = ["cu118"]}
"""
)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def asked(folder, text, target="linux-cpu", name="pyproject.toml", **others):
    write(folder, {name: text, **others})
    manifest = read_manifest(folder / name)
    return request_for(manifest, manifest.target(target))


def lines(request):
    return [str(line) for line in request.pip]


def plain(node):
    if node.is_mapping:
        return {child.key.value: plain(child) for child in node.children}
    return [plain(child) for child in node.children] if node.is_list else node.value


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_tree_has_what_tomli_reads_and_each_value_its_line(ending):
    text = '''\
a . "b.c" = 'x # y'  # comment ]
s = """one "" \\
  two""""
l = \'\'\'it's\'\'\'\'
[[t.list]]
k = {
  x = ["a", # ]
    "\\u00e9\\x41"],
  y.z = "}",
}
[t.list.sub]
[[ t.list ]]#
[t]
last = "end"'''.replace("\n", ending)
    root = TomlDocument(text).root
    assert plain(root) == tomli.loads(text)
    found = {node.value: node.origin.line for node in root.walk()}
    assert (found["a"], found["éA"], found["}"], found["end"]) == (7, 8, 9, 14)


def test_lists_groups_and_envkits_keys(tmp_path):
    text = PROJECT + (
        'requires-python = ">=3.10"\ndependencies = ["torch (>=2)", "bnb",  # [cuda]\n]\n'
        'optional-dependencies = {Docs = ["sphinx"], dev = ["other"], unused = ["never"]}\n'
        '[dependency-groups]\ndev = ["lab[docs]; os_name == \'posix\'", {include-group = "Lint"}]\n'
        'lint = ["ruff"]\n'
        '[tool.envkit]\nconda = ["ffmpeg"]\nvariables = {SEED = 7}\ngroups.dev = ["gdb"]\n'
        'targets.mac = {base = "m1", macos = 14.10, pip = ["mlx"]}\n'
        'tasks = {test = "pytest", serve = {run = "python s.py", target = "mac"}}\n'
    )
    request = asked(tmp_path, text, "mac", **{".python-version": "3.11.4\n"})
    assert lines(request) == ["mlx", "ruff", 'sphinx ; os_name == "posix"']
    assert list(map(str, request.conda)) == ["ffmpeg", "gdb", "python 3.11.*", "python >=3.10"]
    assert (request.groups, request.variables, request.target.macos) == (("dev",), {"SEED": "7"}, "14.10")
    assert {"torch>=2", "bnb"} < set(lines(asked(tmp_path, text, "linux-cuda")))
    manifest = read_manifest(tmp_path / "pyproject.toml")
    assert set(manifest.groups) == {"docs", "dev-extra", "unused", "dev", "lint"}
    assert (manifest.tasks["serve"], manifest.task_targets) == ("python s.py", {"serve": "mac"})


def test_a_source_holds_only_for_its_marker_its_extra_and_its_group(tmp_path):
    text = PROJECT + (
        'dependencies = ["a>=1", "b", "c"]\noptional-dependencies.x = ["b"]\n[tool.uv.sources]\n'
        'a = {url = "https://h.invalid/a.zip", marker = "sys_platform == \'darwin\'"}\n'
        'b = {git = "https://h.invalid/b", extra = "x"}\n'
        'c = {git = "https://h.invalid/c", tag = "v1", path = "py"}\n'
    )
    assert lines(asked(tmp_path, text)) == [
        'a @ https://h.invalid/a.zip ; sys_platform == "darwin"',
        "a>=1",
        "b",
        "c @ git+https://h.invalid/c@v1#subdirectory=py",
    ]
    extra = read_manifest(tmp_path / "pyproject.toml").groups["x"]
    assert list(map(str, extra.pip)) == ["b @ git+https://h.invalid/b"]


WORKSPACE = {
    "pkgs/app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["core", "notes", "six", "fork"]\n'
    + BUILT
    + "[tool.uv.sources]\ncore = {workspace = true}\n",
    "pkgs/core/pyproject.toml": '[project]\nname = "core"\ndependencies = ["app"]\n' + BUILT,
    "pkgs/notes/pyproject.toml": '[project]\nname = "notes"\ndependencies = ["idna"]\n',
    "pkgs/old/pyproject.toml": '[project]\nname = "old"\n' + BUILT,
}
MEMBERS = (
    '[tool.uv.workspace]\nmembers = ["pkgs/*"]\nexclude = ["pkgs/old"]\n'
    '[tool.uv.sources]\napp = {workspace = true}\nfork = {git = "https://h.invalid/f"}\n'
)


@pytest.mark.parametrize("root", ["", PROJECT + 'dependencies = ["app>=9"]\n'], ids=["virtual", "project"])
def test_no_member_of_a_workspace_is_looked_for_on_an_index(tmp_path, root):
    request = asked(tmp_path, root + MEMBERS, **WORKSPACE)
    members = ["-e app @ path:pkgs/app", "-e core @ path:pkgs/core"]
    assert lines(request) == [*members, "fork @ git+https://h.invalid/f", "idna"]
    assert [package.name for package in request.exclude] == ["notes"]
    assert tmp_path / "pkgs/core/pyproject.toml" in read_manifest(tmp_path / "pyproject.toml").other_files()


@pytest.mark.parametrize(
    ("target", "group"),
    [("linux-cpu", "cpu"), ("m1", "cpu"), ("win-cuda", "cu126"), ("bare", "cu126"), ("old", "cu118")],
)
def test_the_target_picks_among_the_extras_that_choose_torch(tmp_path, target, group):
    request = asked(tmp_path, TORCH_EXTRAS, target)
    assert request.groups == (group,)
    assert [option.value.rpartition("/")[2] for option in request.pip_options] == [group]


def test_poetry_2_keeps_the_sources_beside_its_standard_list(tmp_path):
    text = PROJECT + (
        'dependencies = ["lib", "clip", "own>=1"]\n[tool.poetry.dependencies]\n'
        'python = ">=3.9,<3.9.7 || >3.9.7"\nlib = {path = "lib", develop = true}\n'
        'clip = {git = "https://h.invalid/c", branch = "b"}\nown = {source = "Lab"}\n'
        '[tool.poetry.group.dev]\ninclude-groups = ["docs"]\n'
        "[tool.poetry.group.docs]\noptional = true\n"
        'dependencies.x = {version = "~1.2", python = ">=3.10.2"}\n'
        '[tool.poetry.group.big]\noptional = true\ndependencies.y = "*"\n'
        '[[tool.poetry.source]]\nname = "lab"\nurl = "https://lab.invalid/simple/"\npriority = "explicit"\n'
        '[[tool.poetry.source]]\nname = "b"\nurl = "https://b.invalid"\npriority = "supplemental"\n'
    )
    request = asked(tmp_path, text)
    assert lines(request) == [
        "-e lib @ path:lib",
        "clip @ git+https://h.invalid/c@b",
        "own>=1",
        'x<1.3,>=1.2 ; python_full_version >= "3.10.2"',
    ]
    assert str(request.conda[0]) == "python >=3.9,<3.9.7|>3.9.7"
    fallback, own = request.pip_options
    assert (fallback.name, own) == (
        "fallback-index-url",
        PackageIndex("package-index", "https://lab.invalid/simple", "own"),
    )


@pytest.mark.parametrize(
    ("written", "allowed", "refused"),
    [
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("=4.30.0", "4.30", "4.30.1"),
        (">= 1.2 < 1.5", "1.4", "1.5"),
        ("^1.2 || ^3", "1.2 3.9", "1.1 2 2.5 4"),
        ("<1.5 || >1.5", "1.4 1.5.1", "1.5"),
        ("1.2.* || >=1.4,!=1.6", "1.2.9 1.4 7", "1.1 1.3.2 1.6"),
    ],
)
def test_poetrys_ranges(tmp_path, written, allowed, refused):
    (line,) = asked(tmp_path, f'[tool.poetry.dependencies]\nx = "{written}"\n').pip
    assert list(SpecifierSet(line.specifier).filter(f"{allowed} {refused}".split())) == allowed.split()


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("dependencies = [\n'six',\n'numpy=1',\n]", ":6: cannot read the requirement"),
        ("dependencies = ['./lib']", ":4: this dependency names no package"),
        ("dependencies = ['six'\n[tool]", ":5: this is not valid TOML"),
        ("<<<<<<< HEAD\n", ":4: the file holds merge conflict markers"),
        ("requires-python = '3.10'", ":4: cannot read requires-python"),
        ("[tool.envkit]\n\ncondaa = []", ":6: unknown key 'condaa' in [tool.envkit]"),
        ("[tool.envkit.tasks]\na = {run = 'x', target = 'nope'}", ":5: unknown target 'nope'"),
        ("[tool.envkt]\nconda = []", ":4: unknown table [tool.envkt]"),
        ("[dependency-groups]\na = [{include-group = 'b'}]", ":5: there is no group called 'b'"),
        (
            "dependencies = ['a']\n[tool.uv.sources]\na = {workspace = true}",
            ":6: the workspace has no member",
        ),
        ("dependencies = ['a']\n[tool.uv.sources]\na = {index = 'x'}", ":6: there is no index called 'x'"),
        ("[tool.poetry.dependencies]\nx = '1.2 || 1.4'", ":5: pip has no range like"),
        ("x = " + "[" * 30 + "]" * 30, ":4: the file is too deeply nested"),
    ],
)
def test_an_error_gives_the_line(tmp_path, tail, message):
    with pytest.raises(InputError) as refusal:
        asked(tmp_path, PROJECT + tail)
    assert refusal.value.what.startswith(f"pyproject.toml{message}")


def test_a_root_that_is_no_project_has_its_members_groups(tmp_path):
    member = '[project]\nname = "a"\n[dependency-groups]\ndev = ["pytest"]\ndocs = ["sphinx"]\n'
    request = asked(tmp_path, '[tool.uv.workspace]\nmembers = ["a"]\n', **{"a/pyproject.toml": member})
    assert (lines(request), request.groups) == (["pytest"], ("dev",))


def test_a_misspelt_key_in_a_header_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"s\.py:2: unknown key 'dependences'"):
        asked(tmp_path, "# /// script\n# dependences = []\n# ///\n", name="s.py")


def test_a_requirements_file_that_holds_the_real_list_is_pointed_out(tmp_path):
    write(tmp_path, {"pyproject.toml": PROJECT + BUILT, "requirements.txt": "torch\n"})
    (warning,) = read_manifest(tmp_path / "pyproject.toml").warnings
    cure = warning.split("`")[1]
    assert "torch" in lines(asked(tmp_path, f"{PROJECT}{BUILT}[tool.envkit]\n{cure}\n"))
    assert not read_manifest(tmp_path / "pyproject.toml").warnings


def test_a_scripts_header_is_read_with_its_own_line_numbers(tmp_path):
    script = '#!/bin/x\n# /// script\n# dependencies = [\n#\n#   "torch"]\n# ///\n# more\nimport os\n'
    script = script.replace("\n", "\r\n")
    (line,) = asked(tmp_path, script, name="train.py").pip
    assert (line.name, str(line.origin)) == ("torch", "train.py:5")


@pytest.mark.parametrize(
    ("targets", "solved"),
    [
        ('a = {base = "m1", groups = []}\nm1 = {groups = ["x", "y"]}', {"x", "y"}),
        ('a = {base = "m1", groups = ["x"]}\nm1 = {groups = ["y"]}', {"x"}),
        ('a = {base = "m1", groups = []}\nm1 = {groups = ["x"]}\nwin-cpu = {groups = ["y"]}', set()),
    ],
)
def test_only_groups_that_some_target_installs_together_are_solved_together(tmp_path, targets, solved):
    text = f'[dependency-groups]\nx = ["x"]\ny = ["y"]\n[tool.envkit.targets]\n{targets}\n'
    assert set(lines(asked(tmp_path, text, "a"))) == solved


@pytest.mark.parametrize("selector", ["cuda", "linux", "win and not cuda or osx", "not (arm64 and mps)"])
def test_a_scope_is_written_as_a_selector_for_the_same_machines(selector):
    scope = scope_of(selector, NOWHERE)
    assert scope != EVERYWHERE and scope_of(selector_for(scope), NOWHERE) == scope


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a/b/pyproject.toml": PROJECT}, "a/b/pyproject.toml"),
        ({"a/b/pyproject.toml": "[tool.ruff]\n", "pyproject.toml": PROJECT}, "pyproject.toml"),
        ({"a/b/pyproject.toml": PROJECT, "a/b/uv.lock": "", "environment.yml": ""}, "environment.yml"),
        ({"a/b/pyproject.toml": PROJECT, "a/.git/x": "", "environment.yml": ""}, "a/b/pyproject.toml"),
        ({"a/b/pyproject.toml": "[tool.envkit]\n", "environment.yml": ""}, "a/b/pyproject.toml"),
        ({"a/b/pyproject.toml": PROJECT, "pyproject.toml": PROJECT}, "a/b/pyproject.toml"),
        ({"a/b/pyproject.toml": PROJECT, "pyproject.toml": "[tool.envkit]\n"}, "pyproject.toml"),
        (
            {"a/b/pyproject.toml": PROJECT, "pyproject.toml": '[tool.uv.workspace]\nmembers = ["a/*"]\n'},
            "pyproject.toml",
        ),
        ({"a/b/pyproject.toml": PROJECT + "[tool.pixi.workspace]\n", ".git/x": ""}, None),
    ],
)
def test_which_manifest_a_folder_belongs_to(tmp_path, files, expected):
    write(tmp_path, files)
    assert nearest_manifest(tmp_path / "a/b") == (expected and tmp_path / expected)


def test_poetrys_source_holds_for_a_package_that_is_named_like_a_table_of_the_file(tmp_path):
    text = (
        PROJECT
        + 'dependencies = ["tool"]\n[tool.poetry.dependencies]\ntool = {git = "https://h.invalid/t"}\n'
    )
    assert lines(asked(tmp_path, text)) == ["tool @ git+https://h.invalid/t"]
