"""HTTP requests with time-outs and retries. A failure names the host and the variable for its mirror."""

import os
import re
import ssl
import sys
import threading
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envkit import __version__, settings
from envkit.errors import NetworkError, NotFoundError, UnreachableError
from envkit.net.credentials import Credentials
from envkit.net.mirrors import Mirrors, host_of
from envkit.secrets import expand

if sys.platform != "linux":
    import truststore

T = TypeVar("T")
ATTEMPTS = 4
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60
_RETRIED_STATUSES = (408, 429, *range(500, 600))


class TransientFault(Exception):
    """A request failed in a way that another attempt may not."""

    def __init__(self, cause: str, progressed: bool = False, pause: float = 0) -> None:
        super().__init__(cause)
        self.progressed = progressed
        """Whether the attempt brought new bytes. If so, it does not count against the limit."""
        self.pause = pause
        """The seconds that the server asked to wait."""


class _SystemTrust(HTTPAdapter):
    """Trusts the certificates that pip does. They are loaded once, which is slow, for all connections."""

    def __init__(self) -> None:
        super().__init__(pool_maxsize=16)
        if sys.platform == "linux":
            self._context = ssl.create_default_context()
        else:
            self._context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        names = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
        bundles = {os.environ[name] for name in names if os.environ.get(name)}
        if not bundles:
            bundles.add(requests.certs.where())  # type: ignore[attr-defined]
        if sys.platform == "linux":
            bundles.discard(os.environ.get("SSL_CERT_FILE", ""))  # the default context has loaded it
        for bundle in bundles:
            self._context.load_verify_locations(bundle)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {"ssl_context": self._context, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """Do nothing. The base class would load the certificates again; the context already verifies."""


class _Client(requests.Session):
    """Looks up each server's proxy once. requests would scan every environment variable for each request."""

    def __init__(self) -> None:
        super().__init__()
        self._by_server: dict[tuple[str, str], Any] = {}

    def merge_environment_settings(self, url: Any, *others: Any, **named: Any) -> Any:
        server = urlsplit(url)[:2]
        if server not in self._by_server:
            self._by_server[server] = super().merge_environment_settings(url, *others, **named)
        return self._by_server[server]


class Http:
    """The HTTP client of one command."""

    def __init__(self, credentials: Credentials, mirrors: Mirrors, offline: bool) -> None:
        self._credentials = credentials
        self._mirrors = mirrors
        self._offline = offline
        self._client = _Client()
        self._client.headers["User-Agent"] = f"envkit/{__version__}"
        self._guard = threading.Lock()

    def fetch(
        self,
        url: str,
        consume: Callable[[requests.Response], T],
        headers: Callable[[], Mapping[str, str]] = dict,
        method: str = "GET",
        json: object = None,
    ) -> T:
        """Request the URL, and return what `consume` makes of a good response. Retry transient faults.

        `headers` is called before each attempt, so that a download can ask for the part that it lacks.
        """
        host = host_of(url)
        if self._offline:
            hint = "Run it once without --offline."
            raise NetworkError(f"{url} is not in the cache", "--offline was given.", hint, url=url)
        with self._guard:
            if url.startswith("https:") and not isinstance(self._client.adapters["https://"], _SystemTrust):
                self._client.adapters["https://"] = _SystemTrust()
        failures = 0
        answered = False
        while True:
            try:
                with self._client.request(
                    method,
                    self._credentials.with_token(url),
                    headers=headers(),
                    json=json,
                    auth=self._credentials.login_for(host_of(expand(url))),
                    stream=True,
                    timeout=settings.timeout(),
                ) as response:
                    answered = True
                    self._check_status(url, response)
                    return consume(response)
            except TransientFault as error:
                fault = error
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                fault = TransientFault(describe(error))
            failures = 0 if fault.progressed else failures + 1
            if failures == ATTEMPTS or fault.pause > LONGEST_PAUSE:
                why = f"{url}: {fault}."
                hint = self._mirrors.advice(url)
                if answered:
                    raise NetworkError(f"{host} did not deliver", why, hint, url=url)
                raise UnreachableError(f"{host} cannot be reached", why, hint, url=url)
            time.sleep(max(fault.pause, FIRST_PAUSE * 2 ** (failures - 1)))

    def exists(self, url: str) -> bool:
        """Return whether the server has the URL, by a HEAD request."""
        try:
            return self.fetch(url, lambda response: True, method="HEAD")
        except NotFoundError:
            return False

    def _check_status(self, url: str, response: requests.Response) -> None:
        """Raise the error for a response's status, unless it is a success."""
        code = response.status_code
        if response.ok or code == 416:  # 416 means that a resumed download was already complete
            return
        host = host_of(url)
        status = f"HTTP {code} {response.reason}"
        advice = self._mirrors.advice(url)
        if code in _RETRIED_STATUSES:
            pause = _retry_after(response.headers.get("Retry-After", ""))
            raise TransientFault(f"{status}, asking to wait {pause:.0f} s" if pause else status, pause=pause)
        # A PyTorch index answers 403 for what it does not have.
        if code in (403, 404, 410):
            hint = f"If it needs a login, put that in .netrc. {advice}" if code == 403 else advice
            raise NotFoundError(f"{host} does not have {url}", f"{status}.", hint, url=url)
        if code in (401, 407):
            raise NetworkError(f"{host} wants a login", f"{url}: {status}.", "Put it in .netrc.", url=url)
        raise NetworkError(f"{host} refused the request", f"{url}: {status}.", advice, url=url)


def describe(error: Exception) -> str:
    """Return the cause of a failed connection in a few words, from the long message of requests."""
    text = str(error)
    if "timed out" in text:
        return f"it stalled: nothing came for {settings.timeout():.0f} s (ENVKIT_TIMEOUT)"
    if "IncompleteRead" in text:
        return "the transfer was cut short"
    cause = re.findall(r"\[(?:Errno -?\d+|WinError \d+|SSL[^\]]*)\] ([^\"')(]+)", text)
    return cause[-1].strip() if cause else text


def _retry_after(value: str) -> float:
    """Return the seconds in a Retry-After header, which is a number or a date, or 0 if it is neither."""
    try:
        return int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0
