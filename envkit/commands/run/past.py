"""Find the lock that `run --at` names: a saved file, a git ref, or the digest that a job logged."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, combinations, islice
from pathlib import Path

from envkit.backends import git
from envkit.commands.run.wanted import WHOLE_DIGEST
from envkit.errors import EnvkitError, InputError
from envkit.lock.foreign import read_any_lock
from envkit.lock.model import Lock
from envkit.lock.reader import DamagedLockError, parse_lock
from envkit.net.session import Session
from envkit.targets import host
from envkit.targets.target import canonical_name
from envkit.wording import a_few
from envkit.workspace import labels, selection, target_choice
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project
from envkit.workspace.scratch import kept_environments
from envkit.workspace.state_cache import DRIFT_SUFFIX

_DIGEST = re.compile(r"[0-9a-f]{8,64}")
_MOST_CHOICES_OF_GROUPS = 256
"""Enough for every choice among eight groups. Each is tried in every version of a lock."""
_HINT = "Give a git ref, a digest from ENVKIT_LOCK_DIGEST, or a copy of ENVKIT_LOCK_FILE."


def past_lock(project: Project, session: Session, word: str, given: str | None) -> tuple[Lock, list[str]]:
    """Return the lock, and a warning for each way in which its environment may differ from the one then."""
    lock = _lock_named(project, session, word, given)
    if given and canonical_name(given) != lock.target.name:
        why = f"--target, or the task itself, names {given}."
        hint = f"To run the command there, pass --target {lock.target.name}."
        raise InputError(f"{word} is a lock of {lock.target.name}", why, hint)
    warnings = []
    if word.endswith(DRIFT_SUFFIX):
        warnings.append("that job's environment had been changed by hand. This is the one that was locked")
    if folders := [package.name for package in lock.packages if package.is_local and not package.sha256]:
        warnings.append(f"no lock holds the code of {a_few(folders, 3)}, so it is today's")
    return lock, warnings


def _lock_named(project: Project, session: Session, word: str, given: str | None) -> Lock:
    """Read the word as a file, else as a git ref, else as a digest."""
    if os.path.isfile(word):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return _in_file(Path(word))
    digest = word.removesuffix(DRIFT_SUFFIX)
    if not WHOLE_DIGEST.fullmatch(word):
        try:
            return _at_ref(project, word, given)
        except (git.GitError, git.GitMissingError) as error:
            if not _DIGEST.fullmatch(digest):
                raise InputError(
                    f"cannot find '{word}'", f"It is no file, and {error.what}.", _HINT
                ) from None
    return _with_digest(project, session, digest, given)


def _in_file(path: Path) -> Lock:
    try:
        return read_any_lock(path, host.host_platform())
    except DamagedLockError:
        why = "It is another kind of file, or it was cut or edited."
        raise InputError(f"{path} is not a whole lock of envkit's or conda-lock's", why, _HINT) from None


def _at_ref(project: Project, ref: str, given: str | None) -> Lock:
    """Return the target's lock at a git ref, less the groups that this machine leaves out."""
    files = git.files_at(project.root, ref, labels.LOCK_FOLDER)
    then = {target: file for file in files if (target := project.target_locked_in(file))}
    name = project.named_target(given)
    if not name and len(then) == 1:
        (name,) = then
    elif not name:
        name = target_choice.best_target(project, host.probe())[0].name
    if name not in then:
        why = f"Locked then: {', '.join(then)}." if then else f"It has nothing in {labels.LOCK_FOLDER}/."
        hint = "Name one of those with --target." if then else "Name a later ref."
        raise InputError(f"{name} had no lock at {ref}", why, hint)
    lock = parse_lock(files[then[name]], f"{ref}:{labels.LOCK_FOLDER}/{then[name]}")
    installed = project.installed_lock(name)
    return lock.without(installed.left_out) if installed else lock


def _with_digest(project: Project, session: Session, digest: str, given: str | None) -> Lock:
    """Return the latest lock, or part of one, that has this digest.

    Targets with equal packages have the same digest, and then the target in use is preferred.
    """
    name = project.named_target(given)
    of_another_target = None
    for lock in chain(_installed(project, session, digest), _saved(project, digest)):
        if lock.target.name == name or not name:
            return lock
        of_another_target = of_another_target or lock
    if of_another_target:
        return of_another_target
    why = "It is in no environment on this machine, and no lock in git's history gives it."
    hint = "If its lock was committed, fetch that branch, or deepen a shallow clone. " + _HINT
    raise InputError(f"no lock has the digest {digest}", why, hint)


def _installed(project: Project, session: Session, digest: str) -> Iterator[Lock]:
    """Yield the locks with this digest among the project's environments and the cache's, latest first."""
    own = filter(None, map(Generation.at, project.home.entries()))
    kept = (each for each in kept_environments(session.cache) if each.project == project.root)
    matching = [each for each in chain(own, kept) if each.digest.startswith(digest)]
    latest_first = sorted(matching, key=lambda each: -each.created)
    return filter(None, (each.readable_lock for each in latest_first))


def _saved(project: Project, digest: str) -> Iterator[Lock]:
    """Yield the matches among the lock files, those of past generations, and every version that git has."""
    versions = [path.read_bytes() for path in (*labels.all_locks(project.root), *project.home.past_locks())]
    with suppress(git.GitError, git.GitMissingError):
        versions += git.all_versions_in(project.root, labels.LOCK_FOLDER)
    # A lock's text holds its own digest, so only those that have it need be parsed.
    candidates = _readable(raw for raw in versions if digest.encode() in raw)
    matches = [lock for lock in candidates if lock.digest.startswith(digest)]
    if matches:
        yield from matches
        return
    # An environment that left out groups or local projects has a digest that no file holds.
    for lock in _readable(raw for raw in versions if re.search(rb"envkit_(groups|local):", raw)):
        yield from (part for part in _parts_of(lock) if part.digest.startswith(digest))


def _readable(versions: Iterable[bytes]) -> Iterator[Lock]:
    for raw in dict.fromkeys(versions):
        with suppress(EnvkitError):  # history may hold a damaged lock, or another tool's
            yield parse_lock(raw, "a lock in git's history")


def _parts_of(lock: Lock) -> Iterator[Lock]:
    """Yield what `create` installs of a lock with each choice of --no-group and --no-project.

    People leave out a few groups or keep a few, so those choices come first.
    """
    groups = [name for name, keys in lock.groups.items() if keys]
    counts = sorted(range(len(groups) + 1), key=lambda count: min(count, len(groups) - count))
    choices = chain.from_iterable(combinations(groups, count) for count in counts)
    for left_out in islice(choices, _MOST_CHOICES_OF_GROUPS):
        part = lock.without(left_out)
        yield part
        yield selection.without_local_projects(part)
