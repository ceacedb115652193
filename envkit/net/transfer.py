"""One file's download, resumed where it broke off."""

import hashlib
from pathlib import Path

import requests
import urllib3

from envkit import progress
from envkit.net.http import Interrupted, describe

_CHUNK = 1 << 20


class Transfer:
    """Appends to a partial file over as many requests as it takes, hashing as it goes."""

    def __init__(self, partial: Path, advance: progress.Advance, resume: bool) -> None:
        self._partial, self._advance = partial, advance
        self._digest = hashlib.sha256()
        self._announced = False
        self.size = self._furthest = 0
        if resume:
            with partial.open("rb") as file:
                self._digest = hashlib.file_digest(file, "sha256")
                self.size = self._furthest = file.tell()

    def headers(self) -> dict[str, str]:
        return {"Accept-Encoding": "identity"} | ({"Range": f"bytes={self.size}-"} if self.size else {})

    def consume(self, response: requests.Response) -> str:
        if response.status_code == 416:  # nothing lies beyond what is here
            return self._digest.hexdigest()
        if response.status_code != 206:
            self._advance(-self.size if self._announced else 0)
            self._digest, self.size = hashlib.sha256(), 0
        if not self._announced:
            self._announced = True
            self._advance(self.size, more=self.size + (response.raw.length_remaining or 0))
        with self._partial.open("ab" if self.size else "wb") as file:
            try:
                while chunk := response.raw.read(_CHUNK):
                    file.write(chunk)
                    self._digest.update(chunk)
                    self.size += len(chunk)
                    self._advance(len(chunk))
            except urllib3.exceptions.HTTPError as error:
                progressed, self._furthest = self.size > self._furthest, max(self.size, self._furthest)
                raise Interrupted(describe(error), progressed) from None
        return self._digest.hexdigest()
