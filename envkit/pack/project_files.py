"""Choose the project's own files for a pack, and keep its secrets out of them."""

import os
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from envkit import progress
from envkit.errors import InputError
from envkit.files import relative_path
from envkit.manifest.document import read_text
from envkit.manifest.redaction import for_pack, secret_values
from envkit.pack.format import stays_inside
from envkit.secrets import has_issued_token, hide_values, strip_written_credentials
from envkit.workspace.project import Project

_INCLUDE = re.compile(
    r"""(?P<option>(?<![\w-])(?:-[rc]|--requirement|--constraint)[ =]*)"""
    r"""(?:file:)?(?P<path>[^\s'",\]]{1,200})"""
)
_OUTSIDE = "included-from-outside"
"""The folder for the requirements files that lie outside the project."""


def project_files(project: Project) -> dict[str, bytes]:
    """Return the manifest and the files that it names, by their paths in the packed project."""
    if project.path.suffix == ".py":
        hint = "Pack a project that lists the same packages, and copy the script."
        raise InputError(f"{project.path.name} is a script, and a pack holds no code", hint=hint)
    known = secret_values(read_text(project.path, project.path.name))
    names = _packed_names(project)
    files = {name: _packed_text(project, path, names).encode() for path, name in names.items()}
    for script in filter(Path.is_file, project.manifest.verify_scripts):
        name = relative_path(script, project.root)
        if stays_inside(name):
            files[name] = _checked_script(script, name, known)
        else:
            progress.warn(f"{name} lies outside the project, so it is not packed")
    return files


def _packed_names(project: Project) -> dict[Path, str]:
    """Return the packed name of the manifest and of each requirements file, by its real path."""
    names = {project.path.resolve(): project.path.name}
    for path in [path for part in project.manifest.parts for path in part.included if path.is_file()]:
        name = relative_path(path, project.root)
        if not stays_inside(name):
            name = f"{_OUTSIDE}/{len(names)}-{path.name}"
        names.setdefault(path.resolve(), name)
    return names


def _packed_text(project: Project, path: Path, names: Mapping[Path, str]) -> str:
    """Return the text of the manifest or of a requirements file for the pack, and say what is left out."""
    shown = relative_path(path, project.root)
    folder = project.root if names[path] == project.path.name else path.parent
    text = read_text(path, shown)
    relocate = partial(_relocated, folder, names[path], names)
    packed = for_pack(text, partial(_INCLUDE.sub, relocate))
    if secret_values(text) or strip_written_credentials(text) != text:
        progress.say(f"The credentials in {shown} are left out of the pack.")
    for task in packed.left_out_tasks:
        progress.warn(
            f"the task {task} seems to hold a secret, so it is left out of the pack, and fails where that is "
            "installed. To pack it, write $NAME in the secret's place"
        )
    if has_issued_token(packed.text):
        raise _holds_a_secret(shown)
    return packed.text


def _relocated(folder: Path, own_name: str, names: Mapping[Path, str], include: re.Match[str]) -> str:
    """Return an -r or -c option, of a file in `folder`, with the path that its file has in the pack."""
    name = names.get(Path(os.path.realpath(folder / include["path"])))
    if not name:
        return include[0]
    path = relative_path(Path("/", name), Path("/", own_name).parent)
    return include[0] if Path(path) == Path(include["path"]) else include["option"] + path


def _checked_script(path: Path, name: str, known_secrets: Collection[str]) -> bytes:
    """Return a verify script as it is, since code with a part hidden would be other code."""
    content = path.read_bytes()
    text = content.decode(errors="replace")
    if has_issued_token(text) or hide_values(text, known_secrets) != text:
        raise _holds_a_secret(name)
    if strip_written_credentials(text) != text:
        progress.warn(f"{name} is packed as it is, and a URL in it seems to hold a password or a token")
    return content


def _holds_a_secret(name: str) -> InputError:
    return InputError(
        f"{name} holds a token or a password",
        "A pack would carry it to whoever gets the file.",
        f"Take it out of {name}, and pass it in an environment variable.",
    )
