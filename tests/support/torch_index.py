"""Stand-ins on loopback for the PyTorch indexes and for PyPI. Their wheels are tiny, but really install.

    with TorchIndex() as torch, SimpleIndex() as pypi:
        torch.add_release("2.14.1", ["cpu", "cu126"])
        torch.add_nightly("2026-12-20")
        pypi.add(Wheel("tqdm", "4.0"))
        envkit.environ |= torch.environ | pypi.environ

A later server may get the same port, so give envkit a cache of its own when the content differs.
"""

import hashlib
import html
import re
from urllib.parse import quote

from support.server import Server
from support.wheels import Wheel

LINUX, ARM, MAC, INTEL_MAC, WINDOWS = (
    "manylinux_2_28_x86_64",
    "manylinux_2_28_aarch64",
    "macosx_14_0_arm64",
    "macosx_10_9_x86_64",
    "win_amd64",
)
PYTHONS = ("3.11", "3.12", "3.13")
NEXT_RELEASE = "2.17.0"
R2_HOST = "https://download-r2.pytorch.org"
UPLOADED = "2026-01-01"
_CHANNELS = {"stable": "/whl", "rc": "/whl/test", "nightly": "/whl/nightly"}


def tag_of(python, platform):
    interpreter = "cp" + python.replace(".", "")
    return f"{interpreter}-{interpreter}-{platform}"


def vision_for(torch):
    """2.14.1 -> 0.29.1"""
    minor, rest = re.fullmatch(r"2\.(\d+)(\..*)", torch).groups()
    return f"0.{int(minor) + 15}{rest}"


def _anchor(href, text, attributes=""):
    return f'<a href="{html.escape(href)}"{attributes}>{html.escape(text)}</a><br/>'


class SimpleIndex(Server):
    """PyPI, or any simple index: hashes, ranges, and no .metadata files.

    Like a plain mirror, it gives no upload times. Set `has_upload_times`, or add a file with `uploaded`,
    and every file has one.
    """

    def __init__(self):
        super().__init__()
        self.has_upload_times = False
        self._listed = {}

    @property
    def url(self):
        return f"{self.origin}/simple"

    @property
    def environ(self):
        return {"ENVKIT_PYPI_INDEX": self.url}

    def add(self, wheel, uploaded=None, yanked=False):
        """List a Wheel, and return its URL."""
        return self.add_file(
            wheel.name, wheel.filename, wheel.content, uploaded, yanked, wheel.requires_python
        )

    def add_file(self, project, filename, content, uploaded=None, yanked=False, requires_python=""):
        """List any file, and return its URL. `uploaded` is a day or a time, and `yanked` may be a reason."""
        url = self.put(f"/packages/{filename}", content)
        reason = html.escape(yanked) if isinstance(yanked, str) else ""
        attributes = f' data-yanked="{reason}"' if yanked else ""
        if requires_python:
            attributes += f' data-requires-python="{html.escape(requires_python)}"'
        if uploaded:
            self.has_upload_times = True
        href = f"{url}#sha256={hashlib.sha256(content).hexdigest()}"
        self._listed.setdefault(project, {})[filename] = (href, attributes, uploaded or UPLOADED)
        self.put(f"/simple/{re.sub(r'[-_.]+', '-', project).lower()}/", lambda: self._page(project))
        return url

    def _page(self, project):
        anchors = []
        for filename, (href, attributes, day) in self._listed[project].items():
            if self.has_upload_times:
                time = day if "T" in day else f"{day}T12:00:00Z"
                attributes += f' data-upload-time="{time}"'
            anchors.append(_anchor(href, filename, attributes))
        return "\n".join(anchors)

    def add_torch(
        self, version, platforms=(LINUX, ARM, MAC, WINDOWS), pythons=PYTHONS, requires=(), **listing
    ):
        """A torch 2 release as PyPI has it, without local tags, and the torchvision that pins it."""
        for tag in (tag_of(python, platform) for python in pythons for platform in platforms):
            self.add(Wheel("torch", version, requires, tag=tag), **listing)
            self.add(Wheel("torchvision", vision_for(version), [f"torch=={version}"], tag=tag), **listing)


class TorchIndex(Server):
    """The stable, test and nightly indexes, with the real ones' quirks.

    A missing page is 403. Nightly links have no hash. Mac wheels have no local tag. Tritons lie at the
    root, and are listed in every variant, as are stale copies of numpy and requests. One page lists all
    variants. Links are relative to the root; with `r2` they name PyTorch's second file host, so a test
    that sets it must also keep that host from being reached.
    """

    def __init__(self, r2=False):
        super().__init__()
        self.missing_status = 403
        self.has_all_variants_page = True
        self.has_metadata = True
        self.wheels = {}
        """Every file that is served, by its path."""
        self._listed = {}
        self._host = R2_HOST if r2 else ""
        for channel in _CHANNELS:
            self.add(Wheel("numpy", "1.24.1"), channel)
            self.add(Wheel("requests", "2.28.1"), channel)

    @property
    def url(self):
        return f"{self.origin}/whl"

    @property
    def environ(self):
        return {"ENVKIT_TORCH_INDEX": self.url}

    def add(self, wheel, channel="stable", variant="", hashed=None):
        """List a Wheel in one variant's index, or without `variant` in all of the channel's."""
        path = "/".join(filter(None, (_CHANNELS[channel], variant, wheel.filename)))
        self.wheels[path] = wheel
        self._listed[path] = (_CHANNELS[channel], variant, channel != "nightly" if hashed is None else hashed)
        self.put(path, lambda: wheel.content)
        self.put(f"{path}.metadata", lambda: wheel.metadata if self.has_metadata else None)

    def add_release(self, version, variants=("cpu",), channel="stable", **details):
        """torch with its triton, torchvision and torchaudio. `details` are those of `add_torch`."""
        self.add_torch(version, variants, channel, **details)
        details = {key: value for key, value in details.items() if key in ("platforms", "pythons")}
        self.add_companion("torchvision", vision_for(version), version, variants, channel, **details)
        self.add_companion("torchaudio", version, version, variants, channel, **details)

    def add_nightly(self, day, variants=("cpu",), companions=True, release=NEXT_RELEASE, **details):
        """The nightlies of a day such as 2026-12-20. Returns torch's version, without the local tag."""
        version = f"{release}.dev{str(day).replace('-', '')}"
        (self.add_release if companions else self.add_torch)(version, variants, "nightly", **details)
        return version

    def add_recent_nightly(self, day, release=NEXT_RELEASE, variants=("cpu",), pythons=("3.12",)):
        """As since late 2026: companions have numbers of their own, one wheel for any Python, and a floor."""
        version = self.add_nightly(day, variants, companions=False, release=release, pythons=pythons)
        for name, stem in (("torchvision", "0.30.0"), ("torchaudio", "2.11.0")):
            for variant, local, tag in _builds(variants, None, pythons[:1]):
                label = f"{stem}.dev{version.partition('.dev')[2]}{local}"
                wheel = Wheel(name, label, ["torch>=2.14.0.dev0"], tag=f"py3-none-{tag.rpartition('-')[2]}")
                self.add(wheel, "nightly", variant)
        return version

    def add_torch(self, version, variants, channel, platforms=None, pythons=PYTHONS, requires=(), files=None):
        """`platforms` limits those that each variant is built for; `files` is the wheel's content."""
        for variant, local, tag in _builds(variants, platforms, pythons):
            needs = list(requires)
            if variant != "cpu":
                name = {"cu": "triton", "ro": "triton-rocm", "xp": "triton-xpu"}[variant[:2]]
                triton = "3.9.0+git1a2b3c4d" if channel == "nightly" else "3.8.0"
                needs.append(f'{name}=={triton}; platform_system == "Linux"')
                if "linux" in tag:
                    self.add(Wheel(name, triton, tag=tag), channel)
            self.add(Wheel("torch", version + local, needs, files, tag), channel, variant)

    def add_companion(self, name, version, torch, variants, channel, platforms=None, pythons=PYTHONS):
        """A torchvision or torchaudio that pins exactly that torch."""
        for variant, local, tag in _builds(variants, platforms, pythons):
            self.add(Wheel(name, version + local, [f"torch=={torch}"], tag=tag), channel, variant)

    def delist(self, text, keep_files=True):
        """Take the files with `text` in their names off the pages. Real ones stay served for a while."""
        for path in [path for path in self.wheels if text in path]:
            self._listed.pop(path, None)
            if not keep_files:
                del self.wheels[path], self.files[path], self.files[f"{path}.metadata"]

    def content(self, path):
        page = re.fullmatch(
            r"(/whl(?:/test|/nightly)?)/(?:(cpu|xpu|cu\d+|rocm[\d.]+)/)?(?:([\w.-]+)/)?", path
        )
        if not page:
            return super().content(path)
        root, variant, project = page.groups()
        entries = {path: entry for path, entry in self._listed.items() if entry[0] == root}
        variants = {entry[1] for entry in entries.values()} - {""}
        if variant not in {*variants, None} or (project and not variant and not self.has_all_variants_page):
            return None
        paths = sorted(path for path, entry in entries.items() if not variant or entry[1] in ("", variant))
        if project:
            anchors = [self._link(path) for path in paths if self.wheels[path].name == project]
        else:
            names = {self.wheels[path].name for path in paths} | (set() if variant else variants)
            anchors = [_anchor(f"{name}/", name) for name in sorted(names)]
        lines = ["<!DOCTYPE html><html><body>", f"<h1>Links for {project}</h1>", *anchors, "</body></html>"]
        return "\n".join([*lines, "<!--TIMESTAMP 1798156800-->"]).encode() if anchors else None

    def _link(self, path):
        wheel, (_, _, hashed) = self.wheels[path], self._listed[path]
        day = re.search(r"\.dev(\d{4})(\d\d)(\d\d)", wheel.version)
        attributes = f' data-upload-time="{"-".join(day.groups()) if day else UPLOADED}T12:00:00Z"'
        if self.has_metadata:
            digest = hashlib.sha256(wheel.metadata.encode()).hexdigest()
            attributes += f' data-dist-info-metadata="sha256={digest}" data-core-metadata="sha256={digest}"'
        fragment = f"#sha256={wheel.sha256}" if hashed else ""
        return _anchor(self._host + quote(path) + fragment, wheel.filename, attributes)


def _builds(variants, platforms, pythons):
    built_for = {"cp": (LINUX, ARM, MAC, WINDOWS), "cu": (LINUX, ARM, WINDOWS), "xp": (LINUX, WINDOWS)}
    for variant in variants:
        for platform in built_for.get(variant[:2], (LINUX,)):
            if platforms is None or platform in platforms:
                local = "" if platform == MAC else f"+{variant}"
                yield from ((variant, local, tag_of(python, platform)) for python in pythons)
