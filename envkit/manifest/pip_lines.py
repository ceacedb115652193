"""The lines of a `pip:` block, which are those of a requirements file."""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit.errors import InputError, did_you_mean
from envkit.manifest.document import read_text
from envkit.manifest.model import LOCAL, PipRequirement, Setting

MAX_INCLUDED_FILES = 100
MAX_LINES = 10_000
MAX_LINE_LENGTH = 50_000
MISSING_FILE = "missing-file"


_SHORT = {"-r": "requirement", "-c": "constraint", "-e": "editable", "-i": "index-url", "-f": "find-links"}
_WITH_VALUE = (
    *_SHORT.values(),
    *("extra-index-url", "no-binary", "only-binary", "trusted-host", "hash", "use-feature"),
)
# These only change how pip would go about it, not what a lock holds.
_NO_EFFECT = ("upgrade", "no-cache-dir", "require-hashes", "prefer-binary", "use-feature")
_FLAGS = (
    "pre",
    "no-index",
    "no-build-isolation",
    "upgrade",
    "no-cache-dir",
    "require-hashes",
    "prefer-binary",
)
_ARCHIVES = (".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz")
_NAME_AND_EXTRAS = r"(?P<name>[A-Za-z0-9][\w.-]*) *(?:\[(?P<extras>[\w., -]*)\])?"


class PipLines:
    """Collects requirements and options, following -r and -c. Paths are from `root`, as conda runs pip."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.requirements: list[PipRequirement] = []
        self.options: list[Setting] = []
        self._including: list[Path] = []
        self._files = self._lines = 0

    def add(self, line: str, origin: str, platforms: frozenset[str], is_constraint: bool = False) -> None:
        self._lines += 1
        if self._lines > MAX_LINES or len(line) > MAX_LINE_LENGTH:
            why = f"The limits are {MAX_LINES:,} lines, of {MAX_LINE_LENGTH:,} characters each."
            raise InputError(f"{origin}: too much for pip to read", why, "Check that it is the right file.")
        line = re.sub(r"(^| )#.*", "", " ".join(line.split()))
        text, *option_text = re.split(r"(?:^| )(?=--?[A-Za-z])", line, maxsplit=1)
        options = _options(option_text[0], origin) if option_text else []
        hashes = tuple(sorted(value.removeprefix("sha256:") for name, value in options if name == "hash"))
        found = [self._requirement(text, origin)] if text else []
        for name, value in options:
            if name in ("requirement", "constraint"):
                self._include(value, origin, platforms, is_constraint or name == "constraint")
            elif name == "editable":
                found.append(self._editable(value, origin))
            elif name != "hash" and name not in _NO_EFFECT:
                if name in ("index-url", "extra-index-url", "find-links"):
                    value = self._location(value).rstrip("/")
                self.options.append(Setting(name, value, origin=origin, platforms=platforms))
        common = {"origin": origin, "platforms": platforms, "hashes": hashes, "is_constraint": is_constraint}
        self.requirements += [replace(requirement, **common) for requirement in found]  # type: ignore[arg-type]

    def add_file(
        self, path: Path, shown: str, platforms: frozenset[str], is_constraint: bool = False
    ) -> None:
        self._including.append(path.resolve())
        pending, first = "", 0
        for number, line in enumerate([*read_text(path, shown).splitlines(), ""], 1):
            first = first if pending else number
            if line.endswith("\\") and not line.lstrip().startswith("#"):
                pending += line[:-1]
            else:
                self.add(pending + line, f"{shown}:{first}", platforms, is_constraint)
                pending = ""
        self._including.pop()

    def _include(self, name: str, origin: str, platforms: frozenset[str], is_constraint: bool) -> None:
        if "://" in name and not name.startswith("file:"):
            why = "Its content could change with no sign in the lock."
            raise InputError(f"{origin}: cannot include a file by URL", why, "Save it beside the manifest.")
        folder = self._including[-1].parent if self._including else self.root
        path = Path(os.path.realpath(folder / re.sub(r"^file:(//)?", "", name)))
        shown = _relative(path, self.root)
        self._files += 1
        if path in self._including:
            raise InputError(f"{origin}: {shown} includes itself", hint="Remove this line.")
        if self._files > MAX_INCLUDED_FILES:
            why = f"The limit is {MAX_INCLUDED_FILES}."
            raise InputError(f"{origin}: too many files are included", why, "Join some of them.")
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            self.add_file(path, shown, platforms, is_constraint)
        else:
            # Only locking needs it: the manifest can still be explained, and the environment used.
            self.options.append(Setting(MISSING_FILE, shown, origin=origin, platforms=platforms))

    def _editable(self, text: str, origin: str) -> PipRequirement:
        requirement = self._requirement(text if re.search(r"[/:]|^\.", text) else f"./{text}", origin)
        if not requirement.url.startswith((LOCAL, "git+")):
            raise InputError(f"{origin}: only a folder or a git URL can be editable", hint="Remove the -e.")
        return replace(requirement, editable=True)

    def _requirement(self, text: str, origin: str) -> PipRequirement:
        try:
            body = text.partition(";")[0].strip()
            if re.search(r"[/\\]|^\.| ?@ ?file:", body) or body.endswith(_ARCHIVES):
                return self._reference(text, origin)
            parsed = Requirement(text)
        except (ValueError, RecursionError) as error:
            hint = (
                "pip pins with ==, as numpy==2.1." if re.match(r"[\w.-]+ ?=[^=]", text) else "Mend the line."
            )
            why = str(error).splitlines()[0]
            raise InputError(f"{origin}: cannot read the requirement '{text[:200]}'", why, hint) from None
        if parsed.url:
            return self._reference(text, origin)
        return PipRequirement(
            name=canonicalize_name(parsed.name),
            specifier=str(SpecifierSet(str(parsed.specifier).lower())),
            extras=_extras(",".join(parsed.extras)),
            marker=str(parsed.marker or ""),
        )

    def _reference(self, text: str, origin: str) -> PipRequirement:
        """A URL or a path, in any of pip's ways of naming it."""
        text, *marker = re.split(r" ; ?|; " if "://" in text else r" ?; ?", text, maxsplit=1)
        name = extras = ""
        if named := re.fullmatch(rf"{_NAME_AND_EXTRAS} *@ *(?P<rest>.+)", text):
            name, extras, text = named["name"], named["extras"] or "", named["rest"]
        location, _, fragment = text.partition("#")
        parameters = {key: values[0] for key, values in parse_qs(fragment).items()}
        if egg := re.match(_NAME_AND_EXTRAS, parameters.pop("egg", "")):
            name, extras = name or re.sub(r"-\d[\d.]*$", "", egg["name"]), extras or egg["extras"] or ""
        if suffix := re.fullmatch(r"(.+)\[([\w., -]*)\]", location):
            location, extras = suffix.groups()
        if re.match(r"(hg|svn|bzr)\+|git(\+git)?[:@]", location):
            hint = "Use a git+https:// or git+ssh:// URL, or that of an archive."
            raise InputError(f"{origin}: cannot lock '{location}'", hint=hint)
        kept = "&".join(f"{key}={parameters[key]}" for key in ("subdirectory", "sha256") if key in parameters)
        url = self._location(location)
        if kept and not url.startswith(LOCAL):
            url += "#" + "%20".join(kept.split())
        return PipRequirement(
            name=canonicalize_name(name),
            extras=_extras(extras),
            marker=str(Marker(marker[0])) if marker else "",
            url=url,
        )

    def _location(self, text: str) -> str:
        if re.match(r"[a-z][a-z0-9+]+://|\$", text, re.IGNORECASE) and not text.startswith("file:"):
            return text.replace(" ", "%20")
        if text.startswith("file:"):
            text = unquote(re.sub(r"^file:(//(localhost)?(/(?=\w:))?)?", "", text))
        return LOCAL + _relative(self.root / text.replace("\\", "/"), self.root)


def _relative(path: Path, root: Path) -> str:
    same_drive = path.drive == root.drive
    return Path(os.path.relpath(path, root) if same_drive else path).as_posix()


def _extras(text: str) -> tuple[str, ...]:
    return tuple(sorted({canonicalize_name(extra.strip()) for extra in text.split(",") if extra.strip()}))


def _options(text: str, origin: str) -> list[tuple[str, str]]:
    text = text.replace("\\", "/")
    # These take the rest of the line, so that a path may hold spaces, and an editable a marker.
    if rest := re.fullmatch(
        r"(-[erc] ?|--(?:editable|requirement|constraint)[ =])([^-'\"](?:(?! --?\w).)*)", text
    ):
        flag = rest[1].strip(" =")
        return [(_SHORT.get(flag, flag[2:]), rest[2])]
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"{origin}: cannot read '{text}'", f"{error}.", "Close the quote.") from None
    options = []
    while words:
        word = words.pop(0)
        if word[:2] in _SHORT:
            name, value = _SHORT[word[:2]], word[2:].removeprefix("=")
        else:
            flag, _, value = word.partition("=")
            name = _long_name("--upgrade" if flag == "-U" else flag, origin)
        if name in _WITH_VALUE and not value:
            if not words or not words[0] or words[0].startswith("-"):
                raise InputError(f"{origin}: {word} has no value", hint="Put it on the same line.")
            value = words.pop(0)
        options.append((name, value))
    return options


def _long_name(flag: str, origin: str) -> str:
    known = [f"--{name}" for name in (*_WITH_VALUE, *_FLAGS)]
    # pip takes any prefix that is not ambiguous, as --index for --index-url.
    matches = [flag] if flag in known else [name for name in known if name.startswith(flag)]
    if len(matches) != 1:
        raise InputError(
            f"{origin}: '{flag}' is not one of the pip options that a lock can honour",
            hint=did_you_mean(flag, known) + "Otherwise remove it; write one requirement to a line.",
        )
    return matches[0][2:]
