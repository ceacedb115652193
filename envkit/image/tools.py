"""Install the programs that make and push images from conda-forge, on their first use, and run them."""

import os
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from envkit import cache_layout
from envkit.backends.rattler.solve import Channels
from envkit.file_locks import exclusively
from envkit.files import remove_tree
from envkit.install.linking.archives import install_conda
from envkit.manifest.model import CondaSpec
from envkit.net.session import Session
from envkit.processes import Family
from envkit.targets.target import Target

_FINISHED = ".finished"
_KEPT_LINES = 8


def installed(session: Session, target: Target, name: str, version: str) -> Path:
    """Return the prefix in the cache that holds a series of a conda package, such as squashfuse 0.6."""
    prefix = session.cache / cache_layout.TOOLS / f"{name}-{version}-{target.platform}"
    prefix.parent.mkdir(exist_ok=True)
    with exclusively(prefix.with_name(f".{prefix.name}.lock"), f"Waiting for another envkit to get {name}"):
        if not (prefix / _FINISHED).exists():
            remove_tree(prefix)
            install(session, target, CondaSpec(name, f"{version}.*"), prefix)
            (prefix / _FINISHED).touch()
        os.utime(prefix)  # tells `clean` when it was last used
    return prefix


def install(session: Session, target: Target, spec: CondaSpec, prefix: Path, day: str | None = None) -> None:
    """Install a package of conda-forge's in a new prefix, for any glibc. Take nothing newer than `day`."""
    oldest = replace(target, accelerator="cpu", glibc="2.17")
    records = Channels(session).solve(oldest, ["conda-forge"], [spec], exclude_newer=day)
    packages = [record.package for record in records]
    install_conda(session, packages, prefix, target.platform, f"Installing {spec.name}")


def run(
    command: Sequence[str | Path], environ: Mapping[str, str], on_line: Callable[[str], None]
) -> str | None:
    """Run a program, passing on each line that it prints. Return its last lines if it fails."""
    process = Family(
        command, env=environ, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert process.stdout
    last: deque[str] = deque(maxlen=_KEPT_LINES)
    try:
        for raw in process.stdout:
            line = raw.decode(errors="replace").strip()
            on_line(line)
            if line and not line.isdecimal():
                last.append(line)
        code = process.wait()
    finally:
        process.stop()
        process.stdout.close()
    return ("\n".join(last) or f"It ended with code {code}.") if code else None
