"""Judge the project's statements: one that the user's work reaches must run, and any other only warns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from shutil import which

from packaging.utils import canonicalize_name

from envkit.files import relative_path
from envkit.project_code.modules import packages_for, well_known_packages_for
from envkit.project_code.scripts import Reached, Script
from envkit.proof.loading.causes import explain
from envkit.proof.loading.model import PROJECT_CHECK, SOME_FILES, LoadFailure
from envkit.proof.loading.trials import Loader
from envkit.proof.project.statements import ProjectStatements, as_wanted
from envkit.proof.report import Check
from envkit.wording import a_few, counted


class ProjectVerdict:
    """The checks, failures and warnings of a project whose statements have run."""

    def __init__(self, project: ProjectStatements, shared: Loader, ignored: Collection[str]) -> None:
        """Judge them all, but for the `ignored` modules, whose packages were skipped or have failed."""
        self._project, self._shared, self._ignored = project, shared, ignored
        self.failures: list[LoadFailure] = []
        self.warnings: list[LoadFailure] = []
        self.checks = [self._judge_required(script) for script in project.required]
        self.checks += [*self._tasks_that_cannot_start(), *self._judge_the_rest()]

    def _judge_required(self, script: Script) -> Check:
        """Return the check of a script that the user is about to run."""
        name, failures = f"{PROJECT_CHECK}.{script.name}", self._failures(script)
        if left_out := next(filter(None, map(self._left_out_package, failures)), None):
            return _not_checked(name, f"it needs {left_out}, which this environment leaves out")
        certain = [each for each in failures if self._is_certain(each, script)]
        for fault in script.faults:
            failure = LoadFailure(script.name, "", "error", "statement", fault.at.of.statement, fault.error)
            failure = self._placed(failure, fault.at, script)
            failures.append(failure)
            may_be_built = script.edits_path or self._project.entries.local_projects
            if fault.is_certain or not may_be_built:
                certain.append(failure)
        self.failures += certain
        self.warnings += [each for each in failures if each not in certain]
        if certain:
            return Check(name, "failed", f"{certain[0].what}: {certain[0].error}")
        if failures:
            return Check(name, "skipped", f"not checked: {failures[0].error}")
        if why := self._excuse(script):
            return _not_checked(name, why)
        if script.unread:
            return _not_checked(name, self._cannot_parse(script.unread))
        return Check(name, "passed", f"{counted(len(script.imports), 'import')}, for {script.started_by}")

    def _is_certain(self, failure: LoadFailure, script: Script) -> bool:
        """Return whether the statement would also fail when the script really runs, in this environment."""
        if not failure.is_absent_module:
            return not (script.patches_modules and failure.kind in ("missing-name", "error"))
        if self._project.imports.lacks_unnamed_packages(self._project.lock):
            return False  # the script may be meant for a target that has them
        return not script.edits_path or bool(well_known_packages_for(failure.missing or ""))

    def _tasks_that_cannot_start(self) -> Iterator[Check]:
        """Yield a check for each task whose file, or whose Python program, is not there."""
        path, lock = self._shared.environ.get("PATH"), self._project.lock
        for name, command in self._project.entries.commands().items():
            programs = command.programs - self._project.imports.left_out_of(lock)
            of_packages = sorted(each for each in programs if well_known_packages_for(each) == [each])
            absent = [*command.absent, *(each for each in of_packages if not which(each, path=path))]
            if absent:
                yield _not_checked(
                    f"{PROJECT_CHECK}.{name}", f"this task runs {absent[0]}, which is not there"
                )

    def _judge_the_rest(self) -> Iterator[Check]:
        """Yield the checks of the files that nothing is known to run."""
        project, rest = self._project, self._project.rest
        failed = {each.what: each for script in (rest, *project.optional) for each in self._failures(script)}
        reported = {each.what for each in (*self.failures, *self.warnings)}
        self.warnings += [
            each for each in failed.values() if each.what not in reported and not self._left_out_package(each)
        ]
        if failed:
            yield Check(
                PROJECT_CHECK, "skipped", f"{counted(len(failed), 'import')} in other files did not run"
            )
        elif why := next(filter(None, map(self._excuse, (rest, *project.optional))), None):
            yield Check(PROJECT_CHECK, "skipped", f"not checked: {why}")
        elif rest.imports:
            yield Check(PROJECT_CHECK, "passed", f"{counted(len(rest.imports), 'import')} in other files")
        if project.other.unread:
            yield _not_checked(f"{PROJECT_CHECK}.{SOME_FILES}", self._cannot_parse(project.other.unread))
        elif not project.other.is_complete:
            yield _not_checked(f"{PROJECT_CHECK}.{SOME_FILES}", "there is too much code to read it all")

    def _failures(self, script: Script) -> list[LoadFailure]:
        """Return how the script's statements failed, in the process that ran them."""
        loader, failures = self._project.loader_of(script, self._shared), []
        for text, reached in script.imports.items():
            errors = loader.weighed(as_wanted(text)).failures
            if errors and reached.of.top not in self._ignored:
                failure = replace(explain(as_wanted(text), errors[0]), part="statement", what=text)
                failures.append(self._placed(failure, reached, script))
        return failures

    def _placed(self, failure: LoadFailure, reached: Reached, script: Script) -> LoadFailure:
        """Return the failure with its file and line, and with what runs it."""
        file = relative_path(reached.file, self._project.entries.root)
        place = f"{file}:{reached.of.line}" if reached.of.line else None
        return replace(failure, place=place, started_by=script.started_by or None)

    def _excuse(self, script: Script) -> str | None:
        """Return why this machine could not run one of the script's statements, if there is one."""
        loader = self._project.loader_of(script, self._shared)
        reasons = (
            (text, why) for text in script.imports for _, why in loader.weighed(as_wanted(text)).excused
        )
        return next((f"at `{text}`, {why}" for text, why in reasons), None)

    def _cannot_parse(self, files: Sequence[Path]) -> str:
        names = [relative_path(file, self._project.entries.root) for file in files]
        return f"envkit's Python cannot parse {a_few(names, 3)}"

    def _left_out_package(self, failure: LoadFailure) -> str | None:
        """Return the package that holds an absent module, if the manifest has it only for other targets."""
        module = failure.missing or ""
        holders = [canonicalize_name(module), *packages_for(module)] if failure.is_absent_module else []
        left_out = self._project.imports.left_out_of(self._project.lock)
        return next((name for name in holders if name in left_out), None)


def _not_checked(name: str, why: str) -> Check:
    return Check(name, "skipped", f"not checked: {why}", cause="cannot-check")
