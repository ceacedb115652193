"""A stand-in for GitHub Actions: it runs a workflow's shell steps as written, and imitates its actions."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from packaging_.distribution import UV, git, run

# Keeps the one pull request in a file, so that a second run finds it.
GH = """\
import json, os, pathlib, sys
words = sys.argv[1:]
record = pathlib.Path(os.environ["GH_RECORD"])
if words[:2] == ["pr", "list"]:
    print("7" if record.exists() else "")
elif words[0] == "pr":
    body = pathlib.Path(words[words.index("--body-file") + 1]).read_text()
    record.write_text(json.dumps({"words": words, "body": body, "token": os.environ["GH_TOKEN"]}))
"""


@dataclass
class JobRun:
    name: str
    failed_step: str | None = None
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    cache_key: str | None = None


class Runner:
    def __init__(self, folder, origin, environ):
        self.folder, self.origin, self.secrets = folder, origin, {}
        self.artifacts = folder / "artifacts"
        programs = folder / "programs"
        programs.mkdir(parents=True)
        (programs / "gh").write_text(f"#!{sys.executable}\n{GH}")
        (programs / "gh").chmod(0o755)
        (programs / "uv").symlink_to(UV)
        self.environ = environ | {
            "PATH": os.pathsep.join([str(programs), str(Path(shutil.which("git")).parent), os.defpath]),
            "CI": "true",
            "PYTHONDONTWRITEBYTECODE": "",
            "GH_RECORD": str(folder / "pull-request.json"),
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": "lab/project",
            "GITHUB_RUN_ID": "1",
            "GITHUB_REF_NAME": "main",
        }
        self._count = 0

    @property
    def pull_request(self):
        record = Path(self.environ["GH_RECORD"])
        return json.loads(record.read_text()) if record.exists() else None

    def job(self, workflow, name, matrix=None, needs=None):
        """Run one job in a fresh clone."""
        document = yaml.safe_load(git(self.origin, "show", f"main:.github/workflows/{workflow}"))
        job = document["jobs"][name]
        self._count += 1
        workspace, temp = (self.folder / str(self._count) / part for part in ("workspace", "temp"))
        temp.mkdir(parents=True)
        # The downloads that other tests made stand for what actions/cache restores.
        (temp / "envkit-cache").symlink_to(self.environ["ENVKIT_CACHE_DIR"])
        context = {
            "matrix": matrix or {},
            "needs": needs or {},
            "steps": {},
            "secrets": self.secrets,
            "runner": {"temp": str(temp)},
            "github": {"token": "default-token"},
        }
        files = {f"GITHUB_{key}": temp / key for key in ("ENV", "PATH", "OUTPUT", "STEP_SUMMARY")}
        for file in files.values():
            file.touch()
        is_own = "self-hosted" in context["matrix"].get("runner", ())
        environ = self.environ | {key: str(file) for key, file in files.items()}
        environ |= {
            "RUNNER_TEMP": str(temp),
            "RUNNER_ENVIRONMENT": "self-hosted" if is_own else "github-hosted",
        }
        result = JobRun(_filled(job["name"], context))
        for step in job["steps"]:
            if "if" in step and not _value(step["if"], context):
                continue
            if "uses" in step:
                inputs = {key: _filled(value, context) for key, value in step["with"].items()}
                self._action(step["uses"].partition("@")[0], inputs, workspace, result)
                continue
            stated = document["env"] | job.get("env", {}) | step.get("env", {})
            env = environ | _pairs(files["GITHUB_ENV"]) | {k: _filled(v, context) for k, v in stated.items()}
            env["PATH"] = os.pathsep.join([*files["GITHUB_PATH"].read_text().splitlines(), env["PATH"]])
            shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
            done = run(*shell, step["run"], cwd=workspace, env=env, code=None)
            result.log += done.stdout + done.stderr
            context["steps"][step.get("id")] = {"outputs": _pairs(files["GITHUB_OUTPUT"])}
            if done.returncode:
                result.failed_step = step["name"]
                break
        result.summary = files["GITHUB_STEP_SUMMARY"].read_text()
        result.outputs = {key: _filled(value, context) for key, value in job.get("outputs", {}).items()}
        return result

    def _action(self, action, inputs, workspace, result):
        if action == "actions/checkout":
            git(self.folder, "clone", "--depth=1", "--branch=main", self.origin.as_uri(), workspace)
        elif action == "actions/cache":
            result.cache_key = inputs["key"]
        elif action == "actions/upload-artifact":
            shutil.copytree(inputs["path"], self.artifacts / inputs["name"], dirs_exist_ok=True)
        elif action == "actions/download-artifact":
            for artifact in self.artifacts.glob(inputs["pattern"]):
                shutil.copytree(artifact, inputs["path"], dirs_exist_ok=True)
        else:
            assert action == "astral-sh/setup-uv"


def _pairs(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def _filled(text, context):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(_value(match[1], context)), str(text))


def _value(expression, context):
    """The forms that the steps use: a.b, a.b || c.d, and a.b != ''."""
    if " || " in expression:
        return next(filter(None, (_value(part, context) for part in expression.split(" || "))), "")
    if expression.endswith(" != ''"):
        return "true" if _value(expression.removesuffix(" != ''"), context) else ""
    *parents, name = expression.split(".")
    for parent in parents:
        context = context[parent]
    return context.get(name, "") if parents[0] in ("secrets", "steps") else context[name]
