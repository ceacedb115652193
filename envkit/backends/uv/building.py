"""Build a source package with uv. A failure is a UvError, whose properties say what the build lacked."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from envkit.backends.uv import cache, process
from envkit.net.session import Session


@dataclass(frozen=True)
class Build:
    session: Session
    python: Path
    environ: Mapping[str, str]
    index: str | None = None
    """Where the build's own requirements come from, with its login. None is uv's default."""
    constraints: Sequence[str] = ()
    """Bounds on the build's own requirements."""
    is_isolated: bool = True

    def wheel(self, source: Path, output: Path) -> None:
        self._run(["build", "--wheel", "-o", str(output)], [str(source)])

    def install_editable(self, name: str, source: Path) -> None:
        """Into the Python's own environment, without dependencies."""
        command = ["pip", "install", "--no-deps", "--link-mode=copy"]
        if not self.session.offline:
            # uv would not notice that a folder's code has changed since it last built it.
            command += ["--refresh-package", name]
        if (source / "setup.py").is_file() and not any(source.glob("*/__init__.py")):
            # find_packages() finds nothing here. Such code counts on `setup.py develop`, which put its whole
            # folder on the path.
            command.append("--config-setting=editable_mode=compat")
        self._run(command, ["-e", source.as_uri()])

    def install_tools(self, requirements: Sequence[str], folder: Path) -> None:
        """Into a folder of their own, for a build that is not isolated."""
        self._run(["pip", "install", "--target", str(folder)], ["--", *requirements], "--constraints")

    def _run(self, command: list[str], subjects: list[str], bounds_flag: str = "--build-constraints") -> None:
        with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
            bounds = Path(scratch, "constraints.txt")
            bounds.write_text("\n".join(self.constraints))
            flags = ["--no-sources", "--python", str(self.python), bounds_flag, bounds.as_uri()]
            if not self.is_isolated:
                flags.append("--no-build-isolation")
            config = {"index-url": self.index} if self.index else {}
            arguments = [*command, *flags, *subjects]
            run = partial(process.run, self.session, arguments, config=config, environ=self.environ)
            cache.retrying(self.session, run)
