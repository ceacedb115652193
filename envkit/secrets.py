"""Recognise passwords and tokens, and keep them out of everything that envkit writes or prints.

`is_secret` judges a variable by its name and by its value. A wrong yes costs little, because the manifest
still supplies the value whenever a command runs, so doubtful cases count as secrets.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

from envkit.errors import InputError
from envkit.origin import Origin

NOT_STORED = "<not stored>"
"""Replaces a variable's secret value in a lock and in a pack's manifest."""
HIDDEN = "NOT_STORED"
"""Replaces a secret inside other text. Neither YAML nor a shell reads more into one plain word."""

# A name with no password is a token only in these schemes. In others it is a user or, as in abfss, a place.
_TOKEN_SCHEMES = r"(?:https?|wss?|rediss?|nats|git\+ssh)"
_LOGIN = re.compile(
    # A password may hold a / or a ?, which a port cannot. Otherwise the login ends at the host's last @.
    r"(?P<scheme>://)[^/\s:@\[]*:(?!\d*[/?#\s'\"`]|\$)[^/\s@]*/[^\s@]*@(?:[^/\s]*@)?"
    r"|(?P<any>://)[^/\s:]*:[^/\s]*@"
    rf"|(?P<token>{_TOKEN_SCHEMES}://)(?!git@)[^/\s]+@",
    re.IGNORECASE,
)
_CONDA_TOKEN = re.compile(r"(?P<server>://[^/\s]+)/t/(?P<token>[^/\s]+)(?=/)")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
_URL = re.compile(r"\w://(?P<host>[^/?#\s'\"`<>]*)[^\s'\"`<>]*")
# It matches a URL with no query too, so that a search never goes over the same text twice.
_QUERY = re.compile(r"(://[^\s'\"`<>?#]*)(?:\?([^\s'\"`<>#\\]*[^\s'\"`<>#\\,;:)\]]))?")

# The patterns below are compiled on first use, because every `run` imports this module.
_SECRET_PARAMETER = (
    r"(?i)(?:amp;)?(?:[\w.-]*(?:token|secret|pass(?:word|wd)?|pwd|signature|credentials?|key|jwt)"
    r"|sig|auth(?:orization)?|code|pw|h?mac|sas|pat|otp|ticket|session(?:_?id)?)=(?!\$).+"
)
# A long run of capitals, small letters and digits. A hash or a word is not written so.
_MIXED_TEXT = r"(?=[^A-Z]*[A-Z])(?=[^a-z]*[a-z])(?=\D*\d)(?=.*[A-Za-z0-9]{16})[\w%=+-]{20,500}"
_NAMES_A_FILE = r"(?i)(?:id|file|name|path|ref|version|disposition)$"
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
# Tokens that their issuers mark with a prefix.
_ISSUED_TOKEN = (
    r"(?<![\w-])(?:"
    r"(?:hf|api_org|gh[pousr]|npm|gsk|r8|[sr]k_live)_[A-Za-z0-9]{16,}"  # Hugging Face, GitHub and others
    r"|(?:github_pat_|wandb_v1_|glpat-|xox[abeprs]-|pypi-Ag|AIza)[\w-]{16,}"
    r"|sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"  # OpenAI and Anthropic
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}"  # AWS
    r"|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+"  # a JSON web token
    r")|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+"
)
# A long run of letters and digits: a key with no prefix, or else a hash.
_RANDOM_TEXT = r"(?<![A-Za-z0-9])(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{32,}"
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
_HASH_WORDS = frozenset(
    ("SHA", "SHA1", "SHA256", "MD5", "HASH", "DIGEST", "CHECKSUM", "COMMIT", "REV", "REVISION", "REF", "ID")
) | {"RESOLVE", "BLOB", "TREE", "RAW", "ARCHIVE", "SNAPSHOTS"}
_TAKES_HASHES = r"\b(?:git|sha\d*sum|md5sum)\s"
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off", "none")
_LONGEST_EXCERPT = 200
_DISTINCTIVE_LENGTH = 6
"""A value this long does not turn up in other text by chance."""

_expanded: dict[str, dict[str, str]] = {}
"""For each host, a pattern for every value that `expand` put into a URL there, with the variable's name."""
_remembered: dict[str, str] = {}
"""The manifest's variables that `redact` hides: each one's name, by its value."""


def is_secret(name: str, value: str) -> bool:
    """Return whether a variable spells out a password or a token, judging by its name and by its value."""
    return value == NOT_STORED or _has_secret_name(name, value) or _has_secret_value(name, value)


def _has_secret_name(name: str, value: str) -> bool:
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
    passwords = [_login_of(found).split(":", 1)[-1] for found in _LOGIN.finditer(value)]
    if not all(map(_has_reference, passwords)) or secret_parameters(value):
        return True
    if any(re.search(pattern, value) for pattern in (r"://[^/\s]+/t/[^$]", _SECRET_SETTING, _ISSUED_TOKEN)):
        return True
    if random_path_segments(value) or _hide_in_command(value) != value:
        return True
    is_named_as_hash = not _HASH_WORDS.isdisjoint(name.upper().split("_"))
    return bool(re.fullmatch(_RANDOM_TEXT, value.strip())) and not is_named_as_hash


def _has_reference(value: str) -> bool:
    return bool(re.search(r"\$\{[A-Za-z_]|^\$[A-Z_][A-Z0-9_]*$", value))


def _login_of(found: re.Match[str]) -> str:
    """Return the `user:password` in a match of _LOGIN."""
    return found[0].partition("://")[2].removesuffix("@")


def redact(text: str) -> str:
    """Return any text as it may be shown: without URLs' credentials, issued tokens or known secrets.

    A known secret is the value of a remembered variable, or of a caller's variable with a secret's name.
    """
    text = redact_urls(text)
    for pattern, name in _known_patterns():
        text = pattern.sub(rf"\g<kept>${{{name}}}", text)
    return text


def redact_all(value: Any) -> Any:
    """Return a value that is ready for JSON with `redact` applied to each of its strings."""
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def remember(variables: Mapping[str, str]) -> None:
    """Have `redact` hide the values of those variables that are secrets, because a job may print them."""
    _remembered.update({value: name for name, value in variables.items()})
    _known_patterns.cache_clear()


@cache
def _known_patterns() -> list[tuple[re.Pattern[str], str]]:
    """Return a pattern for each known secret, longest first, with its variable's name."""
    known = [(name, value) for name, value in os.environ.items() if _has_secret_name(name, value)]
    known += [(name, value) for value, name in _remembered.items() if is_secret(name, value)]
    known.sort(key=lambda variable: len(variable[1]), reverse=True)
    usable = [(name, value.strip()) for name, value in known if name.isidentifier() and value.strip()]
    return [(_pattern_in_output(name, value), name) for name, value in usable]


def _pattern_in_output(name: str, value: str) -> re.Pattern[str]:
    """Return a pattern for a secret as a program may print it. Its group `kept` is what comes before.

    An ordinary word or a number is a secret only beside its variable's name. Elsewhere it is just text.
    """
    if _is_ordinary_word(value) or re.fullmatch(r"[\d.-]{1,15}", value):
        quote_mark = r"""(?:\\?['"])"""
        assignment = rf"\b{name}(?:(?:=|: ){quote_mark}?|{quote_mark}: ?{quote_mark})"
        return re.compile(rf"(?P<kept>{assignment}){re.escape(value)}(?!\w)")
    spellings = {value, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value, errors="replace", safe="")}
    spellings |= {line for line in value.split() if re.fullmatch(_MIXED_TEXT, line.replace("/", ""))}
    any_spelling = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    # Before it may stand an escape that ends in a letter or a digit, such as \n, %20 or a colour code.
    start = r"(?P<kept>(?<![A-Za-z0-9])|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"
    return re.compile(rf"{start}(?:{any_spelling})(?![A-Za-z0-9])")


def _is_ordinary_word(value: str) -> bool:
    """Return whether a value could turn up in other text by chance, as `python` or `admin` does."""
    return len(value) < _DISTINCTIVE_LENGTH or bool(re.fullmatch(r"[A-Za-z][a-z]{1,11}", value))


def has_issued_token(text: str) -> bool:
    return bool(re.search(_ISSUED_TOKEN, text))


def hide_values(text: str, values: Iterable[str], *, even_words: bool = False) -> str:
    """Hide each value where it stands whole. One that is an ordinary word is hidden only if `even_words`."""
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _DISTINCTIVE_LENGTH and (even_words or not _is_ordinary_word(value)):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", HIDDEN, text)
    return text


def redact_urls(text: str) -> str:
    """Return the text without its URLs' credentials and without issued tokens, as a lock may hold it."""
    return re.sub(_ISSUED_TOKEN, HIDDEN, strip_parameters(with_names(strip_logins(text))))


def hide_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Return free text of the user's, such as a comment or a command, with anything like a secret hidden.

    Beyond what `redact` hides, this hides the `known` values, any long run of letters and digits that is not
    labelled as a hash, and the value in `NAME=value`, `NAME: value` or `--name value` if it is a secret.
    """
    text = re.sub(_ISSUED_TOKEN, HIDDEN, strip_written_credentials(text))
    text = hide_values(text, known)
    for segment in random_path_segments(text):
        text = text.replace(segment, HIDDEN)
    text = re.sub(r"(?i)\b(bearer +)[\w.~+/=-]{6,}", rf"\1{HIDDEN}", text)
    return re.sub(_RANDOM_TEXT, _hidden_unless_hash, _hide_in_command(text))


def _hide_in_command(text: str) -> str:
    """Hide the passwords that a command line gives by a name, or in the way of a well-known program."""

    def hidden(found: re.Match[str]) -> str:
        return found[0] if _is_filled_by_shell(found["value"]) else found["before"] + HIDDEN

    text = re.sub(rf"(?P<before>{_BEFORE_A_PASSWORD})(?![|;&<>#])(?P<value>{_ASSIGNED_VALUE})", hidden, text)
    return _hide_assignments(text, _ASSIGNED_VALUE, _is_secret_argument)


def _is_filled_by_shell(word: str) -> bool:
    return word.lstrip("'\"").startswith(("$", "`"))


def _is_secret_argument(name: str, word: str) -> bool:
    """Judge a named value in a command. `--key name` and `--auth basic` choose something, and hold no key."""
    is_vague = name.islower() and not re.search(_PASSWORD_ENDING, "_" + re.sub(r"\W", "_", name.upper()))
    if _is_filled_by_shell(word) or (is_vague and re.fullmatch(r"[a-z_]{1,20}", word)):
        return False
    return _is_secret_assignment(name, word)


def _is_secret_assignment(name: str, word: str) -> bool:
    is_random = bool(re.fullmatch(_RANDOM_TEXT, word)) and is_secret(name, word)
    return is_random or _has_secret_name(name, word)


def _hidden_unless_hash(run: re.Match[str]) -> str:
    """Hide a run of letters and digits, unless it follows an @, a word such as `revision`, or `git`."""
    before = run.string[max(run.start() - _LONGEST_EXCERPT, 0) : run.start()]
    after = run.string[run.end() : run.end() + _LONGEST_EXCERPT]
    command = re.split(r"[;&\n]", before)[-1] + re.split(r"[;&\n]", after)[0]
    if re.fullmatch(r"[0-9a-f]+", run[0]) and re.search(_TAKES_HASHES, command):
        return run[0]
    last_words = re.findall(r"[A-Z0-9]+", before[-20:].upper())[-1:]
    return run[0] if before.endswith("@") or _HASH_WORDS.intersection(last_words) else HIDDEN


def excerpt(text: str) -> str:
    """Return the start of a user's line, for an error message.

    A faulty line may have lost a quote, so all that follows a secret's name is hidden. The line is cut last,
    because half of a login would not be recognised.
    """
    return _hide_assignments(redact_urls(text), r"[^\r\n]+", _is_secret_assignment)[:_LONGEST_EXCERPT]


def hide_environment_secrets(text: str) -> str:
    """Return the text with ${NAME} in place of each secret that this process has in its environment."""
    for name, value in os.environ.items():
        if len(value) >= _DISTINCTIVE_LENGTH and is_secret(name, value):
            text = text.replace(value, f"${{{name}}}")
    return text


def _hide_assignments(text: str, value_pattern: str, is_secret_pair: Callable[[str, str], bool]) -> str:
    """Hide each value that `value_pattern` matches after a name, if the two make a secret."""
    pieces, done = [], 0
    for assigned in re.finditer(_ASSIGNED_NAME, text):
        if assigned.start() < done:
            continue
        name, start = assigned["name"] or assigned["flag"], assigned.end()
        first_word = re.match(_ASSIGNED_VALUE, text[start : start + _LONGEST_EXCERPT])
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


def strip_logins(text: str) -> str:
    """Return the text without the user names, passwords and conda tokens of its URLs."""
    return _CONDA_TOKEN.sub(r"\g<server>", _LOGIN.sub(r"\g<scheme>\g<any>\g<token>", text))


def strip_credentials(text: str) -> str:
    """Return the text without the logins of its URLs, and without the tokens in their queries."""
    return strip_parameters(strip_logins(text))


def strip_written_credentials(text: str) -> str:
    """Return the text without the credentials that its URLs spell out. Those given as ${VARIABLES} stay."""

    def login(found: re.Match[str]) -> str:
        user, colon, password = _login_of(found).partition(":")
        # GitHub takes a token as the user, with an empty or a fixed password.
        secret = password if colon and password not in ("", "x-oauth-basic") else user
        is_safe = _is_only_variables(secret) and not re.search(_ISSUED_TOKEN, user)
        return found[0] if is_safe else found.expand(r"\g<scheme>\g<any>\g<token>")

    def conda_token(found: re.Match[str]) -> str:
        return found[0] if _is_only_variables(found["token"]) else found["server"]

    return strip_parameters(_CONDA_TOKEN.sub(conda_token, _LOGIN.sub(login, text)))


def _is_only_variables(text: str) -> bool:
    return not _VARIABLE.sub("", text)


def _is_token(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    is_random = bool(re.fullmatch(_MIXED_TEXT, value)) and not re.search(_NAMES_A_FILE, name)
    return is_random or bool(re.fullmatch(_SECRET_PARAMETER, parameter))


def _path_segments(text: str) -> list[str]:
    """Return the parts of the paths of the text's URLs, apart from a conda token."""
    return [segment for url, _ in _QUERY.findall(strip_logins(text)) for segment in url.split("/")[3:]]


def random_path_segments(text: str) -> list[str]:
    """Return the parts of the text's URLs' paths that look like keys, as the last of a webhook's does."""
    return [segment for segment in _path_segments(text) if re.fullmatch(_MIXED_TEXT, segment)]


def has_token_in_path(url: str) -> bool:
    """Return whether a part of the URL's path is a token with its issuer's prefix."""
    return any(re.fullmatch(_ISSUED_TOKEN, segment) for segment in _path_segments(url))


def secret_parameters(text: str) -> list[str]:
    """Return the `name=value` parts that spell out a token, from the queries of the text's URLs."""
    parts = [part for _, query in _QUERY.findall(text) for part in query.split("&")]
    return [part for part in parts if _is_token(part)]


def strip_parameters(text: str, is_unwanted: Callable[[str], bool] = _is_token) -> str:
    """Return the text without the unwanted `name=value` parts of its URLs' queries."""

    def stripped(url: re.Match[str]) -> str:
        if not url[2]:
            return url[0]
        kept = [part for part in url[2].split("&") if not is_unwanted(part)]
        return f"{url[1]}?{'&'.join(kept)}" if kept else url[1]

    return _QUERY.sub(stripped, text)


def checked_url(url: str, origin: Origin | str) -> str:
    """Return the URL with its login escaped, or refuse it if its host or port cannot be read.

    The error names the line or the variable that the URL came from. It quotes none of the URL, because any
    part of it may be a mistyped password.
    """

    def escaped(found: re.Match[str]) -> str:
        scheme = found[0].partition("://")[0]
        return f"{scheme}://{quote(_login_of(found), safe='%:', errors='surrogateescape')}@"

    url = _LOGIN.sub(escaped, url, count=1)
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise InputError(
            f"{origin}: cannot read the URL's host or port" if origin else "cannot read a URL's host or port",
            "A port is a number up to 65535.",
            "Fix the URL. In a password, write # as %23 and a space as %20.",
        ) from None
    return url


def variables_in(url: str) -> list[str]:
    """Return the names of the ${VARIABLES} in a URL."""
    return [braced or bare for braced, bare in _VARIABLE.findall(url)]


def expand(url: str) -> str:
    """Fill in a URL's ${VARIABLES}. Remember those outside its login, so `with_names` can put them back."""
    for name in variables_in(url):
        if name not in os.environ:
            raise InputError(f"{name} is not set", f"{redact(url)} needs it.", f"Set {name} and try again.")

    # Unescaped, a / or # in a password would end the login, and the rest would be shown as a path.
    def escaped_value(variable: re.Match[str]) -> str:
        return quote(_value(variable), safe="%:")

    url = _LOGIN.sub(lambda login: _VARIABLE.sub(escaped_value, login[0]), url)
    real = checked_url(_VARIABLE.sub(_value, url), " or ".join(variables_in(url)))
    host = _host(strip_logins(real))
    for pattern, name in _value_patterns(url).items():
        _expanded.setdefault(host, {})[pattern] = name
    return real


def variables_written_out(template: str, stored_urls: Iterable[str]) -> list[str]:
    """Return the ${VARIABLES} of a URL whose values the stored URLs spell out, as far as they are set now."""
    if not all(name in os.environ for name in variables_in(template)):
        return []
    host = _host(strip_logins(_VARIABLE.sub(_value, template)))
    of_host = [url for url in stored_urls if _host(url) == host]
    patterns = _value_patterns(template)
    return [name for pattern, name in patterns.items() if any(re.search(pattern, url) for url in of_host)]


def with_names(text: str) -> str:
    """Put the names of expanded variables back in place of their values, in URLs of the same hosts."""

    def restored(found: re.Match[str]) -> str:
        url = found[0]
        for pattern, name in list(_expanded.get(_host(url), {}).items()):
            url = re.sub(pattern, f"${{{name}}}", url)
        return url

    return _URL.sub(restored, text) if _expanded else text


def _value(variable: re.Match[str]) -> str:
    return os.environ[variable[1] or variable[2]]


def _host(url: str) -> str:
    found = _URL.search(url)
    return found["host"].lower().rstrip(".,;:)") if found else ""


def _value_patterns(url: str) -> dict[str, str]:
    """Map a pattern for each variable's value to its name, for those outside the URL's login and port."""
    patterns = {}
    for variable in _VARIABLE.finditer(strip_logins(url)):
        is_port = _value(variable).isdigit() and variable.string[: variable.start()].endswith(":")
        if _value(variable).strip("/") and not is_port:
            patterns[_value_pattern(variable)] = variable[1] or variable[2]
    return patterns


def _value_pattern(variable: re.Match[str]) -> str:
    """Return a pattern that finds a variable's value where it stands in a URL.

    A variable that is a whole word matches whole words: the lab of `/${TEAM}/` is not in `/lab_utils.whl`.
    A short one inside a word needs the same neighbours: the 12 of `/cu${V}/` is not in `-cp312-`.
    """
    value, url = _value(variable), variable.string
    spellings = "|".join(map(re.escape, (value, quote(value), quote(value, safe=""))))
    text_before, text_after = url[: variable.start()], url[variable.end() :]
    word_before = re.findall(r"[\w.-]*", text_before[::-1])[0][::-1]
    word_after = re.findall(r"[\w.-]*", text_after)[0]
    before = after = ""
    is_long = len(value) >= _DISTINCTIVE_LENGTH
    if word_before:
        before = "" if is_long else f"(?<={re.escape(word_before)})"
    elif value[0] != "/" and not text_before.endswith("}"):
        before = r"(?<![\w.{-])"
    if word_after:
        after = "" if is_long else f"(?={re.escape(word_after)})"
    elif value[-1] != "/" and not text_after.startswith("$"):
        after = r"(?![\w}-]|\.\w)"
    return f"{before}(?:{spellings}){after}"
