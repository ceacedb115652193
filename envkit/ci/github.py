"""Write the GitHub Actions workflows, without replacing any that the user has written or edited."""

import hashlib
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from envkit import advice
from envkit.ci import spec as specs
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.files import write_atomically

FORMAT = 1
_TEMPLATES = Path(__file__).with_name("templates")
_STAMP = "# Written by `envkit ci github`, which keeps this file once you edit it. Format {}, checksum {}\n"


class Image(NamedTuple):
    """The container image that a workflow builds and pushes."""

    repository: str
    target: str
    runner: str


def write_workflows(
    manifest: Path,
    spec: str | None,
    task: str | None,
    tasks: Collection[str],
    *,
    force: bool,
    image: Image | None = None,
) -> dict[Path, bool]:
    """Write the workflows, and return whether each one changed, by its path.

    With no `spec`, `task` or `image`, the value in the existing workflows is kept.
    """
    repository = _repository_of(manifest)
    inside = manifest.relative_to(repository)
    # Each project in a repository has workflows and a branch of its own.
    name = "-".join(["envkit", *re.findall(r"[A-Za-z0-9]+", inside.parent.as_posix())])
    paths = {
        kind: repository / ".github" / "workflows" / f"{name}-{kind}.yml"
        for kind in ("check", "update", "image")
    }
    before = {kind: path.read_text("utf-8", "replace") for kind, path in paths.items() if path.exists()}
    if spec is None:
        spec = _stated("ENVKIT_SPEC", "".join(before.values())) or specs.spec_of_this_install()
    task = _stated("TASK", "".join(before.values())) if task is None else task
    if task and task not in tasks:
        hint = f"{did_you_mean(task, tasks)}Declare it under {advice.key('tasks')}, "
        hint += "or pass --task '' to run none."
        raise InputError(f"{manifest.name} has no task '{task}'", hint=hint)
    if image is None and "image" in before:
        image = _stated_image(before["image"])
    if image is None:
        del paths["image"]
    values = {
        "image": _quoted(image.repository if image else ""),
        "image_target": _quoted(image.target if image else ""),
        "task": _quoted(task or ""),
        "name": name,
        "image_runner": image.runner if image else "",
        "manifest": _quoted(inside.as_posix()),
        "spec": _quoted(specs.checked(spec, repository)),
    }
    for kind, text in before.items():
        if not force and (why := _why_to_keep(text, inside)):
            hint = "Pass --force to replace it; `git diff` then shows what to carry over."
            raise EnvkitError(f"will not replace {paths[kind].relative_to(repository)}", why, hint)
    changed = {}
    for kind, path in paths.items():
        body = _filled(kind, values)
        text = _STAMP.format(FORMAT, _checksum(body)) + body
        changed[path] = text != before.get(kind)
        if changed[path]:
            write_atomically(path, text)
    return changed


def _repository_of(manifest: Path) -> Path:
    for folder in manifest.parents:
        if (folder / ".git").exists():
            return folder
    why = "Workflows live at the top of one."
    raise InputError(f"{manifest} is not in a git repository", why, "Run `git init` there first.")


def _why_to_keep(text: str, manifest: Path) -> str:
    """Return why an existing workflow must not be replaced, or nothing if it may be."""
    stamp = re.match(r"# Written by `envkit ci github`.* Format (\d+), checksum \w+\n", text)
    if not stamp:
        return "envkit did not write it."
    if int(stamp[1]) > FORMAT:
        return "A newer envkit wrote it."
    if not stamp[0].endswith(f" {_checksum(text[stamp.end() :])}\n"):
        return "It has been edited since envkit wrote it."
    if (other := _stated("MANIFEST", text)) != manifest.as_posix():
        return f"It belongs to {other}."
    return ""


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:12]


def _stated(variable: str, workflow: str) -> str | None:
    """Return the value that a workflow gives one of its `env:` variables."""
    found = re.search(rf'^  {variable}: ("(?:[^"\\\n]|\\["\\])*")$', workflow, re.MULTILINE)
    return json.loads(found[1]) if found else None


def _stated_image(workflow: str) -> Image:
    """Return the image that an existing workflow builds."""
    runner = re.search(r"runs-on: (\S+)", workflow)
    repository, target = (_stated(name, workflow) or "" for name in ("IMAGE", "IMAGE_TARGET"))
    return Image(repository, target, runner[1] if runner else "")


def _quoted(text: str) -> str:
    """Return the text as a YAML string. Steps read it from a variable, so no shell parses it."""
    if "${{" in text or not text.isprintable():
        why = "GitHub would read `${{` as an expression, and a line break as the end of the value."
        raise InputError(f"{text!r} cannot stand in a workflow", why, "Rename it.")
    return json.dumps(text, ensure_ascii=False)


def _filled(template: str, values: dict[str, str]) -> str:
    """Fill in a template. <<word>> stands for a value, or on a line of its own for another template."""

    def fill(match: re.Match[str]) -> str:
        return _filled(match[1], values) if match[1] else values[match[2]]

    text = (_TEMPLATES / f"{template}.yml.in").read_text("utf-8")
    return re.sub(r"^ *<<(\w+)>>\n|<<(\w+)>>", fill, text, flags=re.MULTILINE)
