"""Turn a job's events, and the way that it ended, into passed, failed and skipped checks."""

import re
import signal
from collections.abc import Iterable, Iterator

from envkit.proof.report import Cause, Check
from envkit.proof.runner import OLD_PYTHON, Transcript
from envkit.proof.tolerances import tolerance

_NCCL_CAUSE = "Last error:"
_KEPT_LINES = 60
_KEPT_COLUMNS = 600
_FIRST_WINDOWS_CRASH = 0xC0000000
_WINDOWS_CRASHES = {
    0xC0000005: "an access violation",
    0xC000001D: "an illegal instruction",
    0xC00000FD: "a stack overflow",
    0xC0000409: "an abort",
}


def verdicts(transcript: Transcript, device: str) -> Iterator[Check]:
    """Yield a check for each result in the transcript, and a failed one if the job did not finish."""
    open_checks: list[tuple[str, int]] = []
    for event in transcript.events:
        name, detail = event.get("name", ""), event.get("detail", "")
        match event["event"]:
            case "enter":
                open_checks.append((name, event["printed"]))
            case "leave":
                open_checks.pop()
            case "skipped":
                yield Check(name, "skipped", detail)
            case "error":
                printed = transcript.printed(open_checks[-1][1], event["printed"])
                output = f"{tail(printed)}\n{tail(event['traceback'])}".strip() or detail
                yield Check(name, "failed", first_line(detail), output=output, cause=event.get("cause"))
            case "program" if event["exit_code"]:
                printed = transcript.printed(open_checks[-1][1], event["printed"])
                yield _failure_of_exit(name, event["exit_code"], printed)
            case "result" if "measure" in event:
                limit = tolerance(event["measure"], device)
                yield Check(
                    name, "passed" if event["figure"] <= limit else "failed", detail, event["figure"], limit
                )
            case "result" | "program":
                yield Check(name, "passed", detail)
    # What happens after the end is down to the packages that were loaded then.
    if transcript.last("end") and (transcript.exit_code == 0 or transcript.last("loading")):
        return
    last = ("exit", transcript.events[-1]["printed"]) if transcript.events else ("python", 0)
    name, start = open_checks[-1] if open_checks else last
    yield cut_short(transcript, name, start)


def cut_short(transcript: Transcript, name: str, start: int) -> Check:
    """Return the failed check for a job that hung, crashed or exited. Its output begins at `start`."""
    if transcript.exit_code is None:
        place = _innermost_frame(transcript.printed(start))
        detail = f"hung: no progress in {transcript.allowed_silence:g} s{place}"
        return Check(name, "failed", detail, output=tail(transcript.printed(start)), cause="hung")
    return _failure_of_exit(name, transcript.exit_code, transcript.printed(start))


def worst_of_each(checks: Iterable[Check]) -> list[Check]:
    """Keep the worst check of each name. Names repeat with several seeds, and after a restart."""

    def severity(check: Check) -> tuple[bool, bool, float]:
        return check.status == "failed", bool(check.output), check.figure or 0

    kept: dict[str, Check] = {}
    for check in checks:
        kept[check.name] = max(kept.get(check.name, check), check, key=severity)
    return list(kept.values())


def _failure_of_exit(name: str, exit_code: int, printed: str) -> Check:
    """Return the failed check for a process that crashed or exited too early."""
    # Python's dump of the stack would push the library's own last words out of view.
    opening = "Windows fatal exception:" if "Windows fatal exception:" in printed else "Fatal Python error:"
    said, marker, stack = printed.partition(opening)
    output = "\n".join([tail(said), *(marker + stack).splitlines()[:12]]).strip()
    cause: Cause = "old-python" if (name, exit_code) == ("python", OLD_PYTHON) else "exited"
    if not 0 <= exit_code < _FIRST_WINDOWS_CRASH:
        cause, detail = "crashed", f"crashed with {_crash_name(exit_code)}{_innermost_frame(stack)}"
    else:
        # torchrun signs off with a rule of equals signs.
        worded = [line for line in tail(said).splitlines() if re.search(r"\w", line)]
        last_words = first_line(worded[-1]) if worded else ""
        detail = f"exited with code {exit_code}" if exit_code else "exited before it had finished"
        detail += f": {last_words}" if last_words else ""
    return Check(name, "failed", detail, output=output or detail, cause=cause)


def _crash_name(exit_code: int) -> str:
    if exit_code >= _FIRST_WINDOWS_CRASH:
        return f"{_WINDOWS_CRASHES.get(exit_code, 'a fault')} (0x{exit_code:X})"
    if -exit_code in set(signal.Signals):
        return f"{signal.Signals(-exit_code).name} ({signal.strsignal(-exit_code)})"
    return f"signal {-exit_code}"


def _innermost_frame(dump: str) -> str:
    """Return where faulthandler's dump says the process was, as a phrase, or nothing."""
    frame = re.search(r'most recent call first\):\s+File "(?:.*[/\\])?(.+)", line (\d+) in (\S+)', dump)
    return f", in {frame[3]} at {frame[1]}:{frame[2]}" if frame else ""


def first_line(text: str, limit: int = 300) -> str:
    """Return an error's first line of text, joined with the second if it ends in a colon.

    NCCL's first line is the same for many faults, so for its errors this is the line that gives the cause.
    """
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if _NCCL_CAUSE in lines[:-1]:
        return f"NCCL: {lines[lines.index(_NCCL_CAUSE) + 1]}"[:limit]
    # Some errors open with an empty line, which leaves only their type on the first.
    return " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])[:limit]


def tail(text: str) -> str:
    """Return the last lines of the text, each cut to a readable length."""
    return "\n".join(line[:_KEPT_COLUMNS] for line in text.strip().splitlines()[-_KEPT_LINES:])
