"""Why a lock no longer fits its manifest."""

from envkit.lock.model import Lock
from envkit.manifest.request import LOCAL_FILES, Request


def stale_reasons(lock: Lock, request: Request) -> list[str]:
    """Empty when the lock is fresh."""
    reasons = []
    locked, declared = lock.target.to_json(), request.target.to_json()
    for key in sorted(locked.keys() | declared.keys()):
        if locked.get(key) != declared.get(key):
            reasons.append(
                f"target: {key} is {declared.get(key, 'unset')}, but was {locked.get(key, 'unset')}"
            )
    summary = request.summary()
    for part in sorted(lock.asked.keys() | summary.keys()):
        before, now = lock.asked.get(part, []), summary.get(part, [])
        if before == now or (part == LOCAL_FILES and lock.format == 1):  # which did not record them
            continue
        added, removed = sorted(set(now) - set(before)), sorted(set(before) - set(now))
        if part == "local projects":
            reasons += [f"the requirements of {line.rpartition(' ')[0]} may have changed" for line in added]
            continue
        if part == LOCAL_FILES:
            reasons += dict.fromkeys(f"{line.rpartition(' ')[0]} has changed" for line in (*added, *removed))
            continue
        reasons += [f"{part}: {line} was added" for line in added]
        reasons += [f"{part}: {line} was removed" for line in removed]
        if not added and not removed:
            reasons.append(f"{part}: the order changed")
    return reasons
