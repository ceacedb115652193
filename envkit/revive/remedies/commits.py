"""Pin a git requirement that follows a branch to an earlier commit, which `exclude-newer` cannot do."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from envkit.backends.git import remote_history
from envkit.manifest.source import GitSource
from envkit.notes import note
from envkit.revive.changes import ChangePlan, LineEdit
from envkit.revive.trials import Trial, Trials

_COMMIT = re.compile(r"[0-9a-f]{7,40}")


def earlier_commits(
    trials: Trials, trial: Trial, packages: Collection[str], days: Sequence[str]
) -> Iterator[ChangePlan]:
    """For each of the packages that comes from a branch, yield a pin to its commit on each day."""
    for line in trial.request.pip:
        source = line.source
        if not isinstance(source, GitSource) or _COMMIT.fullmatch(source.ref) or trials.session.offline:
            continue
        if (line.name or canonicalize_name(source.name)) not in packages:
            continue
        history = remote_history(trials.session, source.repository, source.ref)
        tried = {commit for _, commit in history[:1]}
        for day in days:
            commit = next((commit for made, commit in history if made <= day), None)
            if commit and commit not in tried:
                tried.add(commit)
                pinned = replace(line, url=str(source.at(commit)))
                yield (LineEdit(line.name or line.url, str(pinned), note("commit-of-its-time", day)),)
