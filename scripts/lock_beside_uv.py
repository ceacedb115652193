"""Does envkit ever give an older release of a package than plain uv, or its source where uv has a wheel?

    python scripts/lock_beside_uv.py [NAME...]

Locks each package of scripts/popular/beside-uv.txt alone with both tools, for Linux with CUDA.
Prints each one for which envkit's release of it or of torch differs, with the reasons in envkit's lock.
Exits with 1 if envkit fails where uv does not, or is behind and gives no reason.
"""

import argparse
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.version import Version

from envkit.backends.defaults import open_session
from envkit.backends.uv import process
from envkit.cli.render.notes import worded
from envkit.errors import EnvkitError
from envkit.lock.model import Lock, Options
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import request_for
from envkit.net.session import Session
from envkit.resolve.pins import Pins
from envkit.resolve.resolver import Resolver

PYTHON = "3.12"
NAMES = Path(__file__).with_name("popular") / "beside-uv.txt"
Choices = dict[str, tuple[Version, bool]]
"""Each package's release, and whether it is a wheel."""


def by_uv(name: str, session: Session) -> Choices:
    """Return what uv chooses. Its builds may not download torch, which would be gigabytes for each."""
    arguments = ["pip", "compile", "in.txt", "-b", "build.txt", "--format=pylock.toml"]
    arguments += ["--python", sys.executable, f"--python-version={PYTHON}"]
    arguments += ["--python-platform=x86_64-manylinux_2_28"]
    output = process.run(session, arguments, files={"in.txt": name, "build.txt": process.NO_TORCH}).stdout
    packages = tomllib.loads(output)["packages"]
    return {each["name"]: (Version(each["version"]), "wheels" in each) for each in packages}


def by_envkit(name: str, resolver: Resolver) -> Lock:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "environment.yml")
        path.write_text(f"channels: [conda-forge]\ndependencies: [python={PYTHON}, pip: [{name}]]\n")
        manifest = read_manifest(path)
        return resolver.lock(request_for(manifest, manifest.target("linux-cuda")), Options(), Pins())


def shortfalls(name: str, lock: Lock, theirs: Choices) -> dict[str, str]:
    """Describe how the package, or torch, is older in the lock than uv's, or has to be built."""
    found = {}
    for package in lock.of("pip"):
        if package.name not in (name, "torch") or package.name not in theirs:
            continue
        version, is_wheel = theirs[package.name]
        if Version(package.version) < version or (is_wheel and package.needs_building):
            kind = " from source" if package.needs_building else ""
            found[package.name] = f"{package.label}{kind}, where uv has {version}"
    return found


def reasons(name: str, lock: Lock) -> list[str]:
    """Return what the lock says of why the package is held back."""
    if name == "torch":
        return [worded(lock.torch.held_back)] if lock.torch and lock.torch.held_back else []
    return [worded(note) for note in lock.notes if note.subject == name and note.code != "built-from-source"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names or NAMES.read_text().split()
    session = open_session()
    resolver = Resolver(session)
    tally = dict.fromkeys(("no older", "behind", "only envkit locks", "neither locks", "at fault"), 0)
    for name in names:
        try:
            theirs = by_uv(name, session)
        except EnvkitError:
            theirs = {}
        try:
            lock = by_envkit(name, resolver)
        except EnvkitError as error:
            print(f"{name}: envkit fails: {error.what}", flush=True)
            tally["at fault" if theirs else "neither locks"] += 1
            continue
        behind = shortfalls(name, lock, theirs)
        for package, how in behind.items():
            print(f"{name}: {how}: {'; '.join(reasons(package, lock)) or 'NO REASON'}", flush=True)
        if not theirs:
            print(f"{name}: uv fails", flush=True)
            tally["only envkit locks"] += 1
        elif behind:
            tally["behind" if all(reasons(package, lock) for package in behind) else "at fault"] += 1
        else:
            tally["no older"] += 1
    print(f"Of {len(names)}: " + ", ".join(f"{count} {outcome}" for outcome, count in tally.items()))
    return 1 if tally["at fault"] else 0


if __name__ == "__main__":
    sys.exit(main())
