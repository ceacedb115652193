"""Read the lines of a `pip:` block, which are those of a requirements file, and write them back."""

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from envkit import advice
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.manifest.document import read_text
from envkit.manifest.model import Dependencies, PipRequirement, Scope, Setting
from envkit.manifest.pip_options import read_options
from envkit.manifest.source import ARCHIVE_SUFFIXES, LOCAL, GitSource, LocalSource, parse_source
from envkit.origin import Origin
from envkit.secrets import checked_url, excerpt, variables_in

MAX_INCLUDED_FILES = 100
MAX_LINES = 10_000
MAX_LINE_LENGTH = 50_000
MISSING_FILE = "missing-file"
"""The name of the option that stands for a `-r` or `-c` file that is not there."""

_LONGEST_URL = 4_000
_NAME_AND_EXTRAS = r"(?P<name>[A-Za-z0-9][A-Za-z0-9_.-]*) *(?:\[(?P<extras>[\w., -]*)\])?"
_LOCKABLE_URL = re.compile(
    r"(?:https?|git\+(?:https?|ssh))://(?:[^/]*@)?[\w$\[][^/@]*(?:/.*)?|git\+file:///.+|(?:git\+)?\$.+"
)
# A backslash, a ref that git would take for an option, a .. segment, or an escaped slash in a file's name.
_UNSAFE_IN_URL = re.compile(r"\\|@-|/\.\.(/|$)|(?i:%2f|%5c|%00)[^/@]*$")
_CONDA_BUILD_FOLDER = re.compile(
    r"/(croot|conda-bld|feedstock_root|ci(_\w+)?|tmp/build|b/abs_\w+|bld)/|/work(/dist/[^/]+)?$"
)


class PipLines:
    """Collects requirements and options, following -r and -c. Paths start at `root`, where conda runs pip."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.requirements: list[PipRequirement] = []
        self.options: list[Setting] = []
        self.included: list[Path] = []
        """The files that -r and -c name, present or not."""
        self.constraint_files: list[str] = []
        """The outermost -c files, as paths from `root`."""
        self._open_files: list[Path] = []
        self._line_count = 0

    def add(self, line: str, origin: Origin, scope: Scope, is_constraint: bool = False) -> None:
        """Read one line."""
        self._line_count += 1
        if self._line_count > MAX_LINES or len(line) > MAX_LINE_LENGTH:
            why = f"The limits are {MAX_LINES:,} lines, of {MAX_LINE_LENGTH:,} characters each."
            raise InputError(f"{origin}: too much for pip to read", why, "Check that it is the right file.")
        text, option_text = split_options(line)
        options = read_options(option_text, origin) if option_text else []
        hashes = tuple(sorted({value.removeprefix("sha256:") for name, value in options if name == "hash"}))
        found = [self._requirement(text, origin)] if text else []
        found += [self._editable(value, origin) for name, value in options if name == "editable"]
        for name, value in options:
            if name in ("requirement", "constraint"):
                self._include(value, origin, scope, is_constraint, name == "constraint")
            elif name not in ("editable", "hash"):
                if name in ("index-url", "extra-index-url", "find-links"):
                    value = self.index_location(name, value, origin)
                elif name == "no-build-isolation":
                    value = _name_to_build(found, origin)
                self.options.append(Setting(name, value, origin=origin, scope=scope))
        self.requirements += [
            replace(each, origin=origin, scope=scope, hashes=hashes, is_constraint=is_constraint)
            for each in found
        ]

    def dependencies(self) -> Dependencies:
        """Return all that has been read."""
        return Dependencies(
            pip=tuple(self.requirements), pip_options=tuple(self.options), included=tuple(self.included)
        )

    def add_file(self, path: Path, shown: str, scope: Scope, is_constraint: bool = False) -> None:
        """Read a requirements file, joining the lines that end in a backslash. Errors call it `shown`."""
        self._open_files.append(path.resolve())
        continued, first_number = "", 0
        for number, line in enumerate([*read_text(path, shown).splitlines(), ""], 1):
            if not continued:
                first_number = number
            if line.endswith("\\") and not line.lstrip().startswith("#"):
                continued += line[:-1]
            else:
                self.add(continued + line, Origin(shown, first_number), scope, is_constraint)
                continued = ""
        self._open_files.pop()

    def _include(
        self, name: str, origin: Origin, scope: Scope, in_constraints: bool, is_constraint: bool
    ) -> None:
        """Read the file that a -r or a -c names. All that a constraints file includes is a constraint."""
        if "://" in name and not name.startswith("file:"):
            why = "Its content could change with no sign in the lock."
            raise InputError(f"{origin}: cannot include a file by URL", why, "Save it beside the manifest.")
        folder = self._open_files[-1].parent if self._open_files else self.root
        path = Path(os.path.realpath(folder / re.sub(r"^file:(//)?", "", name)))
        shown = relative_path(path, self.root)
        self.included.append(path)
        if path in self._open_files:
            raise InputError(f"{origin}: {shown} includes itself", hint="Remove this line.")
        if len(self.included) > MAX_INCLUDED_FILES:
            why = f"The limit is {MAX_INCLUDED_FILES}."
            raise InputError(f"{origin}: too many files are included", why, "Join some of them.")
        if is_constraint and not in_constraints:
            self.constraint_files.append(shown)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            self.add_file(path, shown, scope, is_constraint or in_constraints)
        else:
            # Only locking needs the file. The manifest can still be explained, and the environment used.
            self.options.append(Setting(MISSING_FILE, shown, origin=origin, scope=scope))

    def index_location(self, option: str, text: str, origin: Origin) -> str:
        """Return the URL or the folder of an index. As in pip, a folder beside the current file wins."""
        if self._open_files:
            beside = self._open_files[-1].parent / text
            if os.path.exists(beside):  # noqa: PTH110
                text = str(beside)
        location = self._location(text, origin).rstrip("/")
        lacks_scheme = option != "find-links" and re.match(r"\w+\.\w[\w.-]*[/:]", text)
        if lacks_scheme or isinstance(parse_source(location), GitSource):
            raise InputError(f"{origin}: --{option} is not a web address", hint="Start it with https://.")
        return location

    def _editable(self, text: str, origin: Origin) -> PipRequirement:
        """Read the value of -e, in which a bare word is a folder."""
        requirement = self._requirement(text if re.search(r"[/:@]|^\.", text) else f"./{text}", origin)
        if not isinstance(requirement.source, LocalSource | GitSource):
            raise InputError(f"{origin}: only a folder or a git URL can be editable", hint="Remove the -e.")
        return replace(requirement, editable=True)

    def _requirement(self, text: str, origin: Origin) -> PipRequirement:
        """Read a name with its versions, or a URL or a path."""
        # pip read >=1.2.* as >=1.2 and ==1.2. as ==1.2 until 2024, and files of that time rely on it.
        text = re.sub(r"([<>]=? ?[\d.]*\d)\.\*", r"\1", text)
        text = re.sub(r"([<>=!~]=? ?[\d.]*\d)\.(?= *($|[,;]))", r"\1", text)
        body, _, marker = (part.strip() for part in text.partition(";"))
        try:
            if "\\" in marker:  # an escape could put a line of its own into the solver's input
                raise ValueError("A marker cannot hold a backslash.")
            # A URL may hold a hash of 64 digits. A version's numbers must fit in 64 bits.
            if re.search(r"\d{65}" if "/" in body else r"\d{20}", text):
                raise ValueError("No version has so long a number.")
            if re.search(r"[/\\]|^[.$]|^file:|@ ?(file:|[.$])", body) or body.endswith(ARCHIVE_SUFFIXES):
                return self._direct_reference(text, origin)
            parsed = Requirement(text)
            # Nothing on an index has a version that only === could match.
            specifier = SpecifierSet(str(parsed.specifier).lower().replace("===", "=="))
            if any(clause.operator == "===" for clause in specifier):
                raise ValueError("That is not a version.")
        except (ValueError, RecursionError) as error:
            is_conda_pin = re.match(r"[\w.-]+ ?=[^=]", text)
            hint = "pip pins with ==, as numpy==2.1." if is_conda_pin else "Fix the line."
            why = str(error).partition("\n")[0][:200]
            raise InputError(f"{origin}: cannot read the requirement '{excerpt(text)}'", why, hint) from None
        if parsed.url:
            hint = "Give a whole URL, or a path as ./name."
            raise InputError(f"{origin}: cannot lock '{excerpt(parsed.url)}'", hint=hint)
        return PipRequirement(
            name=canonicalize_name(parsed.name),
            specifier=str(specifier),
            extras=_extras(",".join(parsed.extras)),
            marker=str(parsed.marker or ""),
        )

    def _direct_reference(self, text: str, origin: Origin) -> PipRequirement:
        """Read a URL or a path. Its name and extras may come before an @, in #egg=, or at its end."""
        text, *marker = re.split(r" ; ?|; " if "://" in text else r" ?; ?", text, maxsplit=1)
        name = extras = ""
        if named := re.fullmatch(rf"{_NAME_AND_EXTRAS} *@ *(?P<rest>.+)", text):
            name, extras, text = named["name"], named["extras"] or "", named["rest"]
        location, _, fragment = text.partition("#")
        parameters = {key: values[0] for key, values in parse_qs(fragment).items()}
        if egg := re.match(_NAME_AND_EXTRAS, parameters.get("egg", "")):
            name = name or re.sub(r"-\d[\d.]*$", "", egg["name"])
            extras = extras or egg["extras"] or ""
        if suffix := re.fullmatch(r"(.+)\[([\w., -]*)\]", location):
            location, extras = suffix.groups()
        # GitHub has closed its git:// port, which many older files still name.
        location = re.sub(r"^git(\+git)?://(?=github\.com/)", "git+https://", location)
        location = re.sub(r"^git\+(git@[\w.-]+):/?", r"git+ssh://\1/", location)
        if re.search(r"(^|[/\\])\.\.([/\\]|$)|^[/\\]|[:&#]", parameters.get("subdirectory", "")):
            raise InputError(f"{origin}: the subdirectory is not inside the package", hint="Fix the line.")
        kept = "&".join(f"{key}={parameters[key]}" for key in ("subdirectory", "sha256") if key in parameters)
        url = self._location(location, origin)
        if kept and not url.startswith(LOCAL):
            url += "#" + "%20".join(kept.split())
        return PipRequirement(
            name=canonicalize_name(name, validate=bool(name)),
            extras=_extras(extras),
            marker=str(Marker(marker[0])) if marker else "",
            url=url,
        )

    def _location(self, text: str, origin: Origin) -> str:
        """Return a URL or a path in the form that locks store, and refuse one that cannot be locked."""
        text = re.sub(r"^[\w+]+://", lambda scheme: scheme[0].lower(), text)
        if text.startswith("file:"):
            text = unquote(re.sub(r"^file:(//(localhost)?(/(?=\w:))?)?", "", text))
        elif re.match(r"[\w+]{2,}:|(git|hg|svn|bzr)[+@]|\$", text):
            if not variables_in(text):
                text = checked_url(text, origin)
            if len(text) > _LONGEST_URL or not _LOCKABLE_URL.fullmatch(text) or _UNSAFE_IN_URL.search(text):
                hint = "Use an https://, git+https:// or git+ssh:// URL, or a path."
                raise InputError(f"{origin}: cannot lock '{excerpt(text)}'", hint=hint)
            return text.replace(" ", "%20")
        if not text.isprintable():
            raise InputError(f"{origin}: the path holds a character that is not text", hint="Remove it.")
        return str(LocalSource(relative_path(self.root / text.replace("\\", "/"), self.root)))


def split_options(line: str) -> tuple[str, str]:
    """Split a line into its requirement and its options, dropping its comment. Either part may be empty."""
    line = re.sub(r"(^| )#.*", "", " ".join(line.split()))
    requirement, *options = re.split(r"(?:^| )(?=--?[A-Za-z])", line, maxsplit=1)
    return requirement, "".join(options)


def requirement_text(line: PipRequirement) -> str:
    """Return a requirement as a line of a manifest, with its hashes."""
    if isinstance(line.source, LocalSource):
        line = replace(line, url=path_for_pip(line.source.path))
    return str(line) + "".join(f" --hash=sha256:{value}" for value in line.hashes)


def path_for_pip(path: str) -> str:
    """Return a relative path with ./ in front, so that pip does not take it for a package's name."""
    return path if re.match(r"\.\.?(/|$)", path) else f"./{path}"


def is_conda_leftover(line: PipRequirement) -> bool:
    """Return whether a line names a folder on conda's builders, as `pip freeze` does for its packages."""
    is_named_path = bool(line.name) and isinstance(line.source, LocalSource)
    return is_named_path and bool(_CONDA_BUILD_FOLDER.search(line.url))


def _name_to_build(found: list[PipRequirement], origin: Origin) -> str:
    """Return the name of the package on a line that has --no-build-isolation."""
    if found and found[0].name:
        return found[0].name
    raise InputError(
        f"{origin}: --no-build-isolation needs a package's name",
        "It is a switch for one package, not for all.",
        f"Put it after a named requirement, or list the names under {advice.key('no-build-isolation')}.",
    )


def _extras(text: str) -> tuple[str, ...]:
    return tuple(sorted({canonicalize_name(extra, validate=True) for extra in re.findall(r"[^, ]+", text)}))
