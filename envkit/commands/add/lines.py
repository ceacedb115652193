"""Work out which lines `add` and `remove` change, and change them in the manifest's bytes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from envkit import advice, progress
from envkit.commands.add import members
from envkit.commands.add.fitting import with_selector
from envkit.commands.add.merging import merged_text
from envkit.commands.add.typed_line import (
    TypedLine,
    Why,
    choose_manager,
    name_in_source,
    name_of,
    parse,
    read_typed_line,
    spelt_for,
)
from envkit.errors import InputError, did_you_mean
from envkit.manifest.editing import edits
from envkit.manifest.editing.edits import TOP, Line, Place
from envkit.manifest.model import EVERYWHERE, PipRequirement, Requirement
from envkit.manifest.pip_lines import requirement_text
from envkit.manifest.selectors import scope_of_comment, selector_in
from envkit.manifest.source import LocalSource
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace import locks
from envkit.workspace.project import Project

Action = Literal["added", "replaced", "kept", "removed"]


@dataclass(frozen=True)
class Edit:
    """What happened to one line, for the user to read."""

    action: Action
    manager: str
    line: str
    place: Place
    why: Why = Why.ASKED
    """Why the line belongs to that manager."""
    selector: str = ""
    """The line's selector with its brackets, if it has one."""


def with_added(
    project: Project,
    session: Session,
    raw: bytes,
    specs: Sequence[str],
    manager: str | None,
    place: Place,
    targets: Sequence[Target],
) -> tuple[bytes, list[Edit]]:
    """Return the manifest with the specs in that place, and the edits made. With no `manager`, choose one."""
    requests = [project.request(target) for target in targets if place.target in ("", target.name)]
    if not requests:
        hint = f"List it under {advice.key('targets')}."
        raise InputError(f"the manifest does not declare {place.target}", hint=hint)
    made = []
    additions: list[_Addition] = []
    for typed in [members.by_name_alone(_read(spec, manager, project), project) for spec in specs]:
        if members.is_own_project(typed, project) and "[" not in typed.text:
            made.append(_own_project(project))
            continue
        listed = _lines_named(project, raw, [typed.name], place)
        if manager:
            chosen, why = manager, Why.ASKED
        elif listed and spelt_for(typed, listed[0].manager):
            chosen, why = listed[0].manager, Why.LISTED
        elif typed.name in project.manifest.sourced and spelt_for(typed, "pip"):
            chosen, why = "pip", Why.HAS_SOURCE
        else:
            chosen, why = choose_manager(typed, requests, locks.readable(project, {}), session)
        is_new_pip_line = chosen == "pip" and all(line.scope != EVERYWHERE for line in listed)
        looking = session if why == Why.HAS_WHEELS else None  # its page has been read already
        fitted = with_selector(typed, requests, looking) if is_new_pip_line else typed
        addition = _Addition(project, raw, fitted, chosen, place)
        for earlier in additions:
            addition.refuse_to_undo(earlier)
        additions.append(addition)
        first, *others = addition.apply()
        made += [replace(first, why=why), *others]
        raw = addition.raw
    names = [addition.name for addition in additions]
    if not place.target:
        _warn_of_own_lines(project, raw, names)
        for line in _lines_named(project, raw, names, place):
            if line.manager == "pip" and line.is_for_envkit_alone:
                progress.say(f"{line.text} is listed in [tool.envkit], which uv, Poetry and pip do not read")
    return members.with_sources_fitted(project, raw, names), made


def _own_project(project: Project) -> Edit:
    """Return the answer to `add -e .` in a pyproject.toml, which needs no line for its own package."""
    if not any(line.source == LocalSource(".") for line in project.manifest.dependencies.pip):
        hint = "Give it a [build-system], or set `package = true` under [tool.uv]. Then run `envkit create`."
        why = "Its own tool would not install it either."
        raise InputError(f"{project.path.name} does not make {project.manifest.name} a package", why, hint)
    return Edit("kept", "pip", "-e .", TOP)


def _read(spec: str, manager: str | None, project: Project) -> TypedLine:
    """Read a typed line. A folder or a wheel gets its name where the manifest's standard lists need one."""
    typed = read_typed_line(spec, manager, project.root)
    line = typed.readings.get("pip")
    if not advice.is_toml() or not isinstance(line, PipRequirement) or line.name:
        return typed
    name = name_in_source(line, project.root)
    if not name and not isinstance(line.source, LocalSource):
        hint = f"Add it as 'NAME @ {line.url}'."
        raise InputError(f"{project.path.name} takes no URL without the package's name", hint=hint)
    named = replace(line, name=name)
    return replace(typed, text=requirement_text(named), readings={"pip": named}) if name else typed


def _warn_of_own_lines(project: Project, raw: bytes, names: Collection[str]) -> None:
    """Name each target's own line for these packages, since it hides the common one that was just written."""
    for line in _lines_named(project, raw, names, None):
        if target := line.place.target:
            progress.warn(
                f"{target} keeps its own line, {line.text}. To change it, add again with --target {target}"
            )


class _Addition:
    """Makes one typed line hold on every machine that it selects.

    Listed lines of the package that are only for such machines are updated. Lines that are also for others,
    or that have another marker, stay as they are. The typed line is added unless the listed ones then say it
    for all of its machines.
    """

    def __init__(self, project: Project, raw: bytes, typed: TypedLine, manager: str, place: Place) -> None:
        self.raw, self.name = raw, typed.name
        self._project, self._typed, self._manager, self._place = project, typed, manager, place
        self._text = spelt_for(typed, manager) or ""
        self._scope = scope_of_comment(typed.comment)
        self._marker = self._marker_of(self._text, manager)

    def apply(self) -> list[Edit]:
        """Edit `raw`, and return what happened to each line."""
        done = []
        while outdated := [line for line in self._listed() if self._is_outdated(line)]:
            done.append(self._edit("replaced", self._update(outdated[0]), outdated[0].selector_comment))
        saying_it = [line for line in self._listed() if self._says_it(line) and line.scope & self._scope]
        machines = frozenset().union(*(line.scope for line in saying_it))
        if not saying_it or not self._scope <= machines:
            selector = selector_in(f" # {self._typed.comment}")
            for text in self._new_lines():
                self.raw = edits.add_line(self.raw, self._manager, text, self._place, self._typed.comment)
                done.append(self._edit("added", text, f"[{selector}]" if selector else ""))
        kept = [self._edit("kept", line.text, line.selector_comment) for line in saying_it]
        return list(dict.fromkeys(done or kept))

    def refuse_to_undo(self, earlier: "_Addition") -> None:
        """Raise InputError if this line would replace what an earlier one of the same command asks for."""
        is_rival = (self.name, self._scope, self._marker) == (earlier.name, earlier._scope, earlier._marker)
        if not is_rival:
            return
        both = self._merged(earlier._text, earlier._manager)
        if earlier._manager != self._manager or earlier._merged(both, self._manager) != both:
            raise InputError(
                f"{self.name} is given twice",
                f"'{self._text}' would replace '{earlier._text}'.",
                "Give it once, with a comma between its bounds.",
            )

    def _edit(self, action: Action, text: str, selector: str) -> Edit:
        return Edit(action, self._manager, text, self._place, selector=selector)

    def _listed(self) -> list[Line]:
        return _lines_named(self._project, self.raw, [self._typed.name], self._place)

    def _marker_of(self, text: str, manager: str) -> str:
        line = parse(text, manager, self._project.root)
        return line.marker if isinstance(line, PipRequirement) else ""

    def _merged(self, text: str, manager: str) -> str:
        return merged_text(text, manager, self._text, self._manager, self._project.root)

    def _says_it(self, line: Line) -> bool:
        """Return whether a listed line already asks for all that was typed."""
        if line.manager != self._manager or self._marker_of(line.text, line.manager) not in (
            "",
            self._marker,
        ):
            return False
        try:
            return self._merged(line.text, line.manager) == line.text
        except InputError:  # the two contradict each other
            return False

    def _is_outdated(self, line: Line) -> bool:
        is_within = line.scope <= self._scope and self._marker_of(line.text, line.manager) == self._marker
        return is_within and not self._says_it(line)

    def _update(self, line: Line) -> str:
        """Merge the typed line into a listed one, moving that to the other manager if need be."""
        text = self._merged(line.text, line.manager)
        said = [(each.manager, each.text, each.scope) for each in self._listed()]
        if (self._manager, text, line.scope) in said and not line.whole_comment:
            self.raw = edits.remove_line(self.raw, line)  # it would only repeat another line
        elif line.manager == self._manager:
            self.raw = edits.replace_line(self.raw, line, text)
        else:
            # Adding first keeps the list, and so its style, when this is its only line.
            self.raw = edits.add_line(self.raw, self._manager, text, self._place, line.whole_comment)
            moved = next(each for each in self._listed() if each.statement == line.statement)
            self.raw = edits.remove_line(self.raw, moved)
        return text

    def _new_lines(self) -> list[str]:
        """Return the lines to add. A target's own line hides the common ones, so it keeps their terms."""
        if not self._place.target or self._listed():
            return [self._text]
        request = self._project.request(self._project.target(self._place.target))
        common: Sequence[Requirement] = request.pip if self._manager == "pip" else request.conda
        hidden = [
            requirement_text(line) if isinstance(line, PipRequirement) else str(line)
            for line in common
            if line.name and name_of(line) == self._typed.name
        ]
        merged = {text: self._marker_of(text, self._manager) == self._marker for text in hidden}
        lines = [self._merged(text, self._manager) if is_same else text for text, is_same in merged.items()]
        return list(dict.fromkeys(lines if any(merged.values()) else [*lines, self._text]))


def with_removed(
    project: Project, raw: bytes, words: Sequence[str], place: Place
) -> tuple[bytes, list[Edit]]:
    """Return the manifest without those packages, and the edits made. The place TOP stands for every list."""
    made = []
    only_in = None if place == TOP else place
    for word in dict.fromkeys(words):
        names = _names_meant_by(project, word)
        if not _lines_named(project, raw, names, only_in):
            raise _not_listed(project, word, names, place)
        while lines := _lines_named(project, raw, names, only_in):
            line = lines[0]
            raw = edits.remove_line(raw, line)
            made.append(Edit("removed", line.manager, line.text, line.place, selector=line.selector_comment))
        raw = members.with_sources_fitted(project, raw, sorted(names))
        _warn_of_included_lines(project, word, names)
    return raw, made


def _warn_of_included_lines(project: Project, word: str, names: Collection[str]) -> None:
    """Name each line of an included file that still asks for a removed package."""
    for part in project.manifest.parts:
        for line in part.pip:
            is_included = line.origin.file != project.path.name
            if is_included and not line.is_constraint and name_of(line) in names:
                progress.warn(
                    f"{word} stays, because {line.origin} lists it too. "
                    f"Remove it there, then run {project.command('create')}"
                )


def _lines_named(project: Project, raw: bytes, names: Collection[str], place: Place | None) -> list[Line]:
    """Return the lines for those packages, in one place or in all."""
    found = []
    for line in edits.lines_of(raw):
        if place in (None, line.place):
            parsed = parse(line.text, line.manager, project.root)
            if parsed and name_of(parsed) in names:
                found.append(line)
    return found


def _names_meant_by(project: Project, word: str) -> set[str]:
    """Return the names that a word may stand for. A folder has its package's name only in the locks."""
    readings = read_typed_line(word, None, project.root).readings.values()
    names = set(map(name_of, readings))
    names |= {name_in_source(line, project.root) for line in readings if isinstance(line, PipRequirement)} - {
        ""
    }
    packages = [package for lock in locks.readable(project, {}) for package in lock.of("pip")]
    return names | {package.url for package in packages if package.name in names}


def _not_listed(project: Project, word: str, names: set[str], place: Place) -> InputError:
    """Return the error for a package that cannot be removed, which says where it does come from."""
    lines: list[Requirement] = [line for part in project.manifest.parts for line in part.conda]
    lines += [line for part in project.manifest.parts for line in part.pip]
    what = f"{project.path.name} does not list {word}"
    origins = [line.origin for line in lines if name_of(line) in names]
    if origins and place != TOP:
        where = f"in the group {place.group}" if place.group else f"under {place.target}"
        return InputError(f"{what} {where}", f"It is at {origins[0]}.", "Leave out --group and --target.")
    if origins:
        return InputError(
            what, f"It comes from {origins[0]}.", f"Remove it there, then run {advice.command('create')}."
        )
    if any(lock.find(name) for lock in locks.readable(project, {}) for name in names):
        hint = (
            f"{advice.command(f'tree --invert {word}')} shows which. "
            f"To do without it, list it under {advice.key('exclude')}."
        )
        return InputError(what, "It is locked because other packages need it.", hint)
    hint = did_you_mean(word, map(name_of, lines)) + f"{advice.command('list')} shows the packages."
    return InputError(what, hint=hint)
