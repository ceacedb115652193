"""What is put to the solvers. The manifest gives the first Question, and each rule revises it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit.backends.indexes import IndexFile
from envkit.backends.uv.problem import Metadata
from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.cooldown import Cooldown
from envkit.manifest.model import CondaSpec, PipRequirement, Setting
from envkit.manifest.request import Request
from envkit.net.pages import Link
from envkit.notes import Note, note
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.targets.choice import Build, TorchFilter
from envkit.targets.facts import FAMILY
from envkit.targets.target import Target


@dataclass(frozen=True)
class Cap:
    """A bound on a package that another needs, though no metadata requires it."""

    name: str
    specifier: str
    cause: str
    """The code of the note that explains it."""
    needed_by: str
    """The name and version of the package that needs it."""
    conda_only: bool = False
    is_requirement: bool = False
    """Whether the package must also be installed, as nothing else may require it."""

    def __str__(self) -> str:
        return self.name + self.specifier

    @property
    def note(self) -> Note:
        """The note for a lock that keeps to the bound."""
        return note(self.cause, self.name, bound=self.specifier, needed_by=self.needed_by)

    @property
    def unmet(self) -> Note:
        """The note for a lock that cannot keep to the bound."""
        return note("cap-unmet", self, needed_by=self.needed_by)


@dataclass(frozen=True)
class SourceFacts:
    """How uv can get past the source packages that failed to build.

    It holds for every Python and pin, so it is carried from one search to the next.
    """

    metadata: tuple[Metadata, ...] = ()
    """The requirements that were read from files, to use in place of a build."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The real names of URLs and paths."""
    old_setuptools: bool = False
    may_fetch_torch: bool = False
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class TorchSearch:
    """Which of torch's builds the next solve may choose from."""

    passed: frozenset[Build] = frozenset()
    """Builds to leave out, because their index did not give the best torch."""
    to_beat: Build | None = None
    """Only an index with a better build than this one is worth a solve."""
    all_sources: bool = False
    may_widen: bool = True
    """Whether a conflict may lead to the PyTorch index, for releases that PyPI has no fitting build of."""


def kind_of_build(build: Build) -> tuple[tuple[int, ...], str, str]:
    """Return a build's series, variant and source. An extension is built for the first two."""
    return build.version.release[:2], build.variant, build.source


@dataclass(frozen=True)
class Prebuilt:
    """The builds of extensions that go with one torch. All of it is chosen again when torch may move."""

    sought: frozenset[str] = frozenset()
    """The extensions that have been looked for, whether or not they were found."""
    torch: Build | None = None
    """The build that `files` are for. Other patch releases of it will do too."""
    files: Mapping[str, tuple[Link, ...]] = field(default_factory=dict)
    """The only files that uv may take of each extension. None at all keeps PyPI's placeholder out."""
    conda: tuple[CondaSpec, ...] = ()
    instead_of: str | None = None
    """The version that torch had without the extensions, if they may have moved it."""
    holders: tuple[str, ...] = ()
    """The extensions that have no wheel for that torch."""
    notes: tuple[Note, ...] = ()

    @property
    def with_wheels(self) -> set[str]:
        return {name for name, links in self.files.items() if links}

    @property
    def barred(self) -> set[str]:
        """The extensions that cannot be installed, as PyPI's placeholder is all that there is."""
        return self.files.keys() - self.with_wheels

    @property
    def holding(self) -> list[str]:
        """The extensions that torch was moved for."""
        return [*self.holders, *(spec.name for spec in self.conda)]

    def admits(self, build: Build) -> bool:
        """Return whether the chosen wheels load beside that build of torch."""
        return not self.torch or kind_of_build(build) == kind_of_build(self.torch)

    def having_sought(self, extensions: Iterable[str], notes: Iterable[Note] = ()) -> "Prebuilt":
        return replace(self, sought=self.sought.union(extensions), notes=(*self.notes, *notes))

    def with_files(self, torch: Build, files: Mapping[str, Sequence[IndexFile]]) -> "Prebuilt":
        links = {name: tuple(file.link for file in found) for name, found in files.items()}
        return replace(self, torch=torch, files={**self.files, **links})


@dataclass(frozen=True)
class CondaChoices:
    """What the rules ask of conda's solver, beyond the manifest's lines."""

    pythons: frozenset[int] | None = None
    """The minor versions of Python for which pip's packages have wheels, if they narrow the choice."""
    python_choice: int = 0
    """Which of the sets in `python_choices` to offer."""
    blas: tuple[str, ...] = ()
    """The constraints that choose a BLAS."""
    clashes: Mapping[str, str] = field(default_factory=dict)
    """The versions that wheels need of conda's packages, and that are not in `bounds` yet."""
    bounds: tuple[CondaSpec, ...] = ()
    """The specs that move conda's packages to what the wheels need."""


@dataclass(frozen=True)
class PipChoices:
    """What the rules ask of uv, beyond the manifest's lines."""

    pinned_to_conda: frozenset[str] = frozenset()
    """Conda's packages whose versions the wheels must accept."""
    read_anyway: frozenset[str] = frozenset()
    """Conda's packages whose requirements uv must read."""
    wheels_only: frozenset[str] = frozenset()
    first: tuple[str, ...] = ()
    """The packages to decide before all others, so that they get their newest."""
    extensions: frozenset[str] = frozenset()
    """The extensions without a wheel on PyPI that other packages are known to require."""
    following_torch: frozenset[str] = frozenset()
    """Members of the torch family whose earlier pins are dropped, because torch has moved."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """For each package that is left out, the rival that installs the same files."""
    stand_in_edges: tuple[tuple[str, str], ...] = ()
    """Each package that required one that is left out, with the rival."""
    probe: tuple[PipRequirement, ...] = ()
    """Lines that are added for one round, to learn which release the first of them gets."""


@dataclass(frozen=True)
class Question:
    """The inputs of one round. It records nothing of earlier rounds but the notes: that is the loop's job."""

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
    cooldown: Cooldown = field(default_factory=Cooldown)
    wants_cpu: bool = False
    """Whether the manifest selects a CPU build of torch, as `cpuonly` does."""
    may_fall_back: bool = False
    """Whether conda-forge's torch may stand in for that of an index that cannot be reached."""
    notes: tuple[Note, ...] = ()
    """How the question differs from what the manifest says."""

    torch_search: TorchSearch = TorchSearch()
    torch_caps: tuple[Cap, ...] | None = None
    """The caps that torch needs. None until a torch has been chosen."""
    caps: tuple[Cap, ...] = ()
    """The caps that other packages need."""
    asked_of_torch: SpecifierSet | None = None
    """The manifest's own range of torch, once a cap has narrowed that of `torch_filter`."""
    prebuilt: Prebuilt = field(default_factory=Prebuilt)
    for_conda: CondaChoices = field(default_factory=CondaChoices)
    for_pip: PipChoices = field(default_factory=PipChoices)
    sources: SourceFacts = field(default_factory=SourceFacts)

    @property
    def target(self) -> Target:
        return self.request.target

    @property
    def by_url(self) -> set[str]:
        """The packages that the manifest takes from a URL or a path of its own."""
        return {line.name for line in self.pip if line.url}

    @property
    def has_own_torch(self) -> bool:
        """Whether the manifest names torch's file or folder itself."""
        return "torch" in self.by_url

    @property
    def undeclared(self) -> list[str]:
        """The Python packages that others import without requiring them."""
        return [cap.name for cap in self.caps if cap.is_requirement and not cap.conda_only]

    def with_conda_choices(self, **changes: Any) -> "Question":
        """Return the question with those fields of `for_conda` replaced."""
        return replace(self, for_conda=replace(self.for_conda, **changes))

    def with_pip_choices(self, **changes: Any) -> "Question":
        """Return the question with those fields of `for_pip` replaced."""
        return replace(self, for_pip=replace(self.for_pip, **changes))

    def with_family(self, members: Iterable[str] = ()) -> "Question":
        """Return the question asking for torch and those members of its family, with torch chosen anew."""
        asked = {line.name: line for line in self.family}
        needed = {"torch", *members, *asked}
        family = tuple(asked.get(name, PipRequirement(name)) for name in FAMILY if name in needed)
        return replace(self, family=family, torch_caps=None, torch_search=TorchSearch())

    def capped(self, cap: Cap) -> "Question":
        """Return the question with one more cap. A cap on torch also restarts the choice of torch."""
        return self._with_caps((*self.caps, cap), [cap])

    def uncapped(self, caps: Sequence[Cap]) -> "Question":
        """Return the question without those caps."""
        return self._with_caps(tuple(cap for cap in self.caps if cap not in caps), caps)

    def _with_caps(self, caps: tuple[Cap, ...], changed: Sequence[Cap]) -> "Question":
        question = replace(self, caps=caps)
        if any(cap.name in prebuilt_table() for cap in changed):
            question = question.without_prebuilt()
        if all(cap.name != "torch" for cap in changed):
            return question
        asked = self.torch_filter.specifier if self.asked_of_torch is None else self.asked_of_torch
        bounds = ",".join(cap.specifier for cap in caps if cap.name == "torch")
        wanted = replace(self.torch_filter, specifier=asked & bounds)
        return replace(question.without_fitting(), torch_filter=wanted, asked_of_torch=asked, torch_caps=None)

    def with_prebuilt(self, prebuilt: Prebuilt) -> "Question":
        """Return the question with those builds of extensions, and with torch chosen anew to go with them."""
        if not prebuilt.torch or prebuilt.torch == self.prebuilt.torch:
            return replace(self, prebuilt=prebuilt)
        search = TorchSearch(all_sources=prebuilt.torch.source == "pytorch")
        return replace(self, prebuilt=prebuilt, torch_search=search, torch_caps=None)

    def without_prebuilt(self) -> "Question":
        """Return the question with no extension looked for yet, and with torch free of them."""
        if not self.prebuilt.sought:
            return self
        return replace(self, prebuilt=Prebuilt(), torch_search=TorchSearch(), torch_caps=None)

    def is_excluded(self, name: str) -> bool:
        """Return whether the manifest lists the name under `exclude`."""
        return any(package.name == name for package in self.request.exclude)

    def is_overridden(self, *names: str) -> bool:
        """Return whether the manifest lists any of the names under `overrides`."""
        return any(line.name in names for line in self.request.overrides)

    def pypi_names(self, conda_name: str) -> Sequence[str]:
        """Return the names on PyPI of what a conda package installs. The manifest's own mapping wins."""
        return self.request.pypi_names.get(canonicalize_name(conda_name)) or names.pypi_names(conda_name)

    def as_pip(self, spec: CondaSpec) -> PipRequirement:
        """Return the pip line that asks for the same as a conda line."""
        name = next(iter(self.pypi_names(spec.name)), spec.name)
        return replace(names.as_pip(spec), name=name)

    def moved_notes(self, specs: Iterable[CondaSpec], code: str, **data: object) -> list[Note]:
        """Return a note for each conda line, saying which pip line replaces it."""
        return [note(code, spec, pip=str(self.as_pip(spec)), **data) for spec in specs]

    def without(self, specs: Iterable[CondaSpec]) -> "Question":
        """Return the question without those conda lines."""
        return replace(self, conda=tuple(spec for spec in self.conda if spec not in specs))

    def moving_to_pip(self, specs: list[CondaSpec]) -> "Question":
        """Return the question with those conda lines turned into pip lines."""
        return replace(self.without(specs), pip=(*self.pip, *map(self.as_pip, specs)))

    def without_fitting(self) -> "Question":
        """Return the question without the choices that fitted one set of conda's packages to the wheels."""
        return replace(
            self.without_prebuilt(),
            notes=tuple(each for each in self.notes if each.code not in ("fitted-to-conda", "earlier-wheel")),
            torch_search=TorchSearch(),
            for_conda=replace(self.for_conda, python_choice=0, clashes={}, bounds=()),
            for_pip=replace(self.for_pip, pinned_to_conda=frozenset(), wheels_only=frozenset()),
        )
