"""Small wheels that really install. The same arguments always give the same bytes."""

import base64
import hashlib
import io
import re
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path


@dataclass
class Wheel:
    """`files` maps paths to text or bytes; by default it is one package that knows its `__version__`.

    `scripts` maps a command to "module:function". Extras are read from the markers in `requires`.
    """

    name: str
    version: str = "1.0"
    requires: tuple | list = ()
    files: dict | None = None
    tag: str = "py3-none-any"
    scripts: dict = field(default_factory=dict)
    requires_python: str = ""
    headers: tuple | list = ()

    @property
    def module(self):
        return self.name.replace("-", "_")

    @property
    def filename(self):
        return f"{self.module}-{self.version}-{self.tag}.whl"

    @property
    def metadata(self):
        extras = {extra for line in self.requires for extra in re.findall(r"extra == ['\"](.+?)['\"]", line)}
        lines = [
            *("Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"),
            *([f"Requires-Python: {self.requires_python}"] if self.requires_python else []),
            *self.headers,
            *(f"Provides-Extra: {extra}" for extra in sorted(extras)),
            *(f"Requires-Dist: {line}" for line in self.requires),
        ]
        return "\n".join(lines) + "\n"

    @cached_property
    def content(self):
        info = f"{self.module}-{self.version}.dist-info"
        default = {f"{self.module}/__init__.py": f"__version__ = {self.version!r}\n"}
        files = (default if self.files is None else self.files) | {
            f"{info}/METADATA": self.metadata,
            f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: {self.tag}\n",
        }
        if self.scripts:
            commands = "".join(f"{name} = {entry}\n" for name, entry in self.scripts.items())
            files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{commands}"
        files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
        record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, data in (files | {f"{info}/RECORD": f"{record}{info}/RECORD,,\n"}).items():
                entry = zipfile.ZipInfo(path)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, data)
        return buffer.getvalue()

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()

    def save(self, folder):
        """Write it into `folder`, and return its path."""
        path = Path(folder, self.filename)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)
        return path


def _digest(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
