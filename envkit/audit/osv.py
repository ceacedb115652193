"""Ask OSV for the records that affect some releases on PyPI."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

from requests import JSONDecodeError, Response

from envkit import parallel
from envkit.audit.records import Record, read_record
from envkit.errors import NetworkError, NotFoundError
from envkit.net.mirrors import OSV, OSV_URL, host_of
from envkit.net.session import Session

T = TypeVar("T")
_LARGEST_BATCH = 1000


class PypiRelease(NamedTuple):
    name: str
    version: str


def records_of(session: Session, releases: Collection[PypiRelease]) -> dict[PypiRelease, list[Record]]:
    """Return each release's records, less the withdrawn ones. Raise NetworkError if any answer is missing."""
    if session.offline:
        raise NetworkError("OSV cannot be asked offline", hint="Run it without --offline.")
    ids = _ids_of(session, releases)
    every_id = sorted(set().union(*ids.values()))
    records = dict(zip(every_id, parallel.each(lambda each: _record(session, each), every_id), strict=True))
    return {
        release: [records[each] for each in sorted(found) if not records[each].is_withdrawn]
        for release, found in ids.items()
    }


def _ids_of(session: Session, releases: Collection[PypiRelease]) -> dict[PypiRelease, set[str]]:
    """Query in batches. A release whose result has another page joins the queue again."""
    ids: dict[PypiRelease, set[str]] = {release: set() for release in releases}
    queue = [(release, "") for release in sorted(releases)]
    asked = set(queue)

    def read(answer: Any) -> None:
        for (release, _), result in zip(batch, answer["results"], strict=True):
            ids[release].update(str(each["id"]) for each in result.get("vulns") or ())
            if token := result.get("next_page_token"):
                if (release, token) in asked:
                    raise ValueError("the pages go round in a circle")
                asked.add((release, token))
                queue.append((release, token))

    while queue:
        batch, queue = queue[:_LARGEST_BATCH], queue[_LARGEST_BATCH:]
        _ask(session, "querybatch", read, {"queries": [_query(*each) for each in batch]})
    return ids


def _query(release: PypiRelease, token: str) -> dict[str, object]:
    query: dict[str, object] = {
        "package": {"name": release.name, "ecosystem": "PyPI"},
        "version": release.version,
    }
    return {**query, "page_token": token} if token else query


def _record(session: Session, record_id: str) -> Record:
    """Fetch a record. One that OSV lists but does not deliver is still a finding, with only its id."""
    try:
        return _ask(session, f"vulns/{quote(record_id, safe='')}", read_record)
    except NotFoundError:
        return read_record({"id": record_id})


def _ask(session: Session, path: str, read: Callable[[Any], T], body: object = None) -> T:
    """Request a path of OSV's API, by POST if there is a body, and return what `read` makes of its JSON."""
    url = f"{session.mirrors.mirror(OSV) or OSV_URL}/v1/{path}"

    def consume(response: Response) -> T:
        try:
            return read(response.json())
        except (JSONDecodeError, ValueError, LookupError, TypeError, AttributeError):
            why = f"The answer from {url} does not have the form that OSV's API gives."
            hint = session.mirrors.advice(url)
            raise NetworkError(f"{host_of(url)} did not answer as OSV does", why, hint, url=url) from None

    return session.http.fetch(url, consume, method="POST" if body else "GET", json=body)
