"""Pull and push images with crane."""

import base64
import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from envkit import progress
from envkit.errors import EnvkitError, InputError, NetworkError, disk_error
from envkit.image import tools
from envkit.image.oci.reference import PASSWORD, USER, Reference
from envkit.net.session import Session
from envkit.targets.target import Target

_REFUSED = re.compile(r"UNAUTHORIZED|DENIED|\b40[13]\b")
_ABSENT = re.compile(r"MANIFEST_UNKNOWN|NAME_UNKNOWN|\b404\b|no child with platform")
_BLOB_DONE = re.compile(r"(?P<how>pushed|existing|mounted) blob: (?P<digest>sha256:\w+)")
_LOG_TIME = re.compile(r"^\d{4}/\d\d/\d\d \S+ .*\n?", re.M)


class Registry:
    """Runs crane for one command. The login in the variables goes only to the host that is pushed to."""

    def __init__(self, session: Session, target: Target, destination: Reference | None) -> None:
        self._session, self._target, self._destination = session, target, destination

    def digest_of(self, reference: Reference, platform: str) -> str:
        """Return the digest that a tag has now, for a platform such as linux/amd64."""
        lines: list[str] = []
        self._crane(["digest", "--platform", platform, reference.text], reference, lines.append)
        return lines[-1]

    def pull(self, reference: Reference, digest: str, platform: str, folder: Path) -> None:
        """Write the image with that digest to a new folder, in the OCI layout."""
        pinned = f"{reference.repository}@{digest}"
        words = ["pull", "--format=oci", "--platform", platform, pinned, str(folder)]
        with progress.task(f"Pulling {reference.text}"):
            self._crane(words, reference, lambda line: None)

    def push(self, folder: Path, sizes: Mapping[str, int]) -> int:
        """Push the layout's image, whose blobs have these sizes. Return the bytes that had to be sent.

        The tag is set last, so a push that fails leaves it as it was.
        """
        assert self._destination
        sent: dict[str, int] = {}
        with progress.task(f"Pushing to {self._destination.text}", sum(sizes.values()), "bytes") as advance:

            def on_line(line: str) -> None:
                if found := _BLOB_DONE.search(line):
                    size = sizes.get(found["digest"], 0)
                    sent[found["digest"]] = size if found["how"] == "pushed" else 0
                    advance(size)

            self._crane(["push", str(folder), self._destination.text], self._destination, on_line)
        return sum(sent.values())

    def _crane(self, words: list[str], reference: Reference, on_line: Callable[[str], None]) -> None:
        """Run crane with these arguments, on the image `reference`, and raise if it fails."""
        if self._session.offline:
            hint = "Run it without --offline, or use `--base oci:DIR` and `--output DIR`."
            raise NetworkError(f"{reference.text} is in a registry, and envkit is offline", hint=hint)
        crane = tools.installed(self._session, self._target, "crane", "0.21") / "bin" / "crane"
        environ = dict(os.environ)
        with tempfile.TemporaryDirectory(prefix="envkit-") as folder:
            if environ.get(PASSWORD) and self._destination and reference.host == self._destination.host:
                login = base64.b64encode(f"{environ.get(USER, '')}:{environ[PASSWORD]}".encode()).decode()
                # crane knows Docker Hub's login only under Docker's own name for it.
                is_hub = reference.host in ("docker.io", "index.docker.io")
                host = "https://index.docker.io/v1/" if is_hub else reference.host
                Path(folder, "config.json").write_text(json.dumps({"auths": {host: {"auth": login}}}))
                environ["DOCKER_CONFIG"] = folder
            said = tools.run([crane, *words], environ, on_line)
        if said:
            raise _failure(_LOG_TIME.sub("", said).strip() or said, reference, is_push=words[0] == "push")


def _failure(why: str, reference: Reference, is_push: bool) -> EnvkitError:
    """Turn crane's last words into an error."""
    if local_fault := disk_error(why):
        return local_fault
    if _REFUSED.search(why):
        if is_push:
            hint = f"Set {USER} and {PASSWORD} to a login that may push there, or use `docker login`."
        else:
            hint = "Check the name. For a private image, log in as with `docker login`."
        return EnvkitError(f"the registry refused the login for {reference.text}", why, hint)
    if _ABSENT.search(why) and not is_push:
        return InputError(f"the registry has no {reference.text} for this platform", why, "Check --base.")
    what = f"{reference.text} cannot be {'pushed' if is_push else 'pulled'}"
    return NetworkError(what, why, "Check the network and the registry's name, and try again.")
