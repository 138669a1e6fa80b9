"""A web server on loopback that can be made to misbehave.

with Erddap({"M2": samples}) as server:
    server.faults = [status(429, retry_after=1), cut_off]  # one for each coming request
    server.always = hang                                   # for every request after those
"""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@dataclass
class Asked:
    path: str
    query: str  # still encoded
    headers: dict
    body: bytes


class WebServer:
    prefix = ""

    def __init__(self):
        self.requests, self.faults, self.always = [], [], None
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.prefix}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, asked):
        return 200, b"OK\n"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        owner = self.server.owner
        path, _, query = self.path.partition("?")
        asked = Asked(
            unquote(path), query, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"] or 0))
        )
        owner.requests.append(asked)
        fault = owner.faults.pop(0) if owner.faults else owner.always
        with suppress(ConnectionError):
            (fault or healthy)(self, *owner.answer(asked))

    do_POST = do_GET

    def reply(self, code, body, headers=None):
        self.send_response(code)
        for name, value in ({"Content-Length": len(body)} if headers is None else headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def healthy(handler, code, body):
    handler.reply(code, body)


def status(code, retry_after=None, body=b""):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return lambda handler, *_: handler.reply(code, body, headers)


def hang(handler, *_):
    handler.server.owner.closing.wait()


def drip(handler, code, _body):
    handler.reply(code, b"", {})
    _trickle(handler)


def drip_headers(handler, *_):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    _trickle(handler)


def html(handler, *_):
    handler.reply(200, b"<!DOCTYPE html>\n<html><body>Down for maintenance</body></html>\n")


def cut_off(handler, code, body):
    handler.reply(code, body[: len(body) // 2], {"Content-Length": len(body)})


def cut_off_unannounced(handler, code, body):
    handler.reply(code, body[: len(body) // 2].rstrip(), {})


def _trickle(handler):
    while not handler.server.owner.closing.wait(0.02):
        handler.wfile.write(b"1")


FAULTS = {
    "hang": hang,
    "drip": drip,
    "drip_headers": drip_headers,
    "429": status(429, retry_after=0),
    "500": status(500),
    "html": html,
    "cut_off": cut_off,
    "cut_off_unannounced": cut_off_unannounced,
}
