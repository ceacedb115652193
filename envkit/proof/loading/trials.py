"""Load packages in child processes until each has a result, and find the pairs that fail only together."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.proof import judge
from envkit.proof.loading import excuses
from envkit.proof.loading.model import ObservedError, Owner, Wanted
from envkit.proof.runner import Event, Transcript, run_job

Results = dict[str, list[ObservedError]]
"""The errors of each package, by name. The list is empty for one that loaded."""


@dataclass
class Loader:
    """Runs the loading jobs in one environment, and collects their results."""

    python: Path
    environ: dict[str, str]
    timeout: float
    has_gpu: bool
    results: Results = field(default_factory=dict)
    bad_exit: ObservedError | None = None
    """A crash at exit, after all imports had finished."""

    def add_results(self, transcript: Transcript) -> None:
        """Add the results of a job that has ended."""
        results, self.bad_exit = _read(transcript)
        self.results |= results

    def find(self, load: dict[str, object]) -> list[Wanted]:
        """Run a job that lists what there is to load and starts to load it, and return that list."""
        transcript = self._job(load)
        told = [event["facts"]["wanted"] for event in transcript.events if "wanted" in event.get("facts", ())]
        if not told:
            raise EnvkitError(f"{self.python} does not run", judge.cut_short(transcript, "", 0).output)
        self.add_results(transcript)
        return [Wanted(**each) for each in told[0] if not each.get("is_skipped")]

    def load_remaining(self, wanted: Sequence[Wanted]) -> None:
        """Load the packages that have no result yet, starting a new process after each crash."""
        while waiting := [each for each in wanted if each.name not in self.results]:
            transcript = self._run(waiting, before=self._importable(wanted))
            self.add_results(transcript)
            if waiting[0].name not in self.results:
                self.results[waiting[0].name] = [
                    _crash_or_hang(transcript, {"part": "import", "what": "Python"})
                ]

    def finish(self, wanted: Sequence[Wanted]) -> None:
        """Load the remaining packages, and then try each failure again by itself."""
        wanted = [each for each in wanted if not each.is_skipped]
        self.load_remaining(wanted)
        for index, each in enumerate(wanted):
            if self.unexcused(each):
                self.results[each.name] = self._retry_alone(each, self._importable(wanted[:index]))
        if self.bad_exit:
            self._blame_exit(self._importable(wanted), self.bad_exit)

    def try_backwards(self, wanted: Sequence[Wanted]) -> None:
        """Load the working packages in reverse order, as some pairs clash in one order only."""
        importable = [
            replace(each, natives=[], scripts={}) for each in self._importable(wanted) if each.name != "pip"
        ]
        other = Loader(self.python, self.environ, self.timeout, self.has_gpu)
        other.finish(importable[::-1])
        self.results |= {name: found for name, found in other.results.items() if found and found[0].partner}

    def excuse(self, wanted: Wanted, observed: ObservedError) -> str | None:
        """Return why the error does not count on this machine, or None if it does."""
        has_display = bool(self.environ.get("DISPLAY") or self.environ.get("WAYLAND_DISPLAY"))
        return excuses.excuse(wanted, observed, self.has_gpu, has_display)

    def unexcused(self, wanted: Wanted, results: Results | None = None) -> list[ObservedError]:
        """Return the package's errors that count as failures."""
        found = (self.results if results is None else results).get(wanted.name, [])
        return [observed for observed in found if not self.excuse(wanted, observed)]

    def _importable(self, wanted: Sequence[Wanted]) -> list[Wanted]:
        """Return the packages that are known to import."""
        tried = [each for each in wanted if each.name in self.results and not each.is_indirect]
        return [each for each in tried if all(map(each.is_secondary, self.results[each.name]))]

    def _retry_alone(self, wanted: Wanted, earlier: list[Wanted]) -> list[ObservedError]:
        """Return a failed package's errors when it loads alone.

        If it has none, a binary search over the `earlier` packages finds the one after which it fails.
        """
        first = self.unexcused(wanted)[0]
        if first.part in ("extension", "torch-off") or not earlier:
            return self.results[wanted.name]
        alone, _ = _read(self._run([wanted]))
        if failures := self.unexcused(wanted, alone):
            # An extension that counts on torch being imported first says nothing new without it.
            needs_torch = any(name in failures[0].error for name in ("libtorch", "libc10"))
            return self.results[wanted.name] if needs_torch else alone[wanted.name]
        if first.part == "script":
            return alone.get(wanted.name, [])  # a script has its process to itself

        def fails_after(count: int) -> bool:
            together, _ = _read(self._run([replace(wanted, natives=[], scripts={})], earlier[:count]))
            return bool(self.unexcused(wanted, together))

        if not fails_after(len(earlier)):
            return alone.get(wanted.name, [])  # another's script or failed import had left something behind
        partner = earlier[bisect_left(range(1, len(earlier)), True, key=fails_after)]
        return [replace(first, partner=partner.name)]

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
        self.results[culprit.name], self.bad_exit = [observed], None

    def _run(self, wanted: Sequence[Wanted], before: Sequence[Wanted] = ()) -> Transcript:
        """Run a job that imports `before` and then loads `wanted`."""
        return self._job({"wanted": list(map(asdict, wanted)), "before": list(map(asdict, before))})

    def _job(self, load: dict[str, object]) -> Transcript:
        request = {"job": "verify", "steps": [], "device": "cpu", "seeds": 1, "load": load}
        return run_job(self.python, self.environ, request, lambda _: self.timeout)


def _read(transcript: Transcript) -> tuple[Results, ObservedError | None]:
    """Return the results in a job's events, and the crash at its exit if there was one."""
    results: Results = {}
    current: Event = {}
    start = 0
    for event in transcript.events:
        match event["event"]:
            case "loading":
                start = start if event["name"] in results else event["printed"]
                current = event
                results.setdefault(event["name"], [])
            case "not-loaded":
                printed = transcript.printed(start, event["printed"])
                results[event["name"]].append(_raised(event, current, printed))
            case "loaded":
                current = {}
    if current:
        results[current["name"]].append(_crash_or_hang(transcript, current))
    elif (done := transcript.last("all-loaded")) and transcript.exit_code != 0:
        return results, _crash_or_hang(transcript, done | {"part": "exit", "what": "Python's exit"})
    return results, None


def _raised(event: Event, during: Event, printed: str) -> ObservedError:
    """Return the error of a `not-loaded` event. `during` is the event that began the failed step."""
    raiser, lacking = (Owner(**event[key]) if event.get(key) else None for key in ("raiser", "lacking"))
    messages: str = event.get("messages") or event["error"]
    # These say why only in what they print.
    if during["part"] == "torch-off" or event["error"].startswith("SystemExit"):
        messages += f"\n{judge.tail(printed)}"
    return ObservedError(
        during["part"],
        during["what"],
        judge.first_line(event["error"], limit=600),
        messages,
        f"{judge.tail(printed)}\n{judge.tail(event.get('traceback') or event['error'])}".strip(),
        absent_module=event.get("absent_module", ""),
        raiser=raiser,
        lacking=lacking,
        versions=event["versions"],
    )


def _crash_or_hang(transcript: Transcript, during: Event) -> ObservedError:
    """Return the error for a process that ended or hung during a step."""
    check = judge.cut_short(transcript, "", during.get("printed", 0))
    last_words = check.output.partition("Fatal Python error:")[0]
    openmp = re.search(r"OMP: Error.*", last_words)
    return ObservedError(
        during["part"],
        during["what"],
        openmp[0] if openmp else check.detail,
        last_words,
        check.output,
        "hung" if check.cause == "hung" else "crashed",
    )
