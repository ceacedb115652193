"""Download one file, and resume where a connection broke off."""

import hashlib
from pathlib import Path

import requests
import urllib3

from envkit import progress
from envkit.net.http import TransientFault, describe

_CHUNK = 1 << 20


class Transfer:
    """Appends to a partial file over as many requests as it takes, and hashes it on the way."""

    def __init__(self, partial: Path, advance: progress.Advance, resume: bool) -> None:
        self._partial = partial
        self._advance = advance
        self._digest = hashlib.sha256()
        self._announced = False
        """Whether the progress display has been told the size of the file."""
        self.size = 0
        self._furthest = 0
        """The largest size that any attempt has reached."""
        if resume:
            with partial.open("rb") as file:
                self._digest = hashlib.file_digest(file, "sha256")
                self.size = self._furthest = file.tell()

    def headers(self) -> dict[str, str]:
        """Return the headers that ask for the part of the file that is still missing."""
        return {"Accept-Encoding": "identity"} | ({"Range": f"bytes={self.size}-"} if self.size else {})

    def consume(self, response: requests.Response) -> str:
        """Write the response's body to the file, and return the sha256 of the whole file."""
        if response.status_code == 416:  # the partial file is already complete
            return self._digest.hexdigest()
        if response.status_code != 206:  # the server sends the whole file, so start again
            if self._announced:
                self._advance(-self.size)
            self._digest = hashlib.sha256()
            self.size = 0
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
                progressed = self.size > self._furthest
                self._furthest = max(self.size, self._furthest)
                raise TransientFault(describe(error), progressed) from None
        return self._digest.hexdigest()
