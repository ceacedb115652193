"""Recognise known failures from the evidence. `verify` and `doctor` share these rules."""

from envkit.proof.evidence import Evidence
from envkit.proof.findings import hardware, libraries, loading, outside, packages, programs, results
from envkit.proof.report import SEVERITIES, Finding

# Causes come before their symptoms, and keep that order among findings of one severity.
_RULES = (*outside.RULES, *packages.RULES, *libraries.RULES, *hardware.RULES, *results.RULES, *programs.RULES)
_CAUSES_OF_DRIFT = ("drift", "pythonpath", outside.PROVED_CAUSE)


def findings_in(evidence: Evidence) -> tuple[Finding, ...]:
    """Return every finding that the evidence supports, worst first."""
    found = [finding for rule in _RULES for finding in rule(evidence)]
    if evidence.failure("lock"):
        # Other errors are then about packages that should not be here, and their fixes would mislead.
        found = [each for each in found if each.severity != "error" or each.id in _CAUSES_OF_DRIFT]
    elif any("torch" in names for names in evidence.outside.values()):
        kept = (outside.PROVED_CAUSE, "shadowed-libraries")
        found = [each for each in found if each.severity != "error" or each.id in kept]
    if not any(finding.severity == "error" for finding in found):
        found += results.unrecognised(evidence)
    if not evidence.failure("lock"):
        found += loading.not_loaded(evidence)
    found += [*loading.unused_parts(evidence), *loading.project_imports(evidence)]
    return tuple(sorted(found, key=lambda finding: SEVERITIES.index(finding.severity)))
