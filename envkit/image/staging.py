"""Install and prove a lock in a folder that becomes an image's root."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from envkit.commands.licenses import bill_of_materials
from envkit.errors import EnvkitError
from envkit.files import remove_tree
from envkit.image import places, relocation
from envkit.install import entrypoint, full_bytecode, variables
from envkit.install.installer import install
from envkit.install.layout import STATE_FOLDER
from envkit.install.runtime import runtime_of_prefix
from envkit.install.scratch import scratch_folder
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.proof.imports import Imports
from envkit.proof.proof import prove
from envkit.proof.report import Report
from envkit.workspace.project import Project

_BILL = STATE_FOLDER / "sbom.cdx.json"
_PLAIN_PATH = re.compile(r"[\w/.-]{1,70}", re.ASCII)
"""With any other path, scripts start differently, and URLs and compilers' flags spell it in other ways."""


@dataclass(frozen=True)
class Stage:
    """An image in the making."""

    session: Session
    lock: Lock
    scratch: Path

    @property
    def root(self) -> Path:
        return self.scratch / "root"

    @property
    def prefix(self) -> Path:
        return places.under(self.root, places.PREFIX)

    def install(self, manifest: Path) -> None:
        """Install the lock. Local packages are found beside `manifest`."""
        self.prefix.mkdir(parents=True)
        install(self.session, self.lock, self.prefix, manifest)

    def prove(self, project: Project, show: Callable[[Report], None], secrets_in: Path) -> Report:
        """Prove the environment with the project's own checks, and remove the files that they leave.

        `secrets_in` is the manifest that has the secret variables, which a copy of the project has lost.
        """
        before = self._paths()
        variables.write(self.prefix, self.lock, secrets_in)
        runtime = replace(runtime_of_prefix(self.prefix, self.lock), state_dir=None)
        variables.write(self.prefix, self.lock, project.path)
        report = prove(runtime, scripts=project.manifest.verify_scripts, imports=Imports.of(project.manifest))
        show(report)
        if report.outcome == "failed":
            what = f"{self.lock.target.name} failed its proof, so no image was written"
            raise EnvkitError(what, report.summary, "Fix the cause above, or pass --no-verify.")
        for path in sorted(self._paths() - before, reverse=True):
            _remove(Path(path))
        return report

    def _paths(self) -> set[str]:
        return {entry.path for entry in relocation.entries_in(self.root)}

    def finish(self, other_prefixes: Sequence[Path] = ()) -> None:
        """Add the entry point, the bill of materials and the bytecode, and give every file its final path."""
        (self.prefix / _BILL).write_text(bill_of_materials(self.session, self.lock), "utf-8")
        entrypoint.write(self.lock, self.prefix)
        # The bytecode that is there is valid only with its source's time, which the image does not keep.
        for path in self._paths():
            if path.endswith("/__pycache__"):
                _remove(Path(path))
        relocation.relocate(self.root, [self.prefix, *other_prefixes])
        full_bytecode.compile_all(self.session.cache, self.lock, self.prefix, is_read_only=True)


@contextmanager
def stage(session: Session, lock: Lock) -> Iterator[Stage]:
    """Yield an empty stage, and remove it when the block ends."""
    with scratch_folder(session) as scratch:
        if _PLAIN_PATH.fullmatch(str(scratch)):
            yield Stage(session, lock, scratch)
            return
        elsewhere = Path(tempfile.mkdtemp(prefix="envkit-")).resolve()
        try:
            yield Stage(session, lock, elsewhere)
        finally:
            remove_tree(elsewhere)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    elif os.path.lexists(path):
        path.unlink()
