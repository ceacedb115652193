"""Stand-ins on loopback for the indexes of prebuilt extensions, with the real ones' names and quirks."""

import hashlib
import json
from urllib.parse import quote

from support.server import Server
from support.wheels import Wheel

ASTRALS_LINUX = "manylinux_2_24_x86_64.manylinux_2_28_x86_64"


class AstralIndex(Server):
    """Astral's index: JSON pages by channel, links to the upstream host, a torch in each local version."""

    def __init__(self):
        super().__init__()
        self._files = {}

    @property
    def environ(self):
        return {"ENVKIT_PREBUILT_INDEX": self.url}

    def add(self, name, version, torch, variant, python="3.12", requires=(), stated_version=None):
        """List a wheel for a series of torch. `stated_version` is in its metadata, if that differs."""
        device = f"cu.{variant[2:-1]}.{variant[-1]}" if variant != "cpu" else "cpu"
        interpreter = "cp" + python.replace(".", "")
        tag, needs = f"{interpreter}-{interpreter}-{ASTRALS_LINUX}", [f"torch=={torch}.*", *requires]
        named = Wheel(name, f"{version}+{device}.torch.{torch}", needs, tag=tag)
        wheel = Wheel(name, stated_version, needs, tag=tag) if stated_version else named
        path = f"/artifacts/{wheel.sha256}/{named.filename}"
        self.put(path, wheel.content)
        self.put(f"{path}.metadata", wheel.metadata)
        files = self._files.setdefault((variant, name), [])
        files.append(
            {
                "filename": named.filename,
                "url": f"https://wheels.astral.sh{path}",
                "hashes": {"sha256": wheel.sha256},
                "core-metadata": {"sha256": hashlib.sha256(wheel.metadata.encode()).hexdigest()},
                "size": len(wheel.content),
                "upload-time": "2026-08-01T12:00:00Z",
            }
        )
        page = {"meta": {"api-version": "1.4"}, "name": name, "files": files}
        self.put(f"/simple/{variant}/{name}/", json.dumps(page))
        return wheel


class PygIndex(Server):
    """PyG's flat pages, one for each torch and CUDA: relative links, no hashes, no torch required."""

    def __init__(self):
        super().__init__()
        self.missing_status = 403

    @property
    def url(self):
        return f"{self.origin}/whl"

    @property
    def environ(self):
        return {"ENVKIT_PYG_INDEX": self.url}

    def add(self, name, version, torch, variant, platform="linux_x86_64", python="3.12"):
        """List a wheel for a series of torch. Those for a Mac have no local version."""
        local = "" if platform.startswith("macosx") else f"+pt{torch.replace('.', '')}{variant}"
        interpreter = "cp" + python.replace(".", "")
        wheel = Wheel(name, version + local, tag=f"{interpreter}-{interpreter}-{platform}")
        folder = f"torch-{torch}.0+{variant}"
        self.put(f"/whl/{folder}/{wheel.filename}", wheel.content)
        anchor = f'<a href="{quote(f"{folder}/{wheel.filename}")}">{wheel.filename}</a><br/>\n'
        self.put(f"/whl/{folder}.html", self.files.get(f"/whl/{folder}.html", "") + anchor)
        return wheel
