"""Make text safe to post: no credentials, and no user name."""

import contextlib
import getpass
import os
import re
from pathlib import Path

from envkit.secrets import redact

_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(?:^|_)KEY(?:_|$)|(?:^|_)AUTH(?:_|$)")
_SHORTEST_SECRET = 6
_QUERY = re.compile(r"(://[^\s?'\"]+)\?[^\s'\"]+")
_HOME = re.compile(r"/(?:home|Users)/[^/\s:'\"]+|[A-Za-z]:\\+Users\\+[^\\\n]+(?=\\)")


def anonymous(text: str) -> str:
    text = _QUERY.sub(r"\1", redact(text))
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name.upper()) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${{{name}}}")
    names = set()
    # Either lookup fails for a user id with no account, as in many containers.
    with contextlib.suppress(KeyError, OSError):
        names.add(getpass.getuser())
    with contextlib.suppress(RuntimeError):
        if (home := Path.home()).name:
            text = re.sub(rf"{re.escape(str(home))}(?![\w.-])", "~", text)
            names.add(home.name)
    text = _HOME.sub("~", text)
    for name in filter(None, names):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "USER", text, flags=re.IGNORECASE)
    return text
