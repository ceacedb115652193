"""A git requirement with no commit follows its branch, which `exclude-newer` does not hold back."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from envkit.backends.git import remote_history
from envkit.manifest import names
from envkit.notes import note
from envkit.revive.changes import Line, Plan
from envkit.revive.trials import Trial, Trials

_GIT_URL = re.compile(r"git\+(?P<repository>.*?://[^/]*/[^@#]*)@?(?P<ref>[^#]*)(?P<fragment>#.*)?")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")


def earlier_commits(
    trials: Trials, trial: Trial, packages: Collection[str], days: Sequence[str]
) -> Iterator[Plan]:
    """For those of the packages that come from a branch, its last commit of each day."""
    for line in trial.request.pip:
        name = line.name or canonicalize_name(names.repository(line.url)[0].rpartition("/")[2])
        url = _GIT_URL.fullmatch(line.url)
        if trials.session.offline or not url or name not in packages or _COMMIT.fullmatch(url["ref"]):
            continue
        history = remote_history(trials.session, url["repository"], url["ref"])
        tried = {commit for _, commit in history[:1]}
        for day in days:
            commit = next((commit for made, commit in history if made <= day), None)
            if commit and commit not in tried:
                tried.add(commit)
                pinned = replace(line, url=f"git+{url['repository']}@{commit}{url['fragment'] or ''}")
                yield (Line(line.name or line.url, str(pinned), note("commit-of-its-time", day)),)
