"""A threaded HTTP server on loopback that serves files, with ranges, and misbehaves on request."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    """Unquoted, without the query."""
    headers: object
    query: str = ""
    body: bytes = b""


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None
    """Promise the whole body, but close the connection after this many bytes."""
    stall_after: int | None = None
    """Send this many bytes of the body, then nothing until the server stops."""


class Server:
    """Use it in a `with`. A path is answered by `hook`, else from `files`, else from `folder`, else by 404.

    `files` maps a path to bytes, text, a Path, or a function that returns one of those or None.
    `hook` takes a Request and returns a Response, or None for the usual answer, which `usual` also gives.
    `requests` logs every Request.
    """

    def __init__(self, folder=None):
        self.folder = folder and Path(folder)
        self.files = {}
        self.requests = []
        self.hook = lambda request: None
        self.missing_status = 404
        self.stopped = threading.Event()
        self._httpd = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._httpd.request_queue_size = 128
        self._httpd.owner = self
        self._httpd.server_bind()
        self._httpd.server_activate()
        self.origin = f"http://127.0.0.1:{self._httpd.server_port}"
        threading.Thread(target=self._httpd.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def url(self):
        return self.origin

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """From now on connections are refused."""
        if not self.stopped.is_set():
            self.stopped.set()
            self._httpd.shutdown()
            self._httpd.server_close()

    def put(self, path, content):
        """Serve `content` at `path`, and return its URL."""
        self.files[path] = content
        return self.origin + quote(path)

    def asked(self, pattern="", method=None):
        """The logged paths that a regular expression finds."""
        return [r.path for r in self.requests if re.search(pattern, r.path) and method in (None, r.method)]

    def content(self, path):
        found = self.files.get(path)
        if found is None and self.folder and ".." not in path:
            file = self.folder / path.lstrip("/") / ("index.html" if path.endswith("/") else "")
            found = file if file.is_file() else None
        found = found() if callable(found) else found
        found = found.read_bytes() if isinstance(found, Path) else found
        return found.encode() if isinstance(found, str) else found

    def usual(self, request):
        body = self.content(request.path)
        if body is None:
            return Response(self.missing_status)
        kind = "text/html" if request.path.endswith(("/", ".html")) else "application/octet-stream"
        headers = {"Content-Type": kind, "Accept-Ranges": "bytes"}
        span = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("Range", ""))
        if not span:
            return Response(200, body, headers)
        first = int(span[1]) if span[1] else max(len(body) - int(span[2]), 0)
        last = min(int(span[2]), len(body) - 1) if span[1] and span[2] else len(body) - 1
        if first >= len(body):
            return Response(416, headers={"Content-Range": f"bytes */{len(body)}"})
        headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
        return Response(206, body[first : last + 1], headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server = self.server.owner
        if server.stopped.is_set():
            self.close_connection = True
            return
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, unquote(url.path), self.headers, url.query, body)
        server.requests.append(request)
        response = server.hook(request) or server.usual(request)
        self.send_response(response.status)
        for name, value in ({"Content-Length": len(response.body)} | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        limit = response.cut_after if response.stall_after is None else response.stall_after
        self.wfile.write(response.body[:limit])
        if response.stall_after is not None:
            server.stopped.wait()
        self.close_connection |= limit is not None

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass
