"""Show a proof's report, on a terminal or as Markdown."""

import math
import textwrap
from collections.abc import Sequence

from envkit.cli import output
from envkit.cli.render.markdown import as_text, fenced, markdown_table
from envkit.errors import EnvkitError
from envkit.proof.loading.model import SOME_FILES
from envkit.proof.report import UNRECOGNISED, Check, Finding, Report

_STATUS = {"passed": ("pass", "green"), "failed": ("FAIL", "red"), "skipped": ("skip", "yellow")}
_SEVERITY = {"error": "red", "warning": "yellow", "note": "cyan"}
_SWEEP = "operator."
_SHOWN_LINES = 15


def show_report(report: Report) -> None:
    output.out(output.style(_title(report), bold=True))
    if report.versions:
        output.out(_versions(report))
    output.out()
    rows = [[output.style(*_STATUS[check.status]), *_cells(check)] for check in _folded(report.checks)]
    has_figures = any(check.figure is not None for check in report.checks)
    output.out(output.table(rows, ["", "check", *(["figure", "tolerance"] if has_figures else ["", ""]), ""]))
    show_outputs(unexplained(report))
    show_findings(report.findings, report.advisories)
    output.out()
    _show_summary(report)


def show_briefly(report: Report) -> None:
    """Print the summary and any warnings. The table of checks is printed only if one failed."""
    if report.outcome == "failed":
        show_report(report)
        return
    for check in report.checks:
        if check.cause == "cannot-check":
            subject = check.name.partition(".")[2].replace(SOME_FILES, "Some of your code")
            output.out(f"{subject} was {check.detail}")
    show_findings([each for each in report.findings if each.severity != "note"], report.advisories)
    _show_summary(report)


def _show_summary(report: Report) -> None:
    colour = {"proved": "green", "failed": "red"}.get(report.outcome, "yellow")
    if colour == "green" and (report.known_faults or report.unresolved):
        colour = "yellow"
    output.out(output.style(report.summary, colour, bold=True))


def failure_of(report: Report) -> EnvkitError:
    """Return the report's worst problem as the `error` of a command's JSON."""
    if finding := next((each for each in report.findings if each.severity == "error"), None):
        return EnvkitError(finding.problem, finding.cause, finding.fix)
    if report.outcome == "device-absent":
        return EnvkitError("not proved", report.summary, "Run it again on a machine with that device.")
    return EnvkitError("the proof failed", report.summary, "See the output of the failed checks.")


def show_outputs(checks: Sequence[Check]) -> None:
    for check in checks:
        output.out(f"\n{output.style(check.name, bold=True)} printed:")
        output.out(textwrap.indent(_last_lines(check), "    "))


def show_findings(findings: Sequence[Finding], advisories: Sequence[str]) -> None:
    for finding in findings:
        label = output.style(finding.severity, _SEVERITY[finding.severity], bold=True)
        output.out(f"\n{label}: {finding.problem}\n  {finding.cause}\n{textwrap.indent(finding.fix, '    ')}")
    for advisory in advisories:
        output.out(f"\n{output.style('advisory', 'yellow', bold=True)}: {advisory}")


def report_markdown(report: Report) -> str:
    blocks = [
        f"### {as_text(_title(report))}",
        f"**{as_text(report.summary)}**",
        as_text(_versions(report)),
        checks_markdown(report),
        *findings_markdown(report.findings, report.advisories),
        *outputs_markdown(unexplained(report)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def checks_markdown(report: Report) -> str:
    rows = [[_STATUS[check.status][0], *_cells(check)] for check in _folded(report.checks)]
    return markdown_table(["Result", "Check", "Figure", "Tolerance", "Detail"], rows)


def outputs_markdown(checks: Sequence[Check]) -> list[str]:
    return [f"{as_text(check.name)} printed:\n\n{fenced(_last_lines(check))}" for check in checks]


def findings_markdown(findings: Sequence[Finding], advisories: Sequence[str]) -> list[str]:
    return [
        *(f"**{f.severity}: {as_text(f.problem)}** {as_text(f.cause)}\n\n{fenced(f.fix)}" for f in findings),
        *(f"**advisory:** {as_text(advisory)}" for advisory in advisories),
    ]


def unexplained(report: Report) -> list[Check]:
    """Return the failures whose raw output is worth showing.

    Those are the user's scripts, and the first other failure if no finding explains it.
    """
    failed = [check for check in report.checks if check.output and check.output != check.detail]
    scripts = [check for check in failed if check.name.startswith("script.")]
    explained = any(each.severity == "error" and each.id != UNRECOGNISED for each in report.findings)
    others = [check for check in failed if check not in scripts]
    return scripts if explained else others[:1] + scripts


def _last_lines(check: Check) -> str:
    return "\n".join(check.output.splitlines()[-_SHOWN_LINES:])


def _title(report: Report) -> str:
    where = f" on {report.device} ({report.device_name})" if report.device else ""
    return f"{report.target or report.python}{where}"


def _versions(report: Report) -> str:
    return ", ".join(f"{name} {version}" for name, version in report.versions.items())


def _cells(check: Check) -> list[str]:
    return [check.name, _number(check.figure), _number(check.tolerance), check.detail]


def _number(value: float | None) -> str:
    if value is None:
        return ""
    if not math.isfinite(value):
        return "not finite"
    if 0 < value < 0.01:
        return f"{value:.1e}".replace(".0e", "e").replace("e-0", "e-")  # 2e-4, and not 2.0e-04
    return f"{value:.3g}"


def _folded(checks: Sequence[Check]) -> list[Check]:
    """Replace the operators that passed with one line, for the one nearest to its tolerance."""
    swept = [check for check in checks if check.name.startswith(_SWEEP) and check.status == "passed"]
    if not swept:
        return list(checks)
    nearest = max(swept, key=lambda check: (check.figure or 0) / (check.tolerance or 1))
    detail = f"{len(swept)} operators; nearest to its tolerance: {nearest.name.removeprefix(_SWEEP)}"
    line = Check(f"{_SWEEP}*", "passed", detail, nearest.figure, nearest.tolerance)
    return [line if check is swept[0] else check for check in checks if check not in swept[1:]]
