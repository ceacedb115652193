"""Find the locked releases that their index has yanked."""

from collections.abc import Sequence

from envkit import parallel
from envkit.backends.indexes import Indexes
from envkit.lock.model import Package
from envkit.manifest.names import public_version
from envkit.notes import Note, note
from envkit.wording import one_plain_line


def yanked_note(package: Package, reason: str) -> Note:
    return note("yanked", package.name, version=package.version, reason=one_plain_line(reason))


def yanked_among(packages: Sequence[Package], indexes: Indexes) -> list[Note]:
    """Return a note for each of pip's packages whose file, or whole release, is yanked now."""

    def look_up(package: Package) -> Note | None:
        release = public_version(package.version)
        links = [
            file.link for file in indexes.releases_since(package.name, release) if file.public == release
        ]
        links = [link for link in links if link.filename == package.filename] or links
        if links and all(link.yanked for link in links):
            return yanked_note(package, links[0].why_yanked)
        return None

    return list(filter(None, parallel.each(look_up, packages)))
