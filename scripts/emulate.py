"""Run envkit for Windows under Wine, or for Arm Linux under qemu, on an x86-64 Debian machine.

    python scripts/emulate.py wine             the life cycle, without torch
    python scripts/emulate.py qemu --train     the same, and then a proof of real torch from PyPI
    python scripts/emulate.py wine tests/packs other tests: the remaining arguments are pytest's

Run it with the Python of .venv-test. Everything is unpacked into one folder, and nothing is installed.
"""

import argparse
import asyncio
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import rattler
from uv import find_uv_bin

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from support.cli import Envkit  # noqa: E402
from support.small_project import python_archives  # noqa: E402

LIFE_CYCLE = "tests/environments/test_life_cycle.py"
# Debian 12's Wine 8 lacks bcryptprimitives.dll, without which uv and rattler do not start.
RELEASE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
TRAINING = """\
dependencies: [python=3.12, {{pip: [{torch}]}}]
envkit:
  targets: {{{target}: {{source: pypi}}}}
"""


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL, **options)


def debian_mirror() -> str:
    """Return the mirror that this machine's apt takes its own release from."""
    codename = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    urls = run(*listing, f"Release: {codename}", "Component: main", capture_output=True, text=True).stdout
    if not urls:
        sys.exit(f"apt has no source for Debian {codename}, so there is no mirror to take {RELEASE} from.")
    return urls.split()[0]


def unpack_debian_packages(names: list[str], root: Path) -> None:
    """Download the packages and unpack them into `root`, leaving apt's own state as it is."""
    with tempfile.TemporaryDirectory() as folder:
        source = f"deb [arch=amd64 target=Packages signed-by={KEYRING}] {debian_mirror()} {RELEASE} main\n"
        Path(folder, "sources.list").write_text(source)
        Path(folder, "lists", "partial").mkdir(parents=True)
        settings = {
            "Dir::Etc::SourceList": f"{folder}/sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::State::Lists": f"{folder}/lists",
            "Dir::State::Status": os.devnull,
            "Dir::Cache": folder,
            "Acquire::Retries": 3,
            "APT::Sandbox::User": "root",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        run(*apt, "update")
        run(*apt, "download", *names, cwd=folder)
        for package in Path(folder).glob("*.deb"):
            run("dpkg-deb", "--extract", package, root)


class Machine(ABC):
    """An emulated machine. `work` holds the emulator in root/, and envkit's Python in python/."""

    target: str
    subdir: str
    triple: str
    site_packages: str
    torch: str

    def __init__(self, work: Path) -> None:
        self.work, self.root, self.prefix = work, work / "root", work / "python"

    def install(self) -> None:
        """Unpack the emulator and a Python on first use, and install this clone and pytest there."""
        ready = self.work / "ready"
        if not ready.exists():
            for folder in (self.root, self.prefix):
                shutil.rmtree(folder, ignore_errors=True)
            self.unpack_emulator()
            asyncio.run(self._install_python())
            ready.touch()
        uv = (find_uv_bin(), "pip", "install", "--quiet", "--system-certs", "--python", sys.executable)
        machine = ("--python-platform", self.triple, "--python-version", "3.12")
        site = self.prefix / self.site_packages
        run(*uv, *machine, "--target", site, "--reinstall-package", "envkit-torch", REPOSITORY, "pytest")

    async def _install_python(self) -> None:
        subdir, cache = rattler.Subdir(self.subdir), self.work / "conda"
        system = {"__win": "10"} if self.subdir == "win-64" else {"__unix": "0", "__glibc": "2.36"}
        records = await rattler.solve(
            ["conda-forge"],
            ["python 3.12.*"],
            gateway=rattler.Gateway(cache),
            platforms=[subdir, rattler.Subdir("noarch")],
            virtual_packages=[
                rattler.GenericVirtualPackage(
                    rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
                )
                for name, version in system.items()
            ],
        )
        await rattler.install(
            records, self.prefix, cache, platform=subdir, execute_link_scripts=False, show_progress=False
        )

    def inherited(self) -> dict[str, str]:
        """Return the variables that emulated programs get. Only the network's settings are passed on."""
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        certificates = os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt")
        return proxies | {
            "PATH": os.defpath,
            "HOME": str(self.work),
            "LANG": "C.UTF-8",
            "SSL_CERT_FILE": self.path(Path(certificates)),
        }

    def path(self, path: Path) -> str:
        """Return the path as the emulated programs spell it."""
        return str(path)

    @abstractmethod
    def unpack_emulator(self) -> None: ...

    @abstractmethod
    def running(self) -> AbstractContextManager[tuple[list[object], dict[str, str]]]:
        """Start the machine, and yield the command that starts its Python and the variables for it."""


class Wine(Machine):
    target, subdir, triple = "win-cpu", "win-64", "x86_64-pc-windows-msvc"
    site_packages = "Lib/site-packages"
    torch = "torch, torchvision"

    def unpack_emulator(self) -> None:
        names = ["wine64", "libwine", "libc6", "libunwind8", "libz-mingw-w64", "patchelf"]
        unpack_debian_packages(names, self.root)
        programs, libraries = self.root / "usr/lib/wine", self.root / "usr/lib/x86_64-linux-gnu"
        # These are built for a newer C library than the machine may have, so they get their own.
        loader = libraries / "ld-linux-x86-64.so.2"
        patchelf = (loader, "--library-path", libraries, self.root / "usr/bin/patchelf")
        for name in ("wine64", "wineserver64"):
            program = programs / name
            run(*patchelf, "--set-interpreter", loader, "--force-rpath", "--set-rpath", libraries, program)
        # Installing the packages under /usr would have done the rest.
        (programs / "wineserver64").replace(programs / "wineserver")
        (self.root / "usr/share/wine/wine").symlink_to(".")
        zlib = bytearray((self.root / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes())
        zlib[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
        (libraries / "wine/x86_64-windows/zlib1.dll").write_bytes(zlib)

    def path(self, path: Path) -> str:
        return "Z:" + str(path).replace("/", "\\")

    @contextmanager
    def running(self) -> Iterator[tuple[list[object], dict[str, str]]]:
        wine, server = (self.root / "usr/lib/wine" / name for name in ("wine64", "wineserver"))
        # No screen or devices. wbemprox can hang an exit, and Wine's own ucrtbase is too small for torch.
        absent = "mscoree,mshtml,wbemprox,winewayland.drv,winex11.drv,winemenubuilder.exe,winedbg.exe"
        absent += ",mountmgr.sys,winebus.sys,wineusb.sys,winebth.sys"
        environ = self.inherited() | {
            "WINEPREFIX": str(self.work / "windows"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{absent}=;ucrtbase=n,b",
            "KMP_AFFINITY": "disabled",  # or OpenMP stops with its error 179
        }
        (self.work / "windows").mkdir(exist_ok=True)
        (self.prefix / "Scripts").mkdir(exist_ok=True)
        shutil.copy(self.prefix / self.site_packages / "bin/uv.exe", self.prefix / "Scripts")
        # Wine's services start now, or they would inherit a test's pipe and never close it.
        silently = {"env": environ, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        run(server, "--persistent", **silently)
        try:
            run(wine, "wineboot", **silently)
            yield [wine, self.prefix / "python.exe"], environ
        finally:
            run(server, "--kill", **silently)
            for left in self.work.glob("windows/drive_c/users/*/AppData/Local/Temp/*"):
                shutil.rmtree(left, ignore_errors=True)


class Qemu(Machine):
    target, subdir, triple = "linux-arm-cpu", "linux-aarch64", "aarch64-manylinux_2_28"
    site_packages = "lib/python3.12/site-packages"
    torch = "torch==2.9.1, torchvision==0.24.1"  # PyPI's later ones for Arm bring gigabytes of CUDA

    def unpack_emulator(self) -> None:
        libraries = [f"{name}-arm64-cross" for name in ("libc6", "libgcc-s1", "libstdc++6")]
        unpack_debian_packages(["qemu-user", *libraries], self.root)

    @contextmanager
    def running(self) -> Iterator[tuple[list[object], dict[str, str]]]:
        """Have the kernel give Arm programs to qemu, inside a new namespace. That needs Linux 6.7."""
        shutil.copy(self.prefix / self.site_packages / "bin/uv", self.prefix / "bin")
        (packaged,) = self.root.glob("usr/**/binfmt.d/qemu-aarch64.conf")
        pattern = packaged.read_text().rsplit(":", 2)[0]
        (self.work / "binfmt").mkdir(exist_ok=True)
        register = 'mount -t binfmt_misc none "$BINFMT" && printf %s "$RULE" >"$BINFMT/register" && exec "$@"'
        namespace = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", register, "sh"]
        environ = self.inherited() | {
            "BINFMT": str(self.work / "binfmt"),
            "RULE": f"{pattern}:{self.root / 'usr/bin/qemu-aarch64'}:F",
            "QEMU_LD_PREFIX": str(self.root / "usr/aarch64-linux-gnu"),
            "QEMU_CPU": "neoverse-n1",
        }
        yield [*namespace, self.prefix / "bin/python3.12"], environ


def emulate(machine: Machine, pytest_arguments: list[str], train: bool) -> int:
    """Run the tests on the machine and, with `train`, prove real torch there. Return the exit code.

    Locks are made outside the emulator: under Wine, rattler cannot check a server's certificate.
    """
    machine.install()
    shared = machine.work / "shared"
    python_archives(shared, machine.target)
    with machine.running() as (python, environ):

        def inside(folder: Path, *words: object, **variables: str) -> int:
            command = list(map(str, [*python, "-m", *words]))
            return subprocess.call(command, cwd=folder, env=environ | variables, stdin=subprocess.DEVNULL)

        pytest = ["pytest", "-p", "no:cacheprovider", "--quiet", *(pytest_arguments or [LIFE_CYCLE])]
        code = inside(REPOSITORY, *pytest, ENVKIT_TEST_DIR=machine.path(shared))
        if code or not train:
            return code
        project = Envkit(machine.work / "training", machine.work / "cache")
        project.write(TRAINING.format(torch=machine.torch, target=machine.target))
        project("lock")
        settings = {name: value for name, value in project.environ.items() if name.startswith("ENVKIT_")}
        settings |= {"ENVKIT_CACHE_DIR": machine.path(machine.work / "cache"), "ENVKIT_TIMEOUT": "180"}
        return inside(project.folder, "envkit", "create", "--locked", **settings)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("emulator", choices=["wine", "qemu"])
    parser.add_argument("--train", action="store_true", help="also create and prove a project with torch")
    parser.add_argument("--work", type=Path, help="a folder to keep, in place of a temporary one")
    options, pytest_arguments = parser.parse_known_args()
    if not KEYRING.exists() or not shutil.which("apt-get") or platform.machine() != "x86_64":
        parser.error("this needs Debian on x86-64")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Wine's server is ended
    with ExitStack() as stack:
        work = options.work or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="emulate-")))
        work = work.resolve() / options.emulator
        work.mkdir(parents=True, exist_ok=True)
        return emulate({"wine": Wine, "qemu": Qemu}[options.emulator](work), pytest_arguments, options.train)


if __name__ == "__main__":
    sys.exit(main())
