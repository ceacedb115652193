"""List the wheels of an extension that its sources have for one build of torch."""

import re
from collections.abc import Iterable
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from envkit import parallel
from envkit.backends.indexes import IndexFile, releases_in
from envkit.errors import NetworkError
from envkit.net.mirrors import host_of, is_prebuilt_url
from envkit.net.pages import Link
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.prebuilt.table import TORCHS_INDEX, prebuilt_table, source_named
from envkit.resolve.sources.built_for import built_for
from envkit.resolve.torch.catalogue import Catalogue
from envkit.targets import choice, facts, tags
from envkit.targets.choice import Build
from envkit.targets.target import TORCH_INDEX


class Listing:
    """Reads the sources' pages for one answer. A source that fails once is not asked again."""

    def __init__(self, answer: Answer, catalogue: Catalogue) -> None:
        self._answer, self._question, self._catalogue = answer, answer.question, catalogue
        self._mirrors = answer.indexes.session.mirrors
        self._failed: set[str] = set()

    def wheels(self, name: str, build: Build, python_minor: int) -> list[IndexFile]:
        """Return the wheels that the manifest allows, from the source with the newest release of them.

        A wheel that the previous lock has for this torch is returned alone, and no source is asked.
        """
        if not self._question.request.prebuilt:
            return []
        if kept := self._usable(self._kept(name, build), name, build, python_minor):
            return kept
        offers = [
            self._usable(self._listed(source, name, build), name, build, python_minor)
            for source in prebuilt_table()[name].sources
        ]
        return max(filter(None, offers), key=lambda files: max(file.public for file in files), default=[])

    def prefetch(self, names: Iterable[str], builds: Iterable[Build], python_minor: int) -> None:
        """Read together the pages that `wheels` will need."""
        pairs = [(name, build) for build in builds for name in names]
        parallel.each(lambda pair: self.wheels(*pair, python_minor), pairs)

    def builds_of_torchs_index(self) -> list[Build]:
        """Return the builds of torch on the PyTorch index that would do, or none if it cannot be reached."""
        question = self._question
        if TORCHS_INDEX in self._failed:
            return []
        try:
            return choice.rank(self._catalogue.builds(TORCHS_INDEX), question.target, question.torch_filter)
        except NetworkError as error:
            self._give_up(TORCHS_INDEX, error)
            return []

    def can_ask_for(self, names: Iterable[str]) -> bool:
        """Return whether any of those extensions has a source that has not failed."""
        sources = {source for name in names for source in prebuilt_table()[name].sources}
        return self._question.request.prebuilt and not sources <= self._failed

    def outages(self, names: Iterable[str]) -> list[Note]:
        """Return a note for each source of those extensions that could not be read."""
        return [
            note("source-unreachable", name, host=host_of(_page_of(source)))
            for name in sorted(names)
            for source in prebuilt_table()[name].sources
            if source in self._failed
        ]

    def _kept(self, name: str, build: Build) -> list[IndexFile]:
        previous = self._answer.pins.previous
        torch = previous.torch if previous else None
        if not torch or (facts.series(torch.version), torch.variant) != (_series(build), build.variant):
            return []
        kept = [p for p in self._answer.pins.kept("pip") if p.name == name and is_prebuilt_url(p.url)]
        return releases_in(Link(package.url, package.sha256) for package in kept)

    def _listed(self, source: str, name: str, build: Build) -> list[IndexFile]:
        """Return the extension's files on the source's page for that build, with their upstream URLs."""
        if source in self._failed:
            return []
        try:
            if source == TORCHS_INDEX:
                return self._catalogue.files(build.variant, name)
            is_covered = re.fullmatch(source_named(source)["variants"], build.variant)
            if self._question.channel != "stable" or not is_covered:
                return []
            page = _page_of(source).format(name=name, variant=build.variant, series=_series(build))
            files = self._answer.indexes.on_page(self._mirrors.served(page))
        except NetworkError as error:
            self._give_up(source, error)
            return []
        return [
            replace(file, link=replace(file.link, url=self._mirrors.upstream_prebuilt(file.link.url, page)))
            for file in files
            if file.name == name and self._is_in_time(file)
        ]

    def _give_up(self, source: str, error: NetworkError) -> None:
        """Go on without a source. Offline, a page that is not cached says nothing of its source."""
        if self._answer.indexes.session.offline:
            raise error
        self._failed.add(source)

    def _is_in_time(self, file: IndexFile) -> bool:
        """Return whether --exclude-newer lets the file in. An undated one is as old as its page's torch."""
        limit = self._question.options.exclude_newer
        if self._question.cooldown.holds(file.name, file.version, file.link.uploaded):
            return False
        return not limit or file.link.uploaded[:10] <= limit

    def _usable(self, files: list[IndexFile], name: str, build: Build, python_minor: int) -> list[IndexFile]:
        """Return the files that install on the target, were built for that torch, and are in range."""
        target, allowed = self._question.target, self._answer.allowed(name)
        excepted = prebuilt_table()[name].excepted
        usable = []
        for file in files:
            if not file.tags or file.link.yanked or (excepted and file.public in SpecifierSet(excepted)):
                continue
            built = built_for(name, str(file.version), target.platform)
            if (
                (not built or built.suits_release(str(build.version)))
                and allowed.contains(file.version, prereleases=True)
                and tags.best_wheel([file.link.filename], target, python_minor)
            ):
                usable.append(file)
        return usable


def _page_of(source: str) -> str:
    return TORCH_INDEX if source == TORCHS_INDEX else source_named(source)["page"]


def _series(build: Build) -> str:
    return facts.series(str(build.version))
