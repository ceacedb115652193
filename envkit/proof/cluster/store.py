"""Send and receive the tasks' messages through torch's key-value store."""

import json
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from envkit.install.runtime import Runtime
from envkit.processes import Family
from envkit.proof.cluster.placement import Placement
from envkit.proof.judge import first_line
from envkit.proof.runner import JOBS

_POLL_SECONDS = 0.2
_SECONDS_TO_ANSWER = 15


class StoreError(Exception):
    """The store cannot be reached, or no longer."""


class MessageStore:
    """A connection to the store. It connects in the background, while the task runs its own proof."""

    def __init__(self, runtime: Runtime, placement: Placement, seconds: float) -> None:
        self._prefix = placement.prefix
        self._connect_by = time.monotonic() + seconds
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        self._answers: queue.Queue[bytes] = queue.Queue()
        self._unanswered = 0
        arguments = json.dumps([placement.host, placement.port, placement.hosts_store, seconds])
        self._client = Family(
            [runtime.python, JOBS / "cluster" / "store_client.py", arguments],
            env=runtime.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def post(self, key: str, value: object) -> None:
        """Send a value, without waiting for it to arrive."""
        self._send({f"{self._prefix}/{key}": value}, [])

    def collect(self, keys: Iterable[str], deadline: float) -> dict[str, Any]:
        """Return the values of all these keys, or of those that are there by the deadline."""
        waiting = {f"{self._prefix}/{key}": key for key in keys}
        found: dict[str, Any] = {}
        while True:
            self._send({}, list(waiting))
            found |= {waiting.pop(key): value for key, value in self.flush().items()}
            if not waiting or time.monotonic() >= deadline:
                return found
            time.sleep(_POLL_SECONDS)

    def flush(self) -> dict[str, Any]:
        """Wait until every request is answered, and return the last answer."""
        line = b"{}"
        while self._unanswered:
            try:
                line = self._answers.get(timeout=max(self._connect_by - time.monotonic(), _SECONDS_TO_ANSWER))
            except queue.Empty:
                raise StoreError("no answer came in time") from None
            if not line:
                self._answers.put(line)
                raise StoreError(self._error_of_client())
            self._unanswered -= 1
        answer: dict[str, Any] = json.loads(line)
        return answer

    def close(self) -> None:
        with suppress(OSError):
            self._client.stop()
        self._log.close()

    def _send(self, post: dict[str, object], fetch: list[str]) -> None:
        assert self._client.stdin
        self._unanswered += 1
        with suppress(OSError):  # `flush` says why it ended
            self._client.stdin.write(json.dumps({"post": post, "fetch": fetch}).encode() + b"\n")
            self._client.stdin.flush()

    def _listen(self) -> None:
        assert self._client.stdout
        for line in self._client.stdout:
            self._answers.put(line)
        self._answers.put(b"")

    def _error_of_client(self) -> str:
        self._log.seek(0)
        raised = self._log.read().decode(errors="replace").rpartition("most recent call last):")[2]
        lines = [line for line in raised.splitlines() if line[:1].strip()]
        return first_line(lines[0]) if lines else "the process that holds the connection ended"
