"""GET with time-outs, back-off and Retry-After. Failures name the host and its mirror variable."""

import os
import re
import ssl
import sys
import threading
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envkit import __version__, settings
from envkit.errors import NetworkError, NotFoundError, UnreachableError
from envkit.net import credentials, mirrors

T = TypeVar("T")
ATTEMPTS = 4
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60
_BUSY = (408, 429, 500, 502, 503, 504)
_guard = threading.Lock()


class Interrupted(Exception):
    """A transfer broke off. With `progressed`, it brought new bytes and costs no attempt."""

    def __init__(self, cause: str, progressed: bool = False, pause: float = 0) -> None:
        super().__init__(cause)
        self.progressed, self.pause = progressed, pause


class _SystemTrust(HTTPAdapter):
    """Trusts what pip does, from one context: loading the certificates for each connection is slow."""

    def __init__(self) -> None:
        super().__init__(pool_maxsize=16)
        if sys.platform == "linux":
            self._context = ssl.create_default_context()
        else:
            import truststore

            self._context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        names = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
        bundles = {os.environ[name] for name in names if os.environ.get(name)} or {requests.certs.where()}  # type: ignore[attr-defined]
        for bundle in bundles - {os.environ.get("SSL_CERT_FILE") if sys.platform == "linux" else None}:
            self._context.load_verify_locations(bundle)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {"ssl_context": self._context, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        pass


@cache
def _session(secure: bool) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = f"envkit/{__version__}"
    if secure:
        session.mount("https://", _SystemTrust())
    return session


def advice(url: str) -> str:
    variable = mirrors.variable_for(url)
    if mirrors.mirror(variable):
        return f"Check the network and {variable}, then try again."
    return f"Check the network or proxy and try again, or set {variable} to a mirror."


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def fetch(
    url: str,
    consume: Callable[[requests.Response], T],
    headers: Callable[[], Mapping[str, str]] = dict,
    method: str = "GET",
) -> T:
    """Hand a good response to `consume`, trying again while the fault may pass."""
    host = host_of(url)
    if settings.offline:
        raise NetworkError(
            f"{url} is not in the cache", "--offline was given.", "Run it once without --offline."
        )
    with _guard:
        session = _session(url.startswith("https:"))
    failures, answered = 0, False
    while True:
        try:
            with session.request(
                method,
                credentials.with_token(url),
                headers=headers(),
                auth=credentials.login_for(host),
                stream=True,
                timeout=settings.timeout(),
            ) as response:
                answered = True
                _check_status(url, response)
                return consume(response)
        except Interrupted as error:
            fault = error
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            fault = Interrupted(describe(error))
        failures = 0 if fault.progressed else failures + 1
        if failures == ATTEMPTS or fault.pause > LONGEST_PAUSE:
            kind, what = (
                (NetworkError, "did not deliver") if answered else (UnreachableError, "cannot be reached")
            )
            raise kind(f"{host} {what}", f"{url}: {fault}.", advice(url))
        time.sleep(max(fault.pause, FIRST_PAUSE * 2 ** (failures - 1)))


def describe(error: Exception) -> str:
    text = str(error)
    if "timed out" in text:
        return f"it stalled: nothing came for {settings.timeout():.0f} s (ENVKIT_TIMEOUT)"
    if "IncompleteRead" in text:
        return "the transfer was cut short"
    cause = re.findall(r"\[(?:Errno -?\d+|WinError \d+|SSL[^\]]*)\] ([^\"')(]+)", text)
    return cause[-1].strip() if cause else text


def _check_status(url: str, response: requests.Response) -> None:
    status = f"HTTP {response.status_code} {response.reason}"
    if response.status_code in _BUSY:
        pause = _retry_after(response.headers.get("Retry-After", ""))
        raise Interrupted(status + (f", asking to wait {pause:.0f} s" if pause else ""), pause=pause)
    # A PyTorch index answers 403 for what it does not have.
    if response.status_code in (403, 404, 410):
        hint = "If it needs a login, put that in .netrc. " * (response.status_code == 403) + advice(url)
        raise NotFoundError(f"{host_of(url)} does not have {url}", f"{status}.", hint)
    if response.status_code in (401, 407):
        raise NetworkError(f"{host_of(url)} wants a login", f"{url}: {status}.", "Put it in .netrc.")
    if not response.ok and response.status_code != 416:
        raise NetworkError(f"{host_of(url)} refused the request", f"{url}: {status}.", advice(url))


def _retry_after(value: str) -> float:
    try:
        return int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


def exists(url: str) -> bool:
    try:
        return fetch(url, lambda response: True, method="HEAD")
    except NotFoundError:
        return False
