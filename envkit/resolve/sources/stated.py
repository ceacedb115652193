"""Read the files of a source package that uv has chosen, without running them."""

from envkit import progress
from envkit.backends.indexes import Indexes
from envkit.backends.remembered import remembered
from envkit.errors import UnavailableSourceError
from envkit.lock.model import Package
from envkit.manifest.source import GitSource, LocalSource
from envkit.resolve.sources import sdists, setup_files


def stated_requirements(package: Package, indexes: Indexes) -> tuple[str, ...]:
    """Return the requirements that the package's files state. Building it may compute others."""
    files = build_files(package, indexes)
    if "PKG-INFO" in files:
        return sdists.metadata_in(package.name, package.version, files).requires
    stated = setup_files.stated_in(files, package.name, package.name)
    return stated.metadata.requires if stated else ()


def build_files(package: Package, indexes: Indexes) -> dict[str, str]:
    """Return the package's build and metadata files by name. All but a local package's are cached."""
    source, session = package.source, indexes.session
    if isinstance(source, LocalSource):
        path = source.under(indexes.root)
        return sdists.files_in(path) if path.is_file() else setup_files.files_of(source, indexes)

    def fetch() -> dict[str, str]:
        if isinstance(source, GitSource):
            return _committed_files(source, indexes)
        urls = session.mirrors.sources_of(source.url)
        archive = session.store.fetch(urls, package.sha256, package.filename, progress.ignore)
        return sdists.files_in(archive, source.subdirectory)

    return remembered(session, f"{package.url} {package.sha256}", dict, fetch)


def _committed_files(source: GitSource, indexes: Indexes) -> dict[str, str]:
    files = setup_files.files_of(source, indexes)
    if not files:  # uv has read it, so it has a setup.py or a pyproject.toml
        raise UnavailableSourceError(
            f"cannot fetch {source}",
            "Locking reads its build files, to learn what it needs.",
            "Check that git can reach the repository, and try again.",
        )
    return files
