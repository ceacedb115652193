"""Install small wheels into a sketch of an environment, and run the proof's checks of packages on it."""

import io
import zipfile
from dataclasses import replace

from envkit.install.runtime import runtime_of_python
from envkit.proof.collect import collect
from envkit.proof.evidence import Evidence
from envkit.proof.findings import findings_in
from envkit.proof.plan import CheckPlan
from envkit.targets import host
from support.wheels import Wheel


def install(sketch, name, code="", files=None, **options):
    wheel = Wheel(name, **options)
    wheel = replace(
        wheel, files=({} if code is None else {f"{wheel.module}/__init__.py": code}) | (files or {})
    )
    zipfile.ZipFile(io.BytesIO(wheel.content)).extractall(sketch.site)


class Loaded:
    """The proof's checks of packages, run from this process."""

    def __init__(self, sketch, gpus=(), environ=None, **asked):
        runtime = replace(runtime_of_python(str(sketch.python)), environ=environ or {})
        evidence = Evidence(runtime, replace(host.probe(), gpus=gpus), "cpu")
        collect(evidence, CheckPlan(**asked))
        self.checks = {
            c.name.removeprefix("import."): c for c in evidence.checks if c.name.startswith("import.")
        }
        self.uses = {c.name.removeprefix("use."): c for c in evidence.checks if c.name.startswith("use.")}
        self.warnings = {warning.package: warning for warning in evidence.load_warnings}
        self.findings = {finding.id: finding for finding in findings_in(evidence)}
        self.failures = {failure.package: failure for failure in evidence.load_failures}
        self.looked_for = evidence.looked_for
        self.passed = {name for name, check in self.checks.items() if check.status == "passed"}
