"""Give each locked file its true hash, and its upstream or portable URL."""

from dataclasses import replace

from envkit import parallel, progress
from envkit.lock.model import PORTABLE_CONDA, PORTABLE_PYPI, Package
from envkit.manifest.model import PackageIndex
from envkit.resolve.answer import Answer


def with_true_files(packages: list[Package], answer: Answer) -> list[Package]:
    """Give the files of a PyTorch index their upstream URL, and every download a hash.

    uv was shown a mirror's or the cache's copies of those files, some with no hash.
    """
    session = answer.indexes.session
    listed = answer.routed_files
    kept = {package.url: package.sha256 for package in answer.pins.kept("pip")}

    def upstream(package: Package) -> Package:
        link = listed.get(package.filename)
        if not link:
            return package
        url = session.mirrors.upstream_torch(link.url)
        return replace(package, url=url, sha256=link.sha256 or kept.get(url, ""))

    def hashed(package: Package) -> Package:
        if package not in unhashed:
            return package
        url = listed[package.filename].url if package.filename in listed else package.url
        path = session.store.fetch(session.mirrors.sources_of(url), "", package.filename, advance)
        return replace(package, sha256=path.parent.name)

    packages = list(map(upstream, packages))
    unhashed = [package for package in packages if package.is_download and not package.sha256]
    if not unhashed:
        return packages
    # Nightlies are listed without hashes. The files stay in the store, so installing fetches nothing again.
    with progress.task(f"Hashing {', '.join(package.name for package in unhashed)}", unit="bytes") as advance:
        return parallel.each(hashed, packages)


def with_portable_urls(packages: list[Package], answer: Answer) -> tuple[Package, ...]:
    """Take the host out of the URLs of files from named channels and from the default index."""
    question, session = answer.question, answer.indexes.session
    has_other_sources = any(line.url for line in question.pip) or any(
        option.name.endswith(("index-url", "find-links")) for option in question.pip_options
    )

    with_own_index = {
        option.package for option in question.pip_options if isinstance(option, PackageIndex) and option.value
    }

    def portable(package: Package) -> Package:
        if package.manager == "conda":
            return replace(
                package, url=package.url.replace(f"{session.mirrors.conda_upstream()}/", PORTABLE_CONDA, 1)
            )
        if not package.is_download or package.filename in answer.routed_files:
            return package
        if package.name in with_own_index:
            return package
        if has_other_sources:
            listed = session.pages.links(f"{session.mirrors.pypi_index()}/{package.name}/")
            if package.sha256 not in {link.sha256 for link in listed}:
                return package
        return replace(package, url=f"{PORTABLE_PYPI}{package.name}/{package.url.rpartition('/')[2]}")

    return tuple(parallel.each(portable, packages))
