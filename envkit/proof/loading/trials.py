"""Load packages in child processes until each has a result, and find the pairs that fail only together."""

import threading
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from envkit.errors import EnvkitError
from envkit.proof import judge
from envkit.proof.loading.model import LoadResult, ObservedError, Wanted
from envkit.proof.loading.transcripts import Results, crash_or_hang, read_results
from envkit.proof.loading.weights import Circumstances, Weighed, weigh
from envkit.proof.runner import Transcript, run_job


@dataclass
class Loader:
    """Runs the loading jobs in one environment, and collects their results."""

    python: Path
    environ: dict[str, str]
    timeout: float
    has_gpu: bool
    device: str = "cpu"
    """Where the exercises run."""
    programs: frozenset[str] = frozenset()
    """The programs that the project's tasks run."""
    wrapper: Sequence[str] = ()
    """The words of a program that is to start Python."""
    cancelled: threading.Event | None = None
    """Setting it ends the jobs of this loader, and of those made from it."""
    results: Results = field(default_factory=dict)
    bad_exit: ObservedError | None = None
    """A crash at exit, after all imports had finished."""

    def another(self, environ: dict[str, str]) -> Self:
        """Return a loader with no results yet, whose processes get these variables."""
        return replace(self, environ=environ, results={}, bad_exit=None)

    def add_results(self, transcript: Transcript) -> None:
        """Add the results of a job that has ended."""
        results, self.bad_exit = read_results(transcript)
        self.results |= results

    def find(self, load: dict[str, object]) -> list[Wanted]:
        """Return what there is to load for a request like that of `PackageChecks`. Nothing is loaded."""
        transcript = self._job(load | {"only_lists": True})
        told = [event["facts"]["wanted"] for event in transcript.events if "wanted" in event.get("facts", ())]
        if not told:
            raise EnvkitError(f"{self.python} does not run", judge.cut_short(transcript, "", 0).output)
        return [Wanted(**each) for each in told[0] if not each.get("is_skipped")]

    def load_remaining(self, wanted: Sequence[Wanted]) -> None:
        """Load the packages that have no result yet, starting a new process after each crash."""
        while waiting := [each for each in wanted if each.name not in self.results]:
            transcript = self._run(waiting, before=self.importable(wanted))
            self.add_results(transcript)
            if waiting[0].name not in self.results:
                self.results[waiting[0].name] = LoadResult(
                    [crash_or_hang(transcript, {"part": "import", "what": "Python"})]
                )

    def finish(self, wanted: Sequence[Wanted]) -> None:
        """Load the remaining packages, and then try each failure again by itself."""
        wanted = [each for each in wanted if not each.is_skipped and not each.is_kept]
        self.load_remaining(wanted)
        for index, each in enumerate(wanted):
            if self.weighed(each).failures:
                self.results[each.name] = self._retry_alone(each, self.importable(wanted[:index]))
        if self.bad_exit:
            self._blame_exit(self.importable(wanted), self.bad_exit)

    def backwards(self, wanted: Sequence[Wanted]) -> Self:
        """Return another loader that has imported the packages in reverse. Some clash in one order only."""
        only_imported = [
            replace(each, natives=[], scripts={}, skips_use=True)
            for each in reversed(wanted)
            if each.name != "pip" and not each.is_indirect
        ]
        other = self.another(self.environ)
        other.finish(only_imported)
        return other

    def add_clashes(self, other: Self) -> None:
        """Take over the results in which the other loader saw one package fail after another."""
        for name, result in other.results.items():
            if any(observed.partner for observed in result.errors):
                self.results[name] = result

    def weighed(self, wanted: Wanted, results: Results | None = None) -> Weighed:
        """Return the package's errors, sorted by what they mean on this machine."""
        result = (self.results if results is None else results).get(wanted.name, LoadResult())
        has_display = bool(self.environ.get("DISPLAY") or self.environ.get("WAYLAND_DISPLAY"))
        return weigh(wanted, result, Circumstances(self.has_gpu, has_display, self.programs))

    def importable(self, wanted: Sequence[Wanted]) -> list[Wanted]:
        """Return the packages that are known to import."""
        tried = [each for each in wanted if each.name in self.results and not each.is_indirect]
        return [each for each in tried if all(map(each.is_secondary, self.results[each.name].errors))]

    def _retry_alone(self, wanted: Wanted, earlier: list[Wanted]) -> LoadResult:
        """Return a failed package's result when it loads alone.

        If it passes then, a binary search over the `earlier` packages finds the one after which it fails.
        """
        result, first = self.results[wanted.name], self.weighed(wanted).failures[0]
        is_simply_absent = first.absent_module and "." not in first.absent_module and not first.raiser
        if first.part in ("extension", "torch-off") or not earlier or is_simply_absent:
            return result
        results, _ = read_results(self._run([wanted]))
        alone = results.get(wanted.name, result)
        if failures := self.weighed(wanted, {wanted.name: alone}).failures:
            # An extension that counts on torch being imported first says nothing new without it.
            return result if any(name in failures[0].error for name in ("libtorch", "libc10")) else alone
        if first.part == "script":
            return alone  # a script has its process to itself

        def fails_after(count: int) -> bool:
            together, _ = read_results(self._run([replace(wanted, natives=[], scripts={})], earlier[:count]))
            return bool(self.weighed(wanted, together).failures)

        if not fails_after(len(earlier)):
            return alone  # another's script, exercise or failed import had left something behind
        partner = earlier[bisect_left(range(1, len(earlier)), True, key=fails_after)]
        return LoadResult([replace(first, partner=partner.name)])

    def _blame_exit(self, importable: list[Wanted], observed: ObservedError) -> None:
        """Find by binary search the package, or the pair, after whose import Python crashes at exit."""

        def ends_badly(packages: list[Wanted]) -> bool:
            return self._run([], packages).exit_code != 0

        if not importable or not ends_badly(importable):
            return
        last = bisect_left(range(1, len(importable)), True, key=lambda count: ends_badly(importable[:count]))
        culprit = importable[last]
        if last and not ends_badly([culprit]):
            partner = bisect_left(range(1, last), True, key=lambda n: ends_badly([*importable[:n], culprit]))
            observed = replace(observed, partner=importable[partner].name)
        self.results[culprit.name], self.bad_exit = LoadResult([observed]), None

    def _run(self, wanted: Sequence[Wanted], before: Sequence[Wanted] = ()) -> Transcript:
        """Run a job that imports `before` and then loads `wanted`."""
        return self._job({"wanted": list(map(asdict, wanted)), "before": list(map(asdict, before))})

    def _job(self, load: dict[str, object]) -> Transcript:
        request = {"job": "verify", "steps": [], "device": self.device, "seeds": 1, "load": load}
        return run_job(
            self.python, self.environ, request, lambda _: self.timeout, self.wrapper, self.cancelled
        )
