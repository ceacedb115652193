"""Where rattler keeps channels' indexes. It locks each while it fetches it, and others wait with no limit."""

import sys
import tempfile
import time
from pathlib import Path

from envkit import progress
from envkit.net import leases
from envkit.net.session import Session

FOLDER = "repodata"
_QUIET_SECONDS = 1.0
_LONGEST_WAIT = 10.0


def shared_or_own(session: Session) -> Path:
    """The shared folder, unless another envkit is slow to let go of it."""
    cache = session.cache
    shared, started, is_told = cache / FOLDER, time.monotonic(), False
    while (others := leases.other_users(cache)) and _is_locked(shared):
        waited = time.monotonic() - started
        if waited > _LONGEST_WAIT and not session.offline:
            progress.say("It is taking long, so the indexes are fetched again")
            return Path(tempfile.mkdtemp(prefix=".repodata-", dir=cache))
        if waited > _QUIET_SECONDS and not is_told:
            progress.say(f"Waiting for another envkit that is fetching an index ({'; '.join(others)})...")
            is_told = True
        time.sleep(0.1)
    return shared


def _is_locked(folder: Path) -> bool:
    # filelock would empty the file, which for a sharded channel is the index itself.
    for path in (*folder.glob("*.lock"), *folder.glob("*.shards-cache-*")):
        try:
            with path.open("rb") as file:
                if sys.platform == "win32":
                    file.read(1)
                else:
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
        except OSError:
            continue
    return False
