"""Audit a project's locks: ask OSV once for all targets, and gather one finding for each fault."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from envkit import parallel, progress
from envkit.audit.osv import PypiRelease, records_of
from envkit.audit.records import SEVERITIES, Fault, Record, faults_in
from envkit.audit.remedies import Alternative, remedy_for
from envkit.audit.subjects import Subjects, Unchecked, subjects_of
from envkit.backends.rattler.solve import Channels
from envkit.errors import EnvkitError, NetworkError
from envkit.graph import reached
from envkit.lock.model import Lock, Package
from envkit.net.mirrors import PYPI
from envkit.net.session import Session
from envkit.notes import Note, note
from envkit.resolve.newest import Survey
from envkit.targets.target import Target
from envkit.workspace import locks
from envkit.workspace.project import Project

_EARLIER_RELEASES = 10


@dataclass
class Finding:
    """One fault in one release, in all the targets that have it."""

    release: PypiRelease
    fault: Fault
    ignored_because: str | None
    needed_by: set[str] = field(default_factory=set)
    """The user's own packages that lead to it. It is among them if the user asked for it."""
    remedies: dict[str, Note] = field(default_factory=dict)
    """What to do, by the name of each target that has it."""


@dataclass(frozen=True)
class TargetAudit:
    """What was and was not checked in one target's lock."""

    name: str
    checked: int = 0
    unchecked: Mapping[Package, Unchecked] = field(default_factory=dict)
    yanked: Sequence[Note] = ()
    error: EnvkitError | None = None


@dataclass(frozen=True)
class Audit:
    targets: list[TargetAudit]
    findings: list[Finding]
    """The worst first. The ignored ones are among them."""
    needless_ignores: list[str]
    """The ids under `audit: ignore:` that nothing matched. Empty unless every target was audited."""

    @property
    def has_passed(self) -> bool:
        is_whole = all(target.checked and not target.error for target in self.targets)
        return is_whole and all(finding.ignored_because for finding in self.findings)


@dataclass(frozen=True)
class _Locked:
    lock: Lock
    survey: Survey
    subjects: Subjects


def audit(project: Project, session: Session, names: Sequence[str]) -> Audit:
    """Audit the named targets, or all. Raise NetworkError if OSV cannot be asked."""
    targets, channels = locks.chosen_targets(project, names), Channels(session)
    with progress.task(f"Auditing {', '.join(target.name for target in targets)}"):
        outcomes = parallel.each(lambda target: _read(project, target, channels), targets)
        readable = [each for each in outcomes if isinstance(each, _Locked)]
        releases = {one for each in readable for found in each.subjects.releases.values() for one in found}
        records = records_of(session, releases)
        summaries = parallel.each(_summary, outcomes)
        findings = _findings(session, readable, records, project.manifest.audit_ignore)
    ranked = sorted(findings, key=lambda f: (SEVERITIES.index(f.fault.severity), f.release, f.fault.id))
    matched = {key for finding in ranked for key in _ids(finding.fault)}
    is_whole = not names and len(readable) == len(targets)
    needless = [key for key in project.manifest.audit_ignore if is_whole and key.upper() not in matched]
    return Audit(summaries, ranked, needless)


def _read(project: Project, target: Target, channels: Channels) -> _Locked | TargetAudit:
    """Read a target's lock. A stale one is refused: only its own manifest tells which names are private."""
    try:
        lock = locks.require_fresh(project, target)
        survey = Survey(project.request(target), lock, channels)
        return _Locked(lock, survey, subjects_of(lock, survey.question, survey.indexes))
    except EnvkitError as error:
        return TargetAudit(target.name, error=error)


def _summary(outcome: _Locked | TargetAudit) -> TargetAudit:
    if isinstance(outcome, TargetAudit):
        return outcome
    name, subjects = outcome.lock.target.name, outcome.subjects
    indexes = outcome.survey.indexes
    has_private_wheels = any(
        p.manager == "pip" and why == Unchecked.PRIVATE for p, why in subjects.unchecked.items()
    )
    if has_private_wheels and indexes.default != indexes.session.mirrors.pypi_index():
        refusal = EnvkitError(
            f"the wheels of {name} were not checked",
            "The manifest's own index replaces PyPI, and names from such an index are not sent to OSV.",
            f"If it mirrors PyPI, take it out of the manifest and name it in {PYPI}.",
        )
        return TargetAudit(name, len(subjects.releases), subjects.unchecked, error=refusal)
    try:
        return TargetAudit(name, len(subjects.releases), subjects.unchecked, outcome.survey.yanked())
    except NetworkError as error:
        failure = error.reworded(f"cannot tell whether {name} has yanked releases: {error.what}")
        return TargetAudit(name, len(subjects.releases), subjects.unchecked, error=failure)


def _findings(
    session: Session,
    targets: Sequence[_Locked],
    records: Mapping[PypiRelease, list[Record]],
    ignore: Mapping[str, str],
) -> list[Finding]:
    """Return the faults of all targets, merged, each with its remedies."""
    affected = [
        (locked, package, release)
        for locked in targets
        for package, releases in locked.subjects.releases.items()
        for release in releases
        if records[release]
    ]
    reasons = {key.upper(): reason for key, reason in ignore.items()}
    findings: dict[tuple[PypiRelease, str], Finding] = {}
    replacements = parallel.each(lambda each: _alternatives(session, *each), affected)
    for (locked, package, release), others in zip(affected, replacements, strict=True):
        needed_by = _leading_to(package, locked.lock)
        for fault in faults_in(records[release], release.name, Version(release.version)):
            reason = next(filter(None, map(reasons.get, _ids(fault))), None)
            finding = findings.setdefault((release, fault.id), Finding(release, fault, reason))
            finding.needed_by |= needed_by
            if isinstance(others, NetworkError):
                remedy = note("remedy-unknown", package.name, failure=others.what)
            else:
                remedy = remedy_for(fault, package, locked.lock, locked.survey, others)
            finding.remedies.setdefault(locked.lock.target.name, remedy)
    return list(findings.values())


def _alternatives(
    session: Session, locked: _Locked, package: Package, release: PypiRelease
) -> list[Alternative] | NetworkError:
    """Ask OSV about the releases that could replace one. A failure is returned, to hide no finding."""
    try:
        others = locked.survey.other_versions(package)
        earlier = [version for version in others if version < Version(release.version)]
        too_old = set(earlier[:-_EARLIER_RELEASES])
        asked = {PypiRelease(release.name, str(v)): v for v in others if v not in too_old}
        records = records_of(session, asked)
    except NetworkError as error:
        return error
    return [Alternative(version, others[version], records[each]) for each, version in asked.items()]


def _ids(fault: Fault) -> list[str]:
    return [each.upper() for each in fault.ids]


def _leading_to(package: Package, lock: Lock) -> set[str]:
    """Return the user's packages that need this one, or else the packages that directly do."""
    if package.key in lock.direct_keys:
        return {package.name}
    users: dict[str, list[str]] = {}
    for other in lock.packages:
        for need in lock.needs_of(other):
            users.setdefault(need.key, []).append(other.key)
    keys = reached([package.key], users) & lock.direct_keys or set(users.get(package.key, ()))
    return {key.partition(":")[2] for key in keys}
