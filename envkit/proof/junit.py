"""Reports as JUnit XML, one suite each."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from envkit.proof.report import Check, Report
from envkit.secrets import redact

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit_xml(reports: Sequence[Report]) -> bytes:
    root = ElementTree.Element("testsuites", name="envkit verify")
    root.extend(map(_suite, reports))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _suite(report: Report) -> ElementTree.Element:
    # The device is part of every name, so that a run on the CPU never reads as a GPU target's pass.
    name = _text(f"{report.target or report.python} on {report.device or report.wanted_device}")
    suite = ElementTree.Element(
        "testsuite",
        name=name,
        tests=str(len(report.checks)),
        failures=str(len(report.named("failed"))),
        errors="0",
        skipped=str(len(report.named("skipped"))),
        time=str(report.seconds),
        timestamp=report.when,
    )
    for check in report.checks:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=_text(check.name))
        if check.status == "passed":
            ElementTree.SubElement(case, "system-out").text = _message(check)
        else:
            tag = "failure" if check.status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=_message(check)).text = _text(check.output)
    explanations = (f"{f.severity}: {f.problem}\n{f.cause}\n{f.fix}" for f in report.findings)
    notes = "\n\n".join([report.summary, *explanations, *report.advisories])
    ElementTree.SubElement(suite, "system-out").text = _text(notes)
    return suite


def _message(check: Check) -> str:
    measured = check.figure is not None and check.tolerance is not None
    figures = f" (figure {check.figure:.3g}, tolerance {check.tolerance:g})" if measured else ""
    return _text(check.detail + figures)


def _text(text: str) -> str:
    return _NOT_XML.sub("", redact(text))
