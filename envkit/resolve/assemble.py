"""A Solution to a Lock: true hashes, upstream or portable URLs, and the story of its torch."""

import re
from dataclasses import replace

from packaging.utils import parse_wheel_filename

from envkit import parallel, progress
from envkit.errors import NoSolutionError
from envkit.legacy import mirrors, store
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Lock, Package
from envkit.manifest.request import Request
from envkit.resolve import tags
from envkit.resolve.pins import Pins
from envkit.resolve.solver import Registries, Solution
from envkit.resolve.torch_story import torch_of
from envkit.secrets import redact, strip_credentials
from envkit.targets import facts
from envkit.targets.miniforge import installer_for
from envkit.targets.needs import gpu_shortfalls, needs_of_build


def assemble(request: Request, solution: Solution, pins: Pins, registries: Registries) -> Lock:
    intent, target = solution.intent, request.target
    packages = [record.package for record in solution.records] + _with_true_files(solution, pins)
    lock = Lock(
        target=target,
        packages=tuple(packages),
        channels=tuple(map(strip_credentials, intent.channels)),
        asked=request.summary(),
        options=intent.options,
        no_build_isolation=request.no_build_isolation,
        miniforge=installer_for(target),
        variables=target.variables | request.variables,
        notes=tuple(sorted({redact(note) for note in (*intent.notes, *_source_notes(packages))})),
    )
    torch = torch_of(lock, solution, pins)
    version, variant = (torch.version, torch.variant) if torch else ("0", "cpu")
    needs = needs_of_build(
        target, version, variant if target.accelerator != "cpu" else "cpu", _os_floor(solution)
    )
    if shortfalls := gpu_shortfalls(needs, variant, target.driver, target.gpu):
        why = f"torch {version} for {variant} {' and '.join(shortfalls)}."
        raise NoSolutionError(
            f"the torch that was found does not suit {target.name}", why, "Remove `source:` from the target."
        )
    lock = replace(lock, torch=torch, needs=needs)
    return replace(lock, packages=_portable(solution, packages, registries)) if request.portable else lock


def _with_true_files(solution: Solution, pins: Pins) -> list[Package]:
    links = solution.problem.route.links if solution.problem else {}
    kept = {package.filename: package.sha256 for package in pins.kept("pip") if package.is_download}

    def located(package: Package) -> tuple[Package, str]:
        if link := links.get(package.filename):
            url = mirrors.upstream_torch(link.url)
            return replace(package, url=url, sha256=link.sha256 or kept.get(link.filename, "")), link.url
        return package, package.url

    found = [located(package) for package in solution.wheels]
    unhashed = [(package, url) for package, url in found if package.is_download and not package.sha256]
    if not unhashed:
        return [package for package, _ in found]
    # Nightlies are listed without hashes. The files stay in the store, so installing fetches nothing again.
    with progress.task(
        f"Hashing {', '.join(package.name for package, _ in unhashed)}", unit="bytes"
    ) as advance:
        paths = parallel.each(
            lambda pair: store.fetch(mirrors.sources_of(pair[1]), "", pair[0].filename, advance), unhashed
        )
    hashes = {package.name: path.parent.name for (package, _), path in zip(unhashed, paths, strict=True)}
    return [replace(package, sha256=hashes.get(package.name, package.sha256)) for package, _ in found]


def _source_notes(packages: list[Package]) -> list[str]:
    notes = []
    for package in packages:
        if package.is_local:
            notes.append(f"{package.name} is a local path, which other installers of this lock will skip")
        elif package.editable:
            notes.append(f"{package.name} is editable, which other installers of this lock will not honour")
        elif package.needs_building:
            notes.append(f"{package.name} {package.version} is built from source when it is installed")
    return notes


def _os_floor(solution: Solution) -> str | None:
    depends = " ".join(dependency for record in solution.records for dependency in record.depends)
    floors: list[str | None] = re.findall(r"__(?:glibc|osx) >=(\d+(?:\.\d+)?)", depends)
    for package in solution.wheels:
        if package.filename.endswith(".whl"):
            floors.append(tags.os_floor(tag.platform for tag in parse_wheel_filename(package.filename)[3]))
    return max(filter(None, floors), key=facts.numbers, default=None)


def _portable(solution: Solution, packages: list[Package], registries: Registries) -> tuple[Package, ...]:
    """Files of the named channels and of the default index lose their host."""
    intent = solution.intent
    has_other_indexes = any(
        option.name.endswith(("index-url", "find-links")) for option in intent.pip_options
    )
    by_url = any(line.url for line in intent.pip)
    routed = solution.problem.route.links if solution.problem else {}

    def portable(package: Package) -> Package:
        if package.manager == "conda":
            return replace(
                package, url=package.url.replace(f"{mirrors.conda_upstream()}/", PORTABLE_CONDA, 1)
            )
        if not package.is_download or package.filename in routed:
            return package
        if has_other_indexes or by_url:
            listed = registries.pages.links(f"{mirrors.pypi_index()}/{package.name}/")
            if package.sha256 not in {link.sha256 for link in listed}:
                return package
        return replace(package, url=f"{PORTABLE_PYPI}{package.name}/{package.url.rpartition('/')[2]}")

    return tuple(parallel.each(portable, packages))
