"""Learn from the indexes which torch builds exist for a target."""

import re
from dataclasses import replace
from datetime import date, timedelta
from urllib.parse import quote

from packaging.tags import Tag
from packaging.version import Version

from envkit import parallel
from envkit.backends.indexes import Indexes, IndexFile, releases_in
from envkit.errors import NetworkError, NoSolutionError
from envkit.lock.model import Lock
from envkit.lock.nightly import LISTED_DAYS, day_of
from envkit.manifest import names
from envkit.net.mirrors import is_torch_url
from envkit.net.pages import Link
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.resolve.question import Question
from envkit.resolve.releases import by_version
from envkit.targets import facts, tags
from envkit.targets.choice import PYTHON_MINORS, Build
from envkit.targets.facts import FAMILY
from envkit.targets.target import VARIANT, torch_index

_RECENT_SERIES = 6
_PLATFORM_TAGS = {
    "linux-64": ["manylinux_2_28_x86_64", "linux_x86_64"],
    "linux-aarch64": ["manylinux_2_28_aarch64", "linux_aarch64"],
    "osx-arm64": ["macosx_15_0_arm64", "macosx_14_0_arm64", "macosx_11_0_arm64"],
    "osx-64": ["macosx_10_9_x86_64"],
    "win-64": ["win_amd64"],
}


class Catalogue:
    """Lists the torch family's files for one target."""

    def __init__(self, question: Question, indexes: Indexes, previous: Lock | None) -> None:
        self._question, self._target = question, question.target
        self._indexes, self.session = indexes, indexes.session
        self._release_times: dict[str, dict[Version, str]] = {}
        # A lock's own files stay on offer after the index has delisted them.
        self._unlisted: list[IndexFile] = []
        if previous and previous.torch and previous.torch.channel == question.channel:
            self._unlisted = releases_in(
                Link(p.url, p.sha256) for p in previous.of("pip") if is_torch_url(p.url)
            )

    def page(self, variant: str, name: str) -> str:
        """Return the URL of a project's page on a variant's index, or with no name, of the index itself."""
        index = self.session.mirrors.served(torch_index(self._question.channel, variant))
        return f"{index}/{name}/" if name else f"{index}/"

    def on_pypi(self) -> list[IndexFile]:
        """Return torch's files on the default index, less yanked ones, pre-releases and those too new."""
        files = [file for file in self._indexes.on_default("torch") if not file.link.yanked]
        return [file for file in files if not file.version.is_prerelease and self._is_in_time(file, "torch")]

    def builds(self, source: str) -> list[Build]:
        """Return the builds of torch that "pypi" or "pytorch" has for the target, each with its Pythons."""
        if source == "pypi":
            published, platform = self.on_pypi(), self._target.platform
            of_release = {v: facts.pypi_variant(str(v), platform) for v in {f.version for f in published}}
            files = [(of_release[file.version], file) for file in published]
        else:
            variants = self._variants()
            listed = parallel.each(lambda variant: self.files(variant, "torch"), variants)
            files = [
                (variant, file) for variant, found in zip(variants, listed, strict=True) for file in found
            ]
        pythons: dict[Build, frozenset[int]] = {}
        for variant, file in files:
            fitting = [tag for tag in file.tags if tags.is_for_hardware(tag.platform, self._target)]
            for tag in fitting:
                build = Build(
                    file.public, variant, source, frozenset(), tags.os_floor(t.platform for t in fitting)
                )
                pythons[build] = pythons.get(build, frozenset()) | tags.python_minors(
                    tag, PYTHON_MINORS, self._target.free_threaded
                )
        return [replace(build, pythons=minors) for build, minors in pythons.items() if minors]

    def _variants(self) -> list[str]:
        """Return the variants of the PyTorch index that are for the target's accelerator."""
        accelerator, wanted = self._target.accelerator, self._question.torch_filter
        if wanted.variant or accelerator not in ("cuda", "rocm"):
            return [wanted.variant or ("xpu" if accelerator == "xpu" else "cpu")]
        # This page lists thousands of files, so their names are not parsed in full.
        every_file = self.session.pages.links(self.page("", "torch"))
        found = {link.filename.partition("+")[2].partition("-")[0] for link in every_file}
        if not found:  # a mirror without the page of all variants
            found = {link.filename for link in self.session.pages.links(self.page("", ""))}
            found |= {v for release in facts.data("torch")["releases"].values() for v in release["variants"]}
        found |= {file.version.local or "" for file in self._unlisted}
        return sorted(v for v in found if re.fullmatch(VARIANT, v) and facts.accelerator_of(v) == accelerator)

    def files(self, variant: str, name: str) -> list[IndexFile]:
        """Return a project's files on the variant's index, less those of other variants that it lists."""
        listed = self._indexes.on_page(self.page(variant, name))
        filenames = {file.link.filename for file in listed}
        unlisted = [f for f in self._unlisted if f.name == name and f.link.filename not in filenames]
        if name not in FAMILY and name not in prebuilt_table():
            return listed + unlisted
        is_nightly = self._question.channel == "nightly"
        return [
            file
            for file in listed + unlisted
            if self._is_of_variant(file, variant)
            and bool(day_of(file.version)) == is_nightly
            and self._is_in_time(file, name)
        ]

    def _is_of_variant(self, file: IndexFile, variant: str) -> bool:
        """Return whether the file is for the target's hardware and that variant. Some have no local tag."""
        if not any(tags.is_for_hardware(tag.platform, self._target) for tag in file.tags):
            return False
        if file.version.local:
            return file.version.local == variant
        untagged_cpu = variant == "cpu" and self._target.platform in ("osx-arm64", "osx-64", "linux-aarch64")
        return untagged_cpu or file.link.url.split("/")[-2] == variant

    def _is_in_time(self, file: IndexFile, name: str) -> bool:
        """Return whether the file is early enough for `exclude-newer` and for a pinned nightly."""
        limit, pinned = self._question.options.exclude_newer, self._question.nightly
        if (limit or pinned) and (day := day_of(file.version)):
            # Companions are built a few hours after torch, which may be the next day.
            late = pinned and name != "torch" and day > date.fromisoformat(pinned) + timedelta(1)
            return not late and (not limit or day.isoformat() <= limit)
        has_cooldown = self._question.cooldown and self._question.channel == "stable"
        if not limit and not has_cooldown:
            return True
        uploaded = self._released(name).get(file.public, file.link.uploaded)
        if has_cooldown and self._question.cooldown.holds(name, file.version, uploaded):
            return False
        return not limit or uploaded[:10] <= limit

    def is_waiting(self, version: Version) -> bool:
        """Return whether the cooldown holds that release of torch."""
        cooldown = self._question.cooldown
        return bool(cooldown) and cooldown.holds("torch", version, self._released("torch").get(version, ""))

    def _released(self, name: str) -> dict[Version, str]:
        """Return when PyPI got each release. The PyTorch index dates a file by its last change instead."""
        if name not in self._release_times:
            dated = (file for file in self._indexes.on_default(name) if file.link.uploaded)
            self._release_times[name] = {each.version: each.uploaded for each in by_version(dated)}
        return self._release_times[name]

    def companions(self, variant: str) -> list[str]:
        """Return every project that is taken from the variant's index."""
        accelerator = facts.accelerator_of(variant)
        projects = [*FAMILY, *names.known("index_only").get(accelerator, [])]
        if accelerator != "cpu":
            projects.append("triton")
        if accelerator == "rocm" and facts.variant_order(variant) > (7, 2):
            listed = (link.filename for link in self.session.pages.links(self.page(variant, "")))
            projects += [name for name in listed if name.startswith("rocm-")]
            projects += [f"rocm-sdk-device-{gfx}" for gfx in facts.architectures(variant, "", "") or ()]
        return list(dict.fromkeys(projects))

    def find_delisted(self, listed: list[Build]) -> None:
        """Add the files of an exactly pinned nightly that the index no longer lists, or raise.

        Files outlive their listing, so each URL that they could have is tried.
        """
        pins = {line.name: names.exact_pin(line.specifier) for line in self._question.family}
        pinned = pins.get("torch")
        if not pinned:
            return
        torch = Version(pinned)
        day = day_of(torch)
        if not day or any(build.version == torch for build in listed):
            return
        wanted, accelerator = self._question.torch_filter, self._target.accelerator
        of_release = [
            v
            for v in facts.nearest_release(str(torch)).get("variants", [])
            if facts.accelerator_of(v) == accelerator
        ]
        variants = [wanted.variant] if wanted.variant else of_release or ["cpu"]
        found = self._existing("torch", [str(torch)], variants, self._torch_tags(wanted.pythons))
        if not found:
            stable = Version(torch.base_version)
            released = any(file.version == stable for file in self.on_pypi())
            raise NoSolutionError(
                f"torch {torch} is no longer on the nightly index",
                f"Nightlies are listed for about {LISTED_DAYS} days, and its file is gone too.",
                f"Pin torch=={stable}, the stable release that followed it."
                if released
                else "Pin a later nightly.",
                packages=["torch"],
                origin=wanted.origin,
            )
        days = [f"{day + timedelta(offset):%Y%m%d}" for offset in (0, 1)]
        variants = sorted({file.link.url.split("/")[-2] for file in found})
        for name, pin in list(pins.items())[1:]:
            if pin:
                versions = [pin]
            else:
                versions = [f"{stem}.dev{d}" for stem in self._base_versions(name, variants) for d in days]
            # A companion is tagged as torch is, or for any Python 3.
            wheel_tags = {tag for file in found for tag in file.tags if file.name == "torch"}
            wheel_tags |= {Tag("py3", "none", tag.platform) for tag in wheel_tags}
            found += self._existing(name, versions, variants, sorted(map(str, wheel_tags)))
        self._unlisted += found

    def _base_versions(self, name: str, variants: list[str]) -> list[str]:
        """Return the versions that a companion's nightlies may have: those listed, and recent releases."""
        nightlies = [file for variant in variants for file in self._indexes.on_page(self.page(variant, name))]
        released = sorted({file.version.release[:2] for file in self._indexes.on_default(name)})
        recent = {f"{major}.{minor}.0" for major, minor in released[-_RECENT_SERIES:]}
        return sorted(recent | {file.version.base_version for file in nightlies})

    def _torch_tags(self, pythons: frozenset[int]) -> list[str]:
        """Return every wheel tag that a nightly of torch may have for the target and those Pythons."""
        abis = ["cp3{}", "none"] if self._target.system == "osx" else ["cp3{}"]
        return [
            f"cp3{minor}-{abi.format(minor)}-{platform}"
            for minor in sorted(pythons & set(range(8, 16)))
            for abi in abis
            for platform in _PLATFORM_TAGS[self._target.platform]
        ]

    def _existing(
        self, name: str, versions: list[str], variants: list[str], wheel_tags: list[str]
    ) -> list[IndexFile]:
        """Return the nightly files that the server has, trying each version, variant and tag."""
        if self.session.offline:
            raise NetworkError(
                f"the nightly of {name} is not in the cache", hint="Run it once without --offline."
            )
        is_mac = self._target.system == "osx"
        urls = [
            f"{torch_index('nightly', variant)}/{name}-{quote(label)}-{tag}.whl"
            for variant in variants
            for label in (version if is_mac else f"{version}+{variant}" for version in versions)
            for tag in wheel_tags
        ]
        present = parallel.each(lambda url: self.session.http.exists(self.session.mirrors.served(url)), urls)
        return releases_in(Link(url) for url, exists in zip(urls, present, strict=True) if exists)
