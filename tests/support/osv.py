"""A stand-in for OSV's API, for ENVKIT_OSV_URL, with its pages, empty results and limit on a batch."""

import json

from packaging.version import Version

from support.server import Response, Server

PAGE_SIZE = 2


class Osv(Server):
    """`queries` logs each name and version that was asked. The next `busy` requests are answered with 429."""

    def __init__(self):
        super().__init__()
        self.records, self.queries, self.busy = {}, [], 0
        self.hook = self._answer

    @property
    def environ(self):
        return {"ENVKIT_OSV_URL": self.url}

    def add(self, record_id, name, ranges=(), versions=(), **fields):
        """Add a record. Each of `ranges` is the first affected version, and the fixed one or None."""
        affected = {"package": {"name": name, "ecosystem": "PyPI"}, "versions": list(versions)}
        events = []
        for introduced, fixed in ranges:
            events += [{"introduced": introduced}, *([{"fixed": fixed}] if fixed else [])]
        if events:
            commits = {
                "type": "GIT",
                "repo": "file:///r",
                "events": [{"introduced": "0"}, {"fixed": "9" * 40}],
            }
            affected["ranges"] = [commits, {"type": "ECOSYSTEM", "events": events}]
        record = {"id": record_id, "modified": "2026-01-01T00:00:00Z", "affected": [affected], **fields}
        self.records[record_id] = (name, ranges, versions)
        self.put(f"/v1/vulns/{record_id}", json.dumps(record))

    def _answer(self, request):
        if self.busy:
            self.busy -= 1
            return Response(429, headers={"Retry-After": "0"})
        if (request.method, request.path) != ("POST", "/v1/querybatch"):
            return None
        queries = json.loads(request.body)["queries"]
        if len(queries) > 1000:
            return Response(400, b'{"code": 3, "message": "Too many queries."}')
        return Response(body=json.dumps({"results": list(map(self._result, queries))}).encode())

    def _result(self, query):
        name, version = query["package"]["name"], Version(query["version"])
        self.queries.append((name, query["version"]))
        found = [
            {"id": record_id, "modified": "2026-01-01T00:00:00Z"}
            for record_id, (affected, ranges, versions) in self.records.items()
            if affected == name and not version.local
            if str(version) in versions
            or any(Version(first) <= version and (not end or version < Version(end)) for first, end in ranges)
        ]
        start = int(query.get("page_token", 0))
        result = {"vulns": found[start : start + PAGE_SIZE]} if found else {}
        if found[start + PAGE_SIZE :]:
            result["next_page_token"] = str(start + PAGE_SIZE)
        return result
