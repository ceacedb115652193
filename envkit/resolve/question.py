"""What is put to the solvers. The manifest gives the first Question, and each rule revises it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.utils import canonicalize_name

from envkit.backends.uv.problem import Metadata
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Setting
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.targets.choice import Build, TorchFilter
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target


@dataclass(frozen=True)
class Cap:
    """A bound that no metadata states."""

    name: str
    specifier: str
    cause: str
    """A note's code."""
    needed_by: str
    """A name and a version."""
    conda_only: bool = False

    def __str__(self) -> str:
        return self.name + self.specifier

    @property
    def note(self) -> Note:
        return note(self.cause, self.name, bound=self.specifier, needed_by=self.needed_by)

    @property
    def unmet(self) -> Note:
        return note("cap-unmet", self, needed_by=self.needed_by)


@dataclass(frozen=True)
class SourceFacts:
    """What failed builds have taught. It holds for every Python and pin, so no build is tried twice."""

    metadata: tuple[Metadata, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """The real names of URLs and paths."""
    old_setuptools: bool = False
    may_fetch_torch: bool = False
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class TorchSearch:
    """How far the search among torch's indexes has come."""

    passed: frozenset[Build] = frozenset()
    """Builds of the indexes that have been tried."""
    to_beat: Build | None = None
    all_sources: bool = False


@dataclass(frozen=True)
class Question:
    request: Request
    options: Options
    conda_torch: bool
    """Whether torch is to come from conda-forge, not from a wheel."""
    channel: str
    """stable, nightly or rc."""
    nightly: str | None
    torch_filter: TorchFilter
    family: tuple[PipRequirement, ...]
    """What is asked of torch, torchvision and torchaudio, torch first. Empty when nothing needs torch."""
    conda: tuple[CondaSpec, ...]
    pip: tuple[PipRequirement, ...]
    pip_options: tuple[Setting, ...]
    channels: tuple[str, ...] = ()
    wants_cpu: bool = False
    may_fall_back: bool = False
    """Whether conda-forge's torch may stand in for that of an index that cannot be reached."""
    notes: tuple[Note, ...] = ()
    """The departures from the manifest's words so far."""

    # The rest is set by rules.
    torch_search: TorchSearch = TorchSearch()
    torch_caps: tuple[Cap, ...] | None = None
    """None until a torch has been chosen."""
    caps: tuple[Cap, ...] = ()
    """Those that other packages turned out to need."""
    undeclared: tuple[str, ...] = ()
    """Packages that are imported, though nothing requires them."""
    examined: frozenset[tuple[str, str]] = frozenset()
    """A rule's name and a package's, for what is to be tried only once."""
    probe: tuple[PipRequirement, ...] = ()
    """Lines that are added for one round, to learn which release the first of them gets."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """For each package that gave way to a rival, the rival."""
    stand_in_edges: tuple[tuple[str, str], ...] = ()
    """Each package that needed one of those, with the rival."""
    routed: frozenset[str] = frozenset()
    """Extensions to take from torch's own index."""
    following_torch: frozenset[str] = frozenset()
    """Companions whose pins are let go, as torch has moved."""
    python_choice: int = 0
    """How many of the preferred sets of Pythons conda has refused."""
    pythons: frozenset[int] | None = None
    """Those that the wheels have narrowed the choice to."""
    blas: tuple[str, ...] | None = None
    """Constraints that choose conda's BLAS; None until one has been chosen."""
    clashes: Mapping[str, str] = field(default_factory=dict)
    """The versions that wheels need of conda's packages, while conda has yet to be asked for them."""
    conda_bounds: tuple[CondaSpec, ...] = ()
    settled: frozenset[str] = frozenset()
    """Conda's packages that wheels must now take as they are."""
    read_anyway: frozenset[str] = frozenset()
    """Conda's packages whose requirements uv must read."""
    wheels_only: frozenset[str] = frozenset()
    sources: SourceFacts = field(default_factory=SourceFacts)

    @property
    def target(self) -> Target:
        return self.request.target

    @property
    def has_own_torch(self) -> bool:
        """Whether the manifest names torch's file or folder itself."""
        return any(line.name == "torch" and line.url for line in self.pip)

    def needing(self, members: Iterable[str] = ()) -> "Question":
        """With torch, and the members of its family that other packages turned out to need."""
        asked = {line.name: line for line in self.family}
        needed = {"torch", *members, *asked}
        family = tuple(asked.get(name, PipRequirement(name)) for name in FAMILY if name in needed)
        return replace(self, family=family, torch_caps=None, torch_search=TorchSearch())

    def capped(self, cap: Cap) -> "Question":
        question = replace(self, caps=(*self.caps, cap))
        if cap.name != "torch":
            return question
        wanted = replace(self.torch_filter, specifier=self.torch_filter.specifier & cap.specifier)
        return replace(question.afresh(), torch_filter=wanted, torch_caps=None)

    def having_examined(self, rule: str, name: str) -> "Question":
        return replace(self, examined=self.examined | {(rule, name)})

    def is_overridden(self, *names: str) -> bool:
        return any(line.name in names for line in self.request.overrides)

    def pypi_names(self, conda_name: str) -> Sequence[str]:
        return self.request.pypi_names.get(canonicalize_name(conda_name)) or names.pypi_names(conda_name)

    def as_pip(self, spec: CondaSpec) -> PipRequirement:
        name = next(iter(self.pypi_names(spec.name)), spec.name)
        return replace(names.as_pip(spec), name=name, groups=spec.groups)

    def moved_notes(self, specs: Iterable[CondaSpec], code: str, **data: object) -> list[Note]:
        return [note(code, spec, pip=str(self.as_pip(spec)), **data) for spec in specs]

    def without(self, specs: Iterable[CondaSpec]) -> "Question":
        return replace(self, conda=tuple(spec for spec in self.conda if spec not in specs))

    def moving_to_pip(self, specs: list[CondaSpec]) -> "Question":
        return replace(self.without(specs), pip=(*self.pip, *map(self.as_pip, specs)))

    def afresh(self) -> "Question":
        """Without what was learnt by fitting one set of conda's packages to the wheels."""
        return replace(
            self,
            notes=tuple(each for each in self.notes if each.code not in ("fitted-to-conda", "earlier-wheel")),
            torch_search=TorchSearch(),
            python_choice=0,
            clashes={},
            conda_bounds=(),
            settled=frozenset(),
            wheels_only=frozenset(),
        )
