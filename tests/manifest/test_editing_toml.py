"""An edit of a pyproject.toml goes where uv or Poetry would put it, and undoing it restores every byte."""

import pytest
import tomli

from envkit.errors import InputError
from envkit.manifest.editing import edits
from envkit.manifest.editing.edits import TOP, Place
from envkit.manifest.redaction import for_pack, without_secrets

HEAD = '[project]\nname = "lab"\n'
TARGETS = "[tool.envkit.targets]\nm1 = {}\n"
POETRY = '[tool.poetry]\nname = "lab"\n\n[tool.poetry.dependencies]\npython = "^3.10"  # why\n'
LAYOUTS = {
    "inline": HEAD + 'dependencies = ["a", "b"]  # note\n\n' + TARGETS,
    "spaced": HEAD + "dependencies = [ 'a' , ]\n" + TARGETS.rstrip(),
    "lines": HEAD + 'dependencies = [\n\t# first\n\t"a",  # one\n\t"b",\n\t# last\n]\n' + TARGETS + "\n\n",
    "no last comma": HEAD + 'dependencies = [\n  "a"  # [linux]\n]\n[tool.envkit.targets.m1]\n[x]\n',
    "empty": HEAD + 'dependencies = []\n[dependency-groups]\nlint = ["r"]\n' + TARGETS,
    "dotted": 'project.name = "lab"\nproject.dependencies = ["a"]\ntool.envkit.targets.m1.macos = "14"\n',
    "inline tables": 'project = {name = "lab", dependencies = ["a"]}\ntool = {envkit = {targets.m1 = {}}}\n',
    "apart": TARGETS + HEAD + 'dependencies = ["a"]\n[tool.envkit]\n  portable = true\n# end\n',
    "poetry": POETRY + "\n" + TARGETS,
    "script": '# /// script\n#\n# dependencies = ["a"] \n#\n# [tool.envkit.targets]\n# m1 = {}\n# ///\nx\n',
}
ADDITIONS = [
    ("pip", "six>=1", TOP),
    ("pip", 'six[x] ; os_name == "nt"', Place(group="dev")),
    ("pip", "-e lib @ ./lib", TOP),
    ("pip", "clip @ git+https://h.invalid/c@v1#subdirectory=py", TOP),
    ("pip", "flash --no-build-isolation", TOP),
    ("pip", "mlx", Place(target="m1")),
    ("conda", "ffmpeg=7", TOP),
    ("conda", "gdb", Place(group="dev")),
]


def line_with(raw, word):
    return next(line for line in edits.lines_of(raw) if word in line.text)


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_removing_what_was_added_restores_every_byte(layout, ending):
    raw = LAYOUTS[layout].replace("\n", ending).encode()
    before = [line.statement for line in edits.lines_of(raw)]
    for manager, text, place in ADDITIONS:
        added = edits.add_line(raw, manager, text, place)
        (new,) = [line for line in edits.lines_of(added) if line.statement not in before]
        assert (new.manager, new.place) == (manager, place)
        assert added.count(b"\n") == added.count(ending.encode())
        assert edits.remove_line(added, new) == raw, text
    assert (
        edits.remove_from_setting(
            edits.add_to_setting(raw, ["imports", "also"], "x"), ["imports", "also"], "x"
        )
        == raw
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_selector_limits_only_the_new_line(layout):
    raw = LAYOUTS[layout].encode()
    added = edits.add_line(raw, "pip", "bnb", comment="[cuda]")
    assert {accelerator for _, accelerator in line_with(added, "bnb").scope} == {"cuda"}
    others = [line.statement for line in edits.lines_of(added) if line.text != "bnb"]
    assert others == [line.statement for line in edits.lines_of(raw)]


def test_a_selector_can_follow_an_included_group():
    raw = b'[dependency-groups]\ndev = ["a", {include-group = "x"}]  # note\nx = []\n'
    added = edits.add_line(raw, "pip", "b", Place(group="dev"), "[linux]")
    assert b'{include-group = "x"},  # note\n    "b",  # [linux]\n]\n' in added


def test_each_line_goes_into_the_table_that_uv_reads():
    raw = (HEAD + 'dependencies = [\n    "a",\n]\noptional-dependencies.My_Docs = ["s"]\n').encode()
    for addition in [*ADDITIONS[:4], ADDITIONS[6], ("pip", "t", Place(group="my-docs"))]:
        raw = edits.add_line(raw, *addition)
    assert tomli.loads(raw.decode()) == {
        "project": {
            "name": "lab",
            "dependencies": ["a", "six>=1", "lib", "clip"],
            "optional-dependencies": {"My_Docs": ["s", "t"]},
        },
        "dependency-groups": {"dev": ['six[x] ; os_name == "nt"']},
        "tool": {
            "uv": {
                "sources": {
                    "lib": {"path": "lib", "editable": True},
                    "clip": {"git": "https://h.invalid/c", "rev": "v1", "subdirectory": "py"},
                }
            },
            "envkit": {"conda": ["ffmpeg=7"]},
        },
    }
    from_index = edits.replace_line(raw, line_with(raw, "clip"), "clip>=2")
    assert b"h.invalid" not in from_index and b'"clip>=2",' in from_index


def test_a_package_that_has_a_source_can_be_added_to_another_list():
    raw = edits.add_line(LAYOUTS["inline"].encode(), "pip", "-e lib @ ./lib")
    lines = edits.lines_of(edits.add_line(raw, "pip", "lib[test]", Place(group="dev")))
    assert lines[-1].text == "-e lib[test] @ ./lib"


def test_another_commit_changes_only_the_source():
    raw = (HEAD + 'dependencies = ["g"]\n[tool.uv.sources]\nG = {git = "https://h.invalid/g"}\n').encode()
    moved = edits.replace_line(raw, line_with(raw, "g"), "g @ git+https://h.invalid/g@abc")
    assert moved == raw.replace(
        b'{git = "https://h.invalid/g"}', b'{ git = "https://h.invalid/g", rev = "abc" }'
    )


@pytest.mark.parametrize(
    ("keys", "hint"), [("optional = true", "--group x"), ('platform = "linux"', 'sys_platform == "linux"')]
)
def test_a_poetry_entry_on_other_terms_says_how_to_reach_it(keys, hint):
    raw = (POETRY + f'o = {{version = "*", {keys}}}\n[tool.poetry.extras]\nx = ["o"]\n').encode()
    with pytest.raises(InputError) as refusal:
        edits.add_line(raw, "pip", "o>=2")
    assert hint in refusal.value.hint


def test_a_project_that_poetry_builds_gets_its_source_in_poetrys_table():
    raw = (HEAD + 'dependencies = []\n[build-system]\nbuild-backend = "poetry.core.masonry.api"\n').encode()
    added = edits.add_line(raw, "pip", "-e lib @ ../lib")
    assert tomli.loads(added.decode())["tool"] == {
        "poetry": {"dependencies": {"lib": {"path": "../lib", "develop": True}}}
    }
    assert edits.remove_line(added, line_with(added, "lib")) == raw


def test_a_poetry_dependency_keeps_the_keys_that_did_not_change():
    raw = (POETRY + 'a = "^1.2"\nb = {version = "^2", source = "lab"}\n').encode()
    raw = edits.replace_line(raw, line_with(raw, "a"), "a[x]>=1.2,<2")
    raw = edits.replace_line(raw, line_with(raw, "b"), "b>=3")
    assert raw.endswith(b'a = { version = "^1.2", extras = ["x"] }\nb = {version = ">=3", source = "lab"}\n')


def test_an_optional_poetry_dependency_stays_until_its_last_extra_drops_it():
    raw = (
        POETRY + 'o = {version = "*", optional = true}\n[tool.poetry.extras]\nx = ["o"]\ny = ["o"]\n'
    ).encode()
    raw = edits.remove_line(raw, edits.lines_of(raw)[0])
    assert [line.place.group for line in edits.lines_of(raw)] == ["y"]
    raw = edits.remove_line(raw, edits.lines_of(raw)[0])
    assert raw.decode() == POETRY + "[tool.poetry.extras]\nx = []\ny = []\n"


def test_a_group_that_is_named_elsewhere_stays_when_it_is_emptied():
    raw = b'[dependency-groups]\nlint = ["r"]\ndev = [{include-group = "lint"}]\n'
    assert edits.remove_line(raw, line_with(raw, "r")) == raw.replace(b'"r"', b"")


def test_an_edit_that_a_standard_list_cannot_hold_is_refused():
    raw = LAYOUTS["inline"].encode()
    with pytest.raises(InputError, match="cannot make this edit"):
        edits.replace_line(raw, line_with(raw, "a"), "a --no-build-isolation")


def test_no_secret_of_a_pyproject_is_shown_or_packed():
    text = (
        '[tool.envkit.tasks]\nok = "pytest #1"\nup = {run = "login --password hunter2xyz", target = "m1"}\n'
        + HEAD
        + 'dependencies = [\n"a @ https://me:pa55word@h.invalid/a.zip",#key hunter2xyz\n"b",  # [cuda]\n]\n'
        + '[tool.envkit.variables]\nHF_TOKEN = "hunter2xyz"\nSEED = 7\n'
        + '[tool.other]\napi_key = "s3cr3tvalue"\n'
    )
    packed = for_pack(text, str)
    for cleaned in (packed.text, without_secrets(text)):
        assert not any(secret in cleaned for secret in ("hunter2xyz", "pa55word", "s3cr3tvalue"))
        own = tomli.loads(cleaned)["tool"]["envkit"]
        assert (own["tasks"]["ok"], own["tasks"]["up"]["target"], own["variables"]["SEED"]) == (
            "pytest #1",
            "m1",
            7,
        )
        assert '"b",  # [cuda]' in cleaned
    assert packed.left_out_tasks == ["up"]
