"""Search for a change to the manifest that cures a failed proof. Nothing of the project's is written."""

from collections.abc import Callable

from envkit.commands.create import FailedProofError
from envkit.net import leases
from envkit.net.session import Session
from envkit.project_code.project import required_scripts
from envkit.proof.findings.outside import PROVED_CAUSE
from envkit.proof.imports import Imports
from envkit.proof.loading.model import PROJECT_CHECK
from envkit.revive.remedies.importing import may_depend_on_a_version
from envkit.revive.search import search
from envkit.revive.trials import Limits, Trial, Trials
from envkit.workspace import locks

LIMITS = Limits(trials=12, minutes=3)


def is_worth_a_search(failed: FailedProofError) -> bool:
    """Return whether other versions of the packages could cure all that failed."""
    failures, lock = failed.report.load_failures, failed.lock
    is_from_outside = any(finding.id == PROVED_CAUSE for finding in failed.report.findings)
    is_of_own_code = any(not each.version and not each.at_fault for each in failures)
    if not failures or is_from_outside or is_of_own_code or not failed.project.has_manifest:
        return False
    # Each trial would compile it again.
    is_compiled = any({each.package, each.at_fault} & lock.compilers.keys() for each in failures)
    return not is_compiled and all(map(may_depend_on_a_version, failures))


def cured_manifest(
    failed: FailedProofError, session: Session, show: Callable[[int, Trial], None]
) -> bytes | None:
    """Return the manifest with a change under which all loads and works, or None if none is found."""
    project, lock = failed.project, failed.lock
    imports = Imports.of(project.manifest)
    scripts = required_scripts(imports.entries(lock))
    was_failing = {failure.what for failure in failed.report.load_failures}
    entries = [
        entry
        for script in scripts
        for text, reached in script.imports.items()
        if text in was_failing or f"{PROJECT_CHECK}.{script.name}" in failed.report.named("passed")
        for entry in reached.of.entries
    ]
    trials = Trials(
        session=session,
        path=project.path,
        manifest=project.manifest_bytes(),
        copy=None,
        target=lock.target,
        may_fall_back=False,
        pins=locks.pins_for(project, lock.target, lock),
        imports=list(dict.fromkeys([*entries, *imports.also])),
        check=(),
        limits=LIMITS,
        show=show,
        may_compile=False,
    )
    with leases.using(session.cache), trials:
        best, _ = search(trials, days=())
    trials.examiner.forget()
    return trials.applied(best.plan) if best.works and best.plan else None
