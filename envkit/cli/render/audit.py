"""Show an audit: the findings with their remedies, and what could not be checked."""

from envkit import advice, progress
from envkit.audit.audit import Audit, Finding
from envkit.audit.records import MALWARE
from envkit.audit.subjects import Unchecked
from envkit.cli import output
from envkit.cli.render.notes import shown_time, worded
from envkit.manifest.cooldown import EXEMPT_KEY
from envkit.notes import Note
from envkit.wording import counted
from envkit.workspace.project import Project

_UNCHECKED = {
    Unchecked.NOT_ON_PYPI: "C libraries and others that PyPI does not have",
    Unchecked.NIGHTLY: "nightlies",
    Unchecked.GIT: "from git",
    Unchecked.URL: "named by their URL",
    Unchecked.PRIVATE: "from the manifest's own indexes or channels, so not sent",
    Unchecked.LOCAL: "local, so not sent",
}
_IF_NEEDS_WAIT = "If it stays, what it needs may be waiting: ask for {0}>={1}, and the error names it."
_COLUMNS = ("severity", "package", "locked", "id", "fixed in", "needed by", "targets")


def show_audit(project: Project, result: Audit) -> None:
    """Print the findings, the worst first, then all that was passed over, then a verdict."""
    found = [finding for finding in result.findings if not finding.ignored_because]
    if found:
        heading, *rows = output.table(list(map(_row, found)), _COLUMNS).splitlines()
        output.out(heading)
        for finding, row in zip(found, rows, strict=True):
            lines = [finding.fault.summary, *_remedy_lines(project, finding)]
            output.out("\n    ".join([row, *filter(None, lines)]))
        output.out("An update may move other packages too, so audit again before you install.")
    if any(finding.fault.severity == MALWARE for finding in found):
        output.out("Malware may run at installation. Change every secret on the machines that installed it.")
    for finding in result.findings:
        if finding.ignored_because:
            output.out(
                f"Ignored: {finding.fault.id} in {' '.join(finding.release)}: {finding.ignored_because}"
            )
    for sentence in dict.fromkeys(worded(each) for target in result.targets for each in target.yanked):
        progress.warn(sentence)
    for key in result.needless_ignores:
        progress.warn(f"no lock has {key}, so it can be removed from {advice.key('audit', 'ignore')}")
    for reason, title in _UNCHECKED.items():
        names = {p.name for target in result.targets for p, why in target.unchecked.items() if why == reason}
        if names:
            output.out(f"Not checked, {title}: {', '.join(sorted(names))}")
    for target in result.targets:
        count = sum(target.name in finding.remedies for finding in found)
        if target.checked:
            verdict = counted(count, "finding") if count else "no finding"
            checked = counted(target.checked, "checked package")
            output.out(f"{target.name}: {verdict} in {checked}; {len(target.unchecked)} not checked")
        else:
            output.out(f"{target.name}: nothing was checked")


def _row(finding: Finding) -> list[str]:
    fault, (name, version) = finding.fault, finding.release
    is_direct = any(remedy.subject in finding.needed_by for remedy in finding.remedies.values())
    dependents = ", ".join(sorted(finding.needed_by)) or "envkit"
    needed_by = "the project" if is_direct else dependents
    is_grave = fault.severity in (MALWARE, "critical", "high")
    severity = output.style(fault.severity, "red" if is_grave else None)
    targets = ", ".join(finding.remedies)
    return [severity, name, version, fault.id, str(fault.fixed or "-"), needed_by, targets]


def _remedy_lines(project: Project, finding: Finding) -> list[str]:
    """Return the remedy, or one for each set of targets if they differ."""
    targets: dict[str, list[str]] = {}
    for name, remedy in finding.remedies.items():
        targets.setdefault(_worded_remedy(project, remedy), []).append(name)
    if len(targets) == 1:
        return list(targets)
    return [f"{', '.join(names)}: {sentence}" for sentence, names in targets.items()]


def _worded_remedy(project: Project, remedy: Note) -> str:
    name, data, section = remedy.subject, remedy.data, advice.section()
    update = project.command(f"lock --update {name}")
    if data.get("avoid"):
        line = advice.setting("constraints", [data["avoid"]])
        update += f", after you add `{line}` under {section} to keep unsafe releases out"
    match remedy.code:
        case "update":
            return f"Fix: {update}"
        case "update-exempt":
            return f"Fix: {update}. {_IF_NEEDS_WAIT.format(name, data['fixed'])}"
        case "remove":
            users = project.command(f"tree --invert {name}")
            return f"No safe release is published. Remove it, or what needs it: {users}"
        case "source-only":
            return f"The fix has no wheel for this target. To build it, ask for {name}>={data['fixed']}."
        case "no-fix":
            return "No fixed release is known."
        case "not-available":
            lacking = f"this target and Python have no release from {data['fixed']} on"
            return f"In the way: {lacking}, unless it is yanked, malware or a pre-release."
        case "pinned":
            return f"In the way: {data['pin']}. Change that, and run {update}."
        case "after-last-day":
            return f"In the way: `exclude-newer` takes nothing after {data['day']}."
        case "after-stored-day":
            everything = project.command("lock --update")
            return (
                f"In the way: the lock was made with --exclude-newer {data['day']}. {everything} drops that."
            )
        case "cooling-down":
            line = advice.setting(EXEMPT_KEY, [name])
            until = shown_time(data["until"])
            return f"In the way: the cooldown, until {until}. Put `{line}` under {section}, and run {update}."
        case "capped":
            return f"In the way: {worded(Note(**data['cause']))}."
        case "held-by-dependents":
            needs = "; ".join(f"{holder} needs {bound}" for holder, bound in data["holders"])
            return f"In the way: {needs}. To move that too, if it has a release that allows the fix: {update}"
    return f"Whether an update is safe and gets the fix is unknown: {data['failure']}."


def audit_json(project: Project, result: Audit) -> dict[str, object]:
    findings = [(each.ignored_because, _finding_json(project, each)) for each in result.findings]
    return {
        "passed": result.has_passed,
        "findings": [entry for reason, entry in findings if not reason],
        "ignored": [entry | {"reason": reason} for reason, entry in findings if reason],
        "needless_ignores": result.needless_ignores,
        "targets": [
            {
                "target": target.name,
                "checked": target.checked,
                "unchecked": [
                    {"name": package.name, "version": package.version, "manager": package.manager, "why": why}
                    for package, why in target.unchecked.items()
                ],
                "yanked": [{"name": each.subject, **each.data} for each in target.yanked],
                "error": target.error and output.error_json(target.error),
            }
            for target in result.targets
        ],
    }


def _finding_json(project: Project, finding: Finding) -> dict[str, object]:
    fault = finding.fault
    return {
        **finding.release._asdict(),
        "id": fault.id,
        "aliases": fault.aliases,
        "severity": fault.severity,
        "summary": fault.summary,
        "fixed": fault.fixed and str(fault.fixed),
        "needed_by": sorted(finding.needed_by),
        "targets": [
            {"target": name, "remedy": remedy.code, "advice": _worded_remedy(project, remedy)}
            for name, remedy in finding.remedies.items()
        ],
    }
