"""Load packages in child processes until each has an answer, and find out which failures are a pair's."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.proof import judge
from envkit.proof.loading import excuses
from envkit.proof.loading.model import Mishap, Owner, Wanted
from envkit.proof.runner import Event, Transcript, run_job

Answers = dict[str, list[Mishap]]
"""By name; empty for a package that loaded."""


@dataclass
class Loader:
    python: Path
    environ: dict[str, str]
    patience: float
    has_gpu: bool
    answers: Answers = field(default_factory=dict)
    bad_exit: Mishap | None = None
    """Of a process in which everything had had its turn."""

    def take_in(self, transcript: Transcript) -> None:
        answers, self.bad_exit = _read(transcript)
        self.answers |= answers

    def find(self, load: dict[str, object]) -> list[Wanted]:
        """Let the environment say what there is to load, and start on it."""
        transcript = self._job(load)
        told = [event["facts"]["wanted"] for event in transcript.events if "wanted" in event.get("facts", ())]
        if not told:
            raise EnvkitError(f"{self.python} does not run", judge.cut_short(transcript, "", 0).output)
        self.take_in(transcript)
        return [Wanted(**each) for each in told[0] if not each.get("is_skipped")]

    def take_up(self, wanted: Sequence[Wanted]) -> None:
        """Load those that have no answer yet."""
        while waiting := [each for each in wanted if each.name not in self.answers]:
            transcript = self._run(waiting, before=self._sound(wanted))
            self.take_in(transcript)
            if waiting[0].name not in self.answers:
                self.answers[waiting[0].name] = [_ending(transcript, {"part": "import", "what": "Python"})]

    def finish(self, wanted: Sequence[Wanted]) -> None:
        """Take up the rest, then try each failure again by itself."""
        wanted = [each for each in wanted if not each.is_skipped]
        self.take_up(wanted)
        for index, each in enumerate(wanted):
            if self.unexcused(each):
                self.answers[each.name] = self._tried_again(each, self._sound(wanted[:index]))
        if self.bad_exit:
            self._blame_exit(self._sound(wanted), self.bad_exit)

    def try_backwards(self, wanted: Sequence[Wanted]) -> None:
        """Some pairs clash in one order only."""
        sound = [replace(each, natives=[], scripts={}) for each in self._sound(wanted) if each.name != "pip"]
        other = Loader(self.python, self.environ, self.patience, self.has_gpu)
        other.finish(sound[::-1])
        self.answers |= {name: found for name, found in other.answers.items() if found and found[0].partner}

    def excuse(self, wanted: Wanted, mishap: Mishap) -> str | None:
        has_display = bool(self.environ.get("DISPLAY") or self.environ.get("WAYLAND_DISPLAY"))
        return excuses.excuse(wanted, mishap, self.has_gpu, has_display)

    def unexcused(self, wanted: Wanted, answers: Answers | None = None) -> list[Mishap]:
        found = (self.answers if answers is None else answers).get(wanted.name, [])
        return [mishap for mishap in found if not self.excuse(wanted, mishap)]

    def _sound(self, wanted: Sequence[Wanted]) -> list[Wanted]:
        """Those that are known to import."""
        tried = [each for each in wanted if each.name in self.answers and not each.is_indirect]
        return [each for each in tried if all(map(each.is_aside, self.answers[each.name]))]

    def _tried_again(self, wanted: Wanted, earlier: list[Wanted]) -> list[Mishap]:
        first = self.unexcused(wanted)[0]
        if first.part in ("extension", "torch-off") or not earlier:
            return self.answers[wanted.name]
        alone, _ = _read(self._run([wanted]))
        if failures := self.unexcused(wanted, alone):
            # An extension that counts on torch being imported first says nothing new without it.
            needs_torch = any(name in failures[0].error for name in ("libtorch", "libc10"))
            return self.answers[wanted.name] if needs_torch else alone[wanted.name]
        if first.part == "script":
            return alone.get(wanted.name, [])  # a script has its process to itself

        def fails_after(count: int) -> bool:
            together, _ = _read(self._run([replace(wanted, natives=[], scripts={})], earlier[:count]))
            return bool(self.unexcused(wanted, together))

        if not fails_after(len(earlier)):
            return alone.get(wanted.name, [])  # another's script or failed import had left something behind
        partner = earlier[bisect_left(range(1, len(earlier)), True, key=fails_after)]
        return [replace(first, partner=partner.name)]

    def _blame_exit(self, sound: list[Wanted], mishap: Mishap) -> None:
        def ends_badly(packages: list[Wanted]) -> bool:
            return self._run([], packages).exit_code != 0

        if not sound or not ends_badly(sound):
            return
        last = bisect_left(range(1, len(sound)), True, key=lambda count: ends_badly(sound[:count]))
        culprit = sound[last]
        if last and not ends_badly([culprit]):
            partner = bisect_left(range(1, last), True, key=lambda n: ends_badly([*sound[:n], culprit]))
            mishap = replace(mishap, partner=sound[partner].name)
        self.answers[culprit.name], self.bad_exit = [mishap], None

    def _run(self, wanted: Sequence[Wanted], before: Sequence[Wanted] = ()) -> Transcript:
        return self._job({"wanted": list(map(asdict, wanted)), "before": list(map(asdict, before))})

    def _job(self, load: dict[str, object]) -> Transcript:
        request = {"job": "verify", "steps": [], "device": "cpu", "seeds": 1, "load": load}
        return run_job(self.python, self.environ, request, lambda _: self.patience)


def _read(transcript: Transcript) -> tuple[Answers, Mishap | None]:
    answers: Answers = {}
    current: Event = {}
    start = 0
    for event in transcript.events:
        match event["event"]:
            case "loading":
                start = start if event["name"] in answers else event["printed"]
                current = event
                answers.setdefault(event["name"], [])
            case "not-loaded":
                printed = transcript.printed(start, event["printed"])
                answers[event["name"]].append(_raised(event, current, printed))
            case "loaded":
                current = {}
    if current:
        answers[current["name"]].append(_ending(transcript, current))
    elif (done := transcript.last("all-loaded")) and transcript.exit_code != 0:
        return answers, _ending(transcript, done | {"part": "exit", "what": "Python's exit"})
    return answers, None


def _raised(event: Event, during: Event, printed: str) -> Mishap:
    raiser, lacking = (Owner(**event[key]) if event.get(key) else None for key in ("raiser", "lacking"))
    messages: str = event.get("messages") or event["error"]
    # These say why only in what they print.
    if during["part"] == "torch-off" or event["error"].startswith("SystemExit"):
        messages += f"\n{judge.tail(printed)}"
    return Mishap(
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


def _ending(transcript: Transcript, during: Event) -> Mishap:
    check = judge.cut_short(transcript, "", during.get("printed", 0))
    last_words = check.output.partition("Fatal Python error:")[0]
    openmp = re.search(r"OMP: Error.*", last_words)
    return Mishap(
        during["part"],
        during["what"],
        openmp[0] if openmp else check.detail,
        last_words,
        check.output,
        "hung" if check.cause == "hung" else "crashed",
    )
