"""Find the days on which the authors' own environment may have worked."""

from pathlib import Path
from statistics import median_low

from envkit.backends.git import commit_days


def days_in_history(root: Path, dependency_file: Path | None) -> list[str]:
    """Return days from the git history of the code and the dependency file, the latest first.

    Old projects get stray commits for years, so the day of the middle commit counts too.
    """
    code = commit_days(root, ":(glob)**/*.py")
    declared = commit_days(root, f":(literal){dependency_file}") if dependency_file else []
    days = [*code[:1], *declared[:1], *declared[-1:], *([median_low(code)] if code else [])]
    return sorted(set(days), reverse=True)
