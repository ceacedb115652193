"""Check the packages that were asked for and the project's statements, and add both to the evidence."""

from concurrent.futures import Future
from dataclasses import asdict, replace
from typing import Any

from envkit import parallel
from envkit.proof import plan
from envkit.proof.evidence import Evidence
from envkit.proof.loading.model import Wanted
from envkit.proof.loading.outside import outside_causes
from envkit.proof.loading.trials import Loader
from envkit.proof.loading.verdicts import load_checks, load_failures, load_warnings
from envkit.proof.plan import CheckPlan
from envkit.proof.project.statements import ProjectStatements, as_wanted
from envkit.proof.project.verdict import ProjectVerdict


class PackageChecks:
    """The process that trains goes on to load the packages. This asks it to, and then finishes the work."""

    def __init__(self, evidence: Evidence, asked: CheckPlan, loader: Loader) -> None:
        self.evidence, self.asked, self.loader = evidence, asked, loader
        self.background: list[Future[Loader]] = []
        """The loading that runs in other processes meanwhile."""
        self._project, self._backwards = None, None
        if asked.imports.root and (lock := evidence.runtime.lock):
            imports = replace(asked.imports, skip=(*asked.imports.skip, *asked.skip_once))
            passed_before = set(asked.kept.statements if asked.kept else ())
            self._project = ProjectStatements(imports, lock, passed_before, asked.is_thorough)
            loader.programs = frozenset(self._project.entries.programs())
            self.background += self._project.start_ordered_runs(loader)
        if asked.is_thorough:
            (self._backwards,) = parallel.start(self._find_and_load_backwards, [self.request()])
            self.background.append(self._backwards)

    def request(self) -> dict[str, Any]:
        """Return the part of the job's request that says what to load."""
        lock, imports = self.evidence.runtime.lock, self.asked.imports
        # With no lock, or with conda-lock's, which names nothing, the job asks the environment's records.
        asked = [(package.manager, package.name) for package in lock.direct()] if lock else []
        return {
            "asked": asked or None,
            "also": imports.also,
            "skip": (*imports.skip, *self.asked.skip_once),
            "kept": list(self.asked.kept.looked_for) if self.asked.kept else [],
            # The project's own are read, like its other scripts.
            "unloaded_scripts": list(self._project.entries.console_scripts) if self._project else [],
            "root": str(imports.root) if imports.root else None,
            "imported": self._project.top_modules() if self._project else [],
            "statements": list(map(asdict, self._project.shared())) if self._project else [],
        }

    def finish(self) -> None:
        """Load what the training process did not reach, and add the checks after that of the device."""
        evidence, loader = self.evidence, self.loader
        loader.device = evidence.device.get("id", "cpu")
        found = [Wanted(**each) for each in evidence.facts.get("wanted", [])]
        # A broken member of torch's family has its own check and finding.
        broken = [each for each in found if evidence.failure(f"{each.name}.import")]
        wanted = [each for each in found if each not in broken]
        if evidence.failure(plan.IMPORT.name) and evidence.torch:
            wanted = [each for each in wanted if not each.needs_torch]
        loader.finish(wanted)
        self._add_backward_clashes(found, loader.importable(wanted))
        checks = list(load_checks(loader, wanted))
        evidence.load_failures = load_failures(loader, wanted)
        evidence.load_warnings = load_warnings(loader, wanted)
        failed = [each for each in wanted if loader.weighed(each).failures]
        for each in wanted:
            if each.name in loader.results and not loader.weighed(each).failures:
                evidence.looked_for[each.name] = loader.results[each.name].looked_for

        if self._project and "wanted" in evidence.facts and not evidence.failure(plan.IMPORT.name):
            verdict = self._judge_project(self._project, wanted, [*broken, *failed])
            checks += verdict.checks
            reported = {failure.error for failure in evidence.load_failures}
            evidence.load_failures += [each for each in verdict.failures if each.error not in reported]
            evidence.load_warnings += verdict.warnings
            failed += [
                as_wanted(each.what)
                for each in verdict.failures
                if each.kind != "clash" and each.package == each.what
            ]
        if broken or failed:
            evidence.outside = outside_causes(loader, [*broken, *failed], evidence.facts.get("user_site"))
        names = [check.name for check in evidence.checks]
        place = names.index(plan.DEVICE.name) if plan.DEVICE.name in names else len(names)
        evidence.checks[place:place] = checks

    def _find_and_load_backwards(self, request: dict[str, Any]) -> Loader:
        return self.loader.backwards(self.loader.find(request))

    def _add_backward_clashes(self, found: list[Wanted], importable: list[Wanted]) -> None:
        """Add the clashes of the reverse order, if the proof is thorough.

        The run in the background began before it was known which packages work. It counts only if all do.
        """
        if not self._backwards or not importable:
            return
        all_work = importable == [each for each in found if not each.is_skipped and not each.is_indirect]
        self.loader.add_clashes(self._backwards.result() if all_work else self.loader.backwards(importable))

    def _judge_project(
        self, project: ProjectStatements, wanted: list[Wanted], failed: list[Wanted]
    ) -> ProjectVerdict:
        """Run the statements that are left, and judge them all."""
        self.loader.load_remaining(project.shared())
        passed, looked_for = project.lasting_facts(self.loader)
        self.evidence.passed_statements, self.evidence.looked_for[plan.PROJECT] = passed, looked_for
        skipped = [each for each in wanted if each.is_skipped]
        ignored = {module.partition(".")[0] for each in (*skipped, *failed) for module in each.modules}
        return ProjectVerdict(project, self.loader, ignored)
