"""Choose the project's import statements that are to run, and the process that runs each."""

import hashlib
import os
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from packaging.utils import canonicalize_name

from envkit import parallel
from envkit.files import relative_path
from envkit.lock.model import Lock
from envkit.project_code.modules import packages_for
from envkit.project_code.project import other_code, required_scripts
from envkit.project_code.scripts import Reached, Script
from envkit.proof.imports import Imports
from envkit.proof.loading.model import Wanted
from envkit.proof.loading.trials import Loader

_MOST_OPTIONAL_ORDERS = 2
"""How many scripts that no task names get a process of their own. Each costs another import of torch."""
_MOST_PROCESSES_AT_ONCE = 4


def as_wanted(statement: str) -> Wanted:
    return Wanted(statement, statements=[statement], is_statement=True)


@dataclass
class _OrderedRun:
    """A process that runs statements in one script's order. Scripts whose order begins the same share it."""

    order: list[str]
    variables: dict[str, str]
    statements: dict[str, Wanted] = field(default_factory=dict)
    loader: Future[Loader] | None = None
    """None where an earlier proof's result stands."""

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.variables, list(self.statements))).encode()).hexdigest()[:16]


class ProjectStatements:
    """The statements of one project.

    Where their order may matter, they run in a process of their own. The others run in the shared process
    that loads the packages, which has already imported most of them.
    """

    def __init__(
        self, imports: Imports, lock: Lock, passed_before: Collection[str], is_thorough: bool
    ) -> None:
        self.imports, self.lock, self._passed_before = imports, lock, passed_before
        self.entries = imports.entries(lock)
        required = required_scripts(self.entries)
        self.other = other_code(self.entries, required)
        self.required = [self._checked_part(each) for each in required if not self._is_skipped(each.name)]
        self.required = [each for each in self.required if each.imports or each.faults or each.unread]
        self.rest = self._checked_part(Script("", imports=self.other.imports))
        self.optional = list(filter(_needs_own_process, map(self._checked_part, self.other.scripts)))
        if not is_thorough:
            self.optional = list(filter(_differs_from_shared_process, self.optional))[:_MOST_OPTIONAL_ORDERS]

        self._runs: list[_OrderedRun] = []
        ordered = [*filter(_needs_own_process, self.required), *self.optional]
        ordered.sort(key=lambda script: -len(script.order))
        self._run_of = {script: self._run_for(script) for script in ordered}

    def shared(self) -> list[Wanted]:
        """Return the statements that the shared process must run."""
        return [as_wanted(text) for text in self._shared_texts() if text not in self._passed_before]

    def top_modules(self) -> list[str]:
        """Return the top-level modules that any of the statements imports."""
        return sorted({top for script in (*self.required, self.rest) for top in script.order})

    def start_ordered_runs(self, loader: Loader) -> list[Future[Loader]]:
        """Start the scripts' own processes in the background, and return their futures."""

        def run(each: _OrderedRun) -> Loader:
            own = loader.another(loader.environ | each.variables)
            own.finish(list(each.statements.values()))
            return own

        due = [each for each in self._runs if each.key not in self._passed_before]
        spare_cores = max((os.cpu_count() or 1) - 1, 1)
        futures = parallel.start(run, due, workers=min(spare_cores, _MOST_PROCESSES_AT_ONCE))
        for each, future in zip(due, futures, strict=True):
            each.loader = future
        return futures

    def loader_of(self, script: Script, shared: Loader) -> Loader:
        """Return the loader with the script's results, once it has them. A kept pass has no results."""
        run = self._run_of.get(script)
        if not run:
            return shared
        return run.loader.result() if run.loader else shared.another({})

    def lasting_facts(self, shared: Loader) -> tuple[list[str], set[str]]:
        """Return the statements and runs that a later proof may keep, and the modules looked for."""
        results = {text: [shared.results[text]] for text in self._shared_texts() if text in shared.results}
        results |= {run.key: list(run.loader.result().results.values()) for run in self._runs if run.loader}
        passed = [key for key, found in results.items() if not any(result.errors for result in found)]
        looked_for = {result.looked_for for key in passed for result in results[key]}
        present = {*self._shared_texts(), *(run.key for run in self._runs)}
        return sorted(present.intersection(self._passed_before).union(passed)), set().union(*looked_for)

    def _shared_texts(self) -> list[str]:
        in_runs = {text for run in self._runs for text in run.statements}
        texts = [text for script in self.required if script not in self._run_of for text in script.imports]
        return list(dict.fromkeys([*texts, *(text for text in self.rest.imports if text not in in_runs)]))

    def _is_skipped(self, *names: str) -> bool:
        patterns = [canonicalize_name(pattern) for pattern in self.imports.skip]
        return any(fnmatchcase(canonicalize_name(name), pattern) for pattern in patterns for name in names)

    def _checked_part(self, script: Script) -> Script:
        """Return the script without the statements that the user skips, or that may be of its own modules."""
        has_pythonpath = "PYTHONPATH" in os.environ or "$" in self.lock.run_variables.get("PYTHONPATH", "")
        may_reach_any_file = script.edits_path or has_pythonpath or not script.started_by

        def is_checked(reached: Reached) -> bool:
            module = reached.of.module
            if may_reach_any_file and self.other.own_names.may_hold(module):
                return False
            file = relative_path(reached.file, self.entries.root)
            return not self._is_skipped(module, reached.of.top, file, *packages_for(module))

        checked = {text: reached for text, reached in script.imports.items() if is_checked(reached)}
        return replace(
            script, imports=checked, faults=[each for each in script.faults if is_checked(each.at)]
        )

    def _run_for(self, script: Script) -> _OrderedRun:
        """Add the script's statements to the run that has its order, or to a new one."""
        order = script.order
        for run in self._runs:
            if run.variables == script.variables and run.order[: len(order)] == order:
                break
        else:
            run = _OrderedRun(order, script.variables)
            self._runs.append(run)
        run.statements |= {text: as_wanted(text) for text in script.imports}
        return run


def _needs_own_process(script: Script) -> bool:
    """Return whether the order of the script's imports, or a variable that it sets, could matter."""
    return len(script.order) > 1 or bool(script.order and script.variables)


def _differs_from_shared_process(script: Script) -> bool:
    """Return whether the script imports something before torch, other than NumPy, or sets a variable."""
    first = [module for module in script.order if module != "numpy"][:1]
    return first != ["torch"] or bool(script.variables)
