"""Write a finished stage and its base as a folder in the OCI layout."""

import hashlib
import json
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from envkit import parallel, progress
from envkit.files import is_occupied, remove_tree, sibling_temp
from envkit.image import places
from envkit.image.checks import cannot_write
from envkit.image.oci import layers
from envkit.image.oci.base import REF_NAME, Base
from envkit.image.oci.config import DIGEST_LABEL
from envkit.image.staging import Stage
from envkit.output_file import refusal
from envkit.targets.resources import usable_processors

_TYPE = "application/vnd.oci.image"
_DOCKER_LAYER = "application/vnd.docker.image.rootfs.diff.tar.gzip"
_OWN_NAMES = {"blobs", "index.json", "oci-layout"}


@dataclass(frozen=True)
class Written:
    """The digests of an image that has been written."""

    digest: str
    sizes: dict[str, int]
    """The size of each layer, by its digest, from the base's up."""


def check_output(folder: Path) -> None:
    """Refuse a folder that holds anything but one earlier image of envkit's."""
    if not is_occupied(folder):
        return
    with suppress(OSError, ValueError, LookupError, TypeError):
        (image,) = json.loads((folder / "index.json").read_bytes())["manifests"]
        if DIGEST_LABEL in image["annotations"] and {path.name for path in folder.iterdir()} == _OWN_NAMES:
            return
    raise refusal(folder, "It is not an earlier image.")


@contextmanager
def replacing_output(folder: Path) -> Iterator[Path]:
    """Yield a folder to write to, which takes the place of the output if the block succeeds."""
    real = folder.resolve()
    new, old = sibling_temp(real), sibling_temp(real)
    try:
        yield new
        check_output(folder)
        if real.exists():
            real.rename(old)
        new.rename(real)
    except OSError as error:
        raise cannot_write(folder, error.strerror or str(error)) from None
    finally:
        if old.exists() and not real.exists():  # it was stopped between the two renames
            old.rename(real)
        remove_tree(new)
        remove_tree(old)


def write(stage: Stage, base: Base, run_config: dict[str, Any], folder: Path) -> Written:
    """Write the image into a new folder."""
    blobs = folder / "blobs" / "sha256"
    blobs.mkdir(parents=True)
    planned = layers.plan(stage.root, stage.lock)
    written = _write_layers(stage.root, planned, blobs)
    descriptors = []
    for layer in base.layers:
        shutil.copyfile(base.blob(layer), blobs / base.blob(layer).name)
        kind = f"{_TYPE}.layer.v1.tar+gzip" if layer["mediaType"] == _DOCKER_LAYER else layer["mediaType"]
        descriptors.append({"mediaType": kind, "digest": layer["digest"], "size": layer["size"]})
    descriptors += [
        {"mediaType": f"{_TYPE}.layer.v1.tar+gzip", "digest": blob.digest, "size": blob.size}
        for blob in written
    ]
    created = datetime.fromtimestamp(places.TIME, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    history = base.config.get("history") or [{"created": created} for _ in base.layers]
    config = {
        "architecture": base.config["architecture"],
        "os": "linux",
        "created": created,
        "config": run_config,
        "rootfs": {
            "type": "layers",
            "diff_ids": [*base.config["rootfs"]["diff_ids"], *(blob.diff_id for blob in written)],
        },
        "history": [
            *history,
            *({"created": created, "created_by": f"envkit: {each.name}"} for each in planned),
        ],
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}.manifest.v1+json",
        "config": _add_json(blobs, "config", config),
        "layers": descriptors,
    }
    image = _add_json(blobs, "manifest", manifest)
    image["annotations"] = {REF_NAME: "latest", DIGEST_LABEL: stage.lock.digest}
    (folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [image]}))
    return Written(image["digest"], {each["digest"]: each["size"] for each in descriptors})


def _write_layers(root: Path, planned: list[layers.Layer], blobs: Path) -> list[layers.Blob]:
    """Write the layers in parallel. After a failure it waits for the others, or they would leave files."""
    has_failed = threading.Event()
    with progress.task(
        f"Writing {len(planned)} layers", sum(each.size for each in planned), "bytes"
    ) as advance:

        def advance_or_stop(done: int = 0, *, more: int = 0) -> None:
            if has_failed.is_set():
                raise CancelledError
            advance(done, more=more)

        started = parallel.start(
            lambda layer: layers.write(root, layer, blobs, advance_or_stop), planned, usable_processors()
        )
        try:
            return [future.result() for future in started]
        finally:
            has_failed.set()
            wait([future for future in started if not future.cancel()])


def _add_json(blobs: Path, kind: str, value: object) -> dict[str, Any]:
    """Write a manifest or a configuration as a blob, and return its descriptor."""
    content = json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
    digest = hashlib.sha256(content).hexdigest()
    (blobs / digest).write_bytes(content)
    return {"mediaType": f"{_TYPE}.{kind}.v1+json", "digest": f"sha256:{digest}", "size": len(content)}
