"""Squash a finished stage into one file."""

import os
import re
from pathlib import Path

from envkit import processes, progress
from envkit.files import replacing, write_json
from envkit.image import places, tools
from envkit.image.checks import cannot_write
from envkit.image.squashfs import format as image_format
from envkit.image.staging import Stage
from envkit.lock.model import Lock
from envkit.output_file import OutputFile
from envkit.targets.resources import usable_processors


def image_file(path: Path) -> OutputFile:
    return OutputFile(path, "image", image_format.is_image)


class SquashfsWriter:
    def __init__(self, stage: Stage) -> None:
        """Get the tools, before any slow work."""
        self._stage = stage
        session, target = stage.session, stage.lock.target
        self._mksquashfs = tools.installed(session, target, "squashfs-tools", "4.7") / "bin" / "mksquashfs"
        self._squashfuse = tools.installed(session, target, "squashfuse", "0.6")

    def write(self, whole: Lock, project_root: Path, path: Path) -> None:
        """Write the image. `whole` is the project's lock, with the groups that the stage leaves out."""
        stage, lock = self._stage, self._stage.lock
        record = {
            "target": lock.target.name,
            "platform": lock.target.platform,
            "digest": lock.digest,
            "whole_digest": whole.digest,
            "project": str(project_root),
        }
        write_json(stage.prefix / image_format.RECORD, record)
        image_file(path).check()
        with replacing(Path(os.path.realpath(path))) as temporary:
            try:
                self._squash(temporary, path)
                image_format.append_index(temporary, record, self._mounter())
                with temporary.open("rb") as file:
                    os.fsync(file.fileno())
            except OSError as error:
                raise cannot_write(path, error.strerror or str(error)) from None

    def _squash(self, temporary: Path, path: Path) -> None:
        command: list[str | Path] = [self._mksquashfs, self._stage.root, temporary, "-noappend"]
        command += ["-comp", "zstd", "-Xcompression-level", "3", "-no-xattrs", "-no-hardlinks", "-all-root"]
        command += ["-all-time", str(places.TIME), "-mkfs-time", str(places.TIME), "-root-mode", "755"]
        command += ["-action", "chmod(ugo+rX)@true", "-exit-on-error", "-quiet", "-percentage"]
        command += ["-processors", str(usable_processors()), "-mem", "512M"]
        environ = {name: value for name, value in os.environ.items() if name != "SOURCE_DATE_EPOCH"}
        done = 0
        with progress.task(f"Writing {path.name}", 100) as advance:

            def on_line(line: str) -> None:
                nonlocal done
                if line.isdecimal():
                    advance(int(line) - done)
                    done = int(line)

            why = tools.run(command, environ, on_line)
        if why:
            raise cannot_write(path, why)

    def _mounter(self) -> dict[str, bytes]:
        """Return squashfuse and those of its libraries that are not the system's, by their names."""
        program = self._squashfuse / "bin" / image_format.MOUNTER
        # The loader lists a program's libraries, as for ldd, in place of running it.
        listing = processes.run([program], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True).stdout
        paths = map(Path, re.findall(r"=> (/.+) \(0x", listing))
        own = [path for path in paths if path.resolve().is_relative_to(self._squashfuse.resolve())]
        return {path.name: path.read_bytes() for path in (program, *own)}
