"""Build a source package with uv. A failure is a UvError, whose properties say what the build lacked."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from envkit.backends.uv import cache, process
from envkit.net.session import Session


def was_killed(error: process.UvError) -> bool:
    """Return whether the output of a failed build shows that one of its compilers was killed."""
    return bool(re.search(r"Killed signal terminated|died due to signal 9|^\s*Killed$", error.why, re.M))


@dataclass(frozen=True)
class UvBuild:
    """The settings for one attempt to build a package."""

    session: Session
    python: Path
    environ: Mapping[str, str]
    index: str | None = None
    """The index for the build's own requirements, with its login, or None for uv's default."""
    constraints: Sequence[str] = ()
    """Constraints on the build's own requirements."""
    is_isolated: bool = True

    def wheel(self, source: Path, output: Path) -> None:
        """Build a wheel of a folder or an sdist into the folder `output`."""
        self._run(["build", "--wheel", "-o", str(output)], [str(source)])

    def install_editable(self, name: str, source: Path) -> None:
        """Install the folder in editable mode into the Python's environment, without dependencies."""
        command = ["pip", "install", "--no-deps", "--link-mode=copy"]
        if not self.session.offline:
            # uv would not notice that a folder's code has changed since it last built it.
            command += ["--refresh-package", name]
        if (source / "setup.py").is_file() and not any(source.glob("*/__init__.py")):
            # find_packages() finds nothing in such a project. It relies on the old `setup.py develop`, which
            # put its whole folder on the path.
            command.append("--config-setting=editable_mode=compat")
        self._run(command, ["-e", source.as_uri()])

    def install_tools(self, requirements: Sequence[str], folder: Path) -> None:
        """Install a build's requirements into a folder of their own, for a build that is not isolated."""
        self._run(["pip", "install", "--target", str(folder)], ["--", *requirements], "--constraints")

    def _run(
        self, command: list[str], operands: list[str], constraints_flag: str = "--build-constraints"
    ) -> None:
        """Run a uv command with this build's Python, index, constraints and isolation."""
        with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
            constraints = Path(scratch, "constraints.txt")
            constraints.write_text("\n".join(self.constraints))
            flags = ["--no-sources", "--python", str(self.python), constraints_flag, constraints.as_uri()]
            if not self.is_isolated:
                flags.append("--no-build-isolation")
            config = {"index-url": self.index} if self.index else {}
            arguments = [*command, *flags, *operands]
            run = partial(process.run, self.session, arguments, config=config, environ=self.environ)
            cache.retrying(self.session, run)
