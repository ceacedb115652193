"""Why a lock no longer fits its manifest."""

from envkit.lock.model import Lock
from envkit.manifest.request import LOCAL_FILES, Request
from envkit.secrets import NOT_STORED, is_secret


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
        if part == "variables":
            reasons += _changed_variables(lock, request)
            continue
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


def _changed_variables(lock: Lock, request: Request) -> list[str]:
    """By the values themselves: the summary of format 1 left out what came before an @."""
    before, now = lock.variables, request.target.variables | request.variables
    reasons = []
    for name in sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name)):
        if name in before and before[name] != NOT_STORED and is_secret(name, before[name]):
            reasons.append(f"variables: the lock holds the secret in {name}, which locking again takes out")
            continue
        reasons += [f"variables: {name}={now[name]} was added"] if name in now else []
        reasons += [f"variables: {name}={before[name]} was removed"] if name in before else []
    return reasons
