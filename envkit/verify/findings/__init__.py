"""Known failures, recognised from the evidence. `verify` and `doctor` share them."""

from envkit.verify.evidence import Evidence
from envkit.verify.report import Finding


def findings_in(evidence: Evidence) -> tuple[Finding, ...]:
    return ()
