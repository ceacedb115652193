"""Recognise what the shell brings into the environment from outside."""

from collections.abc import Iterator
from pathlib import Path

from envkit.install.hidden import hidden_packages
from envkit.proof.evidence import Evidence
from envkit.proof.findings import fixes
from envkit.proof.loading.outside import USER_SITE
from envkit.proof.report import Finding
from envkit.wording import a_few

PROVED_CAUSE = "outside"


def outside_cause(evidence: Evidence) -> Iterator[Finding]:
    """Report each variable without which the failed packages were seen to load."""
    for variable, names in evidence.outside.items():
        errors = [failure.error for failure in evidence.load_failures if failure.package in names]
        errors += [check.detail for name in names if (check := evidence.failure(f"{name}.import"))]
        lock = evidence.runtime.lock
        if variable == USER_SITE:
            culprit, value = "the user's site-packages", evidence.facts["user_site"]
            fix = f"{'set' if fixes.on_windows(evidence) else 'export'} {USER_SITE}=1"
        else:
            culprit, value = variable, evidence.runtime.environ[variable]
            fix = fixes.unset(evidence, variable)
        if lock and variable in (lock.variables | lock.run_variables):
            fix = fixes.through_manifest(evidence, f"take {variable} out of the variables")
        hidden = _hidden(evidence) if variable == "PYTHONPATH" else {}
        hides = [f"{folder} hides the environment's {a_few(found, 6)}" for folder, found in hidden.items()]
        cause = (
            f"{errors[0]}\n  {'; '.join(hides) or f'It is {value}'}. Tried without it, that error is gone."
        )
        yield Finding(PROVED_CAUSE, "error", f"{culprit} breaks {a_few(names, 4)}", cause, fix)


def hidden_by_pythonpath(evidence: Evidence) -> Iterator[Finding]:
    """Report the packages that PYTHONPATH supplies ahead of the environment's own."""
    if "PYTHONPATH" in evidence.outside:
        return
    for folder, names in _hidden(evidence).items():
        yield Finding(
            "pythonpath",
            "error" if evidence.failure("lock") else "warning",
            f"PYTHONPATH supplies {a_few(names, 6)}",
            f"Python looks in {folder} before the environment.",
            fixes.unset(evidence, "PYTHONPATH"),
        )


def _hidden(evidence: Evidence) -> dict[str, list[str]]:
    site = evidence.facts.get("site_packages")
    return hidden_packages(Path(site), evidence.runtime.environ) if site else {}


RULES = (outside_cause, hidden_by_pythonpath)
