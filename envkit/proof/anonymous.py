"""Make text safe to post in public: no credentials, and no user name."""

import contextlib
import getpass
import re
from pathlib import Path

from envkit.secrets import hide_environment_secrets, redact

_QUERY = re.compile(r"(://[^\s?'\"]+)\?[^\s'\"]+")
_ANY_HOME = re.compile(r"/(?:home|Users)/[^/\s:'\"]+|[A-Za-z]:\\+Users\\+[^\\\n]+(?=\\)")


def anonymous(text: str) -> str:
    """Remove secrets and URL queries, and write ~ for home folders and USER for the user's name."""
    text = _QUERY.sub(r"\1", hide_environment_secrets(redact(text)))
    names = set()
    # Either lookup fails for a user id with no account, as in many containers.
    with contextlib.suppress(KeyError, OSError):
        names.add(getpass.getuser())
    with contextlib.suppress(RuntimeError):
        home = Path.home()
        if home.name:
            text = re.sub(rf"{re.escape(str(home))}(?![\w.-])", "~", text)
            names.add(home.name)
    text = _ANY_HOME.sub("~", text)
    for name in filter(None, names):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "USER", text, flags=re.IGNORECASE)
    return text
