"""Get the image that a container is built on, pinned by its digest."""

import json
import os
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from envkit import cache_layout, progress
from envkit.errors import EnvkitError, InputError
from envkit.files import discard, read_versioned_json, sha256_of, staged_folder, write_atomically
from envkit.image.oci.reference import Reference
from envkit.image.oci.registry import Registry
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.targets import facts

DEFAULT = "debian:13-slim"
PINS = "base-images.json"
"""The file beside the locks that holds the digest of each base that was named by a tag."""
PINS_FORMAT = 1
ARCHITECTURES = {"linux-64": "amd64", "linux-aarch64": "arm64"}
REF_NAME = "org.opencontainers.image.ref.name"
_ON_DISK = "oci:"
_LIBC = re.compile(r"(^|/)lib(64)?/([\w-]+-linux-gnu/)?libc(\.so\.6|-2\.\d+\.so)$")


@dataclass(frozen=True)
class Base:
    """An image to build on, in a folder with the OCI layout."""

    folder: Path
    digest: str
    layers: list[dict[str, Any]]
    config: dict[str, Any]
    name: str | None = None
    """Its name in a registry."""

    def blob(self, descriptor: dict[str, Any]) -> Path:
        return _blob(self.folder, descriptor)


def check_name(given: str) -> None:
    """Refuse a value of --base that names nothing."""
    if not given.startswith(_ON_DISK):
        Reference(given, "--base")


def get(given: str, lock: Lock, session: Session, registry: Registry, pins: Path, may_pin: bool) -> Base:
    """Return the base that --base names. A tag's digest is taken from `pins`, or else recorded there."""
    architecture = ARCHITECTURES[lock.target.platform]
    if given.startswith(_ON_DISK):
        folder, _, tag = given.removeprefix(_ON_DISK).partition(":")
        base = _read(Path(folder), tag, architecture)
    else:
        reference, platform = Reference(given, "--base"), f"linux/{architecture}"
        digest = reference.digest or _pinned(reference, platform, registry, pins, may_pin)
        cached = session.cache / cache_layout.BASE_IMAGES / f"{digest.partition(':')[2]}-{architecture}"
        if not cached.exists():
            with staged_folder(cached) as temporary:
                registry.pull(reference, digest, platform, temporary)
        os.utime(cached)  # tells `clean` when it was last used
        try:
            base = _read(cached, "", architecture, reference.repository)
        except EnvkitError as error:
            discard(cached)
            raise error.reworded(hint="It has been dropped from the cache, so run this again.") from None
    _check_glibc(base, given, lock)
    return base


def _pinned(reference: Reference, platform: str, registry: Registry, pins: Path, may_pin: bool) -> str:
    """Return the digest that the project has recorded for a tag, after recording it if it is new."""
    known = (read_versioned_json(pins, PINS_FORMAT) or {}).get("bases")
    key = f"{reference.text} {platform}"
    if pins.exists() and not (isinstance(known, dict) and all(map(_is_digest, known.values()))):
        raise InputError(
            f"{pins} is damaged", hint="Restore it from git, or delete it to pin the bases anew."
        )
    known = known or {}
    if key not in known:
        if not may_pin:
            hint = f"Run it once without --locked and commit {pins.name}, or add @sha256:... to --base."
            raise EnvkitError(f"the base {reference.text} is not pinned", hint=hint)
        known[key] = registry.digest_of(reference, platform)
        write_atomically(
            pins, json.dumps({"format": PINS_FORMAT, "bases": known}, indent=2, sort_keys=True) + "\n"
        )
        progress.say(f"Pinned {reference.text} in {pins.parent.name}/{pins.name}. Commit that file.")
    return str(known[key])


def _is_digest(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"sha256:[0-9a-f]{64}", value))


def _read(folder: Path, tag: str, architecture: str, name: str | None = None) -> Base:
    """Read the image for this architecture from a folder in the OCI layout, and check its blobs."""
    hint = "Write it with `skopeo copy docker://IMAGE oci:DIR`, or `crane pull --format=oci IMAGE DIR`."
    if not (folder / "index.json").is_file():
        raise InputError(f"there is no image in {folder}", "It has no index.json.", hint)
    try:
        listed = json.loads((folder / "index.json").read_bytes())["manifests"]
        tagged = [each for each in listed if not tag or each.get("annotations", {}).get(REF_NAME) == tag]
        found = {base.digest: base for each in tagged for base in _images(folder, each, architecture, name)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise EnvkitError(f"the image in {folder} is damaged", f"{error}.", hint) from None
    if len(found) != 1:
        called = f" called {tag}" if tag else ""
        what = f"{folder} has {len(found) or 'no'} images for linux/{architecture}{called}"
        raise InputError(what, hint="Name one, as in --base oci:DIR:TAG.")
    return next(iter(found.values()))


def _images(folder: Path, descriptor: dict[str, Any], architecture: str, name: str | None) -> list[Base]:
    """Return the images for the architecture that a descriptor leads to. It may name a list of images."""
    if descriptor.get("platform", {}).get("architecture", architecture) != architecture:
        return []
    manifest = json.loads(_checked(folder, descriptor).read_bytes())
    if "manifests" in manifest:
        return [base for each in manifest["manifests"] for base in _images(folder, each, architecture, name)]
    config = json.loads(_checked(folder, manifest["config"]).read_bytes())
    if (config.get("os"), config.get("architecture")) != ("linux", architecture):
        return []
    for layer, _ in zip(manifest["layers"], config["rootfs"]["diff_ids"], strict=True):
        _checked(folder, layer)
    return [Base(folder, descriptor["digest"], manifest["layers"], config, name)]


def _blob(folder: Path, descriptor: dict[str, Any]) -> Path:
    if not _is_digest(descriptor["digest"]):
        raise ValueError("One of its digests is not a sha256")
    return folder / "blobs" / "sha256" / str(descriptor["digest"]).partition(":")[2]


def _checked(folder: Path, descriptor: dict[str, Any]) -> Path:
    path = _blob(folder, descriptor)
    if sha256_of(path) != path.name:
        raise ValueError(f"Its blob {path.name[:12]} does not match its digest")
    return path


def _check_glibc(base: Base, given: str, lock: Lock) -> None:
    """Refuse a base whose C library cannot run the lock. The environment was proved with this machine's."""
    needed = lock.needs.glibc or "2.17"
    try:
        found = _glibc_of(base)
    except tarfile.TarError:
        progress.warn(f"a layer of {given} is not a gzip or plain tar, so its glibc is not checked")
        return
    if not found or facts.numbers(found) < facts.numbers(needed):
        why = f"The lock needs glibc {needed} or later, and it has {found or 'none'}."
        raise InputError(f"{given} cannot run {lock.target.name}", why, f"Use a base such as {DEFAULT}.")


def _glibc_of(base: Base) -> str | None:
    """Return the newest version of glibc that the lowest layer with one has."""
    for layer in base.layers:
        with tarfile.open(base.blob(layer)) as archive:
            for member in archive:
                if member.isfile() and _LIBC.search(member.name) and (file := archive.extractfile(member)):
                    versions = [each.decode() for each in re.findall(rb"GLIBC_(2\.\d+)", file.read())]
                    return max(versions, key=facts.numbers, default=None)
    return None
