"""Show how many of its files a build has compiled, by watching the folder that it builds in."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envkit import progress

_POLL_SECONDS = 1
_OBJECT = re.compile(r"^build (.+?\.(?:o|obj)): ", re.M)


@contextmanager
def shown(title: str, source: Path) -> Iterator[None]:
    """Show a progress bar while the block builds the folder `source`."""
    finished = threading.Event()
    with progress.task(title, unit="files") as advance:

        def watch() -> None:
            planned: set[Path] = set()
            done = total = 0
            while not finished.wait(_POLL_SECONDS):
                # Each of a package's extensions replaces the plan of the one before.
                planned |= planned_objects(source)
                compiled = max(done, len(_objects(source)))
                if (compiled, len(planned)) != (done, total):
                    advance(compiled - done, more=len(planned) - total)
                done, total = compiled, len(planned)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()


def _objects(source: Path) -> list[Path]:
    """Return the object files that the build has made so far."""
    with suppress(OSError):
        return [path for path in source.glob("build/temp*/**/*.o*") if path.suffix in (".o", ".obj")]
    return []


def planned_objects(source: Path) -> set[Path]:
    """Return the object files that torch has told ninja to make. A build without ninja has no plan."""
    found = set()
    with suppress(OSError):  # the build is writing and removing these files
        for plan in source.glob("build/temp*/**/build.ninja"):
            for name in _OBJECT.findall(plan.read_text("utf-8", "replace")):
                found.add(plan.parent / re.sub(r"\$([ :$])", r"\1", name))
    return found
