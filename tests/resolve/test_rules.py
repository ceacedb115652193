"""Each rule alone: what it offers for an answer that it objects to. No solver runs, and no network."""

import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from support.answers import answer, build, question, record, wheel
from support.cli import CLOSED_PORT

import envkit
from envkit.backends.rattler.solve import CondaConflictError
from envkit.backends.uv.failures import BuildError, WheelConflictError
from envkit.backends.uv.problem import Problem
from envkit.backends.uv.process import NO_TORCH, UvError
from envkit.backends.wheel_metadata import WheelMetadata
from envkit.cli.render.notes import TEMPLATES, worded
from envkit.errors import NoSolutionError, UnreachableError
from envkit.lock.model import Lock, Torch
from envkit.manifest.cooldown import Cooldown
from envkit.manifest.model import PipRequirement
from envkit.notes import Note
from envkit.resolve.pins import Pins
from envkit.resolve.question import PipChoices
from envkit.resolve.rules import (
    RULES,
    blas,
    caps,
    conda_and_pip,
    examining,
    extensions,
    extras,
    hidden_needs,
    named,
    python,
    sources,
    torch,
)
from envkit.resolve.rules import rivals as rival_rules
from envkit.resolve.sources.wheel_contents import Contents
from envkit.resolve.torch.route import Route

LINUX = "cp312-cp312-manylinux_2_28_x86_64"
OPEN_PYTHON = ["python >=3.9"]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ENVKIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("ENVKIT_TORCH_INDEX", CLOSED_PORT)


def offers(rule, found):
    revisions = list(rule(found))
    for reason in (reason for revision in revisions for reason in revision.reasons):
        assert not worded(reason).startswith(f"{reason.code}:"), "its template does not fit"
    return revisions


def only(rule, found):
    (revision,) = offers(rule, found)
    return revision.question


def lines(entries):
    return [str(entry) for entry in entries]


def conflict(words):
    return WheelConflictError(Problem(question().target, "3.12", None, ()), words, words)


def failed_build(words, line=None):
    return BuildError("t", UvError("", words), words, line)


def test_no_rule_objects_to_a_plain_answer_or_to_a_failure_that_is_not_its_own():
    plain = answer(question(["tqdm"]), wheels=[wheel("tqdm 4.0")], uploaded={"tqdm": date(2026, 12, 1)})
    assert [rule for rule in (*RULES.after_conda, *RULES.after_wheels) if offers(rule, plain)] == []
    failed = replace(plain, wheels=None, failure=NoSolutionError("no", packages=["tqdm"]))
    assert [rule for rule in RULES.on_failure if offers(rule, failed)] == []


def test_every_note_in_the_source_has_its_words():
    source = "".join(path.read_text() for path in Path(envkit.__file__).parent.glob("resolve/**/*.py"))
    codes = set(
        re.findall(r'(?:\b[nN]ote\(|moved_notes\(\w+, |Cap\([^()]*?, )\s*"([a-z]+(?:-\w+)+)"', source)
    )
    assert len(codes) > 50
    assert codes - TEMPLATES.keys() == set()


def test_a_conda_package_that_needs_torch_moves_to_pip():
    records = [record("trainer 1", "python", "helper"), record("helper 1", "pytorch"), record("pytorch 2.4")]
    found = answer(question(conda=["trainer 1.*"]), records)
    revised = only(torch.conda_packages_that_need_a_wheel_of_torch, found)
    assert (lines(revised.pip), lines(revised.family)) == (["trainer==1.*"], ["torch"])


def test_a_member_of_the_family_that_a_wheel_needs_is_routed():
    found = answer(question(["lib"]), wheels=[wheel("lib 1"), wheel("torchvision 0.20")])
    assert lines(only(torch.family_needed_by_others, found).family) == ["torch", "torchvision"]


def test_a_kept_companion_follows_a_torch_that_has_moved():
    old = [wheel("torch 2.14"), wheel("torchvision 0.29")]
    before = Lock(question().target, tuple(old), torch=Torch("2.14", "cpu", "pypi", None, Note("x")))
    found = answer(question(["torch"]), wheels=[wheel("torch 2.16"), old[1]], builds=[build("2.16")])
    revised = only(torch.companions_move_with_torch, replace(found, pins=Pins(before)))
    assert revised.for_pip.following_torch == {"torchvision"}


def test_torch_is_routed_when_a_conflict_names_it():
    found = answer(question(["lib"]), failure=conflict("lib==1 depends on torch==2.4"))
    assert lines(only(torch.torch_named_in_the_conflict, found).family) == ["torch"]


def test_the_next_index_is_tried_when_torch_is_in_conflict():
    builds = [build("2.16", "cu132"), build("2.14", "cu126")]
    found = answer(question(["torch"]), builds=builds, failure=conflict("lib==1 depends on torch<2.15"))
    assert found.torches.to_try(only(torch.another_torch_index, found), 12) == builds[1:]


def test_another_index_is_tried_only_while_it_could_give_a_better_torch():
    builds = [build("2.16", "cu132"), build("2.14", "cu126"), build("2.13", "cu132")]
    found = answer(question(["torch"]), wheels=[wheel("torch 2.13+cu132")], builds=builds)
    assert found.torches.to_try(only(torch.better_torch_elsewhere, found), 12) == [builds[1]]
    best = answer(question(["torch"]), wheels=[wheel("torch 2.16+cu132")], builds=builds)
    assert not offers(torch.better_torch_elsewhere, best)


@pytest.mark.parametrize(("target", "falls_back"), [("linux-cpu", True), ("linux-rocm", False)])
def test_only_a_cpu_target_falls_back_to_conda(target, falls_back):
    failure = UnreachableError("no", url=f"{CLOSED_PORT}/cpu/torch/")
    found = answer(question(["torch"], target=target, may_fall_back=True), failure=failure)
    revisions = offers(torch.conda_torch_when_the_index_is_unreachable, found)
    assert [revision.question.conda_torch for revision in revisions] == ([True] if falls_back else [])


def test_the_fallback_to_conda_keeps_the_cooldowns_exceptions():
    cooldown = Cooldown(timedelta(days=7), locked={"pip:lib": frozenset({"2"})})
    failure = UnreachableError("no", url=f"{CLOSED_PORT}/cpu/torch/")
    found = answer(question(["torch"], may_fall_back=True, cooldown=cooldown), failure=failure)
    assert only(torch.conda_torch_when_the_index_is_unreachable, found).cooldown == cooldown


def test_caps_follow_the_chosen_torch_and_a_wrong_guess_is_lifted():
    old = answer(question(["torch"]), wheels=[wheel("torch 2.2.2")])
    guessed = only(caps.caps_of_the_chosen_torch, old).torch_caps
    assert lines(guessed) == ["numpy<2"]
    new = answer(question(["torch"]), wheels=[wheel("torch 2.5.1")], torch_caps=guessed)
    assert only(caps.caps_of_the_chosen_torch, new).torch_caps == ()


def test_condas_old_torch_gets_an_old_mkl():
    found = answer(question(["torch"], conda_torch=True), [record("pytorch 2.4.1", "python")])
    assert lines(only(caps.caps_of_condas_torch, found).torch_caps) == ["mkl<2024.1"]


def test_condas_old_torchvision_is_held_to_its_torch():
    def beside(torch):
        records = [record(f"pytorch {torch}", "python"), record("torchvision 0.8.2", "python", "pytorch")]
        return answer(question(["torch", "torchvision"], conda_torch=True), records)

    rule = extensions.condas_torchvision_goes_with_its_torch
    assert offers(rule, beside("1.7.1")) == []
    revisions = rule(beside("1.13.1"))
    assert [lines(next(revisions).question.caps) for _ in range(2)] == [
        ["torchvision!=0.8.*"],
        ["torch==1.7.*"],
    ]
    with pytest.raises(NoSolutionError, match=r"would not load beside torch 1\.13\.1"):
        next(revisions)


def test_other_blases_are_tried_before_numpy_moves_to_pip():
    records = [record("numpy 2", "python", "libopenblas"), record("libopenblas 0.3 openmp_0")]
    found = answer(question(["torch"], ["numpy"], "m1"), records, builds=[build("2.16")])
    accelerate, blis, moved = offers(blas.one_openmp_runtime, found)
    assert accelerate.question.for_conda.blas + blis.question.for_conda.blas == (
        "libblas * *accelerate",
        "libblas * *blis",
    )
    assert not accelerate.keep(found)
    assert lines(moved.question.pip) == ["numpy"]


def test_an_extra_of_a_conda_package_is_read():
    found = answer(None, [record("fsspec 1", "python")], [], {"fsspec": "1"}, extras=["fsspec"])
    assert only(conda_and_pip.extras_of_conda_packages, found).for_pip.read_anyway == {"fsspec"}


def test_a_copy_by_url_replaces_condas_line_and_is_refused_where_conda_needs_its_own():
    records, copy = (
        [record("hub 1", "python"), record("tool 1", "hub")],
        [wheel("hub 2", url="git+https://x/hub")],
    )
    first = next(conda_and_pip.own_copy_replaces_condas(answer(question(conda=["hub"]), records, copy)))
    assert "hub" not in lines(first.question.conda)
    with pytest.raises(NoSolutionError, match="twice"):
        offers(conda_and_pip.own_copy_replaces_condas, answer(question(conda=["tool"]), records, copy))


def test_conda_moves_to_what_the_wheels_need_or_they_take_what_it_has():
    records = [record("numpy 2.5", "python")]
    clashing = only(conda_and_pip.wheels_need_other_versions, answer(None, records, [], {"numpy": "1.26"}))
    revisions = offers(conda_and_pip.move_conda_to_the_wheels, answer(clashing, records))
    assert [lines(r.question.for_conda.bounds) for r in revisions] == [["numpy ==1.26"], ["numpy <=1.26"], []]
    assert revisions[-1].question.for_pip.pinned_to_conda == {"numpy"}


def test_what_holds_a_conda_package_in_place_moves_to_pip():
    records = [record("viewer 1", "python", "imageio"), record("imageio 2", "python")]
    asked = question(conda=["viewer"], for_pip=PipChoices(pinned_to_conda=frozenset({"imageio"})))
    found = answer(asked, records, failure=conflict("you require imageio==1"))
    assert lines(only(conda_and_pip.pip_replaces_what_conda_cannot_move, found).pip) == ["viewer"]


def test_more_pythons_are_offered_when_conda_refuses_the_settled_ones():
    found = answer(question(conda=OPEN_PYTHON), failure=CondaConflictError("t", "no"))
    first, second = python.python_choices(found)
    assert max(first) == 13 < max(second)
    assert only(python.next_python, found).for_conda.python_choice == 1


@pytest.mark.parametrize(
    ("words", "minors"),
    [("with the following Python ABI tags: `cp38`, `cp310`", {10}), ("x has no usable wheels", {9, 10, 11})],
)
def test_python_is_narrowed_to_those_that_may_have_the_wheels(words, minors):
    found = answer(question(conda=OPEN_PYTHON), failure=conflict(words))
    assert only(python.python_with_the_missing_wheels, found).for_conda.pythons == minors


def test_a_python_with_a_wheel_spares_a_compiler():
    listed = [f"fast-1-{LINUX.replace('312', '311')}.whl"]
    found = answer(question(["fast"], OPEN_PYTHON), wheels=[wheel("fast 1", tag=None)], listed=listed)
    assert only(python.python_that_spares_a_compiler, found).for_conda.pythons == {11}


def test_a_free_threaded_python_changes_the_tags():
    assert only(python.free_threaded_python, answer(python="3.14.0 0_cp314t")).target.free_threaded


def test_an_earlier_wheel_stands_only_if_nothing_else_moves():
    listed = [f"fast-1-{LINUX}.whl", "fast-2-cp312-cp312-win_amd64.whl"]
    found = answer(question(["fast"]), wheels=[wheel("fast 2", tag=None), wheel("other 2")], listed=listed)
    (revision,) = offers(sources.earlier_release_with_a_wheel, found)
    assert revision.keep(answer(revision.question, wheels=[wheel("fast 1"), wheel("other 2")]))
    assert not revision.keep(answer(revision.question, wheels=[wheel("fast 1"), wheel("other 1")]))


def test_failed_builds_teach_a_name_an_old_setuptools_and_at_last_torch():
    line = PipRequirement("wrong", url="git+https://git.invalid/x")
    renamed = answer(question([line]), failure=failed_build("Package metadata name `x` does not match", line))
    assert only(sources.real_name, renamed).sources.names == {line.url: "x"}
    old = answer(failure=failed_build("No module named 'pkg_resources'"))
    assert only(sources.old_setuptools, old).sources.old_setuptools
    assert only(sources.torch_for_a_build, answer(failure=failed_build(NO_TORCH))).sources.may_fetch_torch


@pytest.mark.parametrize(
    ("code", "requires", "is_complete"),
    [
        ("setup(install_requires=['a'])", ("a",), True),
        ("needs = ['a']\nsetup(install_requires=needs)", ("a",), True),
        ("needs = ['a']\nneeds.append('b')\nsetup(install_requires=needs)", ("a",), False),
        ("needs = ['a']\nif torch:\n  needs += ['b']\nsetup(install_requires=needs)", ("a",), False),
        ("needs = ['a']\nextend(needs)\nsetup(install_requires=needs)", ("a",), False),
        ("setup(install_requires=['a'] + more())", (), False),
        ("setup(**arguments)", (), False),
        ("setup()", (), True),
    ],
)
def test_requirements_that_code_computes_are_never_guessed_in_silence(tmp_path, code, requires, is_complete):
    (tmp_path / "setup.py").write_text(f"import torch\n{code}")
    line = PipRequirement("ops", url="path:.")
    found = answer(question([line], root=tmp_path), failure=failed_build("No module named 'torch'", line))
    learnt = only(sources.stated_requirements, found).sources
    assert learnt.metadata[0].requires == requires
    assert [note.code for note in learnt.notes] == ([] if is_complete else ["requirements-unknown"])


@pytest.mark.parametrize(
    ("asked", "records", "wheels", "stand_ins"),
    [
        (
            ["opencv-python-headless"],
            [],
            ["opencv-python", "opencv-python-headless"],
            "opencv-python-headless",
        ),
        ([], [], ["opencv-python", "opencv-contrib-python"], "opencv-contrib-python"),
        (
            ["opencv-contrib-python"],
            [record("py-opencv 4", "python")],
            ["opencv-contrib-python"],
            "opencv-python",
        ),
        (["nvidia-nccl-cu13"], [], ["nvidia-nccl-cu12", "nvidia-nccl-cu13"], "nvidia-nccl-cu12"),
    ],
    ids=["named", "neither named", "conda's", "torch's"],
)
def test_one_rival_stands_in_for_the_others(asked, records, wheels, stand_ins):
    packages = [wheel("torch 2.8", "nvidia-nccl-cu12"), *(wheel(f"{name} 1") for name in wheels)]
    revised = only(rival_rules.one_of_each_set_of_rivals, answer(question(asked), records, packages))
    assert revised.for_pip.stand_ins == {name: stand_ins for name in wheels if name != stand_ins}


def test_a_named_package_is_brought_forward_unless_another_goes_back():
    days = {"data": date(2023, 1, 1), "fs": date(2026, 1, 1)}
    wheels, listed = [wheel("data 2"), wheel("fs 9"), wheel("other 2")], [("data-4.tar.gz", "2025-01-01")]
    found = answer(question(["data", "other==2"]), wheels=wheels, listed=listed, uploaded=days)
    (revision,) = offers(named.named_packages_come_first, found)
    assert str(revision.question.pip[-1]) == "data>2"
    assert revision.keep(answer(wheels=[wheel("data 4"), wheel("fs 8"), wheel("other 2")]))
    assert not revision.keep(answer(wheels=[wheel("data 4"), wheel("other 1")]))


def beside_torch(version, variant, extension, **more):
    wheels = [wheel(f"torch {version}"), wheel(extension, "torch", tag=LINUX)]
    asked = question(["torch", extension.split()[0]])
    return answer(asked, wheels=wheels, builds=[build(version, variant, "pypi")], **more)


@pytest.mark.parametrize(
    ("torch_version", "variant", "extension", "capped"),
    [
        ("2.16.0", "cu132", "torchtext 0.18.0", ["torch==2.3.*"]),
        ("2.8.0", "cu128", "torchcodec 1.0.0", ["torchcodec>=0.6,<0.8", "torch>=2.11"]),
        ("2.16.0", "cpu", "torchcodec 1.0.0", ["torchcodec>=0.12,<0.14"]),
        ("2.14.0", "cu126", "torchcodec 1.0.0", ["torchcodec>=0.12,<0.14"]),
        ("2.16.0", "cu132", "torch-scatter 2.1.2+pt113cu117", ["torch==1.13.*"]),
        ("2.4.0", "cpu", "torch-scatter 2.1.2+pt24cu121", []),
        ("2.4.0", "cpu", "xformers 0.0.27", []),
    ],
)
def test_an_extension_that_would_not_load_gets_another_release_or_torch_or_is_refused(
    torch_version, variant, extension, capped
):
    tried = []
    with pytest.raises(NoSolutionError, match="would not load"):
        for revision in extensions.extensions_go_with_their_torch(
            beside_torch(torch_version, variant, extension)
        ):
            tried += lines(revision.question.caps)
    assert tried == capped


@pytest.mark.parametrize("extension", ["torchcodec 1.0.0", "torchao 0.9", "torch-scatter 2.1+pt216cu132"])
def test_an_extension_that_fits_is_left_alone(extension):
    assert not offers(extensions.extensions_go_with_their_torch, beside_torch("2.16.0", "cu132", extension))


def test_a_wheel_that_links_torch_caps_it_at_the_release_of_its_day(monkeypatch):
    monkeypatch.setattr(examining, "contents_of", lambda *_: Contents(links_torch=True))
    listed = [("torch-2.4.1.tar.gz", "2024-09-04"), ("torch-2.5.0.tar.gz", "2024-10-17")]
    found = beside_torch("2.16.0", "cu132", "ops 1", listed=listed, uploaded={"ops": date(2024, 9, 20)})
    capping, warning = offers(extensions.extensions_predate_their_torch, found)
    assert (lines(capping.question.caps), warning.is_noted) == (["torch<2.5"], True)


@pytest.mark.parametrize(
    ("stated", "first"),
    [
        ({"torch": ">=2.6"}, "probing"),
        ({"torch": "<2.2"}, "bound-under-extra"),
        ({"gpu": ">=2.6"}, "probing"),
        ({"torch": "", "audio": ">=2.8"}, None),
        ({"tests": "==2.9"}, None),
        ({"typing": "==2.9", "all": "==2.9"}, None),
        ({"all": ">=2.6"}, "probing"),
    ],
)
def test_a_bound_under_an_extra_moves_the_package_or_torch(stated, first):
    metadata = WheelMetadata([f"torch{bound}; extra == '{extra}'" for extra, bound in stated.items()])
    wheels, builds = [wheel("torch 2.3.1"), wheel("lib 5")], [build("2.3.1")]
    found = answer(question(["torch", "lib"]), wheels=wheels, builds=builds)
    found = replace(found, wheels=replace(found.wheels, metadata={"lib": metadata}))
    revisions = offers(extras.bounds_under_extras, found)
    assert next((revision.reasons[0].code for revision in revisions), None) == first


def test_a_probe_leaves_only_a_cap():
    asked = question(
        ["lib"], for_pip=PipChoices(probe=(PipRequirement("lib", extras=("torch",)), PipRequirement("torch")))
    )
    revised = only(extras.release_found_by_a_probe, answer(asked, wheels=[wheel("lib 4")], route=Route()))
    assert (revised.for_pip.probe, lines(revised.caps)) == ((), ["lib<=4"])


@pytest.mark.parametrize(
    ("tag", "year", "is_capped"), [(LINUX, 2023, 1), (LINUX, 2025, 0), ("py3-none-any", 2023, 0)]
)
def test_only_a_compiled_wheel_from_before_numpy_2_caps_it(tag, year, is_capped):
    wheels = [wheel("frames 1", "numpy", tag=tag), wheel("numpy 2.5")]
    found = answer(wheels=wheels, uploaded={"frames": date(year, 1, 2)})
    revisions = offers(hidden_needs.wheels_built_for_numpy_1, found)
    assert [lines(revision.question.caps) for revision in revisions] == (
        [["numpy<2"], []] if is_capped else []
    )


def test_an_importer_of_pkg_resources_gets_a_setuptools_that_has_it(monkeypatch):
    monkeypatch.setattr(examining, "contents_of", lambda *_: Contents(imports_pkg_resources=True))
    found = answer(question(["board"]), wheels=[wheel("board 1")])
    revised = offers(hidden_needs.wheels_that_import_pkg_resources, found)[0].question
    assert (lines(revised.caps), revised.undeclared) == (["setuptools<82"], ["setuptools"])
