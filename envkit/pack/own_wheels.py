"""Provide the wheels of envkit and its dependencies, for a machine with no index to install it from."""

import hashlib
import importlib.metadata
import io
import zipfile
from pathlib import Path

import envkit
from envkit import parallel
from envkit.backends.uv.solve import wheels_for
from envkit.errors import EnvkitError, NoSolutionError
from envkit.install.cache.unzip import record_digest
from envkit.lock.model import Package
from envkit.net.session import Session
from envkit.targets.target import Target

DISTRIBUTION = "envkit-torch"
PYTHON_MINORS = (11, 12, 13, 14)
"""Wheels are packed for all of these, because the other machine's Python is not known."""


def own_wheel() -> tuple[str, bytes]:
    """Return the file name and content of a wheel of the running envkit, however it was installed."""
    distribution = importlib.metadata.distribution(DISTRIBUTION)
    stem = f"{DISTRIBUTION.replace('-', '_')}-{distribution.version}"
    package = Path(envkit.__file__).parent
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(package).parts
    }
    for name in ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"):
        if text := distribution.read_text(name):
            files[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    rows = [
        f"{name},{record_digest(hashlib.sha256(content).digest())},{len(content)}\n"
        for name, content in files.items()
    ]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", wheel.getvalue()


def needed_wheels(session: Session, target: Target) -> list[Package]:
    """Return the wheels of envkit's dependencies for the target, for each Python that envkit supports."""
    requirements = [
        line for line in importlib.metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line
    ]
    try:
        found = parallel.each(lambda minor: wheels_for(session, requirements, target, minor), PYTHON_MINORS)
    except NoSolutionError as error:
        what = f"envkit's own dependencies have no wheels for {target.name}"
        raise EnvkitError(what, error.why, "Fix the cause, or leave out --with-envkit.") from None
    return list({package.url: package for packages in found for package in packages}.values())
