"""The last Answer to a Lock: true hashes, upstream or portable URLs, and what its reader should know."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from envkit import parallel, progress
from envkit.errors import NoSolutionError
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Lock, Package
from envkit.manifest import names
from envkit.manifest.request import Request
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.rules.sources import is_years_before
from envkit.resolve.torch.chosen import torch_of
from envkit.secrets import redact, strip_credentials
from envkit.targets import facts, tags
from envkit.targets.facts import FAMILY
from envkit.targets.fit import shortfalls
from envkit.targets.miniforge import installer_for
from envkit.targets.needs import needs_of_build


def assemble(request: Request, answer: Answer) -> Lock:
    """`request` is as the manifest has it, whatever --relax made of it."""
    question, target = answer.question, request.target
    packages = [
        *(record.package for record in answer.records),
        *_with_true_files(_needed_wheels(answer), answer),
    ]
    indexes = [strip_credentials(url) for url in answer.indexes.values("index-url") if url.startswith("http")]
    lock = Lock(
        target=target,
        packages=tuple(packages),
        channels=tuple(map(strip_credentials, question.channels)),
        asked=request.summary(),
        options=question.options,
        miniforge=installer_for(target),
        variables=target.variables | request.variables,
        notes=tuple(sorted(set(map(_as_stored, _notes(answer, packages))), key=Note.sort_key)),
        named=_named(packages, answer),
        no_build_isolation=request.no_build_isolation,
        build_index=indexes[-1] if indexes else None,
    )
    torch = torch_of(lock, answer)
    version, variant = (torch.version, torch.variant) if torch else ("0", "cpu")
    needs = needs_of_build(
        target, version, variant if target.accelerator != "cpu" else "cpu", _os_floor(answer)
    )
    if found := [str(each) for each in shortfalls(needs, variant, target) if each.is_of_gpu]:
        what, hint = (
            f"the torch that was found does not suit {target.name}",
            "Remove `source:` from the target.",
        )
        raise NoSolutionError(what, f"torch {version} for {variant} {' and '.join(found)}.", hint)
    if torch:
        torch = replace(
            torch, reason=_as_stored(torch.reason), held_back=torch.held_back and _as_stored(torch.held_back)
        )
    return replace(
        lock,
        torch=torch,
        needs=needs,
        packages=_portable(packages, answer) if request.portable else lock.packages,
    )


def _named(packages: list[Package], answer: Answer) -> tuple[str, ...]:
    """By either manager's name, as a line may have moved from one to the other."""
    request, roots = answer.question.request, answer.wheels.graph.roots if answer.wheels else ()
    asked = {spelling for spec in request.conda for spelling in (spec.name, names.pypi_name(spec.name))}
    asked |= {line.name for line in (*request.pip, *answer.question.pip) if not line.is_constraint}
    asked |= {name for name in roots if name not in FAMILY and name not in answer.pins.updated_wheels()}
    asked |= {package.name for name, package in answer.of_conda.items() if name in asked}
    return tuple(sorted(f"{p.manager}:{p.name}" for p in packages if p.name in asked or not p.is_download))


def _as_stored(found: Note) -> Note:
    """Without credentials, and equal to what reading the lock will give."""
    return Note(**json.loads(redact(json.dumps(found.to_json()))))


def _needed_wheels(answer: Answer) -> list[Package]:
    """A name that was put first to be updated became a requirement, though nothing may need it now."""
    if not answer.wheels:
        return []
    question, graph = answer.question, answer.wheels.graph
    asked = {line.name for line in (*question.family, *question.pip) if not line.is_constraint}
    roots = {name for name in graph.roots if name in asked or name not in answer.pins.updated_wheels()}
    roots |= {package.name for package in answer.wheels.packages if not package.is_download}
    needed = graph.reached_from(roots)
    for package in answer.wheels.packages:
        if package.name in answer.of_conda:
            why = f"Conda's packages cannot do without their own {package.name}, and pip's is {package.url}."
            raise NoSolutionError(f"{package.name} would be installed twice", why, "Remove one of them.")
    return [package for package in answer.wheels.packages if package.name in needed]


def _with_true_files(wheels: list[Package], answer: Answer) -> list[Package]:
    """uv was shown a mirror's or the cache's copies of a PyTorch index's files, some with no hash."""
    session, listed = answer.indexes.session, answer.route.listed if answer.route else {}
    kept = {package.url: package.sha256 for package in answer.pins.kept("pip")}

    def upstream(package: Package) -> Package:
        if not (link := listed.get(package.filename)):
            return package
        url = session.mirrors.upstream_torch(link.url)
        return replace(package, url=url, sha256=link.sha256 or kept.get(url, ""))

    def hashed(package: Package) -> Package:
        if package not in unhashed:
            return package
        url = listed[package.filename].url if package.filename in listed else package.url
        path = session.store.fetch(session.mirrors.sources_of(url), "", package.filename, advance)
        return replace(package, sha256=path.parent.name)

    wheels = list(map(upstream, wheels))
    if not (unhashed := [package for package in wheels if package.is_download and not package.sha256]):
        return wheels
    # Nightlies are listed without hashes. The files stay in the store, so installing fetches nothing again.
    with progress.task(f"Hashing {', '.join(package.name for package in unhashed)}", unit="bytes") as advance:
        return parallel.each(hashed, wheels)


def _notes(answer: Answer, packages: list[Package]) -> Iterator[Note]:
    versions = {package.name: package.version for package in packages}
    for found in (*answer.question.notes, *answer.question.sources.notes):
        if found.code == "earlier-wheel":
            found = replace(found, data={**found.data, "version": versions.get(found.subject)})
        yield found
    yield from (cap.note for cap in answer.caps if cap.name in versions)
    for package in packages:
        if package.is_local:
            yield note("local-path", package.name)
        elif package.editable:
            yield note("editable", package.name)
        elif package.needs_building:
            yield note("built-from-source", package.name, version=package.version)
        if package.manager == "pip" and (newer := _years_newer(package, answer)):
            yield note("years-older", package.name, version=package.version, newer=str(newer))


def _years_newer(package: Package, answer: Answer) -> Version | None:
    """For a package of the manifest's, a release that its line allows and that came years later."""
    question, uploaded = answer.question, answer.wheels.uploaded if answer.wheels else {}
    lines = [line for line in question.pip if line.name == package.name]
    allowed = SpecifierSet(",".join(line.specifier for line in lines))
    is_open = lines and not names.exact_pin(str(allowed)) and not any(line.url for line in lines)
    day = uploaded.get(package.name)
    # Only one that is old beside the others is worth a request for its page.
    if (
        not is_open
        or package.name in FAMILY
        or not is_years_before(day, max(uploaded.values(), default=None))
    ):
        return None
    newer = (
        release.version
        for release in answer.indexes.releases(package.name)
        if release.version > Version(package.version) and allowed.contains(release.version, prereleases=False)
        if (later := release.link.uploaded[:10]) and later <= (question.options.exclude_newer or later)
        if is_years_before(day, date.fromisoformat(later))
        if not release.link.yanked and tags.admits_python(release.link.requires_python, answer.python)
    )
    return max(newer, default=None)


def _os_floor(answer: Answer) -> str | None:
    floors = [record.os_floor for record in answer.records]
    for package in (package for package in answer.pip_packages if not package.needs_building):
        floors.append(tags.os_floor(tag.platform for tag in parse_wheel_filename(package.filename)[3]))
    return max(filter(None, floors), key=facts.numbers, default=None)


def _portable(packages: list[Package], answer: Answer) -> tuple[Package, ...]:
    """Files of the named channels and of the default index lose their host."""
    question, session = answer.question, answer.indexes.session
    has_other_sources = any(line.url for line in question.pip) or any(
        option.name.endswith(("index-url", "find-links")) for option in question.pip_options
    )

    def portable(package: Package) -> Package:
        if package.manager == "conda":
            return replace(
                package, url=package.url.replace(f"{session.mirrors.conda_upstream()}/", PORTABLE_CONDA, 1)
            )
        if not package.is_download or (answer.route and package.filename in answer.route.listed):
            return package
        if has_other_sources:
            listed = session.pages.links(f"{session.mirrors.pypi_index()}/{package.name}/")
            if package.sha256 not in {link.sha256 for link in listed}:
                return package
        return replace(package, url=f"{PORTABLE_PYPI}{package.name}/{package.url.rpartition('/')[2]}")

    return tuple(parallel.each(portable, packages))
