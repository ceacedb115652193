"""`add` and `remove` change every target's request by what was asked, and by nothing else."""

import random
from types import SimpleNamespace

import pytest

from envkit.commands.add.lines import with_added, with_removed
from envkit.errors import InputError
from envkit.manifest.editing.edits import TOP, Place
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for
from envkit.targets.target import BUILT_IN, built_in

HASH, OTHER_HASH = (f"--hash=sha256:{digit * 64}" for digit in "ab")
TARGETS = [built_in(name) for name in BUILT_IN]
SELECTORS = {
    "": lambda target: True,
    "cuda": lambda target: target.accelerator == "cuda",
    "linux": lambda target: target.system == "linux",
    "not win": lambda target: target.system != "win",
    "osx or xpu": lambda target: target.system == "osx" or target.accelerator == "xpu",
}


def project_of(folder, raw):
    manifest = read_manifest(folder / "environment.yml", raw)
    return SimpleNamespace(
        root=folder,
        path=manifest.path,
        manifest=manifest,
        target=manifest.target,
        targets=list,
        request=lambda target: request_for(manifest, target),
    )


def add(folder, raw, spec, manager, place=TOP):
    return with_added(project_of(folder, raw), None, raw, [spec], manager, place, TARGETS)


@pytest.mark.parametrize(
    ("listed", "spec", "manager", "expected"),
    [
        ("pip: ['requests[socks]']", "requests>=2.31", None, "pip: ['requests[socks]>=2.31']"),
        ("pip: ['jax[cpu]==0.4']", "jax[tpu]", None, "pip: ['jax[cpu,tpu]==0.4']"),
        ("pip: [a==1 --no-build-isolation]", "a==2", None, "pip: [a==2 --no-build-isolation]"),
        (f"pip: ['a==1 {HASH}']", "a[x]==1", None, f"pip: ['a[x]==1 {HASH}']"),
        (f"pip: ['a==1 {HASH}']", f"a==2 {OTHER_HASH}", None, f"pip: ['a==2 {OTHER_HASH}']"),
        ("pip: [-e lab @ ./lib]", "lab[x]", None, "pip: ['-e lab[x] @ ./lib']"),
        ("lab::blas=1=mkl", "blas=2", None, "lab::blas 2.* mkl"),
        ("numpy=1.26.4=py312h2bbff1b_0", "numpy=2", None, "numpy=2"),
        ("pytorch=2.4", "torch=2.5", None, "pytorch=2.5"),
        ("six=1.16.0  # [linux] # ours", "six", "pip", "pip:\n  - six==1.16.0  # [linux] # ours\n  - six"),
        ("six=1.16.0", "six", "pip", "pip:\n  - six==1.16.0"),
        ("pip:\n  - six>=1,<2", "six", "conda", "six>=1,<2"),
        ("idna  # [win]", "idna # [linux]", None, "idna  # [win]\n- idna  # [linux]"),
        ("idna  # [win]", "idna", None, "idna  # [win]\n- idna"),
        ("idna=2  # [win]\n- idna  # [unix]", "idna=3 # [win]", None, "idna=3  # [win]\n- idna  # [unix]"),
        ("idna=2  # [win]\n- idna  # [unix]", "idna=3", None, "idna=3  # [win]\n- idna=3  # [unix]"),
    ],
)
def test_what_was_not_typed_is_kept(tmp_path, listed, spec, manager, expected):
    after, _ = add(tmp_path, f"dependencies:\n- {listed}\n".encode(), spec, manager)
    assert after.decode().replace('"', "'") == f"dependencies:\n- {expected}\n"
    again, edits = add(tmp_path, after, spec, manager)
    assert (again, {edit.action for edit in edits}) == (after, {"kept"})


@pytest.mark.parametrize(
    ("listed", "spec", "manager", "refusal"),
    [
        (f"six==1 {HASH}", "six==2", None, "listed with a --hash"),
        ("requests[socks]", "requests", "conda", "cannot move"),
        ("clip @ git+https://host/clip", "clip", "conda", "cannot move"),
    ],
)
def test_what_cannot_be_kept_is_refused(tmp_path, listed, spec, manager, refusal):
    with pytest.raises(InputError, match=refusal):
        add(tmp_path, f"dependencies:\n- pip:\n  - {listed}\n".encode(), spec, manager)


def test_a_targets_own_line_keeps_the_terms_of_the_one_that_it_hides(tmp_path):
    raw = b"dependencies: [pip: ['requests[socks]', six==1]]\nenvkit: {targets: [m1]}\n"
    for spec in ("requests>=2", "six"):
        raw, _ = add(tmp_path, raw, spec, "pip", Place(target="m1"))
    assert list(map(str, project_of(tmp_path, raw).request(built_in("m1")).pip)) == [
        "requests[socks]>=2",
        "six==1",
    ]


class Layout:
    """Writes a random manifest, in which every package has a name of its own."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), []

    def name(self):
        self.names.append(f"p{len(self.names)}")
        return self.names[-1]

    def comment(self):
        return self.random.choice(["", "", "", "  # ours", *(f"  # [{s}]" for s in SELECTORS if s)])

    def gap(self, indent, inline):
        return f"{self.comment()}\n{indent}  " if self.random.random() < 0.35 else inline

    def in_brackets(self, indent, with_pip):
        items = [self.name() for _ in range(self.random.randrange(4))]
        if with_pip and self.random.random() < 0.6:
            block = self.random.choice(["{pip: %s}", "pip: %s"]) % self.in_brackets(indent, False)
            items.insert(self.random.randint(0, len(items)), block)
        text = "[" + self.gap(indent, "")
        for number, item in enumerate(items):
            if number:
                text += self.random.choice([f",{self.gap(indent, ' ')}"] * 5 + [f"{self.gap(indent, '')}, "])
            text += item
        return text + (self.random.choice(["", "", ","]) if items else "") + self.gap(indent, "") + "]"

    def value(self, indent, with_pip=True):
        """Return what follows a key's colon."""
        if self.random.random() < 0.5:
            return f" {self.in_brackets(indent, with_pip)}{self.comment()}\n"
        lines = [f"{indent}- {self.name()}{self.comment()}\n" for _ in range(self.random.randrange(3))]
        if with_pip and self.random.random() < 0.6:
            lines.append(f"{indent}- pip:{self.value(indent + '  ', False)}")
        if self.random.random() < 0.2:
            lines.insert(0, f"{indent}- sel(unix): {self.name()}\n")
        return f"{self.comment()}\n" + "".join(lines)

    def manifest(self):
        groups = self.random.choice(["", f"  groups:\n    dev:{self.value(' ' * 6)}"])
        targets = self.random.choice(
            [
                f"  targets: [m1, linux-cuda]{self.comment()}\n",
                f"  targets:\n    linux-cuda:\n      dependencies:{self.value(' ' * 8)}",
                f"  targets: {{linux-cuda: {{dependencies: {self.in_brackets('    ', True)}}}}}\n",
            ]
        )
        text = f"dependencies:{self.value('  ')}envkit:\n{groups}{targets}"
        return text.replace("\n", self.random.choice(["\n", "\r\n"])).encode()


def requests_of(folder, raw):
    project, found = project_of(folder, raw), set()
    for target in TARGETS:
        request = project.request(target)
        for manager, lines in (("conda", request.conda), ("pip", request.pip)):
            found |= {(target.name, manager, str(line), line.groups) for line in lines}
    return found


@pytest.mark.parametrize("seed", range(4))
def test_any_layout_changes_by_exactly_what_was_asked(tmp_path, seed):
    for case in range(40):
        layout = Layout(f"{seed} {case}")
        raw, choose = layout.manifest(), layout.random.choice
        expected = requests_of(tmp_path, raw)
        for _ in range(4):
            listed = sorted({name for _, _, name, _ in expected})
            before = raw
            if listed and layout.random.random() < 0.5:
                name = choose(listed)
                raw, _ = with_removed(project_of(tmp_path, raw), raw, [name], TOP)
                expected = {entry for entry in expected if entry[2] != name}
            else:
                name, selector, manager = layout.name(), choose(list(SELECTORS)), choose(["conda", "pip"])
                place = choose([TOP, Place(group="dev"), Place(target="linux-cuda")])
                raw, _ = add(tmp_path, raw, f"{name} # [{selector}]" if selector else name, manager, place)
                expected |= {
                    (target.name, manager, name, frozenset(filter(None, [place.group])))
                    for target in TARGETS
                    if SELECTORS[selector](target) and place.target in ("", target.name)
                }
            assert requests_of(tmp_path, raw) == expected, f"{before.decode()}\nbecame\n{raw.decode()}"
