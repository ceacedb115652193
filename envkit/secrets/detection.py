"""Decide whether a variable, or an argument of a command, is a secret.

A wrong yes costs little, because the manifest still supplies the value whenever a command runs, so doubtful
cases count as secrets.
"""

import re
from collections.abc import Callable

from envkit.secrets.urls import ISSUED_TOKEN, LOGIN, login_of, random_path_segments, secret_parameters

NOT_STORED = "<not stored>"
"""Replaces a variable's secret value in a lock and in a pack's manifest."""
HIDDEN = "NOT_STORED"
"""Replaces a secret inside other text. Neither YAML nor a shell reads more into one plain word."""
# A password or a token inside a longer value, such as a connection string or an HTTP header.
_SECRET_SETTING = (
    r"(?i)(?:passw(?:or)?d|\bpwd|secret|token|(?:api|access|account)[_-]?key)['\"]? ?[=:] ?['\"]?[^\s'\"$;&,]"
    r"|\b(?:bearer|authorization[=:] ?basic)(?: |%20)[^\s$]|PRIVATE KEY-----|^[\w.-]+:[^\s$/][^\s]*@\w"
    r"|(?:^|[&;?])(?:sig|signature|pw|hmac)=[^\s$&;]"
    r"|(?:^|:)\w+/[^\s$/@]+@(?://)?[\w.-]+(?::\d|/\w)"  # Oracle's user/password@host:port/service
)
# The ways in which common programs take a password without naming it. The password follows the match.
_BEFORE_A_PASSWORD = (
    r"(?:\bcurl\b[^|;&\n]{0,500}?\s(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[ =]*['\"]?[^\s:'\"]*:(?!//)"
    r"|\b(?:mysql|mariadb)\w*\b[^|;&\n]{0,500}?\s-p"
    r"|\b(?:sshpass|mongo\w*|twine|login)\b[^|;&\n]{0,500}?\s-p *"
    r"|\bredis-cli\b[^|;&\n]{0,500}?\s-a +"
    r"|\b(?:wandb|swanlab) +login +(?:--(?:relogin|verify|cloud|host[= ]\S+) +)*(?!-)"
    r"|\b(?i:pass(?:word|phrase)?) is +)"
)
# A long run of letters and digits: a key with no prefix, or else a hash.
RANDOM_TEXT = r"(?<![A-Za-z0-9])(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{32,}"
_ASSIGNED_NAME = (
    r"(?<![\w.$-])(?<!\$\{)(?P<name>[\w.-]{1,100})['\"]?[ \t]*(?::(?![/:])|=(?!=))[ \t]*"
    r"|(?<![\w-])--(?P<flag>[\w-]{1,100}) +(?!-)"
)
_ASSIGNED_VALUE = r"\"[^\"\r\n]*\"|'[^'\r\n]*'|\S+"
_PATH = r"(?:~|\.\.?|/[a-z][a-z0-9._-]*|/Users)/|[A-Za-z]:[\\/]"

# These describe the words of a variable's name, which its underscores separate.
_PASSWORD_ENDING = (
    r"(?:PASSW(?:OR)?D|PASSPHRASE|_PASS|_PWD|_PW|WEBHOOK(?:_URL)?|SECRET|TOKEN"
    r"|(?:API|ACCESS|SECRET|PRIVATE|ACCOUNT)_?KEY)$"
)
_SECRET_WORD = (
    r".*(?:PASSW(?:OR)?D|PASSPHRASE|SECRETS?|TOKEN|APIKEY)\d*"
    r"|(?:KEY|PAT|PW|SAS|AUTH|JWT|COOKIE|CREDS|CREDENTIALS?)\d*"
)
_ORDINARY_PAIRS = (
    r"(?:^|_)(?:(?:CACHE|SORT|PRIMARY|PUBLIC|PARTITION|GROUP|INDEX|LABEL|TEXT|INPUT|OUTPUT|METRIC|DATA)_KEY"
    r"|(?:PAD|EOS|BOS|UNK|SEP|CLS|MASK|PER)_TOKEN)(?=_|$)"
)
_DESCRIBING_WORDS = frozenset(
    ("FILE", "PATH", "DIR", "SOCK", "URL", "URI", "HOST", "ENDPOINT", "NAME", "USER", "USERNAME")
) | {"TYPE", "MODE", "METHOD", "BACKEND", "PROVIDER", "COLUMN", "FIELD", "PREFIX", "FORMAT"}
"""A name that ends in one of these says something about a secret, as HF_TOKEN_PATH does, and holds none."""
HASH_WORDS = frozenset(
    ("SHA", "SHA1", "SHA256", "MD5", "HASH", "DIGEST", "CHECKSUM", "COMMIT", "REV", "REVISION", "REF", "ID")
) | {"RESOLVE", "BLOB", "TREE", "RAW", "ARCHIVE", "SNAPSHOTS"}
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off", "none")
LONGEST_EXCERPT = 200


def is_secret(name: str, value: str) -> bool:
    """Return whether a variable spells out a password or a token, judging by its name and by its value."""
    return value == NOT_STORED or has_secret_name(name, value) or _has_secret_value(name, value)


def has_secret_name(name: str, value: str) -> bool:
    if value.lower() in _SWITCHES or _has_reference(value):
        return False
    name = re.sub(r"[^A-Z0-9]+", "_", name.upper())
    name = re.sub(_ORDINARY_PAIRS, "_", name)
    if name.endswith("TOKEN") and re.fullmatch(r"<\S{1,30}>|\[[A-Z]+\]", value):  # a tokenizer's, as <image>
        return False
    if re.search(_PASSWORD_ENDING, name):
        return True
    words = name.split("_")
    if words[-1] in _DESCRIBING_WORDS or re.match(_PATH, value) or re.fullmatch(r"-?[\d.]{1,5}", value):
        return False
    return any(re.fullmatch(_SECRET_WORD, word) for word in words)


def _has_secret_value(name: str, value: str) -> bool:
    passwords = [login_of(found).split(":", 1)[-1] for found in LOGIN.finditer(value)]
    if not all(map(_has_reference, passwords)) or secret_parameters(value):
        return True
    if any(re.search(pattern, value) for pattern in (r"://[^/\s]+/t/[^$]", _SECRET_SETTING, ISSUED_TOKEN)):
        return True
    if random_path_segments(value) or hide_in_command(value) != value:
        return True
    is_named_as_hash = not HASH_WORDS.isdisjoint(name.upper().split("_"))
    return bool(re.fullmatch(RANDOM_TEXT, value.strip())) and not is_named_as_hash


def _has_reference(value: str) -> bool:
    return bool(re.search(r"\$\{[A-Za-z_]|^\$[A-Z_][A-Z0-9_]*$", value))


def hide_in_command(text: str) -> str:
    """Hide the passwords that a command line gives by a name, or in the way of a well-known program."""

    def hidden(found: re.Match[str]) -> str:
        return found[0] if _is_filled_by_shell(found["value"]) else found["before"] + HIDDEN

    text = re.sub(rf"(?P<before>{_BEFORE_A_PASSWORD})(?![|;&<>#])(?P<value>{_ASSIGNED_VALUE})", hidden, text)
    return hide_assignments(text, _ASSIGNED_VALUE, _is_secret_argument)


def _is_filled_by_shell(word: str) -> bool:
    return word.lstrip("'\"").startswith(("$", "`"))


def _is_secret_argument(name: str, word: str) -> bool:
    """Judge a named value in a command. `--key name` and `--auth basic` choose something, and hold no key."""
    is_vague = name.islower() and not re.search(_PASSWORD_ENDING, "_" + re.sub(r"\W", "_", name.upper()))
    if _is_filled_by_shell(word) or (is_vague and re.fullmatch(r"[a-z_]{1,20}", word)):
        return False
    return is_secret_assignment(name, word)


def is_secret_assignment(name: str, word: str) -> bool:
    is_random = bool(re.fullmatch(RANDOM_TEXT, word)) and is_secret(name, word)
    return is_random or has_secret_name(name, word)


def hide_assignments(text: str, value_pattern: str, is_secret_pair: Callable[[str, str], bool]) -> str:
    """Hide each value that `value_pattern` matches after a name, if the two make a secret."""
    pieces, done = [], 0
    for assigned in re.finditer(_ASSIGNED_NAME, text):
        if assigned.start() < done:
            continue
        name, start = assigned["name"] or assigned["flag"], assigned.end()
        first_word = re.match(_ASSIGNED_VALUE, text[start : start + LONGEST_EXCERPT])
        if not first_word:
            continue
        word = first_word[0].strip("'\",")
        if not is_secret_pair(name, word):
            continue
        value = re.compile(value_pattern).match(text, start)
        assert value
        pieces += [text[done:start], HIDDEN]
        done = value.end()
    return "".join([*pieces, text[done:]])
