"""envkit's own wheel and those that it needs, for a machine that has no index to install it from."""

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
# The other machine's Python is not known.
PYTHON_MINORS = (11, 12, 13, 14)


def own_wheel() -> tuple[str, bytes]:
    """The running envkit as a wheel, however it was installed: a name and the content."""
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
    requirements = [
        line for line in importlib.metadata.requires(DISTRIBUTION) or [] if "extra ==" not in line
    ]
    try:
        found = parallel.each(lambda minor: wheels_for(session, requirements, target, minor), PYTHON_MINORS)
    except NoSolutionError as error:
        what = f"envkit's own wheels cannot be had for {target.name}"
        raise EnvkitError(what, error.why, "Fix the cause, or leave out --with-envkit.") from None
    return list({package.url: package for packages in found for package in packages}.values())
