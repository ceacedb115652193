"""Run envkit as a user would: a real process, with hosts that are out of reach pointed at a closed port."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
CLOSED_PORT = "http://127.0.0.1:9"


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


class Envkit:
    """Call it with the command's words. It asserts the exit code (`code=None` takes any) and no crash."""

    program = (sys.executable, "-m", "envkit")

    def __init__(self, folder, cache):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ENVKIT_") and k != "CI"}
        self.environ = inherited | {
            "ENVKIT_CACHE_DIR": str(cache),
            "ENVKIT_TORCH_INDEX": CLOSED_PORT,
            "ENVKIT_MINIFORGE_MIRROR": CLOSED_PORT,
        }

    def command(self, *words):
        return [*self.program, *map(str, words)]

    def start(self, *words, env=None, cwd=None, **options):
        return subprocess.Popen(
            self.command(*words),
            cwd=cwd or self.folder,
            env=self.environ | (env or {}),
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
            encoding="utf-8",
        )

    def __call__(self, *words, code=0, env=None, cwd=None, input="", timeout=900):
        process = self.start(*words, env=env, cwd=cwd)
        try:
            out, err = process.communicate(input, timeout)
        finally:
            process.kill()
        result = Result(process.returncode, out, err)
        assert "failed unexpectedly" not in err, result.text
        assert code is None or result.code == code, f"exit {result.code}\n{result.text}"
        return result

    def write(self, text, name="environment.yml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path
