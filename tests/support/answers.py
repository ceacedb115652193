"""Questions and answers for the resolver's rules, made with no solver and no network."""

from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from envkit.backends.defaults import open_session
from envkit.backends.indexes import Indexes, releases_in
from envkit.backends.rattler.solutions import Record
from envkit.lock.model import Options, Package
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.net.pages import Link
from envkit.resolve.answer import Answer
from envkit.resolve.pins import Pins
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.torch.candidates import Candidates
from envkit.resolve.torch.route import Route
from envkit.resolve.wheels import Graph, Wheels
from envkit.targets.choice import Build
from envkit.targets.target import built_in


def question(pip=(), conda=("python 3.12.*",), target="linux-cpu", conda_torch=False, root=Path(), **fields):
    lines = tuple(line if isinstance(line, PipRequirement) else _line(line) for line in pip)
    specs = tuple(CondaSpec(*spec.split()) for spec in conda)
    request = Request(root, built_in(target), (), specs, lines, (), {}, False, False, ())
    return replace(first_question(request, Options(), conda_torch), **fields)


def _line(text):
    parsed = Requirement(text)
    return PipRequirement(parsed.name, str(parsed.specifier), tuple(parsed.extras))


def record(text, *needs):
    """`text` is a name, a version and perhaps a build."""
    name, version, build = [*text.split(), "0"][:3]
    url = f"https://conda.invalid/main/noarch/{name}-{version}-{build}.conda"
    return Record(Package("conda", name, version, url, depends=tuple((need, "") for need in needs)))


def wheel(text, *needs, tag="py3-none-any", url=None):
    """With `tag=None`, an sdist."""
    name, version = text.split()
    filename = f"{name.replace('-', '_')}-{version}" + (f"-{tag}.whl" if tag else ".tar.gz")
    edges = tuple((line.name, line.specifier) for line in map(_line, needs))
    return Package("pip", name, version, url or f"https://index.invalid/{filename}", "0" * 64, depends=edges)


def build(version, variant="cpu", source="pytorch"):
    return Build(Version(version), variant, source, frozenset(range(9, 14)))


class Listed(Indexes):
    """Its options are the files that it lists: names, or pairs of a name and a day."""

    def values(self, option_name):
        return []

    def are_remote(self):
        return False

    def releases(self, name):
        pairs = (each if isinstance(each, tuple) else (each, "") for each in self.options)
        links = (Link(f"https://index.invalid/{filename}", uploaded=day) for filename, day in pairs)
        return [release for release in releases_in(links) if release.name == name]

    on_default = releases


def answer(asked=None, records=(), wheels=None, of_conda=(), builds=(), listed=(), python="3.12.5", **more):
    """`builds` are torch's, best first. The route holds those of the first one's variant."""
    asked, solved = asked or question(), None
    if wheels is not None:
        edges = {package.name: dict(package.depends) for package in wheels}
        graph = Graph(frozenset(line.name for line in asked.pip), edges, frozenset(more.pop("extras", ())))
        solved = Wheels(tuple(wheels), dict(of_conda), graph, more.pop("uploaded", {}))
    if builds:
        more.setdefault("route", Route(tuple(b for b in builds if b.variant == builds[0].variant)))
        more["torches"] = Candidates(list(builds), list(builds), builds[0].version, None)
    indexes = Listed(open_session(offline=True), listed, asked.request.root)
    records = [record(f"python {python}"), *records]
    return Answer(asked, indexes, Pins(), records=records, wheels=solved, **more)
