"""What `add` and `remove` make of the manifest's bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from envkit.commands.add.typed_line import (
    Parsed,
    TypedLine,
    Why,
    choose_manager,
    name_of,
    parse,
    read_typed_line,
    spelt_for,
)
from envkit.errors import InputError, did_you_mean
from envkit.manifest.editing import edits
from envkit.manifest.editing.edits import TOP, Line, Place
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace import locks
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Edit:
    action: Literal["added", "replaced", "kept", "removed"]
    manager: str
    line: str
    place: Place
    why: Why = Why.ASKED
    """Why that manager."""


def with_added(
    project: Project,
    session: Session,
    raw: bytes,
    specs: Sequence[str],
    manager: str | None,
    place: Place,
    targets: Sequence[Target],
) -> tuple[bytes, list[Edit]]:
    requests = [project.request(target) for target in targets if place.target in ("", target.name)]
    if not requests:
        raise InputError(
            f"the manifest does not declare {place.target}", hint="List it under `envkit: targets:`."
        )
    made = []
    for asked in [read_typed_line(spec, manager, project.root) for spec in specs]:
        listed = [line for line in _lines_for(project, raw, asked.name) if line.place == place]
        if manager:
            chosen, why = manager, Why.ASKED
        elif listed and spelt_for(asked, listed[0].manager):
            chosen, why = listed[0].manager, Why.LISTED
        else:
            chosen, why = choose_manager(asked, requests, locks.readable(project, {}), session)
        raw, edit = _put(
            project, raw, asked, Edit("added", chosen, spelt_for(asked, chosen) or "", place, why)
        )
        made.append(edit)
    return raw, made


def with_removed(
    project: Project, raw: bytes, typed: Sequence[str], place: Place
) -> tuple[bytes, list[Edit]]:
    """With neither a group nor a target, from wherever they are listed."""
    made = []
    for word in dict.fromkeys(typed):
        names = _meanings(project, word)

        def listed(raw: bytes, names: set[str] = names) -> list[Line]:
            return [line for line in _lines_for(project, raw, *names) if place in (TOP, line.place)]

        if not listed(raw):
            raise _not_listed(project, word, names, place)
        while lines := listed(raw):
            raw = edits.remove_line(raw, lines[0])
            made.append(Edit("removed", lines[0].manager, lines[0].text, lines[0].place))
    return raw, made


def _put(project: Project, raw: bytes, asked: TypedLine, edit: Edit) -> tuple[bytes, Edit]:
    def listed(raw: bytes) -> list[Line]:
        return [line for line in _lines_for(project, raw, asked.name) if line.place == edit.place]

    def is_rival(line: Line) -> bool:
        """Lines for other machines stay beside one that has a selector or a marker of its own."""
        return not asked.comment and line.text.partition(";")[2] == edit.line.partition(";")[2]

    action = edit.action
    while others := [line for line in listed(raw) if line.manager != edit.manager and is_rival(line)]:
        raw, action = edits.remove_line(raw, others[0]), "replaced"
    own = [line for line in listed(raw) if line.manager == edit.manager]
    if same := [line for line in own if line.text == edit.line or asked.is_bare]:
        return raw, Edit("kept" if action == "added" else action, edit.manager, same[0].text, edit.place)
    if not (rivals := list(filter(is_rival, own))):
        raw = edits.add_line(raw, edit.manager, edit.line, edit.place, asked.comment)
    for line in reversed(rivals):  # from the end, so that the earlier ones stay where they were read
        raw, action = edits.replace_line(raw, line, edit.line), "replaced"
    return raw, Edit(action, edit.manager, edit.line, edit.place, edit.why)


def _lines_for(project: Project, raw: bytes, *names: str) -> list[Line]:
    return [
        line
        for line in edits.lines_of(raw)
        if (parsed := parse(line.text, line.manager, project.root)) and name_of(parsed) in names
    ]


def _meanings(project: Project, word: str) -> set[str]:
    """A folder that is listed without a name goes by the one in the locks."""
    names = set(map(name_of, read_typed_line(word, None, project.root).readings.values()))
    packages = [package for lock in locks.readable(project, {}) for package in lock.of("pip")]
    return names | {package.url for package in packages if package.name in names}


def _not_listed(project: Project, word: str, names: set[str], place: Place) -> InputError:
    lines: list[Parsed] = [line for part in project.manifest.parts for line in part.conda]
    lines += [line for part in project.manifest.parts for line in part.pip]
    what = f"{project.path.name} does not list {word}"
    if origins := [line.origin for line in lines if name_of(line) in names]:
        if place != TOP:
            where = f"in the group {place.group}" if place.group else f"under {place.target}"
            return InputError(f"{what} {where}", f"It is at {origins[0]}.", "Leave out --group and --target.")
        return InputError(what, f"It comes from {origins[0]}.", "Remove it there, then run `envkit create`.")
    if any(lock.find(name) for lock in locks.readable(project, {}) for name in names):
        hint = (
            f"`envkit tree --invert {word}` shows which. To do without it, list it under `envkit: exclude:`."
        )
        return InputError(what, "It is locked because other packages need it.", hint)
    return InputError(
        what, hint=did_you_mean(word, map(name_of, lines)) + "`envkit list` shows the packages."
    )
