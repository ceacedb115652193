"""GET with time-outs, back-off and Retry-After. Failures name the host and its mirror variable."""

import os
import re
import ssl
import sys
import threading
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import requests
import urllib3
from requests.adapters import HTTPAdapter

from envkit import __version__, settings
from envkit.errors import NetworkError, NotFoundError, UnreachableError
from envkit.net.credentials import Credentials
from envkit.net.mirrors import Mirrors, host_of
from envkit.secrets import expand

T = TypeVar("T")
ATTEMPTS = 4
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60
_BUSY = (408, 429, *range(500, 600))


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


class Http:
    def __init__(self, credentials: Credentials, mirrors: Mirrors, offline: bool) -> None:
        self._credentials, self._mirrors, self._offline = credentials, mirrors, offline
        self._client = requests.Session()
        self._client.headers["User-Agent"] = f"envkit/{__version__}"
        self._guard = threading.Lock()

    def fetch(
        self,
        url: str,
        consume: Callable[[requests.Response], T],
        headers: Callable[[], Mapping[str, str]] = dict,
        method: str = "GET",
    ) -> T:
        """Hand a good response to `consume`, trying again while the fault may pass."""
        host = host_of(url)
        if self._offline:
            hint = "Run it once without --offline."
            raise NetworkError(f"{url} is not in the cache", "--offline was given.", hint, url=url)
        with self._guard:
            if url.startswith("https:") and not isinstance(self._client.adapters["https://"], _SystemTrust):
                self._client.adapters["https://"] = _SystemTrust()
        failures, answered = 0, False
        while True:
            try:
                with self._client.request(
                    method,
                    self._credentials.with_token(url),
                    headers=headers(),
                    auth=self._credentials.login_for(host_of(expand(url))),
                    stream=True,
                    timeout=settings.timeout(),
                ) as response:
                    answered = True
                    self._check_status(url, response)
                    return consume(response)
            except Interrupted as error:
                fault = error
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                fault = Interrupted(describe(error))
            failures = 0 if fault.progressed else failures + 1
            if failures == ATTEMPTS or fault.pause > LONGEST_PAUSE:
                why, hint = f"{url}: {fault}.", self._mirrors.advice(url)
                if answered:
                    raise NetworkError(f"{host} did not deliver", why, hint, url=url)
                raise UnreachableError(f"{host} cannot be reached", why, hint, url=url)
            time.sleep(max(fault.pause, FIRST_PAUSE * 2 ** (failures - 1)))

    def exists(self, url: str) -> bool:
        try:
            return self.fetch(url, lambda response: True, method="HEAD")
        except NotFoundError:
            return False

    def _check_status(self, url: str, response: requests.Response) -> None:
        code, host = response.status_code, host_of(url)
        if response.ok or code == 416:
            return
        status, advice = f"HTTP {code} {response.reason}", self._mirrors.advice(url)
        if code in _BUSY:
            pause = _retry_after(response.headers.get("Retry-After", ""))
            raise Interrupted(f"{status}, asking to wait {pause:.0f} s" if pause else status, pause=pause)
        # A PyTorch index answers 403 for what it does not have.
        if code in (403, 404, 410):
            hint = f"If it needs a login, put that in .netrc. {advice}" if code == 403 else advice
            raise NotFoundError(f"{host} does not have {url}", f"{status}.", hint, url=url)
        if code in (401, 407):
            raise NetworkError(f"{host} wants a login", f"{url}: {status}.", "Put it in .netrc.", url=url)
        raise NetworkError(f"{host} refused the request", f"{url}: {status}.", advice, url=url)


def describe(error: Exception) -> str:
    text = str(error)
    if "timed out" in text:
        return f"it stalled: nothing came for {settings.timeout():.0f} s (ENVKIT_TIMEOUT)"
    if "IncompleteRead" in text:
        return "the transfer was cut short"
    cause = re.findall(r"\[(?:Errno -?\d+|WinError \d+|SSL[^\]]*)\] ([^\"')(]+)", text)
    return cause[-1].strip() if cause else text


def _retry_after(value: str) -> float:
    try:
        return int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0
