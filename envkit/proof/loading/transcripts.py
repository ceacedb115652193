"""Read a loading job's events into a result for each package."""

import re

from envkit.proof import judge
from envkit.proof.loading.model import LoadResult, ObservedError, Owner
from envkit.proof.runner import Event, Transcript

Results = dict[str, LoadResult]
"""By the package's name."""


def read_results(transcript: Transcript) -> tuple[Results, ObservedError | None]:
    """Return the results in a job's events, and the crash at its exit if there was one."""
    results: Results = {}
    current: Event = {}
    start, looked_for = 0, frozenset[str]()
    for event in transcript.events:
        match event["event"]:
            case "loading":
                start = start if event["name"] in results else event["printed"]
                current = event
                results.setdefault(event["name"], LoadResult())
            case "not-loaded":
                printed = transcript.printed(start, event["printed"])
                results[event["name"]].errors.append(_raised(event, current, printed))
            case "used":
                results[event["name"]].used = event["detail"]
            case "not-used":
                results[event["name"]].why_not_used = event["detail"]
            case "sampled":
                results[event["name"]].sampled = event["count"]
            case "loaded":
                if new := event.get("looked_for"):
                    looked_for = looked_for.union(new)
                results[event["name"]].looked_for = looked_for
                current = {}
    if current:
        results[current["name"]].errors.append(crash_or_hang(transcript, current))
    elif (done := transcript.last("all-loaded")) and transcript.exit_code != 0:
        return results, crash_or_hang(transcript, done | {"part": "exit", "what": "Python's exit"})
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
        is_optional=event.get("is_optional", False),
        refused_host=next(iter(event.get("refused_hosts", ())), ""),
    )


def crash_or_hang(transcript: Transcript, during: Event) -> ObservedError:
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
