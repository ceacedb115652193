"""Record how a real environment answered envkit's checks, or replay that without the environment.

    python tests/proof/recorded/tape.py record NAME ENVIRONMENT

writes NAME.json beside this file. The tests start `replay` in place of a Python.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

PREFIX = "/opt/env"


def record(name, environment):
    from envkit.install.runtime import runtime_of_python
    from envkit.proof import collect
    from envkit.proof.doctor import diagnose

    tape, run_job = {}, collect.run_job

    def recording(python, environ, request, on_step, **options):
        transcript = run_job(python, environ, request, on_step, **options)
        tape[request["steps"][0]["name"]] = {
            "exit_code": transcript.exit_code,
            "printed": transcript.printed(),
            "events": [event for event in transcript.events if event["event"] != "alive"],
        }
        return transcript

    collect.run_job = recording
    runtime = runtime_of_python(environment)
    print(diagnose(runtime).report.summary)
    text = json.dumps(tape).replace('{"event"', '\n{"event"').replace(str(runtime.python.parents[1]), PREFIX)
    text = text.replace(sys.base_prefix, "/usr").replace(f"{tempfile.gettempdir()}/", "/scratch/")
    Path(__file__).with_name(f"{name}.json").write_text(text + "\n")


def replay(name, start, request):
    first_step = json.loads(Path(request).read_bytes())["steps"][0]["name"]
    run = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())[first_step]
    os.write(1, run["printed"].encode())
    Path(start).with_name("events.jsonl").write_text("".join(json.dumps(e) + "\n" for e in run["events"]))
    sys.exit(run["exit_code"])


if __name__ == "__main__":
    {"record": record, "replay": replay}[sys.argv[1]](*sys.argv[2:])
