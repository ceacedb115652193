"""Write reports as JUnit XML, with one suite for each."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self
from xml.etree import ElementTree

from envkit.output_file import CHECKSUM, OutputFile, start_of, with_checksum
from envkit.proof.report import Check, Report
from envkit.secrets import redact

_OPENING = re.compile(rb'<\?xml[^>]*>\s*(<!--[^>]*>\s*)?<testsuites name="envkit verify"')
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Suite(NamedTuple):
    name: str
    checks: Sequence[Check]
    seconds: float
    when: str
    notes: str

    @classmethod
    def of(cls, report: Report) -> Self:
        # The device is part of every name, so that a run on the CPU never reads as a GPU target's pass.
        name = f"{report.target or report.python} on {report.device or report.wanted_device}"
        explanations = (f"{f.severity}: {f.problem}\n{f.cause}\n{f.fix}" for f in report.findings)
        notes = "\n\n".join([report.summary, *explanations, *report.advisories])
        return cls(name, report.checks, report.seconds, report.when, notes)


def junit_file(path: Path) -> OutputFile:
    return OutputFile(path, "JUnit report of envkit's", lambda path: bool(_OPENING.match(start_of(path))))


def junit_xml(suites: Sequence[Suite]) -> str:
    root = ElementTree.Element("testsuites", name="envkit verify")
    root.extend(map(_element, suites))
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return with_checksum(f"<?xml version='1.0' encoding='utf-8'?>\n<!-- {CHECKSUM} -->\n{body}\n")


def _element(suite: Suite) -> ElementTree.Element:
    name, statuses = _text(suite.name), [check.status for check in suite.checks]
    element = ElementTree.Element(
        "testsuite",
        name=name,
        tests=str(len(statuses)),
        failures=str(statuses.count("failed")),
        errors="0",
        skipped=str(statuses.count("skipped")),
        time=str(suite.seconds),
        timestamp=suite.when,
    )
    for check in suite.checks:
        case = ElementTree.SubElement(element, "testcase", classname=name, name=_text(check.name))
        if check.status == "passed":
            ElementTree.SubElement(case, "system-out").text = _message(check)
        else:
            tag = "failure" if check.status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=_message(check)).text = _text(check.output)
    ElementTree.SubElement(element, "system-out").text = _text(suite.notes)
    return element


def _message(check: Check) -> str:
    measured = check.figure is not None and check.tolerance is not None
    figures = f" (figure {check.figure:.3g}, tolerance {check.tolerance:g})" if measured else ""
    return _text(check.detail + figures)


def _text(text: str) -> str:
    return _NOT_XML.sub("", redact(text))
