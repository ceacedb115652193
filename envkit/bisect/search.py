"""Find the first nightly that fails."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

from envkit import progress
from envkit.bisect.culprit import Culprit, Nightly
from envkit.bisect.journal import Journal, earlier_summaries, journal_for
from envkit.bisect.nightlies import Nightlies
from envkit.bisect.trial import BAD, GOOD, INCOHERENT, SKIPPED, DayResult, NightlyTest, device_absent
from envkit.errors import EnvkitError, InputError, NoSolutionError
from envkit.lock.model import Lock
from envkit.manifest.request import Request
from envkit.net import leases
from envkit.net.session import Session
from envkit.secrets import redact
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace.project import Project
from envkit.workspace.target_choice import check_machine, check_platform, has_device


def bisect(
    session: Session,
    project: Project,
    target: Target,
    good: str,
    bad: str,
    trial: NightlyTest,
    *,
    skip: Collection[str] = (),
    restart: bool = False,
) -> Culprit:
    """Find the first nightly between two days that fails the test, resuming an interrupted search."""
    if good >= bad:
        hint = (
            "Give --good the earlier date. To find a fix, give a command that passes while the fault lasts."
        )
        raise InputError(f"--good {good} is not before --bad {bad}", hint=hint)
    check_platform(target, "run the same command.")
    machine = host.probe()
    request, lock = project.request(target), project.lock(target.name)
    nightlies = Nightlies(session, request, lock, good, bad)
    if not (trial.command or trial.device or has_device(target, machine) or machine.unknown):
        raise device_absent(target.device)
    identities = [
        [target.to_json(), summary, lock and lock.digest, good, bad, trial.fingerprint()]
        for summary in (request.summary(), *earlier_summaries(request))
    ]
    with leases.using(session.cache), journal_for(project, target.name, identities) as journal:
        if restart:
            journal.clear()
        elif journal.steps:
            progress.say(f"Resuming, with {len(journal.steps)} days known. --restart starts afresh.")
        search = _Search(session, project, request, machine, nightlies, journal, trial, skip)
        culprit = search.between(good, bad)
        journal.clear()
        return culprit


def next_day(days: list[str], untestable: Collection[str]) -> str | None:
    """Return the middle of the longest run of testable days. An untestable day seldom stands alone."""
    stretches = [list(run) for closed, run in itertools.groupby(days, untestable.__contains__) if not closed]
    longest = max(stretches, key=len, default=None)
    return longest[len(longest) // 2] if longest else None


@dataclass(frozen=True)
class _Search:
    session: Session
    project: Project
    request: Request
    machine: host.Host
    nightlies: Nightlies
    journal: Journal
    trial: NightlyTest
    skip: Collection[str]

    def between(self, good: str, bad: str) -> Culprit:
        """Check both ends, and then halve the range until no testable day is left."""
        low = self._end(good, GOOD)
        high = self._end(bad, BAD, after=low)
        self._confirm(high, BAD)
        self._confirm(low, GOOD)
        steps = self.journal.steps
        while True:
            low = max(day for day, step in steps.items() if step.verdict == GOOD)
            high = min(day for day, step in steps.items() if step.verdict == BAD)
            verdicts = {day: step.verdict for day, step in steps.items()}
            days = [d for d in self.nightlies.days if low < d < high and verdicts.get(d) != INCOHERENT]
            untested = [day for day in days if day in self.skip or verdicts.get(day) == SKIPPED]
            if not (day := next_day(days, untested)):
                break
            left = len(days) - len(untested)
            progress.say(f"{left} left between {low} and {high}: about {left.bit_length()} more to install")
            self._try(day)
        last_good, first_bad = (Nightly(day, self._lock(day), steps[day]) for day in (low, high))
        return Culprit(self.request, last_good, first_bad, untested, steps)

    def _end(self, asked: str, expected: str, after: str = "") -> str:
        """Return the day to use as one end: `asked`, or a near one if that day cannot be locked."""
        failures = []
        for day in self.nightlies.days_near(asked, later_first=expected == BAD):
            if day <= after or day in self.skip:
                continue
            try:
                lock = self._lock(day)
            except NoSolutionError as error:
                failures.append(error)
                if error.is_final:
                    break
                continue
            if day != asked:
                progress.say(
                    f"{asked} has no coherent set of nightlies to test, so {day} is the {expected} end"
                )
            if not self.nightlies.is_held:
                self.nightlies.hold(lock)
            return day
        if failures:
            raise failures[0]
        raise NoSolutionError(
            f"there is no nightly near {asked} to be the {expected} end", hint="Widen the range."
        )

    def _confirm(self, day: str, expected: str) -> None:
        """Test one end of the range, and fail if the user was wrong about it."""
        step = self.journal.steps.get(day) or self._test(day, self._lock(day))
        if step.verdict == expected:
            return
        self.journal.clear()
        found = {GOOD: "passes", BAD: "fails", SKIPPED: "cannot be tested"}[step.verdict]
        way = "an earlier" if expected == GOOD else "a later"
        raise EnvkitError(
            f"the nightly of {day} was given as {expected}, but it {found}",
            step.detail,
            f"Check the test, or give --{expected} {way} date.",
        )

    def _try(self, day: str) -> None:
        try:
            if lock := self._coherent_lock(day):
                self._test(day, lock)
        except EnvkitError as error:
            resume = f"The same command goes on from here. To pass over this day, add --skip {day}."
            raise error.reworded(hint=f"{error.hint}\n{resume}") from error

    def _coherent_lock(self, day: str) -> Lock | None:
        try:
            return self._lock(day)
        except NoSolutionError as error:
            progress.say(f"{day} has no coherent set, so it is passed over")
            detail = f"{error.what}\n{error.why}".strip()
            self.journal.record(day, DayResult(INCOHERENT, redact(detail), installed=False))
            return None

    def _test(self, day: str, lock: Lock) -> DayResult:
        check_machine(lock, self.machine, with_gpu=self.trial.device != "cpu")
        progress.say(f"Testing {day}: torch {lock.family()['torch'].version}")
        step = self.trial.run(self.session, lock, self.project.path)
        self.journal.record(day, step)
        progress.say(f"{day} is {step.verdict}: {step.detail}")
        return step

    def _lock(self, day: str) -> Lock:
        if not (lock := self.journal.lock(day)):
            with progress.task(f"Locking {day}"):
                lock = self.nightlies.lock(day)
            self.journal.keep(day, lock)
        return lock
