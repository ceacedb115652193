"""Choose the folder in which rattler caches channels' indexes.

rattler locks an index while it fetches it, and any other process then waits in silence, with no time limit.
"""

import sys
import tempfile
import time
from pathlib import Path

from envkit import cache_layout, progress
from envkit.net import leases
from envkit.net.session import Session

if sys.platform != "win32":
    import fcntl

FOLDER = cache_layout.CONDA_INDEXES
_QUIET_SECONDS = 1.0
_LONGEST_WAIT = 10.0


def shared_or_own(session: Session) -> Path:
    """Return the shared folder, or a new one if another envkit keeps an index there locked too long."""
    cache = session.cache
    shared = cache / FOLDER
    started = time.monotonic()
    is_told = False
    while True:
        others = leases.other_users(cache)
        if not others or not _is_locked(shared):
            return shared
        waited = time.monotonic() - started
        if waited > _LONGEST_WAIT and not session.offline:
            progress.say("It is taking long, so the indexes are fetched again")
            return Path(tempfile.mkdtemp(prefix=".repodata-", dir=cache))
        if waited > _QUIET_SECONDS and not is_told:
            progress.say(f"Waiting for another envkit that is fetching an index ({'; '.join(others)})...")
            is_told = True
        time.sleep(0.1)


def _is_locked(folder: Path) -> bool:
    """Return whether another process holds one of rattler's locks in the folder."""
    # filelock is not used, because it would empty the file, which may be a channel's index itself.
    for path in (*folder.glob("*.lock"), *folder.glob("*.shards-cache-*")):
        try:
            with path.open("rb") as file:
                if sys.platform == "win32":
                    file.read(1)
                else:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return True
        except OSError:
            continue
    return False
