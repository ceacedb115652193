"""Mount an image for this process and its children alone, with no privilege.

The process moves to a user and a mount namespace of its own, whose root holds the node's folders and the
image. squashfuse stays outside that mount namespace. So when the last process inside ends, however it ends,
the kernel drops the mount, and squashfuse exits.
"""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from pathlib import Path

from envkit.image import places
from envkit.image.squashfs import format as image_format
from envkit.image.squashfs.serving import become_squashfuse, call_libc, memory_file

# The flags of Linux's unshare, mount and umount2.
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_READ_ONLY, _NO_SETUID, _NO_DEVICES = 0x1, 0x2, 0x4
_REMOUNT, _BIND, _RECURSIVE, _FOLLOWER = 0x20, 0x1000, 0x4000, 0x80000
_DETACH = 0x2
_OLD_ROOT = Path("/.envkit-old-root")


class Obstacle(Enum):
    """What keeps a node from mounting an image this way. The value is a trial's exit code."""

    NO_FUSE = 1
    NO_USER_NAMESPACES = 2
    NO_MOUNTS = 3


def obstacle() -> Obstacle | None:
    """Try the mount in a child process, since a namespace cannot be left, and return what fails."""
    child = os.fork()
    if not child:
        code = Obstacle.NO_FUSE.value
        try:
            os.close(os.open("/dev/fuse", os.O_RDWR))
            code = Obstacle.NO_USER_NAMESPACES.value
            _enter_user_namespace()
            code = Obstacle.NO_MOUNTS.value
            _enter_new_root(os.open("/dev/fuse", os.O_RDWR))
            code = 0
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code < 0:  # a seccomp filter has killed it
        return Obstacle.NO_USER_NAMESPACES
    return Obstacle(code) if code else None


def mount(image: image_format.ImageFile) -> None:
    """Make the image's environment appear at its prefix. The process must have only one thread."""
    folder = Path.cwd()
    _enter_user_namespace()
    device, log = os.open("/dev/fuse", os.O_RDWR), memory_file("log", b"")
    start = _prepare_squashfuse(image, device, log)
    _enter_new_root(device)
    os.close(device)
    start()
    try:
        (places.PREFIX / image_format.RECORD).stat()
    except OSError as error:
        said = os.pread(log, 2000, 0).decode(errors="replace").strip()
        raise image_format.damaged(
            image.path, f"squashfuse cannot read it: {said or error.strerror}"
        ) from None
    os.close(log)
    # What a job wrote to the top of this root would vanish with it.
    _mount("none", "/", None, _REMOUNT | _BIND | _READ_ONLY | _NO_SETUID | _NO_DEVICES)
    os.chdir(folder)


def _enter_user_namespace() -> None:
    """Become able to mount, as the same user. The ability ends when another program is started."""
    user, group = os.geteuid(), os.getegid()
    call_libc("unshare", _NEW_USERS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _enter_new_root(device: int) -> None:
    """Move to a root that holds all of the node's, and the FUSE device at the prefix."""
    call_libc("unshare", _NEW_MOUNTS)
    _mount("none", "/", None, _RECURSIVE | _FOLLOWER)  # what the node mounts later still appears
    _mount("tmpfs", "/tmp", "tmpfs", _NO_SETUID | _NO_DEVICES, "mode=755")
    old = places.under(Path("/tmp"), _OLD_ROOT)
    old.mkdir()
    call_libc("pivot_root", b"/tmp", bytes(old))
    os.chdir("/")
    for entry in _OLD_ROOT.iterdir():
        if entry.name != places.PREFIX.name:
            with suppress(OSError):  # such as a dead network mount
                _carry_over(entry, Path("/", entry.name))
    call_libc("umount2", bytes(_OLD_ROOT), _DETACH)
    _OLD_ROOT.rmdir()
    places.PREFIX.mkdir()
    options = f"fd={device},rootmode=40000,user_id={os.geteuid()},group_id={os.getegid()}"
    _mount("envkit", places.PREFIX, "fuse", _READ_ONLY | _NO_SETUID | _NO_DEVICES, options)


def _carry_over(entry: Path, place: Path) -> None:
    """Make one entry of the old root appear in the new one."""
    if entry.is_symlink():
        place.symlink_to(entry.readlink())
        return
    if entry.is_dir():
        place.mkdir()
    else:
        place.touch()
    _mount(entry, place, None, _BIND | _RECURSIVE)


def _prepare_squashfuse(image: image_format.ImageFile, device: int, log: int) -> Callable[[], None]:
    """Fork the process that will serve the device. Return what starts it, once the device is mounted."""
    waiting, starting = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(starting)
            os.setsid()
            # It is orphaned, so that the job does not find a child that it never started.
            if not os.fork() and os.read(waiting, 1):
                become_squashfuse(image, device, log)
        except OSError as error:
            os.write(log, str(error).encode())
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    os.close(waiting)

    def start() -> None:
        os.write(starting, b"1")
        os.close(starting)

    return start


def _mount(source: Path | str, place: Path | str, kind: str | None, flags: int, options: str = "") -> None:
    names = os.fsencode(source), os.fsencode(place), kind and kind.encode()
    call_libc("mount", *names, ctypes.c_ulong(flags), options.encode())
